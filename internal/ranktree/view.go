// Package ranktree is a counted, copy-on-write B+tree of pointers, built for
// sequences that mostly grow at the end and shrink at the front.
//
// The tree has no comparison of its own. Entries are inserted and removed by
// rank, and the caller keeps them sorted. Each carries a fixed number of int64
// keys, stored inline so that a search need not follow the pointers; a search
// may use any column that is in order. Each also has a mark, by which a [Filter]
// picks entries.
//
//	 head            root              tail
//	[leaf] [ [leaf] [leaf] [leaf] ]   [leaf]
//
// The first and last leaves are held outside the tree, so appending and
// removing the first entry touch one leaf and cost O(1) amortised.
package ranktree

import (
	"slices"
	"sync/atomic"
)

// NoColumn asks for no key: see [View.Search] and [Tree.Fork].
const NoColumn = -1

// A View is the readable part of a [Tree]. A copy made by [Tree.Lend] never
// changes, and needs no lock.
type View[T any] struct {
	tail run[T]   // empty only if the tree is
	body *body[T] // nil if it would be empty
	len  int

	width uint16 // keys for each entry
	// source is the column that the tree was forked from. Nodes inherited from
	// the wider tree keep its width until they are first changed.
	source uint16
}

// A body is all that precedes the tail. Either part may be empty.
type body[T any] struct {
	head  run[T]
	root  node[T] // always an inner node
	epoch uint64
}

// Len returns the number of entries.
func (v *View[T]) Len() int { return v.len }

// Width returns the number of keys that each entry has.
func (v *View[T]) Width() int { return int(v.width) }

// First returns the first entry of a non-empty tree, in O(1).
func (v *View[T]) First() *T {
	switch {
	case v.body == nil:
		return v.tail.items[0]
	case len(v.body.head.items) > 0:
		return v.body.head.items[0]
	}
	return v.body.root.items[0]
}

// Last returns the last entry of a non-empty tree, in O(1).
func (v *View[T]) Last() *T { return v.tail.items[len(v.tail.items)-1] }

// LastKeys returns the keys of [View.Last], which must not be modified.
func (v *View[T]) LastKeys() []int64 {
	return v.tail.words[len(v.tail.words)-int(v.tail.stride):][:v.width]
}

// At returns the entry at rank, in O(log n).
func (v *View[T]) At(rank int) *T {
	items, start := v.Leaf(rank)
	return items[rank-start]
}

// Around returns the entries before rank and at it, each nil at an end, in O(log n).
func (v *View[T]) Around(rank int) (before, at *T) {
	items, start := v.Leaf(rank)
	i := rank - start
	if i < len(items) {
		at = items[i]
	}
	if i > 0 {
		before = items[i-1]
	} else if rank > 0 {
		before = v.At(rank - 1)
	}
	return before, at
}

// KeysAt returns the keys at rank, which must not be modified, in O(log n).
func (v *View[T]) KeysAt(rank int) []int64 {
	r, start := v.leaf(rank)
	return v.keysAt(r, rank-start)
}

// Leaf returns the entries of the leaf that holds rank, which must not be
// modified, and the rank of the first of them. It costs O(log n).
func (v *View[T]) Leaf(rank int) (items []*T, start int) {
	r, start := v.leaf(rank)
	return r.items, start
}

func (v *View[T]) leaf(rank int) (r *run[T], start int) {
	if start := v.len - len(v.tail.items); rank >= start {
		return &v.tail, start
	}
	if rank < len(v.body.head.items) {
		return &v.body.head, 0
	}
	n, within := &v.body.root, rank-len(v.body.head.items)
	for n.kids != nil {
		var i int
		i, within = n.locate(within)
		n = &n.kids[i]
	}
	return &n.run, rank - within
}

// Search returns how many entries have less than key in a column, or have key
// and satisfy before. With [NoColumn], before alone decides. It costs O(log n).
func (v *View[T]) Search(column int, key int64, before func(*T) bool) int {
	search := func(r *run[T]) int { return r.search(len(r.items), v.column(r, column), key, before) }
	if v.body == nil {
		return search(&v.tail)
	}
	if v.tail.search(1, column, key, before) > 0 {
		return v.len - len(v.tail.items) + search(&v.tail)
	}
	n := &v.body.root
	i := search(&n.run)
	if i == 0 {
		return search(&v.body.head)
	}
	rank := len(v.body.head.items)
	for n.kids != nil {
		rank += n.countBefore(i - 1)
		n = &n.kids[i-1]
		i = search(&n.run)
	}
	return rank + i
}

// RankOf returns the rank of an item, or -1 if it is not there. The entries that come
// before it must be just those that satisfy before. That is asked of few of them, and
// of none in the item's own leaf, where a pointer is cheaper to compare than to follow.
func (v *View[T]) RankOf(item *T, before func(*T) bool) int {
	notAfter := func(other *T) bool { return other == item || before(other) }
	r, start := &v.tail, v.len-len(v.tail.items)
	if v.body != nil && !notAfter(r.items[0]) {
		r, start = &v.body.head, 0
		n := &v.body.root
		rank := len(r.items)
		// Items near the front are sought most, and cost one question a level.
		for n.kids != nil && n.kids[0].kids != nil && len(n.items) > 1 && !notAfter(n.items[1]) {
			n = &n.kids[0]
		}
		for n.kids != nil {
			i := n.search(len(n.items), NoColumn, 0, notAfter)
			if i == 0 {
				break
			}
			rank += n.countBefore(i - 1)
			n = &n.kids[i-1]
			r, start = &n.run, rank
		}
	}
	if i := slices.Index(r.items, item); i >= 0 {
		return start + i
	}
	return -1
}

// Floor returns the last entry that has at most key in a column and passes a
// filter, or nil. It costs O(log n).
func (v *View[T]) Floor(column int, key int64, f Filter) *T {
	r, i, _ := v.floor(column, key, false)
	if r == nil {
		return nil
	}
	if item := r.lastUpTo(i, f); item != nil {
		return item
	}
	return v.LastBefore(v.AtMost(column, key), f)
}

// AtMost returns how many entries have at most key in a column, in O(log n).
func (v *View[T]) AtMost(column int, key int64) int {
	_, _, n := v.floor(column, key, true)
	return n
}

// floor returns the leaf and the index of the last entry with at most key in a
// column, or no leaf. If asked to count, it returns AtMost too.
func (v *View[T]) floor(column int, key int64, count bool) (leaf *run[T], i, atMost int) {
	if v.len == 0 {
		return nil, 0, 0
	}
	next := v.tail.words[column] // the key that follows the node in hand
	if tail := &v.tail; key >= next {
		i = len(tail.items) - 1
		if last := tail.key(i, column); key < last {
			i = tail.floor(column, key, next, last, i)
		}
		return tail, i, v.len - len(tail.items) + i + 1
	}
	if v.body == nil {
		return nil, 0, 0
	}
	n, head, least := &v.body.root, &v.body.head, next
	if n.count > 0 {
		least = n.key(0, v.column(&n.run, column))
	}
	if key < least {
		column = v.column(head, column)
		if len(head.items) == 0 || key < head.key(0, column) {
			return nil, 0, 0
		}
		i = head.floor(column, key, head.key(0, column), least, len(head.items))
		return head, i, i + 1
	}
	for atMost = len(head.items); ; {
		c := v.column(&n.run, column)
		i = n.floor(c, key, least, next, len(n.items))
		if n.kids == nil {
			return &n.run, i, atMost + i + 1
		}
		least = n.key(i, c)
		if i+1 < len(n.items) {
			next = n.key(i+1, c)
		}
		if count {
			atMost += n.countBefore(i)
		}
		n = &n.kids[i]
	}
}

// column returns where r keeps the tree's column c.
func (v *View[T]) column(r *run[T], c int) int {
	if r.width != v.width && c != NoColumn {
		return int(v.source)
	}
	return c
}

// keysAt returns the keys of r's entry i, at the tree's width.
func (v *View[T]) keysAt(r *run[T], i int) []int64 {
	return r.words[i*int(r.stride)+v.column(r, 0):][:v.width]
}

// The Prefetch methods touch memory that is about to be needed, so that the cache
// misses overlap with the caller's others. An atomic load is never optimised away.

// PrefetchSearch is for a search by a column.
func (v *View[T]) PrefetchSearch() {
	if len(v.tail.words) > 0 {
		atomic.LoadInt64(&v.tail.words[0])
	}
	if v.body != nil && len(v.body.root.words) > 0 {
		atomic.LoadInt64(&v.body.root.words[0])
	}
}

// PrefetchEnd is for [View.LastKeys] and [Tree.Append].
func (v *View[T]) PrefetchEnd() {
	if n := len(v.tail.words); n > 0 {
		atomic.LoadInt64(&v.tail.words[n-1])
	}
}
