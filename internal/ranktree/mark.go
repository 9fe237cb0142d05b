package ranktree

import "math/bits"

// Each entry has a mark: 64 bits whose meaning is the caller's. Every node
// counts the entries below it that have each bit, so those with or without one
// are counted and found in O(log n). A leaf whose entries have the same mark
// holds it once, so a tree pays for marks only where they differ.

// A Filter passes the entries that have a bit, or those that lack it. The zero
// Filter passes all.
type Filter struct{ mask, want uint64 }

// None passes no entry.
var None = Filter{want: 1}

// Bit returns the filter of the entries whose bit is set, or else clear.
func Bit(bit int, set bool) Filter {
	if set {
		return Filter{1 << bit, 1 << bit}
	}
	return Filter{mask: 1 << bit}
}

func (f Filter) passes(mark uint64) bool { return mark&f.mask == f.want }

// A markSet knows as much of some marks as a run needs in order to hold them.
type markSet struct {
	some         uint64 // one of them
	any, several bool
}

func only(mark uint64) markSet { return markSet{some: mark, any: true} }

func (s markSet) with(mark uint64) markSet {
	return markSet{some: mark, any: true, several: s.several || s.any && s.some != mark}
}

// addMarks returns s with the marks of entries lo to hi.
func (r *run[T]) addMarks(s markSet, lo, hi int) markSet {
	if !r.isMixed() {
		hi = min(hi, lo+1)
	}
	for i := lo; i < hi && !s.several; i++ {
		s = s.with(r.markAt(i))
	}
	return s
}

// countIn returns how many of entries lo to hi pass a filter.
func (r *run[T]) countIn(lo, hi int, f Filter) (n int) {
	if !r.isMixed() {
		if f.passes(r.mark) {
			return hi - lo
		}
		return 0
	}
	for i := lo; i < hi; i++ {
		if f.passes(r.markAt(i)) {
			n++
		}
	}
	return n
}

// nth returns the index of the entry that has n passing entries before it, and passes.
func (r *run[T]) nth(n int, f Filter) int {
	for i := 0; ; i++ {
		if !f.passes(r.markAt(i)) {
			continue
		}
		if n == 0 {
			return i
		}
		n--
	}
}

// A tally counts entries by each bit of their marks.
type tally [64]int32

// countMark adds to the tally of a node that is owned.
func (n *node[T]) countMark(mark uint64, delta int) {
	if mark != 0 && n.tally == nil {
		n.tally = new(tally)
	}
	for ; mark != 0; mark &= mark - 1 {
		n.tally[bits.TrailingZeros64(mark)] += int32(delta)
	}
}

// countKid adds all the entries below a child to an inner node, times sign.
func (n *node[T]) countKid(kid *node[T], sign int) {
	n.count += sign * kid.count
	if kid.tally == nil {
		n.countMark(kid.mark, sign*kid.count)
		return
	}
	if n.tally == nil {
		n.tally = new(tally)
	}
	for bit, entries := range kid.tally {
		n.tally[bit] += int32(sign) * entries
	}
}

// passing returns how many entries below a node pass a filter of one bit.
func (n *node[T]) passing(f Filter) int {
	set := 0
	if n.tally != nil {
		set = int(n.tally[bits.TrailingZeros64(f.mask)])
	} else if n.mark&f.mask != 0 {
		set = n.count
	}
	if f.want != 0 {
		return set
	}
	return n.count - set
}

// CountBefore returns how many entries before rank pass a filter, in O(log n).
func (v *View[T]) CountBefore(rank int, f Filter) int {
	switch f {
	case Filter{}:
		return rank
	case None:
		return 0
	}
	return v.countBefore(rank, f)
}

func (v *View[T]) countBefore(rank int, f Filter) int {
	b := v.body
	if b == nil {
		return v.tail.countIn(0, rank, f)
	}
	total := b.head.countIn(0, min(rank, len(b.head.items)), f)
	rank -= len(b.head.items)
	switch {
	case rank <= 0:
		return total
	case rank >= b.root.count:
		return total + b.root.passing(f) + v.tail.countIn(0, rank-b.root.count, f)
	}
	n := &b.root
	for n.kids != nil {
		i := 0
		for ; rank >= n.kids[i].count; i++ {
			rank -= n.kids[i].count
			total += n.kids[i].passing(f)
		}
		n = &n.kids[i]
	}
	return total + n.countIn(0, rank, f)
}

// Nth is the inverse of [View.CountBefore]: it returns the rank of the entry
// that passes a filter after n others have. There must be one.
func (v *View[T]) Nth(n int, f Filter) int {
	if f == (Filter{}) {
		return n
	}
	b := v.body
	if b == nil {
		return v.tail.nth(n, f)
	}
	inHead, inRoot := b.head.countIn(0, len(b.head.items), f), b.root.passing(f)
	switch {
	case n < inHead:
		return b.head.nth(n, f)
	case n >= inHead+inRoot:
		return v.len - len(v.tail.items) + v.tail.nth(n-inHead-inRoot, f)
	}
	n -= inHead
	nd, rank := &b.root, len(b.head.items)
	for nd.kids != nil {
		i := 0
		for ; n >= nd.kids[i].passing(f); i++ {
			n -= nd.kids[i].passing(f)
			rank += nd.kids[i].count
		}
		nd = &nd.kids[i]
	}
	return rank + nd.nth(n, f)
}

// LastBefore returns the last entry before rank that passes a filter, or nil. It
// costs O(log n).
func (v *View[T]) LastBefore(rank int, f Filter) *T {
	if rank == 0 {
		return nil
	}
	r, start := v.leaf(rank - 1)
	if item := r.lastUpTo(rank-1-start, f); item != nil {
		return item
	}
	if n := v.CountBefore(start, f); n > 0 {
		return v.At(v.Nth(n-1, f))
	}
	return nil
}

// lastUpTo returns the last entry that passes a filter and is not after the i-th, or nil.
func (r *run[T]) lastUpTo(i int, f Filter) *T {
	for ; i >= 0; i-- {
		if f.passes(r.markAt(i)) {
			return r.items[i]
		}
		if !r.isMixed() {
			break
		}
	}
	return nil
}
