package live_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/live"
)

// The sets are small, so that keys collide. Groups and joins use the same paths as
// keys, so any table can be joined to any other.
var (
	paths      = []path{"a", "a/b", "a/b/c", "a/bc", "a-b", "d", "d/e", "d/f", "d/g", "d/h", "d/i", "d/j"}
	components = []rowstore.Component[int]{size, rowstore.NewComponent[int]("weight")}
	times      = []int64{math.MinInt64, -1, 0, 1, 1, 2, 3, 4, 5, math.MaxInt64}
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// A modelTable is a table, what is built on it, and how to work it out afresh.
type modelTable struct {
	table     *table
	recompute func() ints
	want      ints

	groups   *live.Groups[int, path, int]
	sorted   *live.Sorted[path, int]
	cameAt   ints // the commit at which each key came
	feed     *live.Feed[path, int]
	mirror   ints
	computed ints // calls of its function for each key, since the last check
}

// A model is a random graph on one store.
type model struct {
	*rand.Rand
	t       *testing.T
	store   *rowstore.Store
	g       *live.Graph
	tables  []*modelTable
	commits int
}

func groupsOf(key path, n int) []int { return []int{n % 3, len(key) % 3, n % 2}[:n%4] }

func newModel(t *testing.T, r *rand.Rand, store *rowstore.Store) *model {
	m := &model{Rand: r, t: t, store: store, g: live.New(store)}
	for i := range 3 + r.IntN(6) {
		mt := &modelTable{cameAt: ints{}, mirror: ints{}, computed: ints{}}
		declare := m.current
		if i > 0 {
			declare = pick(r, m.current, m.mapped, m.joined, m.joined, m.folded)
		}
		declare(mt)
		mt.groups, mt.sorted, mt.feed = live.Group(mt.table, groupsOf), live.Sort(mt.table, byValue), mt.table.Feed()
		m.tables = append(m.tables, mt)
	}
	require.NoError(t, m.g.Start())
	m.check()
	_, err := store.RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		if !events[0].IsReplay() {
			m.check()
		}
	}))
	require.NoError(t, err)
	return m
}

func (m *model) current(mt *modelTable) {
	root, c := pick[path](m.Rand, "", "", "/", "a", "/a//b/", "d"), pick(m.Rand, components...)
	tl := pick(m.Rand, tick, tick, frame, rowstore.Timeline{})
	mt.table = live.Current(m.g, root, c, tl)
	mt.recompute = func() ints { return maps.Collect(c.AllAt(m.store, root, tl.At(math.MaxInt64))) }
}

func (m *model) mapped(mt *modelTable) {
	in, salt := pick(m.Rand, m.tables...), m.IntN(5)
	f := func(key path, n int) (int, bool) { return (n + len(key)) / 2, (n+salt)%5 != 0 }
	mt.table = live.Map(in.table, func(key path, n int) (int, bool) {
		mt.computed[key]++
		return f(key, n)
	})
	mt.recompute = func() ints {
		want := ints{}
		for key, n := range in.want {
			if v, keep := f(key, n); keep {
				want[key] = v
			}
		}
		return want
	}
}

func (m *model) keyFunc() func(path, int) path {
	return pick(m.Rand, itself, together,
		func(key path, _ int) path { return key.Parent() },
		func(_ path, n int) path { return paths[n%len(paths)] })
}

func (m *model) joined(mt *modelTable) {
	left, right, on, inner := pick(m.Rand, m.tables...), pick(m.Rand, m.tables...), m.keyFunc(), m.IntN(2) == 0
	f := func(v, w int, found bool) (int, bool) {
		if !found {
			return v + w + 1, !inner
		}
		return (v + 3*w) % 17, true
	}
	mt.table = live.Join(left.table, right.table, on, func(key path, v, w int, found bool) (int, bool) {
		mt.computed[key]++
		return f(v, w, found)
	})
	mt.recompute = func() ints {
		want := ints{}
		for key, v := range left.want {
			w, found := right.want[on(key, v)]
			if x, keep := f(v, w, found); keep {
				want[key] = x
			}
		}
		return want
	}
}

func (m *model) folded(mt *modelTable) {
	in, by := pick(m.Rand, m.tables...), m.keyFunc()
	mt.table = live.Fold(in.table, by, sum)
	mt.recompute = func() ints {
		want := ints{}
		for key, n := range in.want {
			want[by(key, n)] += n
		}
		return want
	}
}

func (m *model) check() {
	m.commits++
	require.NoError(m.t, m.g.Read(func(tx live.Tx) {
		require.Equal(m.t, m.store.LastEventID(), tx.LastEventID())
		for _, mt := range m.tables {
			mt.want = mt.recompute()
			m.checkTable(tx, mt)
			m.checkGroups(tx, mt)
			m.checkSorted(tx, mt)
		}
	}))
	for _, mt := range m.tables {
		if m.IntN(3) == 0 { // so that a feed has to merge commits
			m.expect(follow(mt.mirror, poll(m.t, mt.feed)), "a feed's changes follow on")
			m.expect(maps.Equal(mt.want, mt.mirror), "a feed gives every change")
		}
	}
}

// expect is many times quicker than require, which matters under -race.
func (m *model) expect(ok bool, what string) {
	if !ok {
		require.FailNow(m.t, "not so: "+what, "at commit %d", m.commits)
	}
}

func (m *model) checkTable(tx live.Tx, mt *modelTable) {
	if got := maps.Collect(mt.table.All(tx)); !maps.Equal(mt.want, got) {
		require.Equal(m.t, mt.want, got)
	}
	m.expect(mt.table.Len(tx) == len(mt.want), "Len")
	for _, key := range paths {
		want, wanted := mt.want[key]
		got, ok := mt.table.Get(tx, key)
		m.expect(got == want && ok == wanted, "Get")
		m.expect(mt.computed[key] <= 1, "a key is computed once a commit")
	}
	clear(mt.computed)
}

func (m *model) checkGroups(tx live.Tx, mt *modelTable) {
	for group := range 3 {
		want := maps.Clone(mt.want)
		maps.DeleteFunc(want, func(key path, n int) bool { return !slices.Contains(groupsOf(key, n), group) })
		m.expect(maps.Equal(want, maps.Collect(mt.groups.Get(tx, group))), "a group's entries")
		m.expect(mt.groups.Count(tx, group) == len(want), "a group's count")
	}
}

func (m *model) checkSorted(tx live.Tx, mt *modelTable) {
	maps.DeleteFunc(mt.cameAt, func(key path, _ int) bool {
		_, stays := mt.want[key]
		return !stays
	})
	page := mt.sorted.Page(tx, 0, math.MaxInt)
	m.expect(len(page) == len(mt.want) && mt.sorted.Len(tx) == len(page), "a sorted list's length")
	for i, e := range page {
		if mt.cameAt[e.Key] == 0 {
			mt.cameAt[e.Key] = m.commits
		}
		want, wanted := mt.want[e.Key]
		rank, ranked := mt.sorted.Rank(tx, e.Key)
		m.expect(wanted && e.Value == want && ranked && rank == i, "an entry's value and rank")
		if i > 0 {
			before := page[i-1]
			m.expect(before.Value < e.Value || before.Value == e.Value && mt.cameAt[before.Key] <= mt.cameAt[e.Key], "the order")
		}
	}
}

func randomRow(r *rand.Rand) rowstore.Row {
	var when rowstore.TimePoint
	for _, tl := range []rowstore.Timeline{tick, frame} {
		if r.IntN(10) < 7 {
			when = append(when, tl.At(pick(r, times...)))
		}
	}
	var cells []rowstore.Cell
	for _, c := range pick(r, components[:1], components[1:], components) {
		cells = append(cells, c.Cell([]int{r.IntN(6), r.IntN(6)}[:pick(r, 0, 1, 1, 1, 2)]...))
	}
	// Ids are out of order too, since they break ties.
	return rowstore.NewRowWithID(rowstore.RowIDFrom(0, 1+r.Uint64N(1<<62)), pick(r, paths...), when, cells...)
}

func writeAtRandom(t *testing.T, r *rand.Rand, store *rowstore.Store) {
	var err error
	switch r.IntN(12) {
	case 0:
		_, err = store.DeleteWhere(rowstore.Query{Entity: pick(r, paths...), Subtree: r.IntN(2) == 0})
	case 1:
		target := pick(r, rowstore.KeepRows(r.IntN(30)), rowstore.Horizon(tick.At(3)))
		_, err = store.GC(rowstore.GCOptions{Target: target, ProtectLatest: r.IntN(2), IncludeStatic: r.IntN(2) == 0})
	case 2:
		_, err = store.Apply(rowstore.ClearSubtree(store, pick(r, paths...), at(r.IntN(7)))...)
	default:
		rows := slices.Collect(store.Rows(rowstore.Query{}))
		var diffs []rowstore.StoreDiff
		for range pick(r, 1, 1, 1, 2, 5, 30) {
			if len(rows) == 0 || r.IntN(3) > 0 {
				rows = append(rows, randomRow(r))
				diffs = append(diffs, rowstore.Add(rows[len(rows)-1]))
				continue
			}
			i := r.IntN(len(rows))
			diffs = append(diffs, rowstore.Remove(rows[i]))
			rows = slices.Delete(rows, i, i+1)
		}
		_, err = store.Apply(diffs...)
	}
	require.NoError(t, err)
}

// mirrorTo is a journal that a replica follows at once.
type mirrorTo struct{ replica *rowstore.Replica }

func (j mirrorTo) Append(c rowstore.Commit) error { return j.replica.Apply(c) }

func TestEveryTableEqualsItsRecomputationAfterEveryCommit(t *testing.T) {
	seed := seeds.Get(t)
	for run := range uint64(24) {
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, run))
			opts := []rowstore.Option{rowstore.WithErrorHandler(func(err error) { require.ErrorIs(t, err, rowstore.ErrOverTarget) })}
			if run%2 == 0 {
				opts = append(opts, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(25), ProtectLatest: r.IntN(2)}))
			}
			replica, leader := must(rowstore.NewReplica("s", opts...)), must(rowstore.NewReplica("s", opts...))
			require.NoError(t, leader.Promote(mirrorTo{replica}))

			for range pick(r, 0, 10) {
				writeAtRandom(t, r, leader.Store())
			}
			models := []*model{newModel(t, r, leader.Store()), newModel(t, r, replica.Store())}
			for range 50 {
				writeAtRandom(t, r, leader.Store())
			}
			must(leader.Store().GC(rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true}))
			for _, m := range models {
				require.Greater(t, m.commits, 25)
				for _, mt := range m.tables {
					require.Empty(t, mt.want)
				}
			}
		})
	}
}
