package views

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore"
)

// An Index finds rows by keys that a function draws from them: a name, its
// aliases, tags. Make one with [NewIndex]. It is safe for concurrent use, may be
// fed by several stores, and shows each commit whole or not at all. An event
// costs O(log n) for each key of its row.
//
// Keys match as under ==, so -0 and +0 are one key. NaN equals nothing and is
// never a key: it is dropped from a row's keys, and finds no rows.
type Index[K cmp.Ordered] struct {
	keysOf func(rowstore.Row) []K

	mu      sync.RWMutex
	rows    sortedSet[*indexRow[K]]  // those with a key, by id and store
	entries sortedSet[indexEntry[K]] // by key, id and store
	counts  sortedSet[indexCount[K]] // by key; never zero
}

// An indexRow remembers a row's keys, so that its deletion need not ask for
// them again. It never changes once it is in the index.
type indexRow[K cmp.Ordered] struct {
	store rowstore.StoreID
	row   rowstore.Row
	keys  []K // distinct
}

func (r *indexRow[K]) less(other *indexRow[K]) bool {
	if c := r.row.ID().Compare(other.row.ID()); c != 0 {
		return c < 0
	}
	return r.store < other.store
}

type indexEntry[K cmp.Ordered] struct {
	key K
	of  *indexRow[K] // nil in a search, where it sorts before the key's rows
}

func (e indexEntry[K]) less(other indexEntry[K]) bool {
	if e.key != other.key {
		return e.key < other.key
	}
	return other.of != nil && (e.of == nil || e.of.less(other.of))
}

type indexCount[K cmp.Ordered] struct {
	key  K
	rows int
}

func (c indexCount[K]) less(other indexCount[K]) bool { return c.key < other.key }

// NewIndex returns an empty index that files each row under the keys that keys
// returns for it. A key repeated in one row counts once, and a row with none is
// not kept. If keys is nil, NewIndex panics with an error that wraps
// [rowstore.ErrInvalidArgument].
//
// keys is called once for each addition and never for a deletion, so it need
// not be pure. Its result is copied, so it may reuse the slice, but several
// stores may call it at once. It runs with no lock held and may read the index,
// which does not yet show that commit. If it panics, the index takes none of the
// commit and stays readable, and the store detaches it.
func NewIndex[K cmp.Ordered](keys func(rowstore.Row) []K) *Index[K] {
	if keys == nil {
		panic(fmt.Errorf("views: NewIndex: nil function: %w", rowstore.ErrInvalidArgument))
	}
	x := &Index[K]{keysOf: keys}
	x.rows.less = (*indexRow[K]).less
	x.entries.less = indexEntry[K].less
	x.counts.less = indexCount[K].less
	return x
}

// OnEvents implements [rowstore.StoreView]. It ignores the addition of a row
// that the index has, and the deletion of one that it lacks.
func (x *Index[K]) OnEvents(events []rowstore.StoreEvent) {
	// The user's function has its say before the lock is taken.
	keys := make([][]K, len(events))
	for i, e := range events {
		if e.Kind == rowstore.Addition {
			keys[i] = distinctKeys(x.keysOf(e.Row))
		}
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	for i, e := range events {
		switch {
		case e.Kind == rowstore.Deletion:
			x.remove(&indexRow[K]{store: e.StoreID, row: e.Row})
		case len(keys[i]) > 0:
			x.add(&indexRow[K]{e.StoreID, e.Row, keys[i]})
		}
	}
}

// distinctKeys returns a copy of keys without repeats or NaNs.
func distinctKeys[K cmp.Ordered](keys []K) []K {
	own := slices.DeleteFunc(slices.Clone(keys), equalsNothing)
	slices.Sort(own)
	if own = slices.Compact(own); len(own) < len(keys) {
		return slices.Clone(own) // without the room that the others took
	}
	return own
}

// equalsNothing reports whether key is or contains a NaN.
func equalsNothing[K comparable](key K) bool {
	return key != key
}

func (x *Index[K]) add(r *indexRow[K]) {
	if _, known := x.rows.get(r); known {
		return
	}
	x.rows.put(r)
	for _, key := range r.keys {
		x.entries.put(indexEntry[K]{key, r})
		if old, ok := x.counts.put(indexCount[K]{key, 1}); ok {
			x.counts.put(indexCount[K]{key, old.rows + 1})
		}
	}
}

func (x *Index[K]) remove(like *indexRow[K]) {
	r, known := x.rows.remove(like)
	if !known {
		return
	}
	for _, key := range r.keys {
		x.entries.remove(indexEntry[K]{key, r})
		if c, _ := x.counts.get(indexCount[K]{key: key}); c.rows > 1 {
			x.counts.put(indexCount[K]{key, c.rows - 1})
		} else {
			x.counts.remove(c)
		}
	}
}

// Count returns how many rows have a key, in O(log n).
func (x *Index[K]) Count(key K) int {
	if equalsNothing(key) {
		return 0
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	c, _ := x.counts.get(indexCount[K]{key: key})
	return c.rows
}

// Len returns the number of distinct keys, in O(1).
func (x *Index[K]) Len() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.counts.len()
}

// Keys yields the distinct keys in ascending order, as they were when the loop
// began, at O(1) a key. No lock is held in the loop's body, which may write.
func (x *Index[K]) Keys() iter.Seq[K] {
	return func(yield func(K) bool) {
		x.mu.Lock()
		counts := x.counts.snapshot()
		x.mu.Unlock()
		counts.ascend(func(c indexCount[K]) bool { return yield(c.key) })
	}
}

// Lookup yields the rows that have a key, by id, as they were when the loop
// began. No lock is held in the loop's body, which may write to the store. It
// costs O(log n) plus O(1) a row.
//
// An id that is live in several stores comes once for each, by StoreID.
func (x *Index[K]) Lookup(key K) iter.Seq[rowstore.Row] {
	return func(yield func(rowstore.Row) bool) {
		x.scan(key, key, func(_ K, row rowstore.Row) bool { return yield(row) })
	}
}

// Range is [Index.Lookup] for each key from min to max, both included, in
// ascending order; a row comes once for each of its keys there. The range is
// empty if min > max or either is NaN.
//
// Among strings of valid UTF-8, Range(p, p+"\xff") finds those that begin with p.
func (x *Index[K]) Range(min, max K) iter.Seq2[K, rowstore.Row] {
	return func(yield func(K, rowstore.Row) bool) { x.scan(min, max, yield) }
}

// scan copies a short result out under the read lock. Only a long one takes a
// snapshot, which excludes other readers and makes the next write copy nodes.
func (x *Index[K]) scan(lo, hi K, yield func(K, rowstore.Row) bool) {
	if equalsNothing(lo) || equalsNothing(hi) {
		return
	}
	from := indexEntry[K]{key: lo}

	var short [32]indexEntry[K]
	n := 0
	x.mu.RLock()
	x.entries.ascendFrom(from, func(e indexEntry[K]) bool {
		if e.key > hi {
			return false
		}
		short[n] = e
		n++
		return n < len(short)
	})
	x.mu.RUnlock()
	if n < len(short) {
		for _, e := range short[:n] {
			if !yield(e.key, e.of.row) {
				break
			}
		}
		return
	}

	x.mu.Lock()
	entries := x.entries.snapshot()
	x.mu.Unlock()
	entries.ascendFrom(from, func(e indexEntry[K]) bool {
		return e.key <= hi && yield(e.key, e.of.row)
	})
}
