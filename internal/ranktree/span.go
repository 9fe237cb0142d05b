package ranktree

// A Span is the entries of a view, from one rank up to another, that pass a filter.
type Span[T any] struct {
	View   *View[T]
	Lo, Hi int
	Filter Filter

	// Room for the entries of a mixed leaf that pass.
	picked      []*T
	pickedWords []int64
}

// Len returns the number of entries, in O(log n).
func (s *Span[T]) Len() int {
	if s.Lo >= s.Hi {
		return 0
	}
	return s.View.CountBefore(s.Hi, s.Filter) - s.View.CountBefore(s.Lo, s.Filter)
}

// At returns the i-th entry, in O(log n).
func (s *Span[T]) At(i int) *T {
	return s.View.At(s.View.Nth(s.View.CountBefore(s.Lo, s.Filter)+i, s.Filter))
}

// Narrow keeps entries i up to j, in O(log n).
func (s *Span[T]) Narrow(i, j int) {
	if i >= j {
		s.Hi = s.Lo
		return
	}
	before := s.View.CountBefore(s.Lo, s.Filter)
	s.Lo, s.Hi = s.View.Nth(before+i, s.Filter), s.View.Nth(before+j-1, s.Filter)+1
}

// SkipToFirst moves Lo up to the first entry, and reports whether there is one.
func (s *Span[T]) SkipToFirst() bool {
	if s.Len() == 0 {
		s.Lo = s.Hi
		return false
	}
	s.Lo = s.View.Nth(s.View.CountBefore(s.Lo, s.Filter), s.Filter)
	return true
}

// Take cuts a leaf's entries off the front of the span, or off its back, and
// returns them in ascending order. They are read-only, and good until the next
// call. It returns none only when the span is empty, and costs O(log n).
func (s *Span[T]) Take(fromBack bool) []*T {
	for s.Lo < s.Hi {
		if items := s.pick(s.cutLeaf(fromBack)); len(items) > 0 {
			return items
		}
		s.Narrow(0, s.Len()) // skips any more leaves with none
	}
	return nil
}

func (s *Span[T]) cutLeaf(fromBack bool) (r *run[T], lo, hi int) {
	if fromBack {
		r, start := s.View.leaf(s.Hi - 1)
		lo, hi = max(s.Lo-start, 0), s.Hi-start
		s.Hi = start + lo
		return r, lo, hi
	}
	r, start := s.View.leaf(s.Lo)
	lo, hi = s.Lo-start, min(s.Hi-start, len(r.items))
	s.Lo = start + hi
	return r, lo, hi
}

func (s *Span[T]) pick(r *run[T], lo, hi int) []*T {
	if s.Filter == (Filter{}) || !r.isMixed() && s.Filter.passes(r.mark) {
		return r.items[lo:hi]
	}
	s.picked = s.picked[:0]
	for i := lo; i < hi; i++ {
		if s.Filter.passes(r.markAt(i)) {
			s.picked = append(s.picked, r.items[i])
		}
	}
	return s.picked
}

// A Block is some entries in ascending order, with two of their columns. It is
// read-only, and good until its span is next used.
type Block[T any] struct {
	Items []*T
	// Entry i has Words[i*Stride+Key] and Words[i*Stride+Value].
	Words              []int64
	Stride, Key, Value int
}

// TakeBlock is Take from the front, with two columns.
func (s *Span[T]) TakeBlock(key, value int) Block[T] {
	for s.Lo < s.Hi {
		r, lo, hi := s.cutLeaf(false)
		if b := s.block(r, lo, hi, key, value); len(b.Items) > 0 {
			return b
		}
		s.SkipToFirst()
	}
	return Block[T]{}
}

// block returns those of a leaf's entries lo to hi that pass the filter.
func (s *Span[T]) block(r *run[T], lo, hi, key, value int) Block[T] {
	items, stride := s.pick(r, lo, hi), int(r.stride)
	key, value = s.View.column(r, key), s.View.column(r, value)
	if len(items) == hi-lo {
		return Block[T]{items, r.words[lo*stride : hi*stride], stride, key, value}
	}
	s.pickedWords = s.pickedWords[:0]
	for i := lo; i < hi; i++ {
		if s.Filter.passes(r.markAt(i)) {
			s.pickedWords = append(s.pickedWords, r.key(i, key), r.key(i, value))
		}
	}
	return Block[T]{items, s.pickedWords, 2, 0, 1}
}
