//go:build !race

// These tests fill large stores from one goroutine, to weigh them. The race detector
// would make them many times slower, and has nothing to find in them.

package storetest_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
	"github.com/rowstore-go/rowstore/internal/seeds"
)

func TestBytesIsWithinAQuarterOfTheHeap(t *testing.T) {
	const rows = 100_000
	for _, c := range []struct {
		kind            string
		entities, turns int
	}{
		{"regular", 1, 1}, {"regular", 100, 1}, {"regular", 1000, 1}, {"regular", rows, 1},
		{"shuffled16", 10, 1}, {"ordered16", 10, 1}, {"regular", rows / 30, 2}, {"mixed", 1, 1}, {"mixed", 1000, 2}, {"alternating", rows / 2, 1},
		{"jittered", rows / 50, 3}, {"ordered16", rows / 50, 1}, {"someTimelines", 10, 1}, {"mixed", rows / 80, 3},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			require.InDelta(t, 1, estimateOverHeap(func() *rowstore.Store { return turnedOver(t, c.kind, rows, c.entities, c.turns) }), 0.25)
		})
	}
}

func TestAnOddRowCostsAboutItself(t *testing.T) {
	const limit = 2 << 20
	regular := func(n uint64) rowstore.Row { return frameRow(n, "car", int64(n), speed.Cell(1), torque.Cell(2)) }
	for name, tc := range map[string]struct {
		odd      func(n uint64) rowstore.Row
		moreHeap float64
	}{
		"a clear":           {func(n uint64) rowstore.Row { return frameRow(n, "car", int64(n), speed.Cell()) }, 0.02},
		"a static row":      {func(n uint64) rowstore.Row { return staticRow(n, "car", label.Cell("red")) }, 0.02},
		"another component": {func(n uint64) rowstore.Row { return frameRow(n, "car", int64(n), label.Cell("red")) }, 0.02},
		"a further timeline": {func(n uint64) rowstore.Row {
			return rowOn(n, "car", rowstore.TimePoint{frameLine.At(int64(n)), wallLine.At(0)})
		}, 0.02},
		// These part time order from id order, which takes a pointer a row.
		"a late row":       {func(n uint64) rowstore.Row { return frameRow(n, "car", 0, speed.Cell(1), torque.Cell(2)) }, 0.15},
		"a row far ahead":  {func(n uint64) rowstore.Row { return frameRow(n, "car", 1<<50, speed.Cell(1), torque.Cell(2)) }, 0.15},
		"an id far ahead":  {func(n uint64) rowstore.Row { return frameRow(n<<20, "car", 0, speed.Cell(1), torque.Cell(2)) }, 0.15},
		"another timeline": {func(n uint64) rowstore.Row { return rowOn(n, "car", rowstore.TimePoint{wallLine.At(0)}) }, 0.15},
	} {
		t.Run(name, func(t *testing.T) {
			store, _ := reportingStore(t, retaining(rowstore.KeepBytes(limit)))
			var n uint64
			next := func() uint64 { n++; return n }
			fillStore(t, store, rememberedIDs+limit/50, func() rowstore.Row { return regular(next()) })
			rows, heap := store.Len(), alloctest.Heap()

			// All the rows are replaced, while there is always an odd one.
			for range 2 {
				insertRows(t, store, tc.odd(next()))
				require.InDelta(t, rows, store.Len(), 40)
				fillStore(t, store, rows*2/3, func() rowstore.Row { return regular(next()) })
			}

			require.Less(t, float64(alloctest.Heap()-heap), tc.moreHeap*limit)
			require.InDelta(t, rows, store.Len(), 40)
		})
	}
}

func TestNamesThatRollOverDoNotPileUp(t *testing.T) {
	store, _ := reportingStore(t, retaining(rowstore.KeepBytes(1<<20)))
	newest := rowstore.NewComponent[int]("first")
	roll := func(names int) int64 {
		for range names {
			before := newest
			newest = rowstore.NewComponent[int](rowstore.ComponentName(rowstore.NewRowID().String()))
			for range 2 {
				insertRows(t, store, rowstore.NewRow("car", rowstore.TimePoint{frameLine.At(0)}, newest.Cell(1), before.Cell(1)))
			}
		}
		return reachableBytes()
	}
	level := roll(rememberedIDs / 2)

	require.Less(t, roll(30_000)-level, int64(2<<20))
}

func TestALoadedStoreAndAReplicaTakeTheHeapOfTheOriginal(t *testing.T) {
	type reading struct {
		Value, Low, High float32
		Unit             struct{ Scale, Offset int8 }
	}
	var commits [][]byte
	var saved []byte
	heapOf := func(build func() any) float64 {
		built := build()
		with := reachableBytes()
		runtime.KeepAlive(built)
		return float64(with - reachableBytes())
	}
	original := heapOf(func() any {
		store := leaderWith(t, journalFunc(func(c rowstore.Commit) error {
			commits = append(commits, commitBytes(t, c))
			return nil
		}))
		var all []rowstore.Cell
		for i := range 24 {
			all = append(all, rowstore.NewComponent[reading](rowstore.ComponentName(fmt.Sprint("sensor", i))).Cell(reading{}))
		}
		rng := rand.New(rand.NewPCG(1, 2))
		for n := range uint64(20_000) {
			cells := slices.DeleteFunc(slices.Clone(all), func(rowstore.Cell) bool { return rng.IntN(2) == 0 })
			insertRows(t, store, frameRow(n+1, "car", int64(n), cells...))
		}
		saved = savedBytes(t, store.Snapshot())
		return store
	})

	require.InEpsilon(t, original, heapOf(func() any { return loadStore(t, saved) }), 0.1)
	require.InEpsilon(t, original, heapOf(func() any {
		replica := emptyReplica(t)
		for _, data := range commits {
			var c rowstore.Commit
			require.NoError(t, c.UnmarshalBinary(data))
			require.NoError(t, replica.Apply(c))
		}
		return replica
	}), 0.1)
	runtime.KeepAlive(saved)
	runtime.KeepAlive(commits)
}

func TestTheHeapOfCurrentValuesStaysLevel(t *testing.T) {
	store, _ := retainingStore(t, rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 1, Scope: under("pods")})
	rng := rand.New(rand.NewPCG(seeds.Get(t), 0))
	var tick int64
	churn := func() int64 {
		for range 100_000 {
			tick++
			at := rowstore.TimePoint{frameLine.At(tick)}
			insertRows(t, store, rowstore.NewRow(rowstore.EntityPath(fmt.Sprint("pods/", tick/20+rng.Int64N(500))), at, speed.Cell(1)))
			if tick%20 == 0 {
				_, err := store.Apply(rowstore.ClearSubtree(store, rowstore.EntityPath(fmt.Sprint("pods/", tick/20-1)), at)...)
				require.NoError(t, err)
			}
		}
		return reachableBytes()
	}
	churn()
	before := churn()
	require.Less(t, churn()-before, int64(300<<10))
	require.LessOrEqual(t, store.Len(), 500)
}
