package storetest_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestSnapshotIgnoresLaterWrites(t *testing.T) {
	store := storeOf(t, frameRows("a", 1, 300)...)
	want := stateOf(store)
	snapshot := store.Snapshot()

	insertRows(t, store, frameRow(301, "a", 150), rowOn(302, "b", rowstore.TimePoint{wallLine.At(1)}, label.Cell("x")))
	deleteRows(t, store, 150)
	runGC(t, store, rowstore.GCOptions{Target: rowstore.KeepRows(2)})

	require.Equal(t, []uint64{301, 302}, liveNumbers(store))
	require.Equal(t, want, stateOf(snapshot))
	require.Equal(t, store.ID(), snapshot.ID())
	_, found := snapshot.Get(counterID(150))
	require.True(t, found)
	_, found = snapshot.Get(counterID(301))
	require.False(t, found)
	value, _ := speed.LatestAt(snapshot, "a", frameLine.At(150))
	require.Equal(t, 150, int(value))
	page, _ := readPage(t, snapshot, rowstore.Query{Entity: "a"}, rowstore.PageOptions{Offset: 149, Limit: 2})
	require.Equal(t, []uint64{150, 151}, page)
}

func TestEachSnapshotKeepsItsOwnMoment(t *testing.T) {
	store := storeOf(t)
	var snapshots []*rowstore.Snapshot
	var want []visibleState
	for n := uint64(1); n <= 200; n++ {
		snapshots, want = append(snapshots, store.Snapshot()), append(want, stateOf(store))
		insertRows(t, store, frameRow(n, "a", int64(n)))
		if n%3 == 0 {
			deleteRows(t, store, n/2)
		}
	}
	for i, snapshot := range snapshots {
		require.Equal(t, want[i], stateOf(snapshot))
	}
}

func TestSnapshotAllocatesNoMoreForALargeStore(t *testing.T) {
	allocations := func(entities int) float64 {
		store := storeOf(t)
		for n := range uint64(entities) {
			insertRows(t, store, frameRow(n+1, rowstore.EntityPath(counterID(n).String()), 1))
		}
		var snapshot *rowstore.Snapshot
		count := testing.AllocsPerRun(100, func() { snapshot = store.Snapshot() })
		require.Equal(t, entities, snapshot.Len())
		return count
	}
	require.LessOrEqual(t, allocations(5000), allocations(1))
}

func TestSnapshotMayBeSharedWhileTheStoreIsWritten(t *testing.T) {
	store := storeOf(t, append(frameRows("a", 1, 200), frameRows("b", 201, 400)...)...)
	snapshot, want := store.Snapshot(), stateOf(store)

	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for range 20 {
				assert.Equal(t, want, stateOf(snapshot))
			}
		})
	}
	for n := uint64(1); n <= 400; n++ {
		deleteRows(t, store, n)
		insertRows(t, store, frameRow(1000+n, "a", int64(n%50), label.Cell("x")))
	}
	wg.Wait()
}
