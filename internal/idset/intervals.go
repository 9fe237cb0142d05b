package idset

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// On reaching maxSpans, a list merges down to keptSpans, so that one pass over
// it pays for many additions.
const (
	maxSpans  = 1024
	keptSpans = 768
)

// A span is the ids from first to last, both included.
type span struct{ first, last ID }

// intervals covers a set of ids with fewer than maxSpans spans. A gap is closed
// only when no narrower one is open.
type intervals struct {
	spans []span // ascending and disjoint

	// No open gap is narrower than floor, so a new gap that is no wider is the
	// next to go, and is closed at once. It is zero, which loses nothing, while
	// there are fewer than keptSpans spans.
	floor ID
}

// gap returns how many ids lie strictly between a and b, given a < b.
func gap(a, b ID) ID {
	lo, borrow := bits.Sub64(b.Lo, a.Lo, 1)
	hi, _ := bits.Sub64(b.Hi, a.Hi, borrow)
	return ID{hi, lo}
}

// closes reports whether a new gap from a to b is too narrow to keep.
func (v *intervals) closes(a, b ID) bool { return !v.floor.less(gap(a, b)) }

// search returns the index of the first span that ends at or after id.
func (v *intervals) search(id ID) int {
	lo, hi := 0, len(v.spans)
	if near := hi - 8; near >= 0 && v.spans[near].last.less(id) { // most ids are recent
		lo = near + 1
	}
	for lo < hi {
		if mid := (lo + hi) / 2; v.spans[mid].last.less(id) {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

func (v *intervals) contains(id ID) bool {
	i := v.search(id)
	return i < len(v.spans) && !id.less(v.spans[i].first)
}

func (v *intervals) add(id ID) {
	if n := len(v.spans); n > 0 {
		if end := &v.spans[n-1].last; end.less(id) && v.closes(*end, id) {
			*end = id
			return
		}
	}
	v.insert(id)
}

func (v *intervals) insert(id ID) {
	i := v.search(id)
	if i < len(v.spans) && !id.less(v.spans[i].first) {
		return
	}
	left := i > 0 && v.closes(v.spans[i-1].last, id)
	right := i < len(v.spans) && v.closes(id, v.spans[i].first)
	switch {
	case left && right:
		v.spans[i-1].last = v.spans[i].last
		v.spans = slices.Delete(v.spans, i, i+1)
		if len(v.spans) < keptSpans {
			v.floor = ID{}
		}
	case left:
		v.spans[i-1].last = id
	case right:
		v.spans[i].first = id
	default:
		v.spans = slices.Insert(v.spans, i, span{id, id})
		if len(v.spans) == maxSpans {
			v.merge()
		}
	}
}

// merge closes the narrowest gaps of a full list, the lowest first among equals,
// until keptSpans spans remain.
func (v *intervals) merge() {
	const excess = maxSpans - keptSpans
	var gaps [maxSpans - 1]ID
	for i := range gaps {
		gaps[i] = gap(v.spans[i].last, v.spans[i+1].first)
	}
	partition(gaps[:], excess-1)
	v.floor = gaps[excess-1]
	ties := 0
	for _, g := range gaps[:excess] {
		if g == v.floor {
			ties++
		}
	}

	kept := v.spans[:1]
	for _, next := range v.spans[1:] {
		end := &kept[len(kept)-1].last
		switch g := gap(*end, next.first); {
		case g.less(v.floor):
			*end = next.last
		case g == v.floor && ties > 0:
			*end = next.last
			ties--
		default:
			kept = append(kept, next)
		}
	}
	v.spans = kept
}

// partition reorders ids so that none before index k is greater than ids[k] and
// none after it is less. Random pivots make that expected O(n) on any input.
func partition(ids []ID, k int) {
	for lo, hi := 0, len(ids)-1; lo < hi; {
		pivot := ids[lo+rand.IntN(hi-lo+1)]
		i, j := lo, hi
		for i <= j {
			for ids[i].less(pivot) {
				i++
			}
			for pivot.less(ids[j]) {
				j--
			}
			if i <= j {
				ids[i], ids[j] = ids[j], ids[i]
				i++
				j--
			}
		}
		switch {
		case k <= j:
			hi = j
		case k >= i:
			lo = i
		default:
			return
		}
	}
}
