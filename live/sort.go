package live

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/ordertree"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// Sorted holds a table's entries in order; see [Sort].
type Sorted[K comparable, V any] struct{ lists SortedGroups[struct{}, K, V] }

// Sort declares a list of t's entries in the order of compare, which is as for
// [slices.SortFunc]. Compare floats with [cmp.Compare], which gives NaN a place.
//
// Entries that compare equal are in the order in which their keys entered t, so the pages of
// one [Tx] neither skip nor repeat an entry. Keys that came in one commit, or at
// [Graph.Start], have a fixed order that may differ from one graph to the next: for replicas
// to agree, have compare break ties by key.
//
// A change costs O(log n) calls of compare.
func Sort[K comparable, V any](t *Table[K, V], compare func(a, b Entry[K, V]) int) *Sorted[K, V] {
	s := new(Sorted[K, V])
	s.lists.init(declaring("Sort"), t, func(K, V) struct{} { return struct{}{} }, compare)
	s.lists.entryKey = func(_ struct{}, key K) any { return key }
	return s
}

// Named is as [Table.Named].
func (s *Sorted[K, V]) Named(name string) *Sorted[K, V] {
	s.lists.rename(name)
	return s
}

// Len returns the number of entries, in O(1).
func (s *Sorted[K, V]) Len(tx Tx) int { return s.lists.Len(tx, struct{}{}) }

// Page returns up to limit entries, from the one whose rank is offset, in O(log n)
// plus its length. The slice is the caller's, and is empty past the end. A negative
// offset or limit panics.
func (s *Sorted[K, V]) Page(tx Tx, offset, limit int) []Entry[K, V] {
	return s.lists.Page(tx, struct{}{}, offset, limit)
}

// Rank returns how many entries come before a key's, and whether the key is there,
// in O(log n).
func (s *Sorted[K, V]) Rank(tx Tx, key K) (int, bool) { return s.lists.Rank(tx, key) }

// Search returns the first rank at which f is true, or Len if there is none, with O(log n)
// calls. As for [sort.Search], f must be false for the first entries and true for the rest.
func (s *Sorted[K, V]) Search(tx Tx, f func(Entry[K, V]) bool) int {
	return s.lists.Search(tx, struct{}{}, f)
}

// SortedGroups holds each group of a table's entries in order; see [SortEach].
type SortedGroups[G, K comparable, V any] struct {
	node
	table    *Table[K, V]
	by       func(K, V) G
	less     func(a, b *sortedEntry[K, V]) bool
	entryKey func(G, K) any

	lists    shrinkmap.Map[G, *list[G, K, V]] // none is empty
	places   column[listed[G, K, V]]
	arrivals uint64
	readers  groupSignals[G]
}

type list[G, K comparable, V any] struct {
	ordertree.Tree[sortedEntry[K, V]]
	group G
}

type listed[G, K comparable, V any] struct {
	list *list[G, K, V]
	node *ordertree.Node[sortedEntry[K, V]]
}

// A sortedEntry has its own copy of the value, so that the tree stays in order while
// a pass's changes go into it one by one.
type sortedEntry[K comparable, V any] struct {
	Entry[K, V]
	arrival uint64 // breaks ties
}

// SortEach is [Sort] within each group of t's entries, for the top few of each or for a
// percentile. by gives an entry's group, which must not hold a NaN. A group without
// members costs nothing.
func SortEach[K, G comparable, V any](t *Table[K, V], by func(K, V) G, compare func(a, b Entry[K, V]) int) *SortedGroups[G, K, V] {
	s := &SortedGroups[G, K, V]{entryKey: func(group G, key K) any { return Pair[G, K]{group, key} }}
	s.init(declaring("SortEach"), t, by, compare)
	return s
}

func (s *SortedGroups[G, K, V]) init(d declaration, t *Table[K, V], by func(K, V) G, compare func(a, b Entry[K, V]) int) {
	t.checkArguments(d, by == nil || compare == nil)
	s.table, s.by = t, by
	s.less = func(a, b *sortedEntry[K, V]) bool {
		order := compare(a.Entry, b.Entry)
		return order < 0 || order == 0 && a.arrival < b.arrival
	}
	t.graph.declare(&s.node, d, s, &t.node)
}

// Named is as [Table.Named].
func (s *SortedGroups[G, K, V]) Named(name string) *SortedGroups[G, K, V] {
	s.rename(name)
	return s
}

// Len is [Sorted.Len] within a group.
func (s *SortedGroups[G, K, V]) Len(tx Tx, group G) int {
	return s.readers.counts.read(tx.use(&s.node), group, s.count)
}

// Page is [Sorted.Page] within a group.
func (s *SortedGroups[G, K, V]) Page(tx Tx, group G, offset, limit int) []Entry[K, V] {
	order := s.read(tx, group)
	if offset < 0 || limit < 0 {
		panic(misuse("Page is given a negative argument: offset %d, limit %d", offset, limit))
	}
	page := make([]Entry[K, V], max(0, min(limit, order.Len()-offset)))
	n := order.At(offset)
	for i := range page {
		page[i] = n.Item.Entry
		n = n.Next()
	}
	return page
}

// Rank is [Sorted.Rank] within the key's own group.
func (s *SortedGroups[G, K, V]) Rank(tx Tx, key K) (int, bool) {
	tr := tx.use(&s.node)
	c := s.table.readers.read(tr, key, s.table.find)
	if c == nil {
		return 0, false
	}
	at := s.places[c.slot]
	s.readers.readMembers(tr, at.list.group)
	return at.node.Rank(), true
}

// Search is [Sorted.Search] within a group.
func (s *SortedGroups[G, K, V]) Search(tx Tx, group G, f func(Entry[K, V]) bool) int {
	order := s.read(tx, group)
	return order.Search(func(e *sortedEntry[K, V]) bool { return f(e.Entry) })
}

// read returns a group's entries, read-only.
func (s *SortedGroups[G, K, V]) read(tx Tx, group G) (order ordertree.Tree[sortedEntry[K, V]]) {
	s.readers.readMembers(tx.use(&s.node), group)
	if l := s.lists.Get(group); l != nil {
		return l.Tree
	}
	return order
}

func (s *SortedGroups[G, K, V]) count(group G) int {
	if l := s.lists.Get(group); l != nil {
		return l.Len()
	}
	return 0
}

func (s *SortedGroups[G, K, V]) compute() (changes, size int) {
	follow(s.table, &s.places, func(c *change[K, V], at *listed[G, K, V]) {
		var to *list[G, K, V]
		if c.Has {
			to = s.open(s.by(c.Key, c.New), at.list)
			s.readers.changed(to.group)
		}
		if from := at.list; from == nil {
			s.arrivals++
			at.node = &ordertree.Node[sortedEntry[K, V]]{Item: sortedEntry[K, V]{arrival: s.arrivals}}
		} else if from.Remove(at.node); from != to {
			s.readers.changed(from.group)
			if from.Len() == 0 {
				s.lists.Delete(from.group)
			}
		}
		if c.Has {
			at.list, at.node.Item.Entry = to, Entry[K, V]{c.Key, c.New}
			to.Insert(at.node, s.less)
		}
	})
	s.readers.fireCounts(s.count)
	return len(s.table.changes), len(s.places)
}

// open returns a group's list, which is likely to be the one given, if that is not nil.
func (s *SortedGroups[G, K, V]) open(group G, likely *list[G, K, V]) *list[G, K, V] {
	if likely != nil && likely.group == group {
		return likely
	}
	l := s.lists.Get(group)
	if l == nil {
		checkKey(group)
		l = &list[G, K, V]{group: group}
		s.lists.Set(group, l)
	}
	return l
}

func (s *SortedGroups[G, K, V]) publish() {}

func (s *SortedGroups[G, K, V]) entries(tx Tx) iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		tx.checkOpen()
		for group, l := range s.lists.All() {
			for n := l.At(0); n != nil; n = n.Next() {
				if !yield(s.entryKey(group, n.Item.Key), n.Item.Value) {
					return
				}
				tx.checkOpen()
			}
		}
	}
}
