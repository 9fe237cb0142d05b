package ranktree

import "math/bits"

// A run is a sorted array of entries: a leaf, or the first entry of each child
// of an inner node.
type run[T any] struct {
	items []*T
	words []int64 // stride for each item: its keys, and its mark if the run is mixed
	mark  uint64  // of every entry, unless the run is mixed
	epoch uint64  // the arrays may be changed in place only by a tree of this epoch

	width  uint16 // keys for each entry
	stride uint16
	room   int32 // entries allocated; more than cap(items) once the front is cut off
}

// isMixed reports whether each entry has a mark of its own.
func (r *run[T]) isMixed() bool { return r.stride > r.width }

func (r *run[T]) key(i, column int) int64 { return r.words[i*int(r.stride)+column] }

func (r *run[T]) markAt(i int) uint64 {
	if r.isMixed() {
		return uint64(r.key(i, int(r.width)))
	}
	return r.mark
}

// search returns how many of the first n entries precede the place that key and
// before describe; see [View.Search].
func (r *run[T]) search(n, column int, key int64, before func(*T) bool) int {
	lo, hi := 0, n
	for lo < hi {
		mid := int(uint(lo+hi) >> 1)
		k := key
		if column != NoColumn {
			k = r.key(mid, column)
		}
		if k < key || k == key && before(r.items[mid]) {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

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

// takes reports whether the run can hold one more entry with a mark.
func (r *run[T]) takes(mark uint64) bool {
	return len(r.items) < cap(r.items) && (mark == r.mark || r.isMixed())
}

// push appends an entry that the run takes.
func (r *run[T]) push(item *T, keys []int64, mark uint64) {
	r.lengthen()
	r.set(len(r.items)-1, item, keys, mark)
}

func (r *run[T]) lengthen() {
	r.items, r.words = r.items[:len(r.items)+1], r.words[:len(r.words)+int(r.stride)]
}

func (r *run[T]) set(i int, item *T, keys []int64, mark uint64) {
	r.items[i] = item
	words := r.words[i*int(r.stride):]
	copyKeys(words, keys)
	if r.isMixed() {
		words[r.width] = int64(mark)
	}
}

func copyKeys(words, keys []int64) {
	for column, k := range keys { //nolint:staticcheck // for so few, a loop beats a call to memmove
		words[column] = k
	}
}

// remove deletes entry i. The run must be owned.
func (r *run[T]) remove(i int) {
	stride, last := int(r.stride), len(r.items)-1
	// A short run keeps its capacity instead, or it would be reallocated by
	// nearly every append.
	if i == 0 && last >= leafMin {
		r.cutFirst()
		return
	}
	copy(r.items[i:], r.items[i+1:])
	copy(r.words[i*stride:], r.words[(i+1)*stride:])
	r.items[last] = nil
	r.items, r.words = r.items[:last], r.words[:last*stride]
}

func (r *run[T]) cutFirst() {
	r.items[0] = nil
	r.items, r.words = r.items[1:], r.words[r.stride:]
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

// newRun returns an empty run, owned by the tree, for entries with such marks.
func (t *Tree[T]) newRun(room int, marks markSet) run[T] {
	r := run[T]{mark: marks.some, epoch: t.epoch, width: t.width, stride: t.width, room: int32(room)}
	if marks.several {
		r.stride++
	}
	r.items, r.words = make([]*T, 0, room), make([]int64, 0, room*int(r.stride))
	return r
}

// extend appends entries lo to hi of src to dst, which must take them.
func (t *Tree[T]) extend(dst, src *run[T], lo, hi int) {
	if src.width == dst.width && src.stride == dst.stride {
		dst.items = append(dst.items, src.items[lo:hi]...)
		dst.words = append(dst.words, src.words[lo*int(src.stride):hi*int(src.stride)]...)
		return
	}
	for i := lo; i < hi; i++ {
		dst.push(src.items[i], t.keysAt(src, i), src.markAt(i))
	}
}

// copyOf returns entries lo to hi of r in new arrays, which also take some other marks.
func (t *Tree[T]) copyOf(r *run[T], lo, hi, room int, others markSet) run[T] {
	fresh := t.newRun(room, r.addMarks(others, lo, hi))
	t.extend(&fresh, r, lo, hi)
	return fresh
}

// own makes r safe to change in place.
func (t *Tree[T]) own(r *run[T]) {
	if n := len(r.items); r.epoch != t.epoch {
		*r = t.copyOf(r, 0, n, roomFor(n), markSet{})
	}
}

// insertInto makes an entry the i-th of r.
func (t *Tree[T]) insertInto(r *run[T], i int, item *T, keys []int64, mark uint64) {
	if n := len(r.items); r.epoch != t.epoch || !r.takes(mark) {
		*r = t.copyOf(r, 0, n, roomFor(n+1), only(mark))
	}
	r.lengthen()
	copy(r.items[i+1:], r.items[i:])
	copy(r.words[(i+1)*int(r.stride):], r.words[i*int(r.stride):])
	r.set(i, item, keys, mark)
}

// halve returns copies of the two halves of r, each with room to grow.
func (t *Tree[T]) halve(r *run[T]) (left, right run[T]) {
	n := len(r.items)
	return t.copyOf(r, 0, n/2, roomFor(n/2+1), markSet{}), t.copyOf(r, n/2, n, roomFor(n-n/2+1), markSet{})
}

// join returns a copy of the entries of some runs.
func (t *Tree[T]) join(runs ...*run[T]) run[T] {
	n, marks := 0, markSet{}
	for _, r := range runs {
		n, marks = n+len(r.items), r.addMarks(marks, 0, len(r.items))
	}
	joined := t.newRun(roomFor(n), marks)
	for _, r := range runs {
		t.extend(&joined, r, 0, len(r.items))
	}
	return joined
}
