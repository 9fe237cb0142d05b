// Package shrinkmap is a map that gives memory back, which Go's own never does.
package shrinkmap

import (
	"iter"
	"maps"
)

// A Map is rebuilt once it has lost two thirds of its entries, so Delete costs
// O(1) amortised. The zero Map is empty.
type Map[K comparable, V any] struct {
	m    map[K]V
	peak int
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return len(m.m) }

// Get returns the value under key, or the zero value.
func (m *Map[K, V]) Get(key K) V { return m.m[key] }

// All yields the entries in no order. The map must not change meanwhile.
func (m *Map[K, V]) All() iter.Seq2[K, V] { return maps.All(m.m) }

// Set stores value under key.
func (m *Map[K, V]) Set(key K, value V) {
	if m.m == nil {
		m.m = map[K]V{}
	}
	m.m[key] = value
	m.peak = max(m.peak, len(m.m))
}

// Delete removes key, if it is there.
func (m *Map[K, V]) Delete(key K) {
	delete(m.m, key)
	const oneGroup = 8 // the smallest map has room for this many
	switch n := len(m.m); {
	case n == 0:
		*m = Map[K, V]{}
	case m.peak > oneGroup && n <= m.peak/3:
		fresh := make(map[K]V, n)
		maps.Copy(fresh, m.m)
		m.m, m.peak = fresh, n
	}
}
