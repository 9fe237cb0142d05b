package live_test

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/live"
)

// A modelTable is a table, what is built on it, and how to work it out afresh.
type modelTable[K, V comparable] struct {
	m         *model
	table     *live.Table[K, V]
	recompute func() map[K]V
	want      map[K]V
	calls     map[K]int // of its function, since the last check
	firstGet  int       // the change from which Get is checked, since that may build an index
	views     []func(live.Tx)
	mirrors   []*mirror[K, V]
}

// A mirror is a copy that a feed keeps.
type mirror[K, V comparable] struct {
	open    func() *live.Feed[K, V]
	want    func() map[K]V
	feed    *live.Feed[K, V]
	entries map[K]V
}

func track[K, V comparable](m *model, table *live.Table[K, V], calls map[K]int, recompute func() map[K]V) *modelTable[K, V] {
	mt := &modelTable[K, V]{m: m, table: table, recompute: recompute, calls: calls, firstGet: pick(m.Rand, 0, 5, 40)}
	mt.mirror(table.Feed, func() map[K]V { return mt.want })
	m.tables = append(m.tables, mt)
	return mt
}

func (mt *modelTable[K, V]) mirror(open func() *live.Feed[K, V], want func() map[K]V) {
	if mt.m.IntN(3) > 0 {
		mt.mirrors = append(mt.mirrors, &mirror[K, V]{open, want, open(), map[K]V{}})
	}
}

// declared adds a table of numbers to the model. Only some tables get each kind of
// view, since a table that nothing follows may take another path.
func declared[K comparable](m *model, table *live.Table[K, int], calls map[K]int, recompute func() map[K]int) {
	mt := track(m, table, calls, recompute)
	get := probe{
		func(tx live.Tx, n int) int { return number(table.Get(tx, nthKey[K](n))) },
		func(n int) int { v, ok := mt.want[nthKey[K](n)]; return number(v, ok) },
	}
	m.probes = append(m.probes, get, get, probe{
		func(tx live.Tx, _ int) int { return table.Len(tx) },
		func(int) int { return len(mt.want) },
	})
	if !m.large {
		m.probes = append(m.probes, probe{
			func(tx live.Tx, _ int) int { return digest(table.All(tx)) },
			func(int) int { return digest(maps.All(mt.want)) },
		})
	}
	for _, view := range []func(*modelTable[K, int]){grouped[K], sorted[K], sortedEach[K]} {
		if m.IntN(2) == 0 {
			view(mt)
		}
	}
}

func digest[K comparable](entries iter.Seq2[K, int]) (total int) {
	for key, n := range entries {
		total += hash(key) % 97 * (n + 1)
	}
	return total
}

func (mt *modelTable[K, V]) check(tx live.Tx) {
	m, before := mt.m, mt.want
	mt.want = mt.recompute()
	if got := maps.Collect(mt.table.All(tx)); !maps.Equal(mt.want, got) {
		require.Equal(m.t, mt.want, got, "at change %d, in table %d of %+v", m.changes, slices.Index(m.tables, checker(mt)), m.g.Tables())
	}
	m.expect(mt.table.Len(tx) == len(mt.want), "Len")
	if m.changes >= mt.firstGet {
		for _, keys := range []map[K]V{before, mt.want} {
			for key := range keys {
				want, wanted := mt.want[key]
				got, ok := mt.table.Get(tx, key)
				m.expect(got == want && ok == wanted, "Get")
			}
		}
	}
	for _, calls := range mt.calls {
		m.expect(calls == 1, "a key is computed once a change")
	}
	clear(mt.calls)
	for _, check := range mt.views {
		check(tx)
	}
}

func (mt *modelTable[K, V]) checkFeeds() {
	for _, c := range mt.mirrors {
		switch n := mt.m.IntN(30); { // mostly neither, so that a feed has to merge changes
		case n < 10:
			changes, err := c.feed.Next(ended)
			mt.m.expect(err == nil || errors.Is(err, context.Canceled), "a feed works")
			mt.m.expect(follow(c.entries, changes), "a feed's changes follow on")
			mt.m.expect(maps.Equal(c.want(), c.entries), "a feed gives every change")
		case n == 10:
			c.feed.Close()
			c.feed, c.entries = c.open(), map[K]V{}
		}
	}
}

func (mt *modelTable[K, V]) agrees(tx live.Tx) bool {
	n := 0
	for key, v := range mt.table.All(tx) {
		if got, ok := mt.table.Get(tx, key); !ok || got != v {
			return false
		}
		n++
	}
	feed := mt.table.Feed()
	defer feed.Close()
	first, err := feed.Next(ended)
	return err == nil && len(first) == n && mt.table.Len(tx) == n
}

const modelGroups = 4

func grouped[K comparable](mt *modelTable[K, int]) {
	m := mt.m
	by := func(key K, n int) []int {
		return []int{n % modelGroups, hash(key) % modelGroups, n % 2}[:(n/2+hash(key))%4]
	}
	groups := live.Group(mt.table, by)
	var want [modelGroups]map[K]int
	for group := range want {
		mt.mirror(func() *live.Feed[K, int] { return groups.Feed(group) }, func() map[K]int { return want[group] })
	}
	mt.views = append(mt.views, func(tx live.Tx) {
		for group := range want {
			want[group] = mapped(mt.want, func(key K, n int) (int, bool) { return n, slices.Contains(by(key, n), group) })
			m.expect(maps.Equal(want[group], maps.Collect(groups.Get(tx, group))), "a group's entries")
			m.expect(groups.Count(tx, group) == len(want[group]), "a group's count")
		}
	})
	m.probes = append(m.probes, probe{
		func(tx live.Tx, n int) int { return groups.Count(tx, n%modelGroups) },
		func(n int) int { return len(want[n%modelGroups]) },
	})
	if !m.large {
		m.probes = append(m.probes, probe{
			func(tx live.Tx, n int) int { return digest(groups.Get(tx, n%modelGroups)) },
			func(n int) int { return digest(maps.All(want[n%modelGroups])) },
		})
	}
}

// lists is the methods of a SortedGroups, which oneList gives to a Sorted.
type lists[K comparable] interface {
	Page(tx live.Tx, group, offset, limit int) []live.Entry[K, int]
	Len(tx live.Tx, group int) int
	Rank(tx live.Tx, key K) (int, bool)
	Search(tx live.Tx, group int, f func(live.Entry[K, int]) bool) int
}

type oneList[K comparable] struct{ *live.Sorted[K, int] }

func (s oneList[K]) Len(tx live.Tx, _ int) int { return s.Sorted.Len(tx) }
func (s oneList[K]) Page(tx live.Tx, _, offset, limit int) []live.Entry[K, int] {
	return s.Sorted.Page(tx, offset, limit)
}
func (s oneList[K]) Search(tx live.Tx, _ int, f func(live.Entry[K, int]) bool) int {
	return s.Sorted.Search(tx, f)
}

func ascending[K comparable](a, b live.Entry[K, int]) int { return cmp.Compare(a.Value, b.Value) }

func sorted[K comparable](mt *modelTable[K, int]) {
	ordered(mt, oneList[K]{live.Sort(mt.table, ascending)}, 1, func(K, int) int { return 0 })
}

func sortedEach[K comparable](mt *modelTable[K, int]) {
	by := func(key K, n int) int { return (hash(key) + n/2) % modelGroups }
	ordered(mt, live.SortEach(mt.table, by, ascending), modelGroups, by)
}

// ordered checks sorted lists. Keys that tie and came together may be in any order, so
// the probes take the order from the pages that it has checked.
func ordered[K comparable](mt *modelTable[K, int], s lists[K], groups int, by func(K, int) int) {
	m, cameAt, ranks, pages := mt.m, map[K]int{}, map[K]int{}, make([][]live.Entry[K, int], groups)
	mt.views = append(mt.views, func(tx live.Tx) {
		for key := range cameAt {
			if _, stays := mt.want[key]; !stays {
				_, ranked := s.Rank(tx, key)
				m.expect(!ranked, "a key that has gone has no rank")
				delete(cameAt, key)
			}
		}
		clear(ranks)
		for group := range pages {
			page := s.Page(tx, group, 0, math.MaxInt)
			pages[group] = page
			m.expect(s.Len(tx, group) == len(page), "a sorted list's length")
			for i, e := range page {
				ranks[e.Key], cameAt[e.Key] = i, cmp.Or(cameAt[e.Key], m.changes)
				want, wanted := mt.want[e.Key]
				rank, ranked := s.Rank(tx, e.Key)
				m.expect(wanted && e.Value == want && ranked && rank == i && by(e.Key, want) == group, "an entry's value, group and rank")
				if i > 0 {
					before := page[i-1]
					m.expect(cmp.Or(ascending(before, e), cameAt[before.Key]-cameAt[e.Key]) <= 0, "the order")
				}
			}
		}
		m.expect(len(ranks) == len(mt.want), "every entry is in a list")
	})
	total := func(page []live.Entry[K, int]) (n int) {
		for _, e := range page {
			n = 3*n + hash(e.Key)%97 + e.Value
		}
		return n
	}
	m.probes = append(m.probes, probe{
		func(tx live.Tx, n int) int { return s.Len(tx, n%groups) },
		func(n int) int { return len(pages[n%groups]) },
	}, probe{
		func(tx live.Tx, n int) int { return total(s.Page(tx, n%groups, n%3, 2)) },
		func(n int) int { p := pages[n%groups]; return total(p[min(n%3, len(p)):min(n%3+2, len(p))]) },
	}, probe{
		func(tx live.Tx, n int) int { return number(s.Rank(tx, nthKey[K](n))) },
		func(n int) int { rank, ok := ranks[nthKey[K](n)]; return number(rank, ok) },
	}, probe{
		func(tx live.Tx, n int) int {
			return s.Search(tx, n%groups, func(e live.Entry[K, int]) bool { return e.Value >= n%13 })
		},
		func(n int) int {
			p := pages[n%groups]
			return sort.Search(len(p), func(i int) bool { return p[i].Value >= n%13 })
		},
	})
}
