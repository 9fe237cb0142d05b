package storetest_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
)

// onCommit returns a view that ignores its events and calls f.
func onCommit(f func()) rowstore.ViewFunc { return func([]rowstore.StoreEvent) { f() } }

func TestViewGetsOneCallPerCommitBeforeTheWriteReturns(t *testing.T) {
	store := storeOf(t)
	var log callLog
	registration := registerView(t, store, &log)
	require.Empty(t, log.calls, "an empty store has nothing to replay")

	added := insertRows(t, store, frameRows("a", 1, 5000)...)
	require.Len(t, log.calls, 1)
	removed := deleteRows(t, store, 3, 1)

	require.Equal(t, [][]rowstore.StoreEvent{added, removed}, log.calls)
	require.NoError(t, registration.Err())
}

func TestViewsRunInOrderOfRegistration(t *testing.T) {
	store := storeOf(t)
	var order []int
	var registrations []*rowstore.Registration
	for i := range 4 {
		registrations = append(registrations, registerView(t, store, onCommit(func() { order = append(order, i) })))
	}

	insertRows(t, store, frameRow(1, "a", 1))
	registrations[1].Unregister()
	insertRows(t, store, frameRow(2, "a", 2))

	require.Equal(t, []int{0, 1, 2, 3, 0, 2, 3}, order)
}

func TestCallbackReadsTheStoreAsOfItsCommit(t *testing.T) {
	store := storeOf(t)
	live := 0
	registration := registerView(t, store, rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		runtime.Gosched() // Give the other writers every chance to get ahead.
		for _, e := range events {
			live += e.Delta()
			_, found := store.Get(e.Row.ID())
			assert.Equal(t, e.Kind == rowstore.Addition, found)
		}
		last := events[len(events)-1]
		assert.Equal(t, last.EventID, store.LastEventID())
		assert.Equal(t, last.Generation, store.Snapshot().Generation())
		assert.Len(t, liveNumbers(store), live)
	}))

	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range int64(100) {
				_, err := store.Insert(rowstore.NewRow("a", rowstore.TimePoint{frameLine.At(i)}, speed.Cell(1)))
				assert.NoError(t, err)
				_, err = store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(10)})
				assert.NoError(t, err)
			}
		})
	}
	wg.Wait()

	require.NoError(t, registration.Err())
	require.Equal(t, 10, live)
}

func TestLateViewGetsLiveRowsAsAReplayInIDOrder(t *testing.T) {
	store := storeOf(t, frameRow(3, "a", 1), staticRow(1, "b"), frameRow(4, "b", 0), frameRow(2, "a", 2))
	deleteRows(t, store, 2)
	before := stateOf(store)
	var log callLog

	registerView(t, store, &log)

	require.Equal(t, []uint64{1, 3, 4}, eventNumbers(log.events()))
	for _, e := range log.events() {
		require.True(t, e.IsReplay())
		require.Zero(t, e.EventID)
		require.Equal(t, rowstore.Addition, e.Kind)
		require.Equal(t, store.ID(), e.StoreID)
		require.Equal(t, store.Generation(), e.Generation)
	}
	require.Equal(t, before, stateOf(store))
}

func TestReplayMeetsLiveEventsWithNoGapOrOverlap(t *testing.T) {
	rows := frameRows("a", 1, 6000)
	store := storeOf(t, rows[:5000]...)
	logs := make([]callLog, 8)

	var wg sync.WaitGroup
	for i, row := range rows[5000:] {
		if i%125 == 0 {
			wg.Go(func() {
				_, err := store.RegisterView(&logs[i/125])
				assert.NoError(t, err)
			})
		}
		insertRows(t, store, row)
	}
	wg.Wait()

	for i := range logs {
		require.Equal(t, liveNumbers(store), eventNumbers(logs[i].events()))
	}
}

func TestMatchingFiltersTheReplayAndLiveEvents(t *testing.T) {
	store := storeOf(t, frameRow(1, "a", 9), frameRow(2, "ab", 5), frameRow(3, "a/b", 5), frameRow(4, "a", 1))
	var filtered, whole callLog
	q := rowstore.Query{Entity: "/a/", Subtree: true, During: frameLine.Since(5)}
	registerView(t, store, &filtered, rowstore.Matching(q))
	registerView(t, store, &whole)
	require.Equal(t, []uint64{1, 3}, eventNumbers(filtered.events()), "a replay is in id order, whatever the query's")
	filtered.calls, whole.calls = nil, nil

	insertRows(t, store, staticRow(5, "a"))
	added := insertRows(t, store, frameRow(6, "b", 6), frameRow(7, "a", 7))
	deleteRows(t, store, 2, 3)

	require.Equal(t, [][]uint64{{7}, {3}}, filtered.numbers())
	require.Equal(t, added[1], filtered.calls[0][0])
	require.Equal(t, [][]uint64{{5}, {6, 7}, {2, 3}}, whole.numbers())
}

func TestRegisterViewRefusesBadArguments(t *testing.T) {
	var log callLog
	boundsAlone := rowstore.Matching(rowstore.Query{During: rowstore.TimeRange{Max: 1}})
	for name, tc := range map[string]struct {
		view  rowstore.StoreView
		opts  []rowstore.ViewOption
		cause string
	}{
		"nil view":                {nil, nil, "nil"},
		"nil ViewFunc":            {rowstore.ViewFunc(nil), nil, "nil"},
		"bounds with no timeline": {&log, []rowstore.ViewOption{boundsAlone}, "timeline"},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, frameRow(1, "a", 1))
			err := requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) {
				_, err := store.RegisterView(tc.view, tc.opts...)
				return nil, err
			})
			requireCause(t, err, rowstore.ErrInvalidArgument, tc.cause)
			require.Empty(t, log.calls)
		})
	}
}

func TestUnregisterIsSafeInACallbackAndTwice(t *testing.T) {
	store := storeOf(t)
	var self, later *rowstore.Registration
	var laterLog, lastLog callLog
	calls := 0
	self = registerView(t, store, onCommit(func() {
		calls++
		self.Unregister()
		later.Unregister()
	}))
	later = registerView(t, store, &laterLog)
	registerView(t, store, &lastLog)

	insertRows(t, store, frameRow(1, "a", 1))
	self.Unregister()
	insertRows(t, store, frameRow(2, "a", 2))

	require.Equal(t, 1, calls)
	require.Empty(t, laterLog.calls)
	require.Equal(t, [][]uint64{{1}, {2}}, lastLog.numbers())
	require.NoError(t, self.Err())
}

func TestReadsAndUnregisterNeverWaitForAView(t *testing.T) {
	store := storeOf(t)
	entered, release := make(chan struct{}), make(chan struct{})
	registration := registerView(t, store, onCommit(func() {
		close(entered)
		<-release
	}))
	var wg sync.WaitGroup
	defer wg.Wait()
	defer close(release)
	wg.Go(func() {
		_, err := store.Insert(frameRow(1, "a", 1))
		assert.NoError(t, err)
	})
	<-entered

	require.Equal(t, []uint64{1}, stateOf(store).Rows)
	require.Equal(t, 1, store.Snapshot().Len())
	registration.Unregister()
	require.NoError(t, registration.Err())
}

func brokenCallback() { panic("index is corrupt") }

func TestPanickingViewIsDetachedAndReported(t *testing.T) {
	for name, present := range map[string][]rowstore.Row{"in a commit": nil, "in its replay": frameRows("a", 100, 5000)} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, present...)
			calls := 0
			broken := registerView(t, store, onCommit(func() {
				calls++
				brokenCallback()
			}), rowstore.Named("by-colour"))
			var log callLog
			healthy := registerView(t, store, &log)
			log.calls = nil

			require.Len(t, insertRows(t, store, frameRow(1, "a", 1)), 1)
			insertRows(t, store, frameRow(2, "a", 2))

			requireCause(t, broken.Err(), rowstore.ErrViewPanic, "by-colour", "index is corrupt", "brokenCallback")
			require.Equal(t, 1, calls)
			require.NoError(t, healthy.Err())
			require.Equal(t, [][]uint64{{1}, {2}}, log.numbers())
		})
	}
}

func TestViewThatExitsItsGoroutineIsDetached(t *testing.T) {
	store := storeOf(t)
	var before, after callLog
	registerView(t, store, &before)
	first := registerView(t, store, onCommit(runtime.Goexit))
	second := registerView(t, store, onCommit(runtime.Goexit))
	registerView(t, store, &after)

	var wg sync.WaitGroup
	wg.Go(func() { _, _ = store.Insert(frameRow(1, "a", 1)) })
	wg.Wait()
	wg.Go(func() { _, _ = store.RegisterView(onCommit(runtime.Goexit)) })
	wg.Wait()
	insertRows(t, store, frameRow(2, "a", 2))

	require.ErrorIs(t, first.Err(), rowstore.ErrViewPanic)
	require.ErrorIs(t, second.Err(), rowstore.ErrViewPanic)
	require.Equal(t, [][]uint64{{1}, {2}}, before.numbers())
	require.Equal(t, [][]uint64{{1}, {2}}, after.numbers())
}

func TestCallbackCannotWriteToOrRegisterOnItsOwnStore(t *testing.T) {
	t.Parallel()
	row := frameRow(9, "a", 9)
	calls := map[string]func(*rowstore.Store) (any, error){
		"Insert":       func(s *rowstore.Store) (any, error) { return s.Insert(row) },
		"InsertBatch":  func(s *rowstore.Store) (any, error) { return s.InsertBatch([]rowstore.Row{row}) },
		"Apply":        func(s *rowstore.Store) (any, error) { return s.Apply(rowstore.Add(row)) },
		"Delete":       func(s *rowstore.Store) (any, error) { return s.Delete(counterID(1)) },
		"DeleteWhere":  func(s *rowstore.Store) (any, error) { return s.DeleteWhere(rowstore.Query{Entity: "a"}) },
		"GC":           func(s *rowstore.Store) (any, error) { return s.GC(rowstore.GCOptions{Target: rowstore.Everything()}) },
		"RegisterView": func(s *rowstore.Store) (any, error) { return s.RegisterView(&callLog{}) },
	}
	// Each refusal takes about a second, so they all run at once.
	var wg sync.WaitGroup
	for name, call := range calls {
		live, late := storeOf(t), storeOf(t, frameRow(1, "a", 1))
		var liveErr, lateErr error
		registerView(t, live, onCommit(func() { _, liveErr = call(live) }))
		wg.Go(func() {
			_, err := live.Insert(frameRow(1, "a", 1))
			assert.NoError(t, err, name)
			assert.ErrorIs(t, liveErr, rowstore.ErrReentrantWrite, name)
			assert.Equal(t, rowstore.EventID(1), live.LastEventID(), name)
		})
		wg.Go(func() {
			_, err := late.RegisterView(onCommit(func() { _, lateErr = call(late) }))
			assert.NoError(t, err, name)
			assert.ErrorIs(t, lateErr, rowstore.ErrReentrantWrite, "%s in a replay", name)
		})
	}
	wg.Wait()
}

// mirrorInto returns a view that repeats its events on dst, and sends any error to errs.
func mirrorInto(dst *rowstore.Store, errs chan<- error) rowstore.ViewFunc {
	return func(events []rowstore.StoreEvent) {
		for _, e := range events {
			if _, err := dst.Apply(e.StoreDiff); err != nil {
				errs <- err
			}
		}
	}
}

func TestCallbackMayWriteToAnotherStore(t *testing.T) {
	const sources, each = 4, 100
	merged := storeOf(t)
	registerView(t, merged, onCommit(runtime.Gosched))
	errs := make(chan error, sources*each)

	var wg sync.WaitGroup
	for range sources {
		source := storeOf(t)
		registerView(t, source, mirrorInto(merged, errs))
		wg.Go(func() {
			for range each {
				_, err := source.Insert(rowstore.NewRow("a", nil, speed.Cell(1)))
				assert.NoError(t, err)
			}
		})
	}
	wg.Wait()

	require.Empty(t, errs)
	require.Equal(t, sources*each, merged.Len())
}

func TestCycleOfStoresFailsInsteadOfHanging(t *testing.T) {
	t.Parallel()
	a, b := storeOf(t), storeOf(t)
	errs := make(chan error, 2)
	registerView(t, a, mirrorInto(b, errs))
	registerView(t, b, mirrorInto(a, errs))

	insertRows(t, a, frameRow(1, "a", 1))

	require.Len(t, errs, 1)
	requireCause(t, <-errs, rowstore.ErrReentrantWrite)
	require.Equal(t, []uint64{1}, liveNumbers(b))
}

func TestWriteFromOutsideACallbackOutwaitsASlowView(t *testing.T) {
	t.Parallel()
	store := storeOf(t)
	var wg sync.WaitGroup
	registerView(t, store, onCommit(func() {
		wg.Go(func() {
			_, err := store.Insert(frameRow(2, "outside", 2))
			assert.NoError(t, err)
		})
		// Two refusals keep this call going for twice the store's patience.
		for range 2 {
			_, err := store.Insert(frameRow(3, "inside", 3))
			assert.ErrorIs(t, err, rowstore.ErrReentrantWrite)
		}
	}), rowstore.Matching(rowstore.Query{Entity: "slow"}))

	insertRows(t, store, frameRow(1, "slow", 1))
	wg.Wait()

	require.Equal(t, []uint64{1, 2}, liveNumbers(store))
}

func TestGuardedViewIsFedByManyStoresAndReadAnywhere(t *testing.T) {
	const stores, commits = 4, 100
	guarded := rowstore.Guard(&callLog{})

	var wg sync.WaitGroup
	for range stores {
		store := storeOf(t)
		registerView(t, store, guarded)
		wg.Go(func() {
			for _, row := range frameRows("a", 1, commits) {
				_, err := store.Insert(row)
				assert.NoError(t, err)
				guarded.Read(func(log *callLog) { assert.GreaterOrEqual(t, uint64(len(log.calls)), rowNumber(row)) })
			}
		})
	}
	wg.Wait()

	perStore := map[rowstore.StoreID]int{}
	guarded.Read(func(log *callLog) {
		for _, e := range log.events() {
			perStore[e.StoreID]++
		}
	})
	require.Len(t, perStore, stores)
	for _, n := range perStore {
		require.Equal(t, commits, n)
	}
}

func TestGuardHoldsNoLockAfterAPanic(t *testing.T) {
	store := storeOf(t)
	guarded := rowstore.Guard(onCommit(brokenCallback))
	registration := registerView(t, store, guarded)
	require.Panics(t, func() { guarded.Read(func(rowstore.ViewFunc) { brokenCallback() }) })

	insertRows(t, store, frameRow(1, "a", 1))

	require.ErrorIs(t, registration.Err(), rowstore.ErrViewPanic)
	read := false
	guarded.Read(func(rowstore.ViewFunc) { read = true })
	require.True(t, read)
}

func TestFilteredAndUnfilteredViewsKeepTheirOrder(t *testing.T) {
	store := storeOf(t)
	var order []int
	for i, q := range []rowstore.Query{{Entity: "b"}, {}, {Entity: "a"}, {Entity: "c"}, {Component: "speed"}, {}} {
		registerView(t, store, onCommit(func() { order = append(order, i) }), rowstore.Matching(q))
	}

	insertRows(t, store, frameRow(1, "a", 1), frameRow(2, "b", 2))

	require.Equal(t, []int{0, 1, 2, 4, 5}, order)
}

func TestAViewWithSeveralFiltersHearsWhatMatchesThemAll(t *testing.T) {
	store := storeOf(t, frameRow(1, "a", 1), frameRow(2, "a", 9))
	var log callLog
	registerView(t, store, &log, rowstore.Matching(rowstore.Query{During: frameLine.Since(5)}), onlyEntity("a"))

	insertRows(t, store, frameRow(3, "a", 9), frameRow(4, "b", 9), frameRow(5, "a", 1), frameRow(6, "a", 9))
	insertRows(t, store, frameRow(7, "a", 1))

	require.Equal(t, [][]uint64{{2}, {3, 6}}, log.numbers())
}

func TestAGuardedViewMayWriteToAnotherStoreThatFeedsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := storeOf(t), storeOf(t)
		var log callLog
		errs := make(chan error, 10)
		guarded := rowstore.Guard(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
			if events[0].StoreID == a.ID() {
				mirrorInto(b, errs)(events)
			}
			log.OnEvents(events)
		}))
		registerView(t, a, guarded)
		registerView(t, b, guarded)

		insertRows(t, a, frameRow(1, "a", 1))
		afterFirst := time.Now()
		insertRows(t, a, frameRows("a", 2, 3)...)
		insertRows(t, b, frameRow(4, "b", 4))

		require.Empty(t, errs)
		require.Equal(t, [][]uint64{{1}, {1}, {2, 3}, {2}, {3}, {4}}, log.numbers())
		require.Zero(t, time.Since(afterFirst), "only the first write waits")
	})
}

func TestAGuardedViewThatAnswersItselfForEverDoesNotHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := storeOf(t), storeOf(t)
		guarded := rowstore.Guard(onCommit(func() { _, _ = b.Insert(rowstore.NewRow("b", nil, speed.Cell(1))) }))
		registerView(t, a, guarded)
		registerView(t, b, guarded)

		insertRows(t, a, frameRow(1, "a", 1))

		require.Equal(t, 1+modelCascadeDepth, b.Len())
	})
}

func TestAWriteFromOneGuardedViewWaitsForAReaderOfAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := storeOf(t), storeOf(t)
		var log callLog
		registerView(t, a, rowstore.Guard(mirrorInto(b, nil)))
		second := rowstore.Guard(&log)
		registerView(t, b, second)
		go second.Read(func(*callLog) { <-time.After(time.Second / 2) })
		synctest.Wait()

		insertRows(t, a, frameRow(1, "a", 1))

		require.Equal(t, [][]uint64{{1}}, log.numbers())
	})
}

func TestAWriteDoesNotTryViewsThatALaterFilterRulesOut(t *testing.T) {
	for name, own := range map[string]func(i int) rowstore.Query{
		"component": func(i int) rowstore.Query { return rowstore.Query{Component: rowstore.ComponentName(fmt.Sprint(i))} },
		"time":      func(i int) rowstore.Query { return rowstore.Query{During: frameLine.Between(int64(10+i), int64(10+i))} },
		"path":      func(i int) rowstore.Query { return under(rowstore.EntityPath(fmt.Sprint("fleet/", i))) },
	} {
		store := storeOf(t, frameRow(1, "fleet/car", 1))
		fleet := rowstore.Matching(under("fleet"))
		for i := range 2000 {
			registerView(t, store, onCommit(func() {}), fleet, rowstore.Matching(own(i)), fleet)
		}

		// The first write makes room for a list of the views that it tries.
		require.Less(t, alloctest.Bytes(func() { insertRows(t, store, frameRow(2, "fleet/car", 2)) }), 8<<10, name)
	}
}
