package storetest_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
)

func startWatch(t *testing.T, store *rowstore.Store, opts rowstore.WatchOptions) (*rowstore.Snapshot, *rowstore.Watcher) {
	t.Helper()
	snapshot, watcher, err := store.Watch(opts)
	require.NoError(t, err)
	t.Cleanup(watcher.Close)
	return snapshot, watcher
}

// takeQueued returns the row numbers of each queued commit, and the error that
// follows them, which is context.Canceled if the watcher is still good.
func takeQueued(watcher *rowstore.Watcher) (commits [][]uint64, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for {
		events, err := watcher.Next(ctx)
		if err != nil {
			return commits, err
		}
		commits = append(commits, eventNumbers(events))
	}
}

func requireQueued(t *testing.T, watcher *rowstore.Watcher, want ...[]uint64) {
	t.Helper()
	got, err := takeQueued(watcher)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, want, got)
}

func TestWatchGivesTheWholeStateAndThenMatchingCommits(t *testing.T) {
	store := storeOf(t, frameRow(1, "cam1", 1), frameRow(2, "cam10", 2))
	snapshot, watcher := startWatch(t, store, rowstore.WatchOptions{Filter: rowstore.Query{Entity: "/cam1/", Subtree: true}})

	insertRows(t, store, frameRow(3, "cam1/x", 3), frameRow(4, "cam1-old", 4), frameRow(5, "cam1", 5))
	deleteRows(t, store, 2)
	deleteRows(t, store, 1)

	require.Equal(t, []uint64{1, 2}, liveNumbers(snapshot))
	requireQueued(t, watcher, []uint64{3, 5}, []uint64{1})
}

func TestLateWatcherMissesNoEventAndGetsNoneTwice(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const last = 400
	store := storeOf(t)
	var wg sync.WaitGroup
	defer wg.Wait()
	for i, row := range frameRows("a", 1, last) {
		if i%50 == 0 {
			wg.Go(func() {
				snapshot, watcher, err := store.Watch(rowstore.WatchOptions{})
				if !assert.NoError(t, err) {
					return
				}
				defer watcher.Close()
				for want := snapshot.LastEventID() + 1; want <= last; want++ {
					events, err := watcher.Next(t.Context())
					if !assert.NoError(t, err) || !assert.Equal(t, want, events[0].EventID) {
						return
					}
					_, found := store.Get(events[0].Row.ID())
					assert.True(t, found, "a change can be read by the time it is told")
				}
			})
		}
		insertRows(t, store, row)
	}
}

func TestWatchersSliceIsTheCallers(t *testing.T) {
	store := storeOf(t)
	_, first := startWatch(t, store, rowstore.WatchOptions{})
	_, second := startWatch(t, store, rowstore.WatchOptions{})
	written := insertRows(t, store, frameRows("a", 1, 2)...)
	want := slices.Clone(written)
	clear(written)

	for _, watcher := range []*rowstore.Watcher{first, second} {
		events, err := watcher.Next(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, events)
		clear(events)
	}
}

func TestSlowWatchersQueueIsBounded(t *testing.T) {
	rows := frameRows("a", 1, 8)
	store := storeOf(t)
	opts := rowstore.WatchOptions{MaxLagBytes: 3 * rows[0].SizeBytes(), Filter: rowstore.Query{Entity: "a"}}
	_, slow := startWatch(t, store, opts)
	_, roomy := startWatch(t, store, rowstore.WatchOptions{})
	for _, row := range rows[:3] {
		insertRows(t, store, row)
	}
	insertRows(t, store, frameRow(99, "filtered", 1))
	requireQueued(t, slow, []uint64{1}, []uint64{2}, []uint64{3})

	for _, row := range rows[3:7] {
		insertRows(t, store, row)
	}
	_, err := takeQueued(slow)
	requireCause(t, err, rowstore.ErrLagged)

	insertRows(t, store, rows[7])
	slow.Close()
	got, err := takeQueued(slow)
	require.ErrorIs(t, err, rowstore.ErrLagged)
	require.Empty(t, got, "nothing follows a gap")
	got, _ = takeQueued(roomy)
	require.Len(t, got, 9)
}

func TestWatcherLagsAt64MiBByDefault(t *testing.T) {
	store := storeOf(t)
	_, drained := startWatch(t, store, rowstore.WatchOptions{})
	_, idle := startWatch(t, store, rowstore.WatchOptions{})
	cell := rowstore.NewComponent[[]byte]("blob").Cell(make([]byte, 1<<20))
	fit := 64 << 20 / staticRow(1, "a", cell).SizeBytes()
	for n := range uint64(fit) {
		insertRows(t, store, staticRow(n+1, "a", cell))
	}
	got, _ := takeQueued(drained)
	require.Len(t, got, int(fit))
	deleteRows(t, store, 1)
	_, err := takeQueued(idle)
	require.ErrorIs(t, err, rowstore.ErrLagged)
}

func TestOneWriteAndWhatFollowsNeverLagAWatcherThatCaughtUp(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepRows(2)))
	registerTrigger(t, store, answering(frameRow(4, "b", 4)), rowstore.Matching(rowstore.Query{Entity: "first"}))
	_, watcher := startWatch(t, store, rowstore.WatchOptions{MaxLagBytes: 1})

	insertRows(t, store, frameRow(1, "a", 1), frameRow(2, "a", 2), frameRow(9, "first", 3))
	requireQueued(t, watcher, []uint64{1, 2, 9}, []uint64{4}, []uint64{1, 2})
	insertRows(t, store, frameRow(5, "a", 5))
	requireQueued(t, watcher, []uint64{5}, []uint64{4})
}

func TestNextWaitsForACommitItsContextOrClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := storeOf(t)
		_, watcher := startWatch(t, store, rowstore.WatchOptions{})
		results := make(chan error, 5)
		next := func(ctx context.Context) {
			_, err := watcher.Next(ctx)
			results <- err
		}
		ctx, cancel := context.WithCancel(t.Context())
		go next(ctx)
		for range 4 {
			go next(t.Context())
		}
		synctest.Wait()
		require.Empty(t, results)

		cancel()
		require.ErrorIs(t, <-results, context.Canceled)
		insertRows(t, store, frameRow(1, "a", 1))
		insertRows(t, store, frameRow(2, "a", 2))
		synctest.Wait()
		require.Len(t, results, 2, "each commit goes to one caller")
		require.NoError(t, <-results)
		require.NoError(t, <-results)

		watcher.Close()
		requireCause(t, <-results, rowstore.ErrClosed)
		requireCause(t, <-results, rowstore.ErrClosed)
	})
}

func TestWatcherMayBeClosedInACallbackAndTwice(t *testing.T) {
	store := storeOf(t)
	_, watcher := startWatch(t, store, rowstore.WatchOptions{})
	registerView(t, store, onCommit(watcher.Close))
	insertRows(t, store, frameRow(1, "a", 1))
	insertRows(t, store, frameRow(2, "a", 2))

	got, err := takeQueued(watcher)
	require.ErrorIs(t, err, rowstore.ErrClosed)
	require.Empty(t, got)
}

func TestWatchRefusesBadOptions(t *testing.T) {
	for cause, opts := range map[string]rowstore.WatchOptions{
		"negative": {MaxLagBytes: -1},
		"timeline": {Filter: rowstore.Query{During: rowstore.TimeRange{Max: 1}}},
	} {
		_, _, err := storeOf(t).Watch(opts)
		requireCause(t, err, rowstore.ErrInvalidArgument, cause)
	}
}

func TestAWatchersNamesHaveALimitOfTheirOwn(t *testing.T) {
	long := strings.Repeat("x", 500)
	for name, row := range map[string]func(n uint64) rowstore.Row{
		"paths": func(n uint64) rowstore.Row { return staticRow(n, rowstore.EntityPath(fmt.Sprint(long, n))) },
		"components": func(n uint64) rowstore.Row {
			return staticRow(n, "a", rowstore.Clear(rowstore.ComponentName(fmt.Sprint(long, n))))
		},
		"timelines": func(n uint64) rowstore.Row {
			return rowOn(n, "a", rowstore.TimePoint{rowstore.SequenceTimeline(fmt.Sprint(long, n)).At(1)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			const rows = 4000 // their names take 2 MB, and they themselves a tenth of that
			distinct, repeated := storeOf(t), storeOf(t)
			opts := rowstore.WatchOptions{MaxLagBytes: 1 << 19}
			_, idle := startWatch(t, distinct, opts)
			_, steady := startWatch(t, distinct, opts)
			_, sharing := startWatch(t, repeated, opts)
			for n := uint64(1); n <= rows; n++ {
				insertRows(t, distinct, row(n))
				insertRows(t, repeated, row(n%10+1).With())
				if n > 800 {
					_, err := steady.Next(t.Context())
					require.NoError(t, err)
				}
			}

			_, err := takeQueued(idle)
			requireCause(t, err, rowstore.ErrLagged, "names")
			got, _ := takeQueued(sharing)
			require.Len(t, got, rows)
		})
	}
}

func TestAWatcherThatStaysBehindIsNotChargedForNamesThatItHasReturned(t *testing.T) {
	store := storeOf(t)
	_, watcher := startWatch(t, store, rowstore.WatchOptions{MaxLagBytes: 1 << 20})
	for n := range uint64(3000) {
		insertRows(t, store, frameRows(rowstore.EntityPath(fmt.Sprint(strings.Repeat("x", 2000), n)), 5*n+1, 5*n+5)...)
		if n > 200 {
			_, err := watcher.Next(t.Context())
			require.NoError(t, err)
		}
	}
}

func TestWatchersThatShareAQueueHaveTheirOwnLimitsAndEnds(t *testing.T) {
	rows := frameRows("a", 1, 300)
	store := storeOf(t)
	_, gone := startWatch(t, store, rowstore.WatchOptions{})
	gone.Close()
	_, roomy := startWatch(t, store, rowstore.WatchOptions{})
	want := insertRows(t, store, rows[0])
	start := positionOf(store)
	_, tight := startWatch(t, store, rowstore.WatchOptions{MaxLagBytes: 100 * rows[0].SizeBytes()})
	for _, row := range rows[1:] {
		want = append(want, insertRows(t, store, row)...)
	}

	_, err := takeQueued(tight)
	requireCause(t, err, rowstore.ErrLagged)
	require.Equal(t, start, tight.Position())
	for i := range want {
		events, err := roomy.Next(t.Context())
		require.NoError(t, err)
		require.Equal(t, want[i:i+1], events)
	}
	require.Equal(t, positionOf(store), roomy.Position())
}

func TestClosingFilteredWatchersLeavesTheOthersTheirEvents(t *testing.T) {
	store := storeOf(t)
	watchers := make([]*rowstore.Watcher, 200)
	for i := range watchers {
		_, watchers[i] = startWatch(t, store, rowstore.WatchOptions{Filter: rowstore.Query{Entity: "a"}})
	}
	for i, watcher := range watchers {
		n := uint64(2 * i)
		written := insertRows(t, store, frameRow(n+1, "b", 0), frameRow(n+2, "a", 0))
		for _, open := range watchers[i:] {
			events, err := open.Next(t.Context())
			require.NoError(t, err)
			require.Equal(t, written[1:], events)
		}
		watcher.Close()
	}
}
