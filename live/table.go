package live

import (
	"iter"
	"sync"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// An Entry is a key of a table, and its value.
type Entry[K comparable, V any] struct {
	Key   K
	Value V
}

// A Pair is two keys in one.
type Pair[K, J comparable] struct {
	Left  K
	Right J
}

// A Table maps keys to values, and is kept up to date by its [Graph]. The functions that
// declare one panic, as do those for groups, lists and clocks, if an argument is nil or
// of another graph, or if the graph has been started.
type Table[K comparable, V any] struct {
	node

	// The operator that declares the table provides these. Most have to find an entry by
	// its key anyway, so the table keeps no index of its own.
	update func()
	find   func(K) *cell[K, V]

	cloner  func() func(*V)
	equal   func(a, b *V) bool
	cells   column[*cell[K, V]]
	changes []change[K, V] // in the present pass
	readers signals[K, *cell[K, V]]
	feeds   feeds[struct{}, K, V]
}

// A cell holds a key's value for as long as the key is in its table, so a step may
// keep a pointer to it.
type cell[K comparable, V any] struct {
	Entry[K, V]
	slot int // in the table's column
}

func (c *cell[K, V]) key() any { return c.Key }

type change[K comparable, V any] struct {
	Change[K, V]
	cell *cell[K, V]
	slot int // the cell's, when the change was made
}

func newTable[K comparable, V any](g *Graph, d declaration, inputs ...*node) *Table[K, V] {
	t := &Table[K, V]{equal: equalFunc[V](), cloner: sync.OnceValue(codec.Cloner[V])}
	g.declare(&t.node, d, t, inputs...)
	return t
}

// checkArguments panics if a declaration lacks its input or a function.
func (t *Table[K, V]) checkArguments(d declaration, lacksFunction bool) {
	d.require(t != nil && t.graph != nil, "a nil or zero Table")
	d.require(!lacksFunction, "a nil function")
}

// Named gives the table a name for errors and for [Graph.Tables], and returns it. It
// panics after [Graph.Start], or if the name is empty or taken.
func (t *Table[K, V]) Named(name string) *Table[K, V] {
	t.rename(name)
	return t
}

// Get returns the value under a key, in O(1). A table that comes from [Rows] or [Around]
// builds its index at the first Get.
func (t *Table[K, V]) Get(tx Tx, key K) (value V, ok bool) {
	if c := t.readers.read(tx.use(&t.node), key, t.find); c != nil {
		return c.Value, true
	}
	return value, false
}

// Len returns the number of entries, in O(1).
func (t *Table[K, V]) Len(tx Tx) int {
	tx.readSize(&t.node)
	return len(t.cells)
}

// All yields every entry, in no order and at O(1) each.
func (t *Table[K, V]) All(tx Tx) iter.Seq2[K, V] {
	tx.readAll(&t.node)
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
// A step changes each key at most once in a pass, which makes the changes net.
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
	t.cells.push(c)
	t.changes = append(t.changes, change[K, V]{Change[K, V]{Key: key, New: value, Has: true}, c, c.slot})
	return c
}

// remove takes a cell out, unless it is nil.
func (t *Table[K, V]) remove(c *cell[K, V]) {
	if c == nil {
		return
	}
	t.changes = append(t.changes, change[K, V]{Change[K, V]{Key: c.Key, Old: c.Value, Had: true}, c, c.slot})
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

func (t *Table[K, V]) compute() (changes, size int) {
	t.update()
	for i := 0; i < len(t.changes) && t.readers.byKey.Len() > 0; i++ {
		c := &t.changes[i]
		if s := t.readers.byKey.Get(c.Key); s != nil {
			if s.found = c.cell; !c.Has {
				s.found = nil
			}
			s.fire()
		}
	}
	return len(t.changes), len(t.cells)
}

func (t *Table[K, V]) publish() {
	if topic := t.feeds.topic(struct{}{}); topic != nil {
		topic.push(t.changes)
	}
	t.changes = recycle(t.changes, len(t.cells))
}

func (t *Table[K, V]) entries(tx Tx) iter.Seq2[any, any] { return untyped(t.All(tx)) }

// A keyed is a table whose operator needs no more than a map to find its cells.
type keyed[K comparable, V any] struct {
	*Table[K, V]
	byKey shrinkmap.Map[K, *cell[K, V]]
}

func newKeyed[K comparable, V any](t *Table[K, V]) *keyed[K, V] {
	k := &keyed[K, V]{Table: t}
	t.find = k.byKey.Get
	return k
}

// set is put by key.
func (k *keyed[K, V]) set(key K, value V, has bool) {
	old := k.byKey.Get(key)
	switch c := k.put(old, key, value, has); c {
	case old:
	case nil:
		k.byKey.Delete(key)
	default:
		k.byKey.Set(key, c)
	}
}
