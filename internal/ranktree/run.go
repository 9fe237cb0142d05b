package ranktree

import "math/bits"

// A run is a sorted array of entries: a leaf, or the first entry of each child
// of an inner node.
type run[T any] struct {
	items  []*T
	keys   []int64 // stride for each item
	epoch  uint64  // the arrays may be changed in place only by a tree of this epoch
	stride int32
	room   int32 // entries allocated; more than cap(items) once the front is cut off
}

// search returns how many entries precede the position that key and before
// describe; see [View.Search].
func (r *run[T]) search(column int, key int64, before func(*T) bool) int {
	lo, hi := 0, len(r.items)
	for lo < hi {
		mid := int(uint(lo+hi) >> 1)
		k := key
		if column != NoColumn {
			k = r.keys[mid*int(r.stride)+column]
		}
		if k < key || k == key && before(r.items[mid]) {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

func (r *run[T]) key(i, column int) int64 { return r.keys[i*int(r.stride)+column] }

// floor returns the last of the first n entries that has at most key in a
// column. The first has least, what follows the n has next, and
// least <= key < next.
//
// Each probe of a cold run is a cache miss, and times tend to be evenly spaced,
// so it looks first where that would put the key, and gallops out from there.
func (r *run[T]) floor(column int, key, least, next int64, n int) int {
	guess := min(int(float64(n)*float64(uint64(key-least))/float64(uint64(next-least))), n-1)
	if r.items[guess] == nil { // never, but fetching it now overlaps two misses
		return guess
	}
	lo, hi := guess, guess+1 // to be widened until the answer is in [lo, hi)
	for step := 1; r.key(lo, column) > key; step *= 2 {
		lo, hi = max(lo-step, 0), lo
	}
	for step := 1; hi < n && r.key(hi, column) <= key; step *= 2 {
		lo, hi = hi, min(hi+step, n)
	}
	for hi-lo > 1 {
		if mid := int(uint(lo+hi) >> 1); r.key(mid, column) <= key {
			lo = mid
		} else {
			hi = mid
		}
	}
	return lo
}

// push appends an entry, for which there must be capacity.
func (r *run[T]) push(item *T, keys []int64) {
	r.items = r.items[:len(r.items)+1]
	r.items[len(r.items)-1] = item
	for _, k := range keys { // for so few, a loop beats a call to memmove
		r.keys = r.keys[:len(r.keys)+1]
		r.keys[len(r.keys)-1] = k
	}
}

// remove deletes entry i. The run must be owned.
func (r *run[T]) remove(i int) {
	stride, last := int(r.stride), len(r.items)-1
	// A short run keeps its capacity instead, or it would be reallocated by
	// nearly every append.
	if i == 0 && last >= 8 {
		r.cutFirst()
		return
	}
	copy(r.items[i:], r.items[i+1:])
	copy(r.keys[i*stride:], r.keys[(i+1)*stride:])
	r.items[last] = nil
	r.items, r.keys = r.items[:last], r.keys[:last*stride]
}

func (r *run[T]) cutFirst() {
	r.items[0] = nil
	r.items, r.keys = r.items[1:], r.keys[r.stride:]
}

// roomFor returns the capacity to allocate for n entries.
func roomFor(n int) int {
	switch {
	case n <= 4:
		return 1 << bits.Len(uint(max(n, 1)-1))
	case n <= leafMin/2:
		return leafMin / 2
	}
	return (n + leafMin - 1) / leafMin * leafMin
}

func (t *Tree[T]) newRun(room int) run[T] {
	return run[T]{
		items:  make([]*T, 0, room),
		keys:   make([]int64, 0, room*int(t.width)),
		epoch:  t.epoch,
		stride: t.width,
		room:   int32(room),
	}
}

// extend appends entries lo to hi of src to dst, at the tree's width.
func (t *Tree[T]) extend(dst, src *run[T], lo, hi int) {
	dst.items = append(dst.items, src.items[lo:hi]...)
	if src.stride == t.width {
		dst.keys = append(dst.keys, src.keys[lo*int(t.width):hi*int(t.width)]...)
		return
	}
	for i := lo; i < hi; i++ {
		dst.keys = append(dst.keys, t.keysAt(src, i)...)
	}
}

// reallocate moves r to new arrays, which the tree owns.
func (t *Tree[T]) reallocate(r *run[T], room int) {
	fresh := t.newRun(room)
	t.extend(&fresh, r, 0, len(r.items))
	*r = fresh
}

// own makes r safe to change in place.
func (t *Tree[T]) own(r *run[T]) {
	if r.epoch != t.epoch {
		t.reallocate(r, roomFor(len(r.items)))
	}
}

// insertInto makes an entry the i-th of r.
func (t *Tree[T]) insertInto(r *run[T], i int, item *T, keys []int64) {
	if n := len(r.items); r.epoch != t.epoch || n == cap(r.items) {
		t.reallocate(r, roomFor(n+1))
	}
	r.push(item, keys)
	copy(r.items[i+1:], r.items[i:])
	copy(r.keys[(i+1)*len(keys):], r.keys[i*len(keys):])
	r.set(i, item, keys)
}

func (r *run[T]) set(i int, item *T, keys []int64) {
	r.items[i] = item
	copy(r.keys[i*len(keys):], keys)
}

// halve returns copies of the two halves of r, each with room to grow.
func (t *Tree[T]) halve(r *run[T]) (left, right run[T]) {
	n := len(r.items)
	left, right = t.newRun(roomFor(n/2+1)), t.newRun(roomFor(n-n/2+1))
	t.extend(&left, r, 0, n/2)
	t.extend(&right, r, n/2, n)
	return left, right
}
