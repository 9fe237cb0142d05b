package live

import (
	"iter"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// An Entry is a key of a table, and its value.
type Entry[K comparable, V any] struct {
	Key   K
	Value V
}

// A Table maps keys to values, and is kept up to date by its [Graph]. [Current],
// [Map], [Join] and [Fold] each declare one. They panic, as do [Group] and [Sort],
// if an argument is nil or the graph has been started.
type Table[K comparable, V any] struct {
	graph *Graph
	equal func(a, b *V) bool

	// A key keeps its place in memory for as long as it is in the table, so buckets
	// can point there, and need not hear of a new value.
	values  shrinkmap.Map[K, *V]
	changes []change[K, V] // in the commit being computed

	feedsMu sync.Mutex                    // for replacing the list
	feeds   atomic.Pointer[[]*Feed[K, V]] // the list itself never changes
}

type change[K comparable, V any] struct {
	Change[K, V]
	place *V // where the table keeps New
}

func newTable[K comparable, V any](g *Graph) *Table[K, V] {
	return &Table[K, V]{graph: g, equal: equalFunc[V]()}
}

// checkArguments panics if a declaration lacks its input or a function.
func (t *Table[K, V]) checkArguments(name string, lacksFunction bool) {
	switch {
	case t == nil || t.graph == nil:
		panic(misuse("%s is given a nil or zero Table", name))
	case lacksFunction:
		panic(misuse("%s is given a nil function", name))
	}
}

// Get returns the value under a key, in O(1).
func (t *Table[K, V]) Get(tx Tx, key K) (V, bool) {
	tx.check(t.graph)
	return t.get(key)
}

// Len returns the number of entries, in O(1).
func (t *Table[K, V]) Len(tx Tx) int {
	tx.check(t.graph)
	return t.values.Len()
}

// All yields every entry, in no order and at O(1) each.
func (t *Table[K, V]) All(tx Tx) iter.Seq2[K, V] {
	tx.check(t.graph)
	return entries(tx, t.values.All())
}

// entries yields the values at some places, for as long as tx is good.
func entries[K comparable, V any](tx Tx, places iter.Seq2[K, *V]) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		tx.checkOpen()
		for key, place := range places {
			if !yield(key, *place) {
				return
			}
			tx.checkOpen() // under iter.Pull, a loop can outlast its Read
		}
	}
}

func (t *Table[K, V]) get(key K) (value V, ok bool) {
	if place := t.values.Get(key); place != nil {
		return *place, true
	}
	return value, false
}

// put gives a key a value or, unless has, takes the key out. A step calls it at
// most once for each key in a commit, which is what makes the changes net.
func (t *Table[K, V]) put(key K, value V, has bool) {
	place := t.values.Get(key)
	switch {
	case place == nil && has:
		place = new(value)
		t.values.Set(key, place)
		t.changes = append(t.changes, change[K, V]{Change[K, V]{Key: key, New: value, Has: true}, place})
	case has:
		t.replace(key, place, value)
	case place != nil:
		t.values.Delete(key)
		t.changes = append(t.changes, change[K, V]{Change: Change[K, V]{Key: key, Old: *place, Had: true}})
	}
}

// remove is put for a key that has no value.
func (t *Table[K, V]) remove(key K) {
	var none V
	t.put(key, none, false)
}

func (t *Table[K, V]) replace(key K, place *V, value V) {
	// The value is compared where it lies in the list, since a pointer to the
	// argument would move that to the heap.
	last := len(t.changes)
	t.changes = append(t.changes, change[K, V]{Change[K, V]{key, *place, value, true, true}, place})
	if t.equal(place, &t.changes[last].New) {
		t.changes[last] = change[K, V]{}
		t.changes = t.changes[:last]
		return
	}
	*place = value
}

func (t *Table[K, V]) publish() {
	if len(t.changes) == 0 {
		return
	}
	for _, f := range t.subscribed() {
		f.push(t.changes)
	}
	t.changes = recycle(t.changes)
}
