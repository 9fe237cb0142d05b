package rowstore_test

// These tests are a tour of the store's main promises. The edge cases, the
// naive model and the tests of the saved formats are in internal/storetest.

import (
	"bytes"
	"iter"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var (
	frames = rowstore.SequenceTimeline("frame")
	speed  = rowstore.NewComponent[float64]("speed")
)

// sample returns a new row that gives an entity's speed at one frame.
func sample(entity rowstore.EntityPath, frame int64, value float64) rowstore.Row {
	return rowstore.NewRow(entity, rowstore.TimePoint{frames.At(frame)}, speed.Cell(value))
}

// storeOf returns a new store that holds rows.
func storeOf(t *testing.T, rows ...rowstore.Row) *rowstore.Store {
	t.Helper()
	store, err := rowstore.New()
	require.NoError(t, err)
	_, err = store.InsertBatch(rows)
	require.NoError(t, err)
	return store
}

func speeds(rows iter.Seq[rowstore.Row]) []float64 {
	var values []float64
	for row := range rows {
		value, _ := speed.Get(row)
		values = append(values, value)
	}
	return values
}

func allSpeeds(r rowstore.Reader) []float64 { return speeds(r.Rows(rowstore.Query{})) }

// speedSum is a view that adds up the speeds of a store's rows.
type speedSum struct {
	total float64
	calls int
}

func (s *speedSum) OnEvents(events []rowstore.StoreEvent) {
	s.calls++
	for _, e := range events {
		value, _ := speed.Get(e.Row)
		s.total += float64(e.Delta()) * value
	}
}

func TestReadsFollowTimeWhateverTheOrderOfArrival(t *testing.T) {
	store := storeOf(t, sample("car", 30, 3), sample("car", 10, 1), sample("bus", 20, 9), sample("car", 20, 2))

	value, ok := speed.LatestAt(store, "car", frames.At(25))
	require.True(t, ok)
	require.Equal(t, 2.0, value)
	_, ok = speed.LatestAt(store, "car", frames.At(9))
	require.False(t, ok)
	require.Equal(t, []float64{1, 2, 3}, speeds(store.Rows(rowstore.Query{Entity: "car", During: frames.All()})))
}

func TestACommitIsAppliedWholeOrNotAtAll(t *testing.T) {
	old, next := sample("car", 1, 1), sample("car", 2, 2)
	store := storeOf(t, old)
	asText := rowstore.NewRow("bus", nil, rowstore.NewComponent[string]("speed").Cell("fast"))

	events, err := store.Apply(rowstore.Add(next), rowstore.Remove(old), rowstore.Add(asText))
	require.ErrorIs(t, err, rowstore.ErrTypeMismatch)
	require.Empty(t, events)
	require.Equal(t, []float64{1}, allSpeeds(store))

	_, err = store.Apply(rowstore.Add(next), rowstore.Remove(old))
	require.NoError(t, err)
	require.Equal(t, []float64{2}, allSpeeds(store))
}

func TestAViewFollowsInsertsDeletionsAndGC(t *testing.T) {
	first := sample("car", 1, 1)
	store := storeOf(t, first, sample("car", 2, 10))
	var sum speedSum
	registration, err := store.RegisterView(&sum)
	require.NoError(t, err)
	require.Equal(t, speedSum{total: 11, calls: 1}, sum, "a new view receives the existing rows")

	_, err = store.InsertBatch([]rowstore.Row{sample("car", 3, 100), sample("car", 4, 1000)})
	require.NoError(t, err)
	require.Equal(t, speedSum{total: 1111, calls: 2}, sum, "a commit is one call, made before the write returns")

	_, err = store.Delete(first.ID())
	require.NoError(t, err)
	require.Equal(t, speedSum{total: 1110, calls: 3}, sum, "a deletion carries the row that it removes")

	_, err = store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(1)})
	require.NoError(t, err)
	require.Equal(t, speedSum{total: 1000, calls: 4}, sum, "GC removes the oldest rows, and reports them as deletions")

	registration.Unregister()
	_, err = store.Insert(sample("car", 5, 5))
	require.NoError(t, err)
	require.Equal(t, speedSum{total: 1000, calls: 4}, sum)
}

func TestEventsAreNumberedWithoutGapsAndShareTheirCommitsGeneration(t *testing.T) {
	store := storeOf(t)
	row := sample("car", 1, 1)

	added, err := store.InsertBatch([]rowstore.Row{row, sample("car", 2, 2)})
	require.NoError(t, err)
	removed, err := store.Delete(row.ID())
	require.NoError(t, err)

	for i, e := range slices.Concat(added, removed) {
		require.Equal(t, rowstore.EventID(i+1), e.EventID)
	}
	require.Equal(t, added[0].Generation, added[1].Generation)
	require.NotEqual(t, added[0].Generation, removed[0].Generation)
	require.Equal(t, store.Generation(), removed[0].Generation)
}

func TestASnapshotKeepsItsRowsAndCanBeSavedAndLoaded(t *testing.T) {
	row := sample("car", 1, 1)
	store := storeOf(t, row, sample("car", 2, 2))
	snapshot := store.Snapshot()
	_, err := store.Delete(row.ID())
	require.NoError(t, err)
	require.Equal(t, []float64{1, 2}, allSpeeds(snapshot))

	var file bytes.Buffer
	_, err = snapshot.WriteTo(&file)
	require.NoError(t, err)
	loaded, err := rowstore.Load(&file)
	require.NoError(t, err)

	require.Equal(t, []float64{1, 2}, allSpeeds(loaded))
	require.Equal(t, snapshot.LastEventID(), loaded.LastEventID())
}

func TestApplyIsCompareAndSwap(t *testing.T) {
	const writers, increments = 4, 100
	store := storeOf(t, rowstore.NewRow("counter", nil, speed.Cell(0)))
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for done := 0; done < increments; {
				old, _ := store.LatestAt("counter", "speed", frames.At(0))
				n, _ := speed.Get(old)
				_, err := store.Apply(rowstore.Remove(old), rowstore.Add(old.With(speed.Cell(n+1))))
				if err == nil {
					done++
				} else if !assert.ErrorIs(t, err, rowstore.ErrRowNotFound) {
					return
				}
			}
		})
	}
	wg.Wait()

	n, _ := speed.LatestAt(store, "counter", frames.At(0))
	require.Equal(t, writers*increments, int(n))
	require.Equal(t, 1, store.Len())
}
