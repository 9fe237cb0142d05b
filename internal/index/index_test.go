package index

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/rowtest"
)

func add(t *testing.T, ix *Index, rows ...*record.Record) {
	for _, r := range rows {
		if _, err := ix.Add(r); err != nil {
			t.Fatal(err)
		}
	}
}

// A generator makes one entity's rows. It has a usual shape, from which it strays
// in some ways, with some chance.
type generator struct {
	*rand.Rand
	serial     int
	components []string
	usual      []string
	ways       int
	oneIn      int
}

func (g *generator) changeHabits() {
	from := g.IntN(len(g.components))
	g.usual = g.components[from:][:1+g.IntN(len(g.components)-from)]
	g.ways, g.oneIn = g.IntN(128), []int{1, 3, 200}[g.IntN(3)]
}

func (g *generator) row() *record.Record {
	strays := func(way int) bool { return g.ways>>way&1 == 1 && g.IntN(g.oneIn) == 0 }
	g.serial++
	n, names := g.serial<<16, slices.Clone(g.usual)
	at := []record.Stamp{{Timeline: rowtest.Frame, Time: int64(g.serial / 2)}, {Timeline: rowtest.Wall, Time: int64(g.serial)}}
	if strays(0) {
		at[g.IntN(2)].Time = g.Int64N(int64(g.serial))
	}
	if strays(1) {
		names = []string{g.components[g.IntN(len(g.components))]}
	}
	if strays(2) {
		i := g.IntN(len(names))
		names[i] = "-" + names[i]
	}
	if strays(3) {
		at[0].Timeline = record.NewTimeline(fmt.Sprint("take", g.IntN(20)), record.Sequence)
	}
	if strays(4) {
		at = at[:1]
	}
	if strays(5) {
		at = nil
	}
	if strays(6) {
		n = g.IntN(g.serial)<<16 + g.serial
	}
	return rowtest.Row(n, "car", at, names...)
}

// requireReads compares a view's answers with a search of the rows that it should have.
func requireReads(t *testing.T, v *View, rows []*record.Record, g *generator) {
	q := Request{Query: query.Query{Entity: "car"}, Descending: g.IntN(2) == 0}
	if g.IntN(3) > 0 {
		q.Component = g.components[g.IntN(len(g.components))]
	}
	if g.IntN(3) > 0 {
		q.Timeline, q.Min, q.Max = rowtest.Frame, g.Int64N(int64(g.serial/4+1)), math.MaxInt64
	}
	want := keep(rows, q.Matches)
	slices.SortFunc(want, func(a, b *record.Record) int { return a.Place(q.Timeline).Compare(b.Place(q.Timeline)) })
	if q.Descending {
		slices.Reverse(want)
	}
	require.True(t, slices.Equal(want, slices.Collect(v.Select(&q).All)), "%+v", q)
	require.Equal(t, len(want), v.Select(&q).Count())

	offset, limit := g.IntN(len(want)+1), 1+g.IntN(80)
	page, more := v.Select(&q).Page(offset, limit)
	require.True(t, slices.Equal(want[offset:min(offset+limit, len(want))], page), "%+v from %d", q, offset)
	require.Equal(t, offset+limit < len(want), more)
}

func TestRandomChangesKeepTheIndexAndItsFrozenViewsSound(t *testing.T) {
	for seed := range uint64(24) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		for i := range []int{3, 40, 100}[seed%3] {
			g.components = append(g.components, fmt.Sprintf("c%03d", i))
		}
		ix := New()
		var rows []*record.Record
		var later []func()
		for range 12 {
			g.changeHabits()
			for range g.IntN([]int{10, 150}[seed%2]) {
				rows = append(rows, g.row())
				add(t, ix, rows[len(rows)-1])
			}
			ix.Tidy()
			frozen, then := ix.Freeze(), slices.Clone(rows)
			later = append(later, func() { requireReads(t, &frozen, then, g) })

			if g.IntN(2) == 0 {
				g.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			}
			for range g.IntN(len(rows) + 1) {
				before := ix.Bytes()
				gone, _ := ix.Remove(rows[0], false)
				require.Same(t, rows[0], gone)
				require.Less(t, ix.Bytes(), before)
				rows = rows[1:]
			}
			ix.Tidy()
			require.NoError(t, ix.Check(), "seed %d", seed)
			for range 10 {
				requireReads(t, &ix.View, rows, g)
			}
		}
		for _, r := range rows {
			ix.Remove(r, false)
		}
		require.Zero(t, ix.Bytes())
		for _, read := range slices.Repeat(later, 5) {
			read()
		}
	}
}

func TestSoleBytesIsTheEstimateOfOneRow(t *testing.T) {
	for _, r := range []*record.Record{rowtest.Row(1, "car", nil, "a"), rowtest.Row(1, "a/bus", rowtest.At(1), "a", "-b", "c")} {
		ix := New()
		add(t, ix, r)
		require.Equal(t, ix.Bytes(), SoleBytes(r))
	}
}

func TestARefusedRowChangesNothing(t *testing.T) {
	ix, live := New(), rowtest.Row(2, "car", rowtest.At(1), "a")
	add(t, ix, rowtest.Row(1, "car", nil, "b"), live)
	before := ix.Bytes()

	_, err := ix.Add(rowtest.Row(2, "bus", nil, "c"))
	require.ErrorIs(t, err, ErrLive)
	for _, r := range []*record.Record{
		rowtest.Of(record.ID{Lo: 3}, "bus", nil, rowtest.Cell("a", "text"), rowtest.Cell("0", 1)),
		rowtest.Row(3, "car", []record.Stamp{{Timeline: record.NewTimeline("frame", record.Duration)}}, "c"),
	} {
		var clash *Clash
		_, err = ix.Add(r)
		require.ErrorAs(t, err, &clash)
		require.Same(t, live, clash.InTheWay)
	}
	require.Equal(t, before, ix.Bytes())
	require.NoError(t, ix.Check())

	ix.Remove(live, false)
	require.Zero(t, ix.inTheWay.Len(), "a name has outlived its rows")
}

func TestComponentsThatComeAndGoShareTheFlagsOfOneTree(t *testing.T) {
	ix := New()
	for n := 1; n < 100; n++ {
		add(t, ix, rowtest.Row(n, "car", rowtest.At(0), "a"))
	}
	for n := 100; n < 200; n++ {
		r := rowtest.Row(n, "car", rowtest.At(1), fmt.Sprint("c", n))
		add(t, ix, r)
		require.Zero(t, ix.Entity("car").more.lanes.Len())
		ix.Remove(r, false)
	}
}

func TestOddRowsLeaveTheOthersInOneTree(t *testing.T) {
	ix := New()
	for n := 1; n < 1000; n++ {
		names, at := []string{"a", "b"}, rowtest.At(int64(n))
		switch n {
		case 100:
			names[0] = "-a"
		case 200:
			at = nil
		case 300:
			names = []string{"c"}
		}
		add(t, ix, rowtest.Row(n, "car", at, names...))
	}
	require.Zero(t, ix.Entity("car").more.lanes.Len())
	require.Empty(t, ix.Entity("car").forks)
}

func TestASmallTableIsRegularAgainOnceItsOddRowsHaveGone(t *testing.T) {
	for name, odd := range map[string]*record.Record{
		"late":        rowtest.Row(9, "car", rowtest.At(0), "a"),
		"other shape": rowtest.Row(9, "car", rowtest.At(9), "-a"),
	} {
		ix := New()
		add(t, ix, rowtest.Row(1, "car", rowtest.At(1), "a"), odd, rowtest.Row(10, "car", rowtest.At(10), "a"))
		require.NotNil(t, ix.Entity("car").more, name)
		ix.Remove(odd, false)
		require.Nil(t, ix.Entity("car").more, name)
	}
}

// This bounds the rows that a page visits without timing it: those in the middle
// of each tree are taken away, so that a visit panics.
func TestASmallPageVisitsOnlyTheRowsNearIt(t *testing.T) {
	const rows, margin = 10_000, 1000
	onFrame := query.Query{Timeline: rowtest.Frame, Max: rows}
	for name, q := range map[string]Request{
		"the store by id":   {},
		"the store by time": {Query: onFrame},
		"an entity by id":   {Query: query.Query{Entity: "e0"}},
		"an entity by time": {Query: query.Query{Entity: "e0", Component: "n", Timeline: rowtest.Frame, Max: rows}},
		"a component":       {Query: query.Query{Component: "n"}},
	} {
		t.Run(name, func(t *testing.T) {
			ix := New()
			add(t, ix, rowtest.Row(1, "e0", nil, "name"), rowtest.Row(2, "e0", rowtest.At(0), "odd"))
			for n := 3; n <= rows; n++ {
				add(t, ix, rowtest.Row(n, fmt.Sprint("e", n%2), rowtest.At(int64(n)), "n"))
			}
			offsets := []int{0, 20}
			if q.IsRanked() {
				offsets = append(offsets, ix.Select(&q).Count()-10)
			}
			for _, sp := range ix.Select(&q).spans {
				for i := sp.Lo + margin; i < sp.Hi-margin; i++ {
					leaf, start := sp.View.Leaf(i)
					leaf[i-start] = nil
				}
			}

			for _, q.Descending = range []bool{false, true} {
				for _, offset := range offsets {
					page, _ := ix.Select(&q).Page(offset, 10)
					require.Len(t, page, 10)
				}
			}
			require.Panics(t, func() { ix.Select(&q).Page(0, rows) })
		})
	}
}

func TestAnEmptiedEntityLingersOnlyForARowOfItsShape(t *testing.T) {
	ix, first := New(), rowtest.Row(1, "car", rowtest.At(9), "a")
	add(t, ix, first)
	before := ix.Entity("car")

	ix.Remove(first, true)
	second := rowtest.Row(2, "car", rowtest.At(1), "a")
	add(t, ix, second)
	ix.Tidy()
	require.Same(t, before, ix.Entity("car"))
	require.NoError(t, ix.Check())

	for n, entity := range []string{"car", "bus"} { // each changes the type of "a"
		ix.Remove(ix.ByID().At(0), true)
		add(t, ix, rowtest.Of(record.ID{Lo: uint64(3 + n)}, entity, nil, []record.Cell{rowtest.Cell("a", ""), rowtest.Cell("a", true)}[n]))
		ix.Tidy()
		require.NoError(t, ix.Check())
	}
}

func TestTheShareOfWholeEntitiesIsTheirOwnEstimate(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 0)), components: []string{"a", "b", "c"}}
	ix, alone := New(), New()
	add(t, ix, rowtest.Row(1<<30, "bus", rowtest.At(0), "a"))
	share := NewShare(true, false)
	for step := range 2000 {
		if step%100 == 0 {
			g.changeHabits()
		}
		if r := g.row(); step%3 > 0 || alone.Len() == 0 {
			add(t, alone, r)
			e, _ := ix.Add(r)
			share.Count(ix, e, r, +1)
		} else {
			r, _ = alone.Remove(alone.ByID().At(g.IntN(alone.Len())), false)
			_, e := ix.Remove(r, false)
			share.Count(ix, e, r, -1)
		}
		require.Equal(t, alone.Bytes(), share.Bytes())
	}
}
