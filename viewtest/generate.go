package viewtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rowstore-go/rowstore"
)

// What made-up rows are made of. The sets are small so that keys collide.
var (
	entities  = []rowstore.EntityPath{"a", "a/b", "a/b/c", "a/bc", "a-b", "d/e/f"}
	timelines = []rowstore.Timeline{rowstore.SequenceTimeline("frame"), rowstore.TimestampTimeline("clock")}
	times     = []int64{math.MinInt64, -1, 0, 1, 1, 2, 2, 3, 10, 1000, math.MaxInt64}

	value  = rowstore.NewComponent[float64]("value")
	values = []float64{0, 0.5, 0.5, 1, 1, 2, 2, -3, 100, math.NaN(), math.Inf(1), math.Inf(-1)}
	count  = rowstore.NewComponent[int64]("count")
	counts = []int64{-1, 0, 1, 2, 7}
	label  = rowstore.NewComponent[string]("label")
	labels = []string{"", "red", "green", "blue"}
)

type generator struct {
	*rand.Rand
	templates []rowstore.Row   // the user's rows, if any
	added     [][]rowstore.Row // by store, whether or not still live
}

// generate returns n random writes, a registration on each store, and at the
// end a GC of everything on each.
func generate(seed uint64, n, stores int, templates []rowstore.Row) []step {
	g := generator{rand.New(rand.NewPCG(seed, 0)), templates, make([][]rowstore.Row, stores)}
	var steps []step
	for range n {
		steps = append(steps, g.write(g.IntN(stores)))
	}
	for store := range stores {
		at := 0
		if seed%2 == 1 { // so that any two runs try both early and late
			at = g.IntN(len(steps) + 1)
		}
		steps = slices.Insert(steps, at, step{kind: register, store: store, chunk: pick(g.Rand, []int{1, 2, 3, 100})})
	}
	for store := range stores {
		steps = append(steps, step{kind: collect, store: store, gc: rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true}})
	}
	return steps
}

func (g *generator) write(store int) step {
	s := step{kind: apply, store: store}
	switch n := g.IntN(20); {
	case n < 6 || len(g.added[store]) == 0:
		s.diffs = append(s.diffs, g.add(store))
	case n < 10:
		for range 2 + g.IntN(5) {
			s.diffs = append(s.diffs, g.add(store))
		}
	case n < 14:
		for range 1 + g.IntN(3) {
			s.diffs = append(s.diffs, rowstore.Remove(g.recent(store, 16)))
		}
	case n < 17: // a mixed commit, which often removes a row that it added
		for range 1 + g.IntN(3) {
			s.diffs = append(s.diffs, g.add(store), rowstore.Remove(g.recent(store, 5)))
		}
	case n < 18:
		s.kind, s.query = deleteWhere, rowstore.Query{Entity: g.recent(store, 16).Entity(), Subtree: true}
	default:
		s.kind, s.gc = collect, rowstore.GCOptions{Target: g.target(store), ProtectLatest: g.IntN(3) / 2, IncludeStatic: g.IntN(2) == 0}
	}
	return s
}

// target avoids those that depend on the clock or on the size of a pointer.
func (g *generator) target(store int) rowstore.GCTarget {
	stamps := slices.Collect(g.recent(store, 16).Stamps())
	switch n := g.IntN(5); {
	case n == 0:
		return rowstore.Everything()
	case n == 1 && len(stamps) > 0:
		return rowstore.Horizon(pick(g.Rand, stamps))
	}
	return rowstore.KeepRows(g.IntN(12))
}

// recent returns one of the last n rows added to a store.
func (g *generator) recent(store, n int) rowstore.Row {
	rows := g.added[store]
	return pick(g.Rand, rows[max(len(rows)-n, 0):])
}

func (g *generator) add(store int) rowstore.StoreDiff {
	id := nthID(len(g.added[store]) + 1)
	var row rowstore.Row
	if g.templates != nil {
		row = withID(pick(g.Rand, g.templates), id)
	} else {
		row = g.makeUp(id)
	}
	g.added[store] = append(g.added[store], row)
	return rowstore.Add(row)
}

// nthID is the same in every store. Ids have an age, and mostly rise, but every
// fourth is earlier than the two before it.
func nthID(n int) rowstore.RowID {
	at := time.Unix(1_700_000_000+int64(n), 0)
	if n%4 == 0 {
		at = at.Add(-3 * time.Second)
	}
	return rowstore.RowIDFrom(uint64(at.UnixNano()), uint64(n))
}

func (g *generator) makeUp(id rowstore.RowID) rowstore.Row {
	var at rowstore.TimePoint
	for _, tl := range timelines {
		if g.IntN(5) < 3 {
			at = append(at, tl.At(pick(g.Rand, times)))
		}
	}
	cells := []rowstore.Cell{cell(g.Rand, value, values), cell(g.Rand, count, counts), cell(g.Rand, label, labels)}
	g.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
	return rowstore.NewRowWithID(id, pick(g.Rand, entities), at, cells[:1+g.IntN(len(cells))]...)
}

func cell[T any](r *rand.Rand, c rowstore.Component[T], from []T) rowstore.Cell {
	picked := make([]T, pick(r, []int{0, 1, 1, 1, 1, 1, 2, 3}))
	for i := range picked {
		picked[i] = pick(r, from)
	}
	return c.Cell(picked...)
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
