package views_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var (
	countsFrame = rowstore.SequenceTimeline("frame")
	countsClock = rowstore.TimestampTimeline("log_time")
	countsValue = rowstore.NewComponent[float64]("value")
	countsPos   = rowstore.NewComponent[[3]float32]("position")

	// Sorted by name and kind. Each of two stores has one of the last two.
	countsTimelines = []rowstore.Timeline{countsFrame, countsClock, rowstore.SequenceTimeline("t"), rowstore.DurationTimeline("t")}
	countsPaths     = []rowstore.EntityPath{"cam1", "cam1-old", "cam1/x", "cam1/x/y/z", "cam1/x-", "cam10", "cam1-old/x", "a/b/c", "a/b/d", "a/é"}
)

func countsStore(tb testing.TB, views ...rowstore.StoreView) *rowstore.Store {
	store, err := rowstore.New()
	require.NoError(tb, err)
	for _, v := range views {
		_, err = store.RegisterView(v)
		require.NoError(tb, err)
	}
	return store
}

func countsInsert(tb testing.TB, store *rowstore.Store, path rowstore.EntityPath, at ...rowstore.Stamp) rowstore.Row {
	row := rowstore.NewRow(path, at, countsValue.Cell(1))
	_, err := store.Insert(row)
	require.NoError(tb, err)
	return row
}

func countsTime(rng *rand.Rand) int64 {
	switch rng.IntN(5) {
	case 0:
		return math.MinInt64 + rng.Int64N(3)
	case 1:
		return math.MaxInt64 - rng.Int64N(3)
	case 2:
		return int64(rng.Uint64())
	}
	return rng.Int64N(20) - 10
}

func countsRow(rng *rand.Rand, timelines ...rowstore.Timeline) rowstore.Row {
	var at rowstore.TimePoint
	for _, tl := range timelines {
		if rng.IntN(2) == 0 {
			at = append(at, tl.At(countsTime(rng)))
		}
	}
	var cells []rowstore.Cell
	subset := 1 + rng.IntN(7)
	for i, c := range []rowstore.Cell{countsValue.Cell(1), countsPos.Cell([3]float32{}), rowstore.Clear("label")} {
		if subset>>i&1 == 1 {
			cells = append(cells, c)
		}
	}
	return rowstore.NewRow(countsPaths[rng.IntN(len(countsPaths))], at, cells...)
}

// countsChurn feeds view from two stores that share some rows, one of them
// registered late. It calls check after each step, and ends with both empty.
func countsChurn(t *testing.T, rng *rand.Rand, view rowstore.StoreView, check func(live []rowstore.Row)) {
	stores := []*rowstore.Store{countsStore(t, view), countsStore(t)}
	for range 5 {
		_, err := stores[1].Insert(countsRow(rng, countsFrame))
		require.NoError(t, err)
	}
	_, err := stores[1].RegisterView(view)
	require.NoError(t, err)
	rowsOf := func(i int) []rowstore.Row { return slices.Collect(stores[i].Rows(rowstore.Query{})) }
	for range 150 {
		i := rng.IntN(2)
		switch store, rows, op := stores[i], rowsOf(i), rng.IntN(10); {
		case op < 4 || len(rows) == 0:
			_, err = store.Insert(countsRow(rng, countsFrame, countsClock, countsTimelines[2+i]))
		case op < 6:
			shared := []rowstore.Row{countsRow(rng, countsFrame), countsRow(rng, countsClock)}
			_, err = stores[0].InsertBatch(shared)
			require.NoError(t, err)
			_, err = stores[1].InsertBatch(shared)
		case op < 8:
			old := rows[rng.IntN(len(rows))]
			_, err = store.Apply(rowstore.Remove(old), rowstore.Add(old.With(countsValue.Cell(2))))
		case op < 9:
			_, err = store.DeleteWhere(rowstore.Query{Entity: rows[0].Entity(), Subtree: true})
		default:
			_, err = store.GC(rowstore.GCOptions{Target: rowstore.DropFraction(0.5), IncludeStatic: true})
		}
		require.NoError(t, err)
		check(append(rowsOf(0), rowsOf(1)...))
	}
	for _, store := range stores {
		_, err = store.GC(rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true})
		require.NoError(t, err)
	}
	check(nil)
}
