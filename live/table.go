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

	byKey   shrinkmap.Map[K, *cell[K, V]]
	cells   column[*cell[K, V]]
	changes []change[K, V] // in the commit being computed

	feedsMu sync.Mutex                    // for replacing the list
	feeds   atomic.Pointer[[]*Feed[K, V]] // the list itself never changes
}

// A cell holds a key's value for as long as the key is in its table, so a step may
// keep a pointer to it.
type cell[K comparable, V any] struct {
	Entry[K, V]
	slot int // in the table's column
}

type change[K comparable, V any] struct {
	Change[K, V]
	cell *cell[K, V]
	slot int // the cell's, when the change was made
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
func (t *Table[K, V]) Get(tx Tx, key K) (value V, ok bool) {
	tx.check(t.graph)
	if c := t.byKey.Get(key); c != nil {
		return c.Value, true
	}
	return value, false
}

// Len returns the number of entries, in O(1).
func (t *Table[K, V]) Len(tx Tx) int {
	tx.check(t.graph)
	return len(t.cells)
}

// All yields every entry, in no order and at O(1) each.
func (t *Table[K, V]) All(tx Tx) iter.Seq2[K, V] {
	tx.check(t.graph)
	return entries(tx, t.cells, func(c *cell[K, V]) *cell[K, V] { return c })
}

// entries yields what is in the cells of some items, for as long as tx is good.
func entries[K comparable, V, T any](tx Tx, items []T, cellOf func(T) *cell[K, V]) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		tx.checkOpen()
		for i := range items {
			if c := cellOf(items[i]); !yield(c.Key, c.Value) {
				return
			}
			tx.checkOpen() // under iter.Pull, a loop can outlast its Read
		}
	}
}

// put gives a key a value or, unless has, takes the key out. It takes the key's cell
// and returns it, either being nil if the key is not in the table.
//
// A step changes each key at most once in a commit, which makes the changes net.
func (t *Table[K, V]) put(c *cell[K, V], key K, value V, has bool) *cell[K, V] {
	switch {
	case !has:
		t.remove(c)
		return nil
	case c == nil:
		return t.insert(key, value)
	}
	t.replace(c, value)
	return c
}

func (t *Table[K, V]) insert(key K, value V) *cell[K, V] {
	c := &cell[K, V]{Entry[K, V]{key, value}, len(t.cells)}
	t.byKey.Set(key, c)
	t.cells = append(t.cells, c)
	t.changes = append(t.changes, change[K, V]{Change[K, V]{Key: key, New: value, Has: true}, c, c.slot})
	return c
}

// remove takes a cell out, unless it is nil.
func (t *Table[K, V]) remove(c *cell[K, V]) {
	if c == nil {
		return
	}
	t.changes = append(t.changes, change[K, V]{Change[K, V]{Key: c.Key, Old: c.Value, Had: true}, c, c.slot})
	t.byKey.Delete(c.Key)
	t.cells[len(t.cells)-1].slot = c.slot
	t.cells.drop(c.slot)
}

func (t *Table[K, V]) replace(c *cell[K, V], value V) {
	// The value is compared where it lies in the list, since a pointer to the
	// argument would move that to the heap.
	last := len(t.changes)
	t.changes = append(t.changes, change[K, V]{Change[K, V]{c.Key, c.Value, value, true, true}, c, c.slot})
	if t.equal(&c.Value, &t.changes[last].New) {
		t.changes[last] = change[K, V]{}
		t.changes = t.changes[:last]
		return
	}
	c.Value = value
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
