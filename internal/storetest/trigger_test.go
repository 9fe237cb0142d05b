package storetest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func registerTrigger(t *testing.T, store *rowstore.Store, trigger rowstore.Trigger, opts ...rowstore.ViewOption) *rowstore.Registration {
	t.Helper()
	registration, err := store.RegisterTrigger(trigger, opts...)
	require.NoError(t, err)
	return registration
}

// answering returns a trigger that adds rows whenever it is called.
func answering(rows ...rowstore.Row) rowstore.Trigger {
	return func([]rowstore.StoreEvent) (diffs []rowstore.StoreDiff) {
		for _, row := range rows {
			diffs = append(diffs, rowstore.Add(row))
		}
		return diffs
	}
}

// echoing returns a trigger that answers with a new row, at most n times.
func echoing(n int) rowstore.Trigger {
	return func([]rowstore.StoreEvent) []rowstore.StoreDiff {
		if n--; n < 0 {
			return nil
		}
		return []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow("echo", rowstore.TimePoint{frameLine.At(0)}, speed.Cell(1)))}
	}
}

func onlyEntity(entity rowstore.EntityPath) rowstore.ViewOption {
	return rowstore.Matching(rowstore.Query{Entity: entity})
}

func TestEachTriggersDiffsAreOneFurtherCommitBeforeTheWriteReturns(t *testing.T) {
	store, reports := reportingStore(t)
	registerTrigger(t, store, answering(frameRows("b", 2, 3)...), onlyEntity("a"))
	registerTrigger(t, store, answering(frameRow(5, "d", 5)), onlyEntity("b"))
	registerTrigger(t, store, answering())
	registerTrigger(t, store, answering(frameRow(4, "c", 4)), onlyEntity("a"))
	var log callLog
	var lengths []int
	registerView(t, store, &log)
	registerView(t, store, onCommit(func() { lengths = append(lengths, store.Len()) }))

	events := insertRows(t, store, frameRow(1, "a", 1))

	require.Equal(t, [][]uint64{{1}, {2, 3}, {4}, {5}}, log.numbers())
	require.Equal(t, []int{1, 3, 4, 5}, lengths, "each commit is delivered before the next is made")
	require.Equal(t, log.calls[0], events)
	require.Empty(t, *reports)
}

func TestLateTriggerGetsNoReplayAndStopsWhenUnregistered(t *testing.T) {
	store := storeOf(t, frameRows("a", 1, 2)...)
	var log callLog
	registration := registerTrigger(t, store, func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
		log.OnEvents(events)
		return nil
	})
	insertRows(t, store, frameRow(3, "a", 3))
	registration.Unregister()
	insertRows(t, store, frameRow(4, "a", 4))

	require.Equal(t, [][]uint64{{3}}, log.numbers())
	require.Equal(t, rowstore.EventID(3), log.calls[0][0].EventID)
}

func TestTriggerMayReuseItsSliceOfDiffs(t *testing.T) {
	store, reports := reportingStore(t)
	registerTrigger(t, store, answering(frameRow(2, "a", 2)), rowstore.Matching(rowstore.Query{During: frameLine.Until(1)}))
	diffs := make([]rowstore.StoreDiff, 1)
	shared := func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
		diffs[0] = rowstore.Add(frameRow(10+rowNumber(events[0].Row), "b", 9))
		return diffs
	}
	registerTrigger(t, store, shared, onlyEntity("a"))

	insertRows(t, store, frameRow(1, "a", 1))

	require.Equal(t, []uint64{1, 2, 11, 12}, liveNumbers(store))
	require.Empty(t, *reports)
}

func TestFailedDiffsAreReportedAndTheWriteStands(t *testing.T) {
	for name, tc := range map[string]struct {
		diff rowstore.StoreDiff
		want error
	}{
		"a live id":    {rowstore.Add(frameRow(1, "b", 1)), rowstore.ErrRowIDReused},
		"no such row":  {rowstore.Remove(frameRow(9, "b", 1)), rowstore.ErrRowNotFound},
		"another type": {rowstore.Add(staticRow(9, "b", speedAsText.Cell("x"))), rowstore.ErrTypeMismatch},
		"a zero row":   {rowstore.Add(rowstore.Row{}), rowstore.ErrInvalidRow},
	} {
		t.Run(name, func(t *testing.T) {
			store, reports := reportingStore(t)
			failing := registerTrigger(t, store, func([]rowstore.StoreEvent) []rowstore.StoreDiff {
				return []rowstore.StoreDiff{rowstore.Add(frameRow(2, "b", 2)), tc.diff}
			}, onlyEntity("a"), rowstore.Named("alarm"))
			registerTrigger(t, store, answering(frameRow(3, "c", 3)), onlyEntity("a"))

			insertRows(t, store, frameRow(1, "a", 1))

			require.Equal(t, []uint64{1, 3}, liveNumbers(store))
			require.Equal(t, rowstore.EventID(2), store.LastEventID())
			require.Len(t, *reports, 1)
			requireCause(t, (*reports)[0], tc.want, "alarm")
			require.NoError(t, failing.Err(), "the trigger stays")
		})
	}
}

func TestCascadeStopsPastItsLimitsAndTheWriteStands(t *testing.T) {
	for name, tc := range map[string]struct {
		triggers, each   int
		commits, reports int
	}{
		"depth 64":      {1, 64, 64, 0},
		"depth 65":      {1, 65, 64, 1},
		"4,096 commits": {128, 32, 4096, 0},
		"4,097 commits": {241, 17, 4096, 1},
		"doubling":      {2, 1 << 30, 4096, 1},
	} {
		t.Run(name, func(t *testing.T) {
			store, reports := reportingStore(t)
			for range tc.triggers {
				registerTrigger(t, store, echoing(tc.each), rowstore.Named("echo"))
			}

			insertRows(t, store, frameRow(1, "a", 1))

			require.Equal(t, 1+tc.commits, store.Len())
			require.Len(t, *reports, tc.reports)
			for _, err := range *reports {
				requireCause(t, err, rowstore.ErrCascade, "echo")
			}
		})
	}
}

func TestEachWriteMayCascadeAfreshAndRetentionOutlastsIt(t *testing.T) {
	store, reports := reportingStore(t, retaining(rowstore.KeepRows(10)))
	registerTrigger(t, store, echoing(1<<30))
	for n := uint64(1); n <= 2; n++ {
		insertRows(t, store, frameRow(n, "a", 1))
		require.Equal(t, 65*n, store.Generation().Inserts)
		require.Equal(t, 10, store.Len())
		require.Len(t, *reports, int(n))
	}
}

func TestTriggersRunBeforeRetentionAndHearItsCommits(t *testing.T) {
	store, reports := reportingStore(t, retaining(rowstore.KeepRows(2)))
	insertRows(t, store, frameRow(1, "old", 1))
	registerTrigger(t, store, answering(frameRow(3, "b", 3)), rowstore.Matching(rowstore.Query{During: frameLine.Between(2, 2)}), onlyEntity("a"))
	registerTrigger(t, store, answering(frameRow(4, "obituary", 4)), onlyEntity("old"))
	var log callLog
	registerView(t, store, &log)
	log.calls = nil

	insertRows(t, store, frameRow(9, "a", 2))

	require.Equal(t, [][]uint64{{9}, {3}, {1}, {4}, {3}}, log.numbers())
	require.Equal(t, []uint64{4, 9}, liveNumbers(store))
	require.Empty(t, *reports)
}

func TestTriggerAndRetentionCannotFeedEachOtherForever(t *testing.T) {
	store, reports := reportingStore(t, retaining(rowstore.KeepRows(0)))
	echo := echoing(1 << 30)
	registerTrigger(t, store, func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
		if events[0].Kind == rowstore.Addition {
			return nil
		}
		return echo(events)
	})

	insertRows(t, store, frameRow(1, "a", 1))

	require.Zero(t, store.Len())
	require.Len(t, *reports, 1)
	require.ErrorIs(t, (*reports)[0], rowstore.ErrCascade)
}

func TestRegisterTriggerRefusesBadArguments(t *testing.T) {
	store := storeOf(t)
	_, err := store.RegisterTrigger(nil)
	requireCause(t, err, rowstore.ErrInvalidArgument, "nil")
	_, err = store.RegisterTrigger(echoing(1), rowstore.Matching(rowstore.Query{During: rowstore.TimeRange{Max: 1}}))
	requireCause(t, err, rowstore.ErrInvalidArgument, "timeline")
}
