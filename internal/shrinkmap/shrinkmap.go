// Package shrinkmap is a map that gives memory back, which Go's own never does.
package shrinkmap

import (
	"iter"
	"reflect"
)

// A Map moves to a smaller one once it has lost two thirds of its entries. It
// moves a few with each change, so that none stalls. The zero Map is empty.
type Map[K comparable, V any] struct {
	m    map[K]V
	peak int
	old  *leaving[K, V] // nil unless a move is under way
}

type leaving[K comparable, V any] struct {
	m    map[K]V
	next *reflect.MapIter // unlike a range loop, it can pause
}

const (
	oneGroup  = 8 // the smallest map has room for this many
	movedEach = 64
)

// Len returns the number of entries.
func (m *Map[K, V]) Len() int {
	if m.old != nil {
		return len(m.m) + len(m.old.m)
	}
	return len(m.m)
}

// Get returns the value under key, or the zero value.
func (m *Map[K, V]) Get(key K) V {
	v, ok := m.m[key]
	if !ok && m.old != nil {
		return m.old.m[key]
	}
	return v
}

// All yields the entries in no order. The map must not change meanwhile.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		parts := [2]map[K]V{m.m}
		if m.old != nil {
			parts[1] = m.old.m
		}
		for _, part := range parts {
			for k, v := range part {
				if !yield(k, v) {
					return
				}
			}
		}
	}
}

// Set stores value under key.
func (m *Map[K, V]) Set(key K, value V) {
	if m.m == nil {
		m.m = map[K]V{}
	}
	m.m[key] = value
	m.settle(key)
}

// Delete removes key, if it is there.
func (m *Map[K, V]) Delete(key K) {
	delete(m.m, key)
	m.settle(key)
	switch n := m.Len(); {
	case n == 0:
		*m = Map[K, V]{}
	case m.old == nil && m.peak > oneGroup && n <= m.peak/3:
		*m = Map[K, V]{m: map[K]V{}, old: &leaving[K, V]{m.m, reflect.ValueOf(m.m).MapRange()}}
		m.settle(key)
	}
}

// settle follows a change of key in the new map.
func (m *Map[K, V]) settle(key K) {
	if m.old != nil {
		delete(m.old.m, key)
		m.moveSome()
	}
	m.peak = max(m.peak, len(m.m))
}

func (m *Map[K, V]) moveSome() {
	var key K
	into := reflect.ValueOf(&key).Elem()
	for range movedEach {
		if !m.old.next.Next() {
			m.old = nil
			return
		}
		into.SetIterKey(m.old.next)
		m.m[key] = m.old.m[key]
		delete(m.old.m, key)
	}
}
