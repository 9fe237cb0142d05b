package storetest_test

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func retaining(target rowstore.GCTarget, protect ...rowstore.Query) rowstore.Option {
	return rowstore.WithRetention(rowstore.GCOptions{Target: target, Protect: protect})
}

func TestRetentionRefusesBadOptions(t *testing.T) {
	for name, opts := range map[string]rowstore.GCOptions{
		"no target":        {},
		"Everything":       {Target: rowstore.Everything()},
		"DropFraction":     {Target: rowstore.DropFraction(0.5)},
		"Horizon":          {Target: rowstore.Horizon(frameLine.At(1))},
		"negative bytes":   {Target: rowstore.KeepBytes(-1)},
		"negative rows":    {Target: rowstore.KeepRows(-1)},
		"negative age":     {Target: rowstore.MaxAge(-1)},
		"negative span":    {Target: rowstore.KeepLast(frameLine, -1)},
		"no timeline":      {Target: rowstore.KeepLast(rowstore.Timeline{}, 1)},
		"negative latest":  {Target: rowstore.KeepRows(1), ProtectLatest: -1},
		"negative budget":  {Target: rowstore.KeepRows(1), Budget: -1},
		"a senseless rule": {Target: rowstore.KeepRows(1), Protect: []rowstore.Query{{During: rowstore.TimeRange{Max: 1}}}},
	} {
		t.Run(name, func(t *testing.T) {
			store, err := rowstore.New(retaining(rowstore.KeepRows(1)), rowstore.WithRetention(opts))
			requireCause(t, err, rowstore.ErrInvalidArgument)
			require.Nil(t, store)
		})
	}
}

func TestRowsNeverExpireWithoutAnEvent(t *testing.T) {
	for _, target := range []rowstore.GCTarget{
		rowstore.KeepRows(5), rowstore.KeepBytes(4096), rowstore.MaxAge(time.Hour), rowstore.KeepLast(frameLine, 5),
	} {
		t.Run(target.String(), func(t *testing.T) {
			store, reports := reportingStore(t, retaining(target))
			var log callLog
			registerView(t, store, &log)
			for n := range uint64(500) {
				insertRows(t, store, rowstore.NewRowWithID(rowstore.RowIDFrom(1, n), "a", rowstore.TimePoint{frameLine.At(int64(n))}, speed.Cell(1)))
			}

			live := map[rowstore.RowID]rowstore.Row{}
			for i, e := range log.events() {
				require.Equal(t, rowstore.EventID(i+1), e.EventID)
				if e.Kind == rowstore.Addition {
					live[e.Row.ID()] = e.Row
					continue
				}
				require.True(t, e.Row.Equal(live[e.Row.ID()]))
				delete(live, e.Row.ID())
			}
			require.Less(t, store.Len(), 500)
			require.Len(t, live, store.Len())
			for row := range store.Rows(rowstore.Query{}) {
				require.Contains(t, live, row.ID())
			}
			require.Empty(t, *reports)
		})
	}
}

func TestEachRetentionIsACommitOfItsOwnBeforeTheWriteReturns(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepLast(frameLine, 3)), retaining(rowstore.KeepRows(2)))
	var log callLog
	registerView(t, store, &log)

	events := insertRows(t, store, frameRows("a", 1, 6)...)

	require.Equal(t, [][]uint64{{1, 2, 3, 4, 5, 6}, {1, 2}, {3, 4}}, log.numbers())
	require.Equal(t, log.calls[0], events, "a write returns only its own events")
	for i, call := range log.calls {
		require.Equal(t, rowstore.Generation{Inserts: 6, Removals: uint64(i)}, call[0].Generation)
	}
}

func TestInsertReturnsItsOwnEventThoughRetentionTakesItsRow(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepRows(0)))

	event, err := store.Insert(frameRow(1, "a", 1))

	require.NoError(t, err)
	require.Equal(t, rowstore.Addition, event.Kind)
	require.Equal(t, rowstore.EventID(1), event.EventID)
	require.Zero(t, store.Stats())
	_, err = store.Insert(event.Row)
	require.ErrorIs(t, err, rowstore.ErrRowIDReused)
}

func TestKeepBytesHoldsAfterEveryWriteAndRemovesNoMoreThanNeeded(t *testing.T) {
	const limit = 16 << 10
	store, _ := reportingStore(t, retaining(rowstore.KeepBytes(limit)))
	collected := storeOf(t)
	for n := uint64(1); n <= 500; n++ {
		row := frameRow(n, rowstore.EntityPath(fmt.Sprint("e", n/7)), int64(n))
		insertRows(t, store, row)
		insertRows(t, collected, row)
		runGC(t, collected, rowstore.GCOptions{Target: rowstore.KeepBytes(limit)})
		require.LessOrEqual(t, store.Stats().Bytes, int64(limit))
		require.Equal(t, liveNumbers(collected), liveNumbers(store))
	}
}

func TestMaxAgeIsCheckedOnEachWriteAndNeverByATimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, _ := reportingStore(t, retaining(rowstore.MaxAge(16*time.Minute)))
		write := func(n uint64) {
			id := rowstore.RowIDFrom(uint64(time.Now().UnixNano()), n)
			insertRows(t, store, rowstore.NewRowWithID(id, "a", rowstore.TimePoint{frameLine.At(1)}, speed.Cell(1)))
		}
		insertRows(t, store, frameRow(1, "a", 1))
		write(2)
		synctestPass(16 * time.Minute)
		write(3)
		synctestPass(time.Minute + 1)
		require.Equal(t, []uint64{1, 2, 3}, liveNumbers(store))

		write(4)
		require.Equal(t, []uint64{1, 3, 4}, liveNumbers(store), "a counter id has no age")
	})
}

// synctestPass moves a bubble's clock on, which takes no real time.
func synctestPass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func TestKeepLastNeverChangesAnAnswerWithinItsSpan(t *testing.T) {
	const span = 16
	store, _ := reportingStore(t, retaining(rowstore.KeepLast(frameLine, span)))
	all := storeOf(t)
	entities := []rowstore.EntityPath{"rare", "a", "b"}
	write := func(rows ...rowstore.Row) {
		insertRows(t, store, rows...)
		insertRows(t, all, rows...)
	}
	write(frameRow(1, "rare", 0), rowOn(2, "elsewhere", rowstore.TimePoint{wallLine.At(0)}))
	var greatest int64
	for n := uint64(3); n < 300; n++ {
		frame := int64(n/2) - int64(n*7%23) // with ties, and often backward
		greatest = max(greatest, frame)
		write(frameRow(n, entities[1+n%2], frame))
		for _, entity := range entities {
			for at := greatest - span; at <= greatest; at++ {
				want, _ := speed.LatestAt(all, entity, frameLine.At(at))
				got, _ := speed.LatestAt(store, entity, frameLine.At(at))
				require.Equal(t, want, got, "%s at %d after row %d", entity, at, n)
			}
		}
		require.LessOrEqual(t, store.Count(rowstore.Query{During: frameLine.Until(greatest - span - span/16 - 1)}), len(entities))
	}
	require.Equal(t, 1, store.Count(rowstore.Query{Entity: "elsewhere"}))
}

func TestKeepLastReachesBothEndsOfInt64(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepLast(frameLine, math.MaxInt64)))
	insertRows(t, store, frameRow(1, "a", math.MinInt64), frameRow(2, "a", math.MinInt64))
	require.Equal(t, []uint64{1, 2}, liveNumbers(store))
	insertRows(t, store, frameRow(3, "a", math.MaxInt64))
	require.Equal(t, []uint64{2, 3}, liveNumbers(store))
}

func TestKeepLastFollowsTheGreatestLiveTimeBackDown(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepLast(frameLine, 10)))
	insertRows(t, store, frameRow(99, "a", 1000))
	deleteRows(t, store, 99)
	insertRows(t, store, frameRows("a", 1, 3)...)
	require.Equal(t, []uint64{1, 2, 3}, liveNumbers(store))
}

func TestEqualTimesResolveAlikeInAnyOrderOfArrivalAndAfterGC(t *testing.T) {
	for _, order := range [][]uint64{{1, 2, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}, {3, 1, 2}, {3, 2, 1}} {
		retained, _ := reportingStore(t, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1), ProtectLatest: 1}))
		whole, collected := storeOf(t), storeOf(t)
		for _, store := range []*rowstore.Store{retained, whole, collected} {
			for _, n := range order {
				insertRows(t, store, frameRow(n, "a", 5))
			}
		}
		require.Equal(t, []uint64{1, 2}, runGC(t, collected, rowstore.GCOptions{Target: rowstore.Horizon(frameLine.At(6))}))
		for _, store := range []*rowstore.Store{retained, whole, collected} {
			got, _ := speed.LatestAt(store, "a", frameLine.At(6))
			require.Equal(t, 3.0, got, "arrival order %v", order)
		}
	}
}

func TestOverwrittenStaticRowsDoNotPileUp(t *testing.T) {
	store, reports := reportingStore(t, retaining(rowstore.KeepRows(2)))
	insertRows(t, store, staticRow(1, "a", label.Cell("kept")))
	for n := uint64(2); n < 100; n++ {
		insertRows(t, store, staticRow(n, "a"))
		require.Equal(t, []uint64{1, n}, liveNumbers(store))
	}
	require.Empty(t, *reports)
}

func TestRetentionCollectsADespawnedEntity(t *testing.T) {
	store, _ := reportingStore(t, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(0), ProtectLatest: 1}))
	insertRows(t, store, frameRow(1, "a", 1))
	require.Equal(t, 1, store.Len())
	insertRows(t, store, frameRow(2, "a", 2, speed.Cell()))
	require.Zero(t, store.Stats())
}

func TestRetentionObeysOnlyItsOwnProtections(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepRows(3), rowstore.Query{Entity: "a"}), retaining(rowstore.KeepRows(2)))
	insertRows(t, store, frameRow(1, "a", 1), frameRow(2, "b", 2), frameRow(3, "b", 3), frameRow(4, "b", 4))
	require.Equal(t, []uint64{3, 4}, liveNumbers(store))
}

func TestRetentionIgnoresLaterChangesToItsOptions(t *testing.T) {
	protect := []rowstore.Query{{Entity: "a"}}
	store, _ := reportingStore(t, retaining(rowstore.KeepRows(1), protect...))
	protect[0].Entity = "b"
	insertRows(t, store, frameRow(1, "a", 1), frameRow(2, "b", 2))
	require.Equal(t, []uint64{1}, liveNumbers(store))
}

func TestRetentionOnABudgetMakesProgressAndIsNotOverTarget(t *testing.T) {
	store, reports := reportingStore(t, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1), Budget: 1}))
	insertRows(t, store, frameRows("a", 1, 1000)...)
	require.Less(t, store.Len(), 1000)
	require.False(t, store.Stats().OverTarget)
	require.Empty(t, *reports)
}

func TestWritesSucceedWhenAllIsProtectedAndTheHandlerHearsOnceEachTime(t *testing.T) {
	twoRows := storeOf(t, frameRows("kept", 1, 2)...).Stats().Bytes
	for _, target := range []rowstore.GCTarget{rowstore.KeepRows(2), rowstore.KeepBytes(twoRows)} {
		t.Run(target.String(), func(t *testing.T) {
			store, reports := reportingStore(t, retaining(target, rowstore.Query{Entity: "kept"}))
			expect := func(over bool, heard int) {
				t.Helper()
				require.Equal(t, over, store.Stats().OverTarget)
				require.Equal(t, over, store.Snapshot().Stats().OverTarget)
				require.Len(t, *reports, heard)
			}
			insertRows(t, store, frameRows("kept", 1, 2)...)
			expect(false, 0)
			insertRows(t, store, frameRow(3, "kept", 3))
			expect(true, 1)
			insertRows(t, store, frameRow(4, "kept", 4), frameRow(5, "other", 5))
			expect(true, 1)
			require.Equal(t, []uint64{1, 2, 3, 4}, liveNumbers(store), "what is not protected still goes")
			deleteRows(t, store, 1, 2)
			expect(false, 1)
			insertRows(t, store, frameRow(6, "kept", 6))
			expect(true, 2)
			requireCause(t, (*reports)[1], rowstore.ErrOverTarget, target.String())
		})
	}
}

func TestASnapshotThatAViewTookDoesNotLeaveOverTargetStale(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepRows(0)))
	registerView(t, store, onCommit(func() { store.Snapshot() }))

	insertRows(t, store, staticRow(1, "a"))
	require.True(t, store.Snapshot().Stats().OverTarget)
	deleteRows(t, store, 1)
	require.False(t, store.Snapshot().Stats().OverTarget)
}
