package storetest_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// ruleLog is a rule that keeps a copy of every call, and adds nothing.
type ruleLog struct{ calls [][]rowstore.StoreDiff }

func (l *ruleLog) rule(_ rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
	l.calls = append(l.calls, slices.Clone(diffs))
	return nil, nil
}

func (l *ruleLog) numbers() (numbers [][]uint64) {
	for _, call := range l.calls {
		var events []rowstore.StoreEvent
		for _, d := range call {
			events = append(events, rowstore.StoreEvent{StoreDiff: d})
		}
		numbers = append(numbers, eventNumbers(events))
	}
	return numbers
}

// onEntity returns a rule that does f for a write whose first diff is to an entity.
func onEntity(entity rowstore.EntityPath, f func() ([]rowstore.StoreDiff, error)) rowstore.Option {
	return rowstore.WithRule(func(_ rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
		if diffs[0].Row.Entity() != entity {
			return nil, nil
		}
		return f()
	})
}

func adding(diffs ...rowstore.StoreDiff) func() ([]rowstore.StoreDiff, error) {
	return func() ([]rowstore.StoreDiff, error) { return diffs, nil }
}

func TestRulesRunOnceInOrderAndJoinTheCommit(t *testing.T) {
	var first, last ruleLog
	var commits commitLog
	var view callLog
	store := leaderWith(t, &commits, rowstore.WithRule(first.rule), onEntity("car", adding(rowstore.Add(frameRow(2, "sum", 1)))), rowstore.WithRule(last.rule))
	registerView(t, store, &view)

	event, err := store.Insert(frameRow(1, "car", 1))

	require.NoError(t, err)
	require.Equal(t, [][]uint64{{1}}, first.numbers())
	require.Equal(t, [][]uint64{{1, 2}}, last.numbers())
	require.Equal(t, [][]uint64{{1, 2}}, view.numbers())
	require.Equal(t, view.calls[0][0], event)
	require.Len(t, commits.commits, 1)
}

func TestRulesHearEveryWriteButGCWithWholeRowsAndTheStoreAsItWas(t *testing.T) {
	for name, write := range everyWrite {
		t.Run(name, func(t *testing.T) {
			var log ruleLog
			extra := staticRow(99, "extra")
			store, _ := reportingStore(t, rowstore.WithRule(log.rule), rowstore.WithRule(func(before rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
				require.Equal(t, len(diffs), cap(diffs))
				if before.Len() == 0 {
					return nil, nil
				}
				require.Equal(t, []uint64{1, 2, 3}, liveNumbers(before))
				return []rowstore.StoreDiff{rowstore.Add(extra)}, nil
			}))
			insertRows(t, store, frameRows("car", 1, 3)...)

			events, err := write(store)

			require.NoError(t, err)
			if name == "GC" {
				require.Len(t, log.calls, 1)
				return
			}
			if name != "Insert" {
				require.True(t, extra.Equal(events[len(events)-1].Row))
				events = events[:len(events)-1]
			}
			require.True(t, slices.EqualFunc(log.calls[1], events, func(d rowstore.StoreDiff, e rowstore.StoreEvent) bool { return d.Kind == e.Kind && d.Row.Equal(e.Row) }))
		})
	}
}

func TestARemovalCarriesTheRowThatItRemoves(t *testing.T) {
	var log ruleLog
	store, _ := reportingStore(t, rowstore.WithRule(log.rule))
	live, brief := frameRow(1, "car", 1), frameRow(2, "car", 2)
	insertRows(t, store, live)

	_, err := store.Apply(rowstore.Remove(staticRow(1, "other")), rowstore.Add(brief), rowstore.Remove(staticRow(2, "other")))

	require.NoError(t, err)
	require.True(t, live.Equal(log.calls[1][0].Row))
	require.True(t, brief.Equal(log.calls[1][2].Row))
}

func TestRulesHearTriggersButNotEmptyWritesRetentionOrALeader(t *testing.T) {
	var ours, theirs ruleLog
	replica := emptyReplica(t, rowstore.WithRule(theirs.rule))
	store := leaderWith(t, journalFunc(replica.Apply), rowstore.WithRule(ours.rule), retaining(rowstore.KeepRows(0)))
	registerTrigger(t, store, func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
		if events[0].EventID > 1 {
			return nil
		}
		return []rowstore.StoreDiff{rowstore.Add(frameRow(2, "echo", 2))}
	})

	insertRows(t, store)
	deleteRows(t, store, 7)
	insertRows(t, store, frameRow(1, "car", 1))

	require.Equal(t, [][]uint64{{1}, {2}}, ours.numbers())
	require.Empty(t, theirs.calls)
	require.NoError(t, replica.Promote(nil))
	insertRows(t, replica.Store(), frameRow(3, "car", 3))
	require.Equal(t, [][]uint64{{3}}, theirs.numbers())
}

func TestARulesErrorOrBadDiffFailsTheWholeWrite(t *testing.T) {
	row := frameRow(1, "car", 1)
	for want, tc := range map[error]struct {
		rule  func() ([]rowstore.StoreDiff, error)
		heard bool // by the next rule
	}{
		errVeto:                     {func() ([]rowstore.StoreDiff, error) { return nil, errVeto }, false},
		rowstore.ErrInvalidRow:      {adding(rowstore.Add(rowstore.NewRow("", nil))), false},
		rowstore.ErrInvalidArgument: {adding(rowstore.StoreDiff{Row: row}), false},
		rowstore.ErrRowNotFound:     {adding(rowstore.Remove(frameRow(9, "car", 9))), false},
		rowstore.ErrRowIDReused:     {adding(rowstore.Add(row)), true},
	} {
		var next ruleLog
		store, _ := reportingStore(t, onEntity("car", tc.rule), rowstore.WithRule(next.rule))
		err := requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) {
			defer func() { require.Equal(t, tc.heard, len(next.calls) > 0, "%v", want) }()
			return store.InsertBatch([]rowstore.Row{row})
		})
		requireCause(t, err, want)
	}
}

func TestAMalformedWriteNeverReachesARule(t *testing.T) {
	var log ruleLog
	store, _ := reportingStore(t, rowstore.WithRule(log.rule))
	_, err := store.Insert(rowstore.Row{})
	requireCause(t, err, rowstore.ErrInvalidRow)
	require.Empty(t, log.calls)

	_, err = rowstore.New(rowstore.WithRule(nil))
	requireCause(t, err, rowstore.ErrInvalidArgument, "nil")
}

func TestARulesPanicReachesTheCallerAndTheRuleStays(t *testing.T) {
	store, reports := reportingStore(t, onEntity("car", func() ([]rowstore.StoreDiff, error) { panic("oops") }))
	for range 2 {
		require.PanicsWithValue(t, "oops", func() { _, _ = store.Insert(frameRow(1, "car", 1)) })
		require.NoError(t, checkInvariants(store))
	}
	insertRows(t, store, frameRow(1, "bus", 1))
	require.Equal(t, rowstore.EventID(1), store.LastEventID())
	require.Empty(t, *reports)
}

func TestARuleThatFailsUnderATriggersDiffsDropsOnlyThose(t *testing.T) {
	for name, tc := range map[string]struct {
		fail func() error
		want error
	}{
		"refuses": {func() error { return errVeto }, errVeto},
		"panics":  {func() error { panic("oops") }, rowstore.ErrViewPanic},
		"exits":   {func() error { runtime.Goexit(); return nil }, rowstore.ErrViewPanic},
	} {
		t.Run(name, func(t *testing.T) {
			store, reports := reportingStore(t, retaining(rowstore.KeepRows(2)), onEntity("bad", func() ([]rowstore.StoreDiff, error) { return nil, tc.fail() }))
			insertRows(t, store, frameRow(1, "old", 1))
			bad := registerTrigger(t, store, answering(frameRow(3, "bad", 3)), onlyEntity("car"), rowstore.Named("alarm"))
			registerTrigger(t, store, answering(frameRow(4, "good", 4)), onlyEntity("car"))

			var wg sync.WaitGroup
			wg.Go(func() { _, _ = store.Insert(frameRow(2, "car", 2)) })
			wg.Wait()

			require.Equal(t, []uint64{2, 4}, liveNumbers(store))
			require.Len(t, *reports, 1)
			requireCause(t, (*reports)[0], tc.want, "alarm")
			require.NoError(t, bad.Err())
			require.NoError(t, checkInvariants(store))
		})
	}
}

func TestAWriteFromARuleIsReentrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var store *rowstore.Store
		store, _ = reportingStore(t, onEntity("car", func() ([]rowstore.StoreDiff, error) {
			_, err := store.Insert(frameRow(2, "bus", 2))
			return nil, err
		}))
		_, err := store.Insert(frameRow(1, "car", 1))
		requireCause(t, err, rowstore.ErrReentrantWrite)
	})
}
