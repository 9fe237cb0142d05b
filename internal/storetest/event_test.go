package storetest_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestDiffKnowsItsKindAndDelta(t *testing.T) {
	row := staticRow(1, "a")
	require.Equal(t, rowstore.Addition, rowstore.Add(row).Kind)
	require.Equal(t, rowstore.Deletion, rowstore.Remove(row).Kind)
	require.Equal(t, 1, rowstore.Add(row).Delta())
	require.Equal(t, -1, rowstore.Remove(row).Delta())
	require.NotContains(t, []rowstore.DiffKind{rowstore.Addition, rowstore.Deletion}, rowstore.DiffKind(0))
}

func TestEventIDsArePerStoreFromOneWithoutGaps(t *testing.T) {
	for _, store := range []*rowstore.Store{storeOf(t), storeOf(t)} {
		first, err := store.Insert(frameRow(1, "a", 1))
		require.NoError(t, err)
		events := append([]rowstore.StoreEvent{first}, insertRows(t, store, frameRows("a", 2, 4)...)...)
		events = append(events, deleteRows(t, store, 3, 1)...)

		require.Equal(t, []uint64{1, 2, 3, 4, 3, 1}, eventNumbers(events))
		for i, e := range events {
			require.Equal(t, rowstore.EventID(i+1), e.EventID)
			require.Equal(t, store.ID(), e.StoreID)
			require.False(t, e.IsReplay())
		}
		require.Equal(t, rowstore.EventID(6), store.LastEventID())
	}
}

func TestEventsCarryTheGenerationAfterTheirCommit(t *testing.T) {
	store := storeOf(t)
	check := func(events []rowstore.StoreEvent, want rowstore.Generation) {
		t.Helper()
		require.NotEmpty(t, events)
		for _, e := range events {
			require.Equal(t, want, e.Generation)
		}
		require.Equal(t, want, store.Generation())
	}

	check(insertRows(t, store, frameRows("a", 1, 3)...), rowstore.Generation{Inserts: 3})
	check(deleteRows(t, store, 1, 2), rowstore.Generation{Inserts: 3, Removals: 1})

	passing := frameRow(4, "a", 4)
	events, err := store.Apply(rowstore.Add(passing), rowstore.Remove(passing), rowstore.Remove(frameRow(3, "a", 3)))
	require.NoError(t, err)
	require.Equal(t, []uint64{4, 4, 3}, eventNumbers(events))
	check(events, rowstore.Generation{Inserts: 4, Removals: 2})
}

func TestWriteThatChangesNothingIsNoCommit(t *testing.T) {
	store := storeOf(t, frameRow(1, "a", 1))
	for name, write := range map[string]func() ([]rowstore.StoreEvent, error){
		"InsertBatch":    func() ([]rowstore.StoreEvent, error) { return store.InsertBatch(nil) },
		"Apply":          func() ([]rowstore.StoreEvent, error) { return store.Apply() },
		"Delete nothing": func() ([]rowstore.StoreEvent, error) { return store.Delete() },
		"Delete unknown": func() ([]rowstore.StoreEvent, error) { return store.Delete(counterID(9)) },
		"DeleteWhere":    func() ([]rowstore.StoreEvent, error) { return store.DeleteWhere(rowstore.Query{Entity: "b"}) },
		"DeleteWhere, Min above Max": func() ([]rowstore.StoreEvent, error) {
			return store.DeleteWhere(rowstore.Query{During: frameLine.Between(2, 0)})
		},
		"GC": func() ([]rowstore.StoreEvent, error) {
			return store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(100)})
		},
	} {
		t.Run(name, func(t *testing.T) { require.NoError(t, requireNoCommit(t, store, write)) })
	}
}

func TestDeletionCarriesTheInsertedRow(t *testing.T) {
	row := rowOn(1, "a", rowstore.TimePoint{frameLine.At(1), wallLine.At(2)}, speed.Cell(1, 2), label.Cell("x"))
	for name, remove := range map[string]func(*rowstore.Store) ([]rowstore.StoreEvent, error){
		"Delete": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) { return s.Delete(row.ID()) },
		"Apply":  func(s *rowstore.Store) ([]rowstore.StoreEvent, error) { return s.Apply(rowstore.Remove(row)) },
		"Apply with only the id right": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
			return s.Apply(rowstore.Remove(staticRow(1, "elsewhere")))
		},
		"DeleteWhere": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
			return s.DeleteWhere(rowstore.Query{Component: "label"})
		},
		"GC": func(s *rowstore.Store) ([]rowstore.StoreEvent, error) {
			return s.GC(rowstore.GCOptions{Target: rowstore.Everything()})
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t)
			var log callLog
			registerView(t, store, &log)
			added := insertRows(t, store, row)

			removed, err := remove(store)

			require.NoError(t, err)
			require.Len(t, removed, 1)
			require.Equal(t, rowstore.Deletion, removed[0].Kind)
			require.True(t, row.Equal(added[0].Row))
			require.True(t, row.Equal(removed[0].Row))
			require.Equal(t, [][]rowstore.StoreEvent{added, removed}, log.calls)

			_, found := store.Get(row.ID())
			require.False(t, found)
			_, found = store.LatestAt("a", "speed", wallLine.At(2))
			require.False(t, found)
			_, err = store.Insert(row)
			require.ErrorIs(t, err, rowstore.ErrRowIDReused)
		})
	}
}

func TestReturnedEventsAreTheCallers(t *testing.T) {
	store := storeOf(t)
	registerView(t, store, &callLog{})
	added := insertRows(t, store, frameRows("a", 1, 2)...)
	removed := deleteRows(t, store, 1)

	insertRows(t, store, frameRows("a", 3, 4)...)
	deleteRows(t, store, 3)

	require.Equal(t, []uint64{1, 2}, eventNumbers(added))
	require.Equal(t, []uint64{1}, eventNumbers(removed))
}

func TestEventPrintsMoreThanItsDiff(t *testing.T) {
	store, err := rowstore.New(rowstore.WithID("recording"))
	require.NoError(t, err)
	events := insertRows(t, store, frameRows("robot/arm", 1, 321)...)
	event := events[320]
	event.Row = staticRow(1, "robot/arm", speed.Cell(math.NaN()))

	encoded, err := json.Marshal(event)

	require.NoError(t, err)
	for _, text := range []string{fmt.Sprint(event), string(encoded)} {
		require.Contains(t, text, "recording")
		require.Contains(t, text, "321")
		require.Contains(t, text, "robot/arm")
	}
}

// rememberedRemovals is how many removed ids a store knows one by one.
const rememberedRemovals = 65_536

// passThrough adds and removes a row under each of n ids.
func passThrough(t *testing.T, store *rowstore.Store, n uint64, id func(i uint64) rowstore.RowID) {
	t.Helper()
	rows := make([]rowstore.Row, n)
	for i := range n {
		rows[i] = rowstore.NewRowWithID(id(i), "a", nil, speed.Cell(1))
	}
	insertRows(t, store, rows...)
	require.Len(t, runGC(t, store, rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true}), len(rows))
}

func TestRemovedIDIsRefusedForTheStoresWholeLife(t *testing.T) {
	t.Parallel()
	const expired = 5000
	id := func(i uint64) rowstore.RowID { return counterID(100 + 10*i) }
	store := storeOf(t)
	passThrough(t, store, expired+rememberedRemovals, id)
	insert := func(id rowstore.RowID) error {
		_, err := store.Insert(rowstore.NewRowWithID(id, "a", nil, speed.Cell(1)))
		return err
	}

	for i := range uint64(expired) {
		require.ErrorIs(t, insert(id(i)), rowstore.ErrRowIDExpired, "id %d", i)
	}
	for _, i := range []uint64{expired, expired + 1, expired + rememberedRemovals - 1} {
		require.ErrorIs(t, insert(id(i)), rowstore.ErrRowIDReused, "id %d", i)
	}
	err := requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) { return nil, insert(id(0)) })
	requireCause(t, err, rowstore.ErrRowIDExpired, id(0).String())

	require.NoError(t, insert(counterID(99)), "below every removed id")
	require.NoError(t, insert(counterID(100+10*expired+5)), "between two ids removed lately")
	require.NoError(t, insert(id(expired+rememberedRemovals)), "above every removed id")
}

func TestFreshIDIsAcceptedWhateverOtherClocksSent(t *testing.T) {
	t.Parallel()
	// Foreign ids lie an hour either side of now, and that gap is the smallest,
	// so it is the first to be merged away.
	const hour, spread = uint64(3600e9), 2000
	now, _ := rowstore.NewRowID().Parts()
	store := storeOf(t)
	passThrough(t, store, 2*spread, func(i uint64) rowstore.RowID {
		if i < spread {
			return rowstore.RowIDFrom(now-hour-3*hour*i, 1)
		}
		return rowstore.RowIDFrom(now+hour+3*hour*(i-spread), 1)
	})
	passThrough(t, store, rememberedRemovals, func(i uint64) rowstore.RowID { return counterID(i + 1) })

	_, err := store.Insert(rowstore.NewRow("a", nil, speed.Cell(1)))
	require.NoError(t, err)
}
