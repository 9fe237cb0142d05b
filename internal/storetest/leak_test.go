package storetest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// reachableBytes reads the heap after enough collections to free interned values.
func reachableBytes() int64 {
	for range 4 {
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestNamesAndIndexesDoNotOutliveTheirLastRow(t *testing.T) {
	// Each kind of name comes to 16 MB, far more than the process-wide caches hold.
	const rows, nameSize = 4000, 4000
	store, _ := reportingStore(t, retaining(rowstore.KeepRows(100)), retaining(rowstore.KeepLast(frameLine, 1000)))
	before := reachableBytes()

	for n := range uint64(rows) {
		name := fmt.Sprint(n, strings.Repeat("x", nameSize))
		at := rowstore.TimePoint{frameLine.At(int64(n)), rowstore.SequenceTimeline("t" + name).At(1)}
		cell := rowstore.NewComponent[int](rowstore.ComponentName("c" + name)).Cell(1)
		insertRows(t, store, rowOn(n+1, rowstore.EntityPath("e"+name), at, cell))
	}
	runGC(t, store, rowstore.GCOptions{Target: rowstore.Everything()})

	require.Less(t, reachableBytes()-before, int64(6<<20))
	require.Zero(t, store.Stats())
	require.Empty(t, store.Timelines())
}

func TestStoreLetsGoOfSubscribersThatEnded(t *testing.T) {
	store, _ := reportingStore(t)
	watch := func() *rowstore.Watcher {
		_, watcher, err := store.Watch(rowstore.WatchOptions{MaxLagBytes: 1})
		require.NoError(t, err)
		return watcher
	}
	view := &callLog{}
	unregistered, closed, lagged := weak.Make(view), watch(), weak.Make(watch())
	registration := registerView(t, store, view)
	insertRows(t, store, frameRow(1, "a", 1))
	registration.Unregister()
	closed.Close()
	wasClosed := weak.Make(closed)
	insertRows(t, store, frameRow(2, "a", 2))

	runtime.GC()

	require.Nil(t, unregistered.Value())
	require.Nil(t, wasClosed.Value())
	require.Nil(t, lagged.Value())
	runtime.KeepAlive(store)
}

func TestByteCountDoesNotDriftAndIsZeroWhenEmpty(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepRows(50)))
	for n := uint64(1); n <= 2000; n++ {
		at := []rowstore.TimePoint{nil, {frameLine.At(int64(n % 17))}, {frameLine.At(1), wallLine.At(-int64(n))}}[n%3]
		cells := []rowstore.Cell{label.Cell(strings.Repeat("x", int(n%90))), speed.Cell(make([]float64, n%4)...)}
		insertRows(t, store, rowOn(n, rowstore.EntityPath(fmt.Sprint("e", n%7)), at, cells[:1+n%2]...))
		if n%100 == 0 {
			fresh := storeOf(t)
			for row := range store.Rows(rowstore.Query{}) {
				insertRows(t, fresh, row)
			}
			require.Equal(t, fresh.Stats(), store.Stats())
		}
	}
	runGC(t, store, rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true})
	require.Zero(t, store.Stats())
}

func TestATriggersRefusedRowsAreLetGo(t *testing.T) {
	store, _ := reportingStore(t)
	_, err := store.RegisterTrigger(func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
		if events[0].EventID == 1 { // leaves the store room for a small commit
			return []rowstore.StoreDiff{rowstore.Add(staticRow(2, "echo"))}
		}
		diffs := []rowstore.StoreDiff{rowstore.Add(staticRow(4, "echo", label.Cell(strings.Repeat("x", 16<<20))))}
		for _, row := range frameRows("echo", 5, 100) {
			diffs = append(diffs, rowstore.Add(row))
		}
		return append(diffs, diffs[1])
	}, rowstore.Matching(rowstore.Query{Entity: "car"}))
	require.NoError(t, err)
	before := reachableBytes()

	insertRows(t, store, staticRow(1, "car"))
	insertRows(t, store, staticRow(3, "car"))

	require.Less(t, reachableBytes()-before, int64(6<<20))
	require.Equal(t, []uint64{1, 2, 3}, liveNumbers(store))
}
