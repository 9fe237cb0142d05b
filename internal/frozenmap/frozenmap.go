// Package frozenmap is an immutable map. A change returns a new one that shares
// most of the old, so a snapshot is a plain copy and a reader needs no lock.
//
// A small map is one slice, searched in full. A larger one is a trie of such
// slices, by the bits of each key's hash.
package frozenmap

import (
	"hash/maphash"
	"iter"
	"slices"
)

const (
	fanoutBits = 3
	fanout     = 1 << fanoutBits
	maxEntries = 16
)

var seed = maphash.MakeSeed()

// A Map has entries or, if they are too many, children. The zero Map is empty.
type Map[K comparable, V any] struct {
	entries []entry[K, V]
	branch  *branch[K, V]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

type branch[K comparable, V any] struct {
	kids [fanout]Map[K, V]
	len  int
}

// Len returns the number of entries, in O(1).
func (m Map[K, V]) Len() int {
	if m.branch != nil {
		return m.branch.len
	}
	return len(m.entries)
}

// Get returns the value under key, in O(log n).
func (m Map[K, V]) Get(key K) (value V, ok bool) {
	if m.branch != nil {
		for hash := maphash.Comparable(seed, key); m.branch != nil; hash >>= fanoutBits {
			m = m.branch.kids[hash%fanout]
		}
	}
	if i := m.find(key); i >= 0 {
		return m.entries[i].value, true
	}
	return value, false
}

func (m Map[K, V]) find(key K) int {
	for i := range m.entries {
		if m.entries[i].key == key {
			return i
		}
	}
	return -1
}

// All yields the entries in no order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.each(yield) }
}

func (m Map[K, V]) each(yield func(K, V) bool) bool {
	for i := range m.entries {
		if !yield(m.entries[i].key, m.entries[i].value) {
			return false
		}
	}
	for i := 0; m.branch != nil && i < fanout; i++ {
		if !m.branch.kids[i].each(yield) {
			return false
		}
	}
	return true
}

// With returns the map with value under key, in O(log n).
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	return m.update(key, 0, func(leaf Map[K, V]) []entry[K, V] {
		i := leaf.find(key)
		if i < 0 {
			return slices.Concat(leaf.entries, []entry[K, V]{{key, value}})
		}
		entries := slices.Clone(leaf.entries)
		entries[i] = entry[K, V]{key, value}
		return entries
	})
}

// Without returns the map without key, in O(log n).
func (m Map[K, V]) Without(key K) Map[K, V] {
	return m.update(key, 0, func(leaf Map[K, V]) []entry[K, V] {
		if i := leaf.find(key); i >= 0 {
			return slices.Concat(leaf.entries[:i], leaf.entries[i+1:])
		}
		return leaf.entries
	})
}

// update copies the way down to key's leaf, and gives that leaf new entries.
// The branches above m have used shift bits of the hash.
func (m Map[K, V]) update(key K, shift int, change func(leaf Map[K, V]) []entry[K, V]) Map[K, V] {
	if m.branch == nil {
		return split(change(m), shift)
	}
	b := *m.branch
	kid := &b.kids[way(key, shift)]
	b.len -= kid.Len()
	*kid = kid.update(key, shift+fanoutBits, change)
	b.len += kid.Len()
	m.branch = &b
	if b.len > maxEntries/2 {
		return m
	}
	entries := make([]entry[K, V], 0, b.len)
	for key, value := range m.All() {
		entries = append(entries, entry[K, V]{key, value})
	}
	return Map[K, V]{entries: entries}
}

func way[K comparable](key K, shift int) uint64 {
	return maphash.Comparable(seed, key) >> shift % fanout
}

// split makes a map of entries, with a branch if they are too many for a leaf.
func split[K comparable, V any](entries []entry[K, V], shift int) Map[K, V] {
	if len(entries) <= maxEntries {
		return Map[K, V]{entries: entries}
	}
	b := &branch[K, V]{len: len(entries)}
	for _, e := range entries {
		kid := &b.kids[way(e.key, shift)]
		kid.entries = append(kid.entries, e)
	}
	return Map[K, V]{branch: b}
}
