package live

import (
	"fmt"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/ranktree"
)

var errDisordered = fmt.Errorf("its function is not a consistent order, or a value was changed in place: an entry is not where it was put: %w", rowstore.ErrInvalidArgument)

// Sorted holds a table's entries in order; see [Sort].
type Sorted[K comparable, V any] struct {
	name    string
	table   *Table[K, V]
	compare func(a, b Entry[K, V]) int

	order    ranktree.Tree[sortedEntry[K, V]]
	entries  column[*sortedEntry[K, V]]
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
	s := &Sorted[K, V]{name: name, table: t, compare: compare}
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
	size := max(0, min(limit, s.order.Len()-offset))
	page := make([]Entry[K, V], 0, size)
	for len(page) < size {
		next := offset + len(page)
		leaf, start := s.order.Leaf(next)
		for _, e := range leaf[next-start : min(len(leaf), offset+size-start)] {
			page = append(page, e.Entry)
		}
	}
	return page
}

// Rank returns how many entries come before a key's, and whether the key is there.
// It costs O(log n) calls of compare, on the caller's goroutine, and panics if they
// show that compare is not a consistent order.
func (s *Sorted[K, V]) Rank(tx Tx, key K) (int, bool) {
	tx.check(s.table.graph)
	c := s.table.byKey.Get(key)
	if c == nil {
		return 0, false
	}
	rank, err := s.find(s.entries[c.slot])
	if err != nil {
		panic(fmt.Errorf("live: %s: %w", s.name, err))
	}
	return rank, true
}

func (s *Sorted[K, V]) run(commit) error {
	for i := range s.table.changes {
		c := &s.table.changes[i]
		if c.Had {
			rank, err := s.find(s.entries[c.slot])
			if err != nil {
				return err
			}
			s.order.Remove(rank)
		} else {
			s.arrivals++
			s.entries = append(s.entries, &sortedEntry[K, V]{arrival: s.arrivals})
		}
		if !c.Has {
			s.entries.drop(c.slot)
			continue
		}
		e := s.entries[c.slot]
		e.Entry = Entry[K, V]{c.Key, c.New}
		s.order.Insert(s.placeOf(e), e, nil, 0)
	}
	return nil
}

// find returns the rank of an entry that is in the tree.
func (s *Sorted[K, V]) find(e *sortedEntry[K, V]) (int, error) {
	rank := s.placeOf(e)
	if rank == s.order.Len() || s.order.At(rank) != e {
		return 0, errDisordered
	}
	return rank, nil
}

// placeOf returns how many of the tree's entries come before e.
func (s *Sorted[K, V]) placeOf(e *sortedEntry[K, V]) int {
	return s.order.Search(ranktree.NoColumn, 0, func(other *sortedEntry[K, V]) bool {
		if other == e {
			return false
		}
		order := s.compare(other.Entry, e.Entry)
		return order < 0 || order == 0 && other.arrival < e.arrival
	})
}
