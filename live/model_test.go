package live_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/live"
)

// This file drives the model. modelgraph_test.go declares its random tables, and
// modeltable_test.go compares each with its recomputation.

// The sets are small, so that keys collide. Groups and joins use the same paths as
// keys, so any table can be joined to any other.
var (
	paths      = []path{"a", "a/b", "a/b/c", "a/bc", "a-b", "d", "d/e", "d/f", "d/g", "d/h", "d/i", "d/j"}
	components = []rowstore.Component[int]{size, rowstore.NewComponent[int]("weight")}
	times      = []int64{math.MinInt64, math.MinInt64 + 1, -1, 0, 1, 1, 2, 3, 4, 5, math.MaxInt64 - 1, math.MaxInt64}
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// A world makes random writes.
type world struct {
	*rand.Rand
	t     *testing.T
	large bool // thousands of rows, on hundreds of entities and times
	rows  int  // made so far
}

// nthID is the id of a world's nth row. Ids are out of order, since they break ties.
func nthID(n int) rowstore.RowID { return rowstore.RowIDFrom(0, 1+uint64(n)*0x9e3779b1%(1<<32)) }

func (w *world) time() int64 {
	if w.large && w.IntN(50) > 0 {
		return w.Int64N(300)
	}
	return pick(w.Rand, times...)
}

func (w *world) row() rowstore.Row {
	var when rowstore.TimePoint
	for _, tl := range []rowstore.Timeline{tick, frame} {
		if w.IntN(10) < 8 {
			when = append(when, tl.At(w.time()))
		}
	}
	var cells []rowstore.Cell
	for _, c := range pick(w.Rand, components[:1], components[1:], components) {
		cells = append(cells, c.Cell([]int{w.IntN(6), w.IntN(6)}[:pick(w.Rand, 0, 1, 1, 1, 2)]...))
	}
	entity := pick(w.Rand, paths...)
	if w.large && w.IntN(4) > 0 {
		entity += path(fmt.Sprint("/", w.IntN(50)))
	}
	w.rows++
	return rowstore.NewRowWithID(nthID(w.rows), entity, when, cells...)
}

// batch adds and removes n rows in one commit, which may remove a row that it adds.
func (w *world) batch(store *rowstore.Store, n, percentAdded int) {
	rows := slices.Collect(store.Rows(rowstore.Query{}))
	var diffs []rowstore.StoreDiff
	for range n {
		if len(rows) == 0 || w.IntN(100) < percentAdded {
			rows = append(rows, w.row())
			diffs = append(diffs, rowstore.Add(rows[len(rows)-1]))
			continue
		}
		i := pick(w.Rand, w.IntN(len(rows)), w.IntN(len(rows)), len(rows)-1)
		diffs = append(diffs, rowstore.Remove(rows[i]))
		rows = slices.Delete(rows, i, i+1)
	}
	must(store.Apply(diffs...))
}

func (w *world) write(store *rowstore.Store) {
	switch w.IntN(14) {
	case 0:
		must(store.DeleteWhere(rowstore.Query{Entity: pick(w.Rand, paths...), Subtree: w.IntN(2) == 0}))
	case 1:
		target := pick(w.Rand, rowstore.KeepRows(w.IntN(store.Len()+1)), rowstore.Horizon(tick.At(3)))
		must(store.GC(rowstore.GCOptions{Target: target, ProtectLatest: w.IntN(2), IncludeStatic: w.IntN(2) == 0}))
	case 2:
		// ClearSubtree makes its own ids, which are later than any of the world's.
		must(store.Apply(rowstore.ClearSubtree(store, pick(w.Rand, paths...), at(w.IntN(7)))...))
	default:
		w.batch(store, pick(w.Rand, 1, 1, 1, 2, 5, 30), 70)
	}
}

// A model is a random graph on one store.
type model struct {
	*world
	store   *rowstore.Store
	g       *live.Graph
	clocks  []*modelClock
	tables  []checker
	probes  []probe
	changes int // commits and moves of a clock
}

type checker interface {
	check(tx live.Tx)    // against its recomputation
	checkFeeds()         // against what check last found
	agrees(live.Tx) bool // with itself; safe on any goroutine
}

func newModel(w *world, store *rowstore.Store) *model {
	m := &model{world: w, store: store, g: live.New(store)}
	m.declareClock()
	m.declareSource()
	for range 3 + w.IntN(10) {
		pick(w.Rand, m.declareClock, m.declareSource, m.declareSource, m.declareOperator, m.declareOperator,
			m.declareOperator, m.declareOperator, m.declareOperator, m.declareOperator)()
	}
	m.moveClock()
	require.NoError(w.t, m.g.Start())
	m.check()
	must(store.RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { m.check() }), rowstore.WithoutReplay(nil)))
	return m
}

func (m *model) moveClock() {
	c := pick(m.Rand, m.clocks...)
	c.time = pick(m.Rand, m.time(), m.time(), c.time+1, c.time-1)
	require.NoError(m.t, c.Set(c.time))
}

func (m *model) check() {
	m.changes++
	require.NoError(m.t, m.g.Read(func(tx live.Tx) {
		m.expect(m.store.LastEventID() == tx.LastEventID(), "the tables show the last commit")
		for _, c := range m.clocks {
			m.expect(c.Time(tx) == c.time, "a clock's time")
		}
		for _, mt := range m.tables {
			mt.check(tx)
		}
	}))
	for _, mt := range m.tables {
		mt.checkFeeds()
	}
}

// expect is many times quicker than require, which matters under -race.
func (m *model) expect(ok bool, what string) {
	if !ok {
		require.FailNow(m.t, "not so: "+what, "at change %d", m.changes)
	}
}

// step makes a few moves of the models' clocks, and then a write.
func (w *world) step(store *rowstore.Store, models ...*model) {
	for _, m := range models {
		for w.IntN(3) == 0 {
			m.moveClock()
			m.check()
		}
	}
	w.write(store)
}

// readBeside has two goroutines read every table while step runs.
func (m *model) readBeside(step func()) {
	var readers sync.WaitGroup
	defer readers.Wait()
	for range 2 {
		readers.Go(func() {
			m.g.Tables()
			assert.NoError(m.t, m.g.Read(func(tx live.Tx) {
				for _, mt := range m.tables {
					assert.True(m.t, mt.agrees(tx), "a reader sees a whole change")
				}
			}))
		})
	}
	step()
}

func (m *model) requireEmpty() {
	require.Zero(m.t, m.store.Len())
	for _, info := range m.g.Tables() {
		require.True(m.t, info.Len == 0 || info.Kind == "Clock", "%+v", info)
	}
}

// mirrorTo is a journal that a replica follows at once.
type mirrorTo struct{ replica *rowstore.Replica }

func (j mirrorTo) Append(c rowstore.Commit) error { return j.replica.Apply(c) }

// failOnError makes a failed check in a view fail the test, and not only detach the view.
func failOnError(t *testing.T) rowstore.Option {
	return rowstore.WithErrorHandler(func(err error) { assert.ErrorIs(t, err, rowstore.ErrOverTarget) })
}

var everything = rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true}

func TestEveryTableEqualsItsRecomputationAfterEveryChange(t *testing.T) {
	seed := seeds.Get(t)
	for run := range uint64(48) {
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			w := &world{Rand: rand.New(rand.NewPCG(seed, run)), t: t}
			opts := []rowstore.Option{failOnError(t)}
			if run%2 == 0 {
				opts = append(opts, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(25), ProtectLatest: w.IntN(2)}))
			}
			replica, leader := must(rowstore.NewReplica("s", opts...)), must(rowstore.NewReplica("s", opts...))
			require.NoError(t, leader.Promote(mirrorTo{replica}))
			store := leader.Store()

			for range pick(w.Rand, 0, 10) {
				w.write(store)
			}
			models := []*model{newModel(w, store), newModel(w, replica.Store())}
			for range 50 {
				if run%3 == 0 {
					pick(w.Rand, models...).readBeside(func() { w.step(store, models...) })
				} else {
					w.step(store, models...)
				}
			}
			must(store.GC(everything))
			for _, m := range models {
				require.Greater(t, m.changes, 25)
				m.requireEmpty()
			}
		})
	}
}

// Trees split and merge, and tables shrink, only at this size.
func TestLargeTablesEqualTheirRecomputationAsTheyGrowAndShrink(t *testing.T) {
	seed := seeds.Get(t)
	for run := range uint64(3) {
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			w := &world{Rand: rand.New(rand.NewPCG(seed, run)), t: t, large: true}
			store := must(rowstore.New(failOnError(t)))
			w.batch(store, 1500, 100)
			m := newModel(w, store)
			for _, b := range []struct{ n, percentAdded int }{{3000, 90}, {2000, 10}, {1500, 0}, {600, 0}, {2000, 80}, {1000, 0}} {
				w.batch(store, b.n, b.percentAdded)
				m.moveClock()
				m.check()
				w.step(store, m)
			}
			must(store.GC(everything))
			m.requireEmpty()
		})
	}
}
