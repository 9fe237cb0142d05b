package storetest_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var errVeto = errors.New("veto")

// returning is a function for Update that decides nothing.
func returning(diffs ...rowstore.StoreDiff) func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
	return func(rowstore.Reader) ([]rowstore.StoreDiff, error) { return diffs, nil }
}

func TestUpdateSeesTheLastCommitInTheStoreAndInEveryView(t *testing.T) {
	const writers, each = 4, 200
	store, viewed := storeOf(t), 0
	registerView(t, store, onCommit(func() { viewed++ }))

	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for range each {
				events, err := store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
					assert.Equal(t, viewed, r.Len())
					return []rowstore.StoreDiff{rowstore.Add(staticRow(uint64(viewed+1), "a"))}, nil
				})
				assert.NoError(t, err)
				assert.Len(t, events, 1)
			}
		})
	}
	wg.Wait()

	require.Equal(t, writers*each, store.Len())
}

func TestReadsGoOnDuringUpdate(t *testing.T) {
	store := storeOf(t, frameRow(1, "a", 1))
	_, err := store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
		read := make(chan visibleState)
		go func() { read <- stateOf(store) }()
		require.Equal(t, []uint64{1}, (<-read).Rows)
		return nil, nil
	})
	require.NoError(t, err)
}

func TestAnUpdateThatFailsChangesNothing(t *testing.T) {
	add := rowstore.Add(frameRow(2, "a", 2))
	for want, f := range map[error]func(rowstore.Reader) ([]rowstore.StoreDiff, error){
		errVeto:                     func(rowstore.Reader) ([]rowstore.StoreDiff, error) { return []rowstore.StoreDiff{add}, errVeto },
		rowstore.ErrRowIDReused:     returning(add, add),
		rowstore.ErrInvalidArgument: nil,
	} {
		store := storeOf(t, frameRow(1, "a", 1))
		requireCause(t, requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) { return store.Update(f) }), want)
	}
}

func TestUpdatesPanicReachesTheCallerWithNoLockHeld(t *testing.T) {
	store := storeOf(t)
	require.NoError(t, requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) {
		require.PanicsWithValue(t, "oops", func() {
			_, _ = store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) { panic("oops") })
		})
		return nil, nil
	}))
}

func TestAWriteFromUpdateIsReentrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := storeOf(t)
		_, err := store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
			_, err := store.Insert(frameRow(1, "a", 1))
			return nil, err
		})
		requireCause(t, err, rowstore.ErrReentrantWrite)
	})
}

func TestAStoreThatRefusesWritesDoesNotCallUpdatesFunction(t *testing.T) {
	stopped := leaderWith(t, journalFunc(func(rowstore.Commit) error { return rowstore.ErrOutcomeUnknown }))
	_, err := stopped.Update(returning(rowstore.Add(frameRow(1, "a", 1))))
	require.ErrorIs(t, err, rowstore.ErrOutcomeUnknown)

	for want, store := range map[error]*rowstore.Store{rowstore.ErrReadOnly: emptyReplica(t).Store(), rowstore.ErrOutcomeUnknown: stopped} {
		_, err := store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) { panic("called") })
		requireCause(t, err, want)
	}
}

// clearedBy returns what each of some diffs clears.
func clearedBy(t *testing.T, diffs []rowstore.StoreDiff, at rowstore.TimePoint) (cleared []string) {
	for _, d := range diffs {
		require.Equal(t, rowstore.Addition, d.Kind)
		text := string(d.Row.Entity()) + ":"
		for c := range d.Row.Cells() {
			require.Zero(t, c.Len())
			text += " " + string(c.Component())
		}
		for _, s := range at {
			got, _ := d.Row.Time(s.Timeline)
			require.Equal(t, s.Time, got)
		}
		require.Equal(t, len(at) == 0, d.Row.IsStatic())
		cleared = append(cleared, text)
	}
	return cleared
}

func TestClearSubtreeClearsWhatHasAValue(t *testing.T) {
	store := storeOf(t,
		frameRow(1, "car", 1, speed.Cell(1), label.Cell("timed")), staticRow(2, "car", label.Cell("static")),
		rowOn(3, "car/wheel", rowstore.TimePoint{wallLine.At(1)}),
		frameRow(4, "car/gone", 1), frameRow(5, "car/gone", 2, speed.Cell()),
		frameRow(6, "car/later", 9),
		frameRow(7, "car/hidden", 1), staticRow(8, "car/hidden", speed.Cell()),
		frameRow(9, "car2", 1))

	for _, tc := range []struct {
		root rowstore.EntityPath
		at   rowstore.TimePoint
		want []string
	}{
		{"/car/", rowstore.TimePoint{frameLine.At(5)}, []string{"car: speed"}},
		{"car", rowstore.TimePoint{frameLine.At(1), wallLine.At(1)}, []string{"car: speed", "car/gone: speed", "car/wheel: speed"}},
		{"", rowstore.TimePoint{frameLine.At(9)}, []string{"car: speed", "car/later: speed", "car2: speed"}},
		{"car", nil, []string{"car: label"}},
		{"bus", rowstore.TimePoint{frameLine.At(9)}, nil},
	} {
		require.Equal(t, tc.want, clearedBy(t, rowstore.ClearSubtree(store, tc.root, tc.at), tc.at), "%q at %v", tc.root, tc.at)
	}
}

func TestClearSubtreeSplitsAnEntityWithTooManyComponentsForOneRow(t *testing.T) {
	store := storeOf(t)
	for n := range uint64(5000) {
		insertRows(t, store, frameRow(n+1, "host", 1, rowstore.NewComponent[int](rowstore.ComponentName(fmt.Sprint(n))).Cell(1)))
	}
	at := rowstore.TimePoint{frameLine.At(2)}

	events, err := store.Apply(rowstore.ClearSubtree(store.Snapshot(), "host", at)...)

	require.NoError(t, err)
	require.Len(t, events, 2)
	require.Empty(t, rowstore.ClearSubtree(store, "host", at))
}

func TestClearSubtreeAtABadTimePointFailsItsWrite(t *testing.T) {
	store := storeOf(t, frameRow(1, "car", 1))
	for _, at := range []rowstore.TimePoint{{{}}, {frameLine.At(1), frameLine.At(2)}} {
		_, err := store.Apply(rowstore.ClearSubtree(store, "car", at)...)
		requireCause(t, err, rowstore.ErrInvalidRow, "timeline")
	}
}

func TestCheckTypeTellsUnreadableFromAbsent(t *testing.T) {
	type before struct{ A int }
	type wider struct{ A, B int }
	type clashing struct{ B string }
	store := storeOf(t, frameRow(1, "a", 1), staticRow(2, "a", label.Cell()),
		staticRow(3, "a", rowstore.NewComponent[before]("s").Cell(before{})), staticRow(4, "b", rowstore.NewComponent[wider]("s").Cell(wider{})))
	then := store.Snapshot()

	require.NoError(t, speed.CheckType(store))
	require.NoError(t, rowstore.NewComponent[int]("label").CheckType(store), "a clear has no type")
	require.NoError(t, rowstore.NewComponent[before]("s").CheckType(store))
	requireCause(t, rowstore.NewComponent[clashing]("s").CheckType(store), rowstore.ErrTypeMismatch, "B int64", "B string")
	requireCause(t, rowstore.Component[int]{}.CheckType(store), rowstore.ErrInvalidArgument)

	deleteRows(t, store, 1)
	require.NoError(t, speedAsText.CheckType(store))
	requireCause(t, speedAsText.CheckType(then), rowstore.ErrTypeMismatch, `"speed"`, "float64", "string")
}
