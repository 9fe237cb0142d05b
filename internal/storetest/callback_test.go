package storetest_test

import (
	"bytes"
	"errors"
	"log"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
)

// reportingStore returns a store, and the errors that its handler has heard.
func reportingStore(t *testing.T, opts ...rowstore.Option) (*rowstore.Store, *[]error) {
	t.Helper()
	var reports []error
	store, err := rowstore.New(append(opts, rowstore.WithErrorHandler(func(err error) { reports = append(reports, err) }))...)
	require.NoError(t, err)
	return store, &reports
}

// asTrigger returns a trigger that calls f and answers nothing.
func asTrigger(f func()) rowstore.Trigger {
	return func([]rowstore.StoreEvent) []rowstore.StoreDiff {
		f()
		return nil
	}
}

func TestBrokenCallbackTakesNeitherTheLockNorTheRestOfTheWrite(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for how, fail := range map[string]func(){"panics": brokenCallback, "panics with nil": func() { panic(nil) }, "exits": runtime.Goexit} {
		for when, entity := range map[string]rowstore.EntityPath{"the write": "a", "an answer": "b", "retention": "old"} {
			t.Run(how+" in "+when, func(t *testing.T) {
				store, reports := reportingStore(t, retaining(rowstore.KeepRows(2)))
				insertRows(t, store, frameRow(1, "old", 1))
				broken := registerTrigger(t, store, asTrigger(fail), onlyEntity(entity), rowstore.Named("alarm"))
				registerTrigger(t, store, answering(frameRow(2, "b", 2)), onlyEntity("a"))
				_, watcher := startWatch(t, store, rowstore.WatchOptions{})

				var wg sync.WaitGroup
				wg.Go(func() { _, _ = store.Insert(frameRow(3, "a", 3)) })
				wg.Wait()
				deleteRows(t, store, 2)

				requireQueued(t, watcher, []uint64{3}, []uint64{2}, []uint64{1}, []uint64{2})
				requireCause(t, broken.Err(), rowstore.ErrViewPanic, "alarm", "asTrigger")
				require.Equal(t, []error{broken.Err()}, *reports)
			})
		}
	}
}

func TestPanicInAReplayReachesTheHandlerWithItsError(t *testing.T) {
	store, reports := reportingStore(t)
	insertRows(t, store, frameRow(1, "a", 1))
	cause := errors.New("disk full")

	registerView(t, store, onCommit(func() { panic(cause) }))

	require.Len(t, *reports, 1)
	require.ErrorIs(t, (*reports)[0], rowstore.ErrViewPanic)
	require.ErrorIs(t, (*reports)[0], cause)
}

func TestErrorHandlerRunsWithNoLockHeld(t *testing.T) {
	var store *rowstore.Store
	store, err := rowstore.New(retaining(rowstore.KeepRows(1)), rowstore.WithErrorHandler(func(err error) {
		require.ErrorIs(t, err, rowstore.ErrOverTarget)
		require.True(t, store.Stats().OverTarget)
		deleteRows(t, store, 1)
	}))
	require.NoError(t, err)

	insertRows(t, store, staticRow(1, "a"))
	event, err := store.Insert(staticRow(2, "b"))

	require.NoError(t, err)
	require.Equal(t, rowstore.EventID(2), event.EventID)
	require.Equal(t, []uint64{2}, liveNumbers(store))
	require.False(t, store.Stats().OverTarget)
}

func TestPanickingErrorHandlerLeavesTheStoreUsable(t *testing.T) {
	store, err := rowstore.New(rowstore.WithErrorHandler(func(error) { brokenCallback() }))
	require.NoError(t, err)
	registerView(t, store, onCommit(brokenCallback))

	func() {
		defer func() { _ = recover() }()
		_, _ = store.Insert(frameRow(1, "a", 1))
	}()
	insertRows(t, store, frameRow(2, "a", 2))

	require.Equal(t, []uint64{1, 2}, liveNumbers(store))
}

func TestDefaultErrorHandlerLogs(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged) // where slog's default logger writes
	store, err := rowstore.New(rowstore.WithID("telemetry"), retaining(rowstore.KeepRows(0)))
	require.NoError(t, err)

	insertRows(t, store, staticRow(1, "a"))

	require.Regexp(t, "ERROR .*telemetry.*over target", logged.String())
}

func TestNilErrorHandlerIsRefused(t *testing.T) {
	_, err := rowstore.New(rowstore.WithErrorHandler(nil))
	requireCause(t, err, rowstore.ErrInvalidArgument, "nil")
}

func TestTriggerCannotWriteToRegisterOnOrWatchItsOwnStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, reports := reportingStore(t)
		var errs [3]error
		registerTrigger(t, store, asTrigger(func() {
			_, errs[0] = store.Insert(frameRow(2, "a", 2))
			_, errs[1] = store.RegisterTrigger(echoing(1))
			_, _, errs[2] = store.Watch(rowstore.WatchOptions{})
		}))

		insertRows(t, store, frameRow(1, "a", 1))

		for _, err := range errs {
			requireCause(t, err, rowstore.ErrReentrantWrite)
		}
		require.Equal(t, []uint64{1}, liveNumbers(store))
		require.Empty(t, *reports)
	})
}

func TestCallbackWaitsForAnotherStoreHoweverSlowItsCallbacks(t *testing.T) {
	for name, tc := range map[string]struct {
		views int
		each  time.Duration
	}{
		"many brief callbacks": {10, 500 * time.Millisecond},
		"one long callback":    {1, 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source, busy := storeOf(t), storeOf(t)
				for range tc.views {
					registerView(t, busy, onCommit(func() { <-time.After(tc.each) }), onlyEntity("slow"))
				}
				var err error
				registerTrigger(t, source, asTrigger(func() { _, err = busy.Insert(frameRow(2, "a", 2)) }))
				var wg sync.WaitGroup
				wg.Go(func() { _, _ = busy.Insert(frameRow(1, "slow", 1)) })
				synctest.Wait()

				insertRows(t, source, frameRow(1, "a", 1))
				wg.Wait()

				require.NoError(t, err)
				_, written := busy.Get(counterID(2))
				require.True(t, written)
			})
		})
	}
}

func TestExitInAnotherStoresCallbackLeavesBothStoresUsable(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	source, _ := reportingStore(t)
	mirror, _ := reportingStore(t)
	registerView(t, source, mirrorInto(mirror, make(chan error, 2)))
	exiting := registerView(t, mirror, onCommit(runtime.Goexit))
	var sourceLog, mirrorLog callLog
	registerView(t, source, &sourceLog)
	registerView(t, mirror, &mirrorLog)

	var wg sync.WaitGroup
	wg.Go(func() { _, _ = source.Insert(frameRow(1, "a", 1)) })
	wg.Wait()
	insertRows(t, mirror, frameRow(2, "a", 2))
	insertRows(t, source, frameRow(2, "a", 2))

	require.ErrorIs(t, exiting.Err(), rowstore.ErrViewPanic)
	require.Equal(t, [][]uint64{{1}, {2}}, sourceLog.numbers())
	require.Equal(t, [][]uint64{{1}, {2}}, mirrorLog.numbers())
}

func TestCallbackOutwaitsAnotherStoreThatIsBusyOutsideItsCallbacks(t *testing.T) {
	slow := frameRow(1, "slow", 1)
	// In each, a callback comes before the journal's slow call.
	for name, tc := range map[string]struct {
		opts  []rowstore.Option
		write func(*testing.T, *rowstore.Store)
	}{
		"a trigger": {nil, func(t *testing.T, s *rowstore.Store) {
			registerTrigger(t, s, answering(slow), onlyEntity("quick"))
			insertRows(t, s, frameRow(2, "quick", 2), frameRow(3, "quick", 3))
		}},
		"a rule": {[]rowstore.Option{rowstore.WithRule(new(ruleLog).rule)}, func(t *testing.T, s *rowstore.Store) { insertRows(t, s, slow) }},
		"Update": {nil, func(_ *testing.T, s *rowstore.Store) { _, _ = s.Update(returning(rowstore.Add(slow))) }},
		"a panic": {nil, func(t *testing.T, s *rowstore.Store) {
			require.Panics(t, func() { _, _ = s.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) { panic("oops") }) })
			insertRows(t, s, slow)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source, busy := storeOf(t), leaderWith(t, journalFunc(func(c rowstore.Commit) error {
					if c.FirstEventID() == c.LastEventID() {
						<-time.After(time.Minute)
					}
					return nil
				}), tc.opts...)
				var err error
				registerView(t, source, onCommit(func() { _, err = busy.InsertBatch(frameRows("guest", 8, 9)) }))
				go tc.write(t, busy)
				synctest.Wait()

				insertRows(t, source, frameRow(1, "a", 1))

				require.NoError(t, err)
				require.Equal(t, 1, busy.Count(rowstore.Query{Entity: "slow"}))
			})
		})
	}
}

func TestAViewThatAppendsToItsSliceHarmsNoOther(t *testing.T) {
	store := storeOf(t)
	registerView(t, store, rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		require.Equal(t, len(events), cap(events))
		_ = append(events, events[0])
	}), onlyEntity("a"))
	var log callLog
	registerView(t, store, &log)

	insertRows(t, store, frameRow(1, "a", 1), frameRow(2, "b", 2))

	require.Equal(t, [][]uint64{{1, 2}}, log.numbers())
}

func TestAHandlerThatWritesEndsThoughEachWriteFailsATrigger(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	var store *rowstore.Store
	store, err := rowstore.New(rowstore.WithErrorHandler(func(err error) {
		insertRows(t, store, rowstore.NewRow("errors", nil, label.Cell(err.Error())))
	}))
	require.NoError(t, err)
	registerTrigger(t, store, answering(rowstore.Row{}))

	for writes := 1; writes <= 2; writes++ {
		insertRows(t, store, rowstore.NewRow("car", nil, speed.Cell(1)))
		require.Equal(t, 4*writes, store.Count(rowstore.Query{Entity: "errors"}))
		require.Equal(t, writes, strings.Count(logged.String(), "invalid row"))
	}
}
