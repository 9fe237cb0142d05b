package record_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/rowtest"
)

func TestCellsComeBackFromAnyOrderOfArguments(t *testing.T) {
	type point struct{ X, Y, Z float32 }
	cells := []record.Cell{
		rowtest.Cell("a", "text"), rowtest.Cell("b", point{1, 2, 3}), rowtest.Cell[int]("c"), rowtest.Cell("d", 1, 2), rowtest.Cell("e", true),
	}
	at := []record.Stamp{{Timeline: rowtest.Wall, Time: -1}, {Timeline: rowtest.Frame, Time: 7}}
	first := rowtest.Of(record.ID{Lo: 1}, "/car//", at, cells...)
	for turn := range 2 * len(cells) { // the second time round, from the caches
		turned := append(append([]record.Cell{}, cells[turn%len(cells):]...), cells[:turn%len(cells)]...)
		r := rowtest.Of(first.ID, "car", []record.Stamp{at[turn%2], at[1-turn%2]}, turned...)

		sh := r.Shape()
		require.Same(t, first.Shape(), sh)
		require.True(t, r.Equal(first))
		require.Equal(t, []int64{7, -1}, r.Times(sh))
		for i, want := range cells {
			got := r.Cell(sh, &sh.Slots[i])
			require.Same(t, want.Component(), got.Component())
			require.Equal(t, want.Len(), got.Len())
			require.Equal(t, string(want.Bytes()), string(got.Bytes()))
		}
	}
}

func TestAParsedComponentIsTheOneThatWasBuilt(t *testing.T) {
	cell := rowtest.Cell("pos", struct{ X, Y int }{})
	parsed, err := record.ParseComponent("pos", []byte(cell.Component().Descriptor()))
	require.NoError(t, err)
	require.Same(t, cell.Component(), parsed)

	cleared := record.Cleared("pos")
	_, err = record.ParseComponent(cleared.Name, nil)
	require.Error(t, err)
}

func TestNamesCountsEachPathShapeAndComponentOnce(t *testing.T) {
	var names record.Names
	rows := []*record.Record{
		rowtest.Row(1, "car", rowtest.At(1), "a", "b"),
		rowtest.Row(2, "car", rowtest.At(2), "b", "a"),
		rowtest.Row(3, "bus", rowtest.At(3), "a", "b"),
		rowtest.Row(4, "bus", rowtest.At(4), "a"),
	}
	var added []int64
	for _, r := range rows {
		before := names.Bytes()
		names.Count(r, +1)
		added = append(added, names.Bytes()-before)
	}
	require.Equal(t, rows[0].Layout().SoleBytes(), added[0])
	require.Zero(t, added[1])
	require.Equal(t, rows[2].Layout().SoleBytes()-rows[2].Shape().SoleBytes(), added[2])
	require.Less(t, added[3], rows[3].Shape().SoleBytes())

	for _, r := range rows {
		names.Count(r, -1)
	}
	require.Zero(t, names.Bytes())
}

func TestThousandsOfWideShapesStayInTheCache(t *testing.T) {
	const shapes, width = 2000, 50
	all := make([]record.Cell, 2*width)
	for i := range all {
		all[i] = rowtest.Cell(fmt.Sprint("component", i), 1.0)
	}
	cells := make([][]record.Cell, shapes)
	for n := range cells {
		for i := range width {
			cells[n] = append(cells[n], all[2*i+n>>i&1])
		}
	}
	buildAll := func() {
		for n := range cells {
			rowtest.Of(record.ID{Lo: 1}, "car", nil, cells[n]...)
		}
	}
	for range 5 { // pushes out what other tests left
		buildAll()
	}

	require.Less(t, testing.AllocsPerRun(3, buildAll)/shapes, 1.5)
}

// BenchmarkWideShapes cycles through shapes that share no component. 200 fit in the cache.
func BenchmarkWideShapes(b *testing.B) {
	for _, shapes := range []int{200, 500, 5000} {
		b.Run(fmt.Sprint("shapes=", shapes), func(b *testing.B) {
			cells := make([][]record.Cell, shapes)
			for n := range cells {
				for i := range 50 {
					cells[n] = append(cells[n], rowtest.Cell(fmt.Sprint("component", n, "/", i), 1.0))
				}
			}
			for n := 0; b.Loop(); n++ {
				rowtest.Of(record.ID{Lo: 1}, "car", nil, cells[n%shapes]...)
			}
		})
	}
}
