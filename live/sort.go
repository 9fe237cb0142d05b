package live

import "github.com/rowstore-go/rowstore/internal/ordertree"

// Sorted holds a table's entries in order; see [Sort].
type Sorted[K comparable, V any] struct {
	table *Table[K, V]
	less  func(a, b *sortedEntry[K, V]) bool

	order    ordertree.Tree[sortedEntry[K, V]]
	nodes    column[*ordertree.Node[sortedEntry[K, V]]]
	arrivals uint64
}

// A sortedEntry has its own copy of the value, so that the tree stays in order while
// a commit's changes go into it one by one.
type sortedEntry[K comparable, V any] struct {
	Entry[K, V]
	arrival uint64 // breaks ties
}

// Sort declares a list of t's entries in the order of compare, which is as for
// [slices.SortFunc]. Compare floats with [cmp.Compare], which gives NaN a place.
//
// Ties go by when their keys came into t, earliest first, so the pages of one [Tx]
// neither skip nor repeat an entry. Keys that came in one commit, or at
// [Graph.Start], have a fixed order that may differ from one graph to the next: for
// replicas to agree, have compare break ties by key.
//
// A change costs O(log n) calls of compare.
func Sort[K comparable, V any](t *Table[K, V], compare func(a, b Entry[K, V]) int) *Sorted[K, V] {
	name := nameAtCaller("Sort")
	t.checkArguments(name, compare == nil)
	s := &Sorted[K, V]{table: t, less: func(a, b *sortedEntry[K, V]) bool {
		order := compare(a.Entry, b.Entry)
		return order < 0 || order == 0 && a.arrival < b.arrival
	}}
	t.graph.declare(step{name, s.run}, nil)
	return s
}

// Len returns the number of entries, in O(1).
func (s *Sorted[K, V]) Len(tx Tx) int {
	tx.check(s.table.graph)
	return s.order.Len()
}

// Page returns up to limit entries, from the one whose rank is offset, in O(log n)
// plus its length. The slice is the caller's, and is empty past the end. A negative
// offset or limit panics.
func (s *Sorted[K, V]) Page(tx Tx, offset, limit int) []Entry[K, V] {
	tx.check(s.table.graph)
	if offset < 0 || limit < 0 {
		panic(misuse("Page is given a negative argument: offset %d, limit %d", offset, limit))
	}
	page := make([]Entry[K, V], max(0, min(limit, s.order.Len()-offset)))
	n := s.order.At(offset)
	for i := range page {
		page[i] = n.Item.Entry
		n = n.Next()
	}
	return page
}

// Rank returns how many entries come before a key's, and whether the key is there,
// in O(log n).
func (s *Sorted[K, V]) Rank(tx Tx, key K) (int, bool) {
	tx.check(s.table.graph)
	c := s.table.byKey.Get(key)
	if c == nil {
		return 0, false
	}
	return s.nodes[c.slot].Rank(), true
}

func (s *Sorted[K, V]) run(*commit) error {
	for i := range s.table.changes {
		c := &s.table.changes[i]
		if c.Had {
			s.order.Remove(s.nodes[c.slot])
		} else {
			s.arrivals++
			s.nodes = append(s.nodes, &ordertree.Node[sortedEntry[K, V]]{Item: sortedEntry[K, V]{arrival: s.arrivals}})
		}
		if !c.Has {
			s.nodes.drop(c.slot)
			continue
		}
		n := s.nodes[c.slot]
		n.Item.Entry = Entry[K, V]{c.Key, c.New}
		s.order.Insert(n, s.less)
	}
	return nil
}
