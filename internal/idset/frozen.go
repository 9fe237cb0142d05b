package idset

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A Frozen is a [Set] as it once was. It never changes.
type Frozen struct {
	chunks []*chunk
	ids    int // in the chunks
	spans  *frozenSpans
}

// frozenSpans is a copy of the intervals that covers every id before a chunk.
type frozenSpans struct {
	local, foreign []span
	before         uint64 // the chunk's number
}

// Freeze returns the set as it is now, in O(1). The ring is shared, since it is
// only appended to; the intervals are copied at most once for each chunk.
func (s *Set) Freeze() Frozen {
	r := &s.recent
	if s.frozen == nil || s.frozen.before != r.first {
		s.frozen = &frozenSpans{slices.Clone(s.local.expired.spans), slices.Clone(s.foreign.expired.spans), r.first}
	}
	return Frozen{r.chunks, int(r.pushed - r.first*chunkLen), s.frozen}
}

const idSize = 16

// AppendBinary appends three lists, each a 32-bit count of ids and then the ids:
// the ends of the local intervals, those of the foreign ones, and the latest ids
// added, oldest first. Integers are big-endian.
func (f Frozen) AppendBinary(b []byte) []byte {
	appendID := func(id ID) { b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, id.Hi), id.Lo) }
	for _, spans := range [][]span{f.spans.local, f.spans.foreign} {
		b = binary.BigEndian.AppendUint32(b, uint32(2*len(spans)))
		for _, s := range spans {
			appendID(s.first)
			appendID(s.last)
		}
	}
	b = binary.BigEndian.AppendUint32(slices.Grow(b, 4+f.ids*idSize), uint32(f.ids))
	for n := range f.ids {
		appendID(f.chunks[n/chunkLen][n%chunkLen])
	}
	return b
}

var errMalformed = errors.New("malformed")

// Restore fills an empty set from [Frozen.AppendBinary]. Another process may
// have written that, and have kept this one's ids among its foreign intervals.
// So from now on, local ids below fresh are checked against those too.
func (s *Set) Restore(data []byte, fresh ID) error {
	var lists [3][]ID
	for i := range lists {
		if len(data) < 4 || uint64(binary.BigEndian.Uint32(data))*idSize > uint64(len(data)-4) {
			return errMalformed
		}
		lists[i], data = make([]ID, binary.BigEndian.Uint32(data)), data[4:]
		for j := range lists[i] {
			lists[i][j], data = ID{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}, data[idSize:]
		}
	}
	for i, ends := range lists[:2] {
		if len(data) > 0 || len(ends)%2 != 0 || len(ends) > 2*maxSpans || !slices.IsSortedFunc(ends, ID.compare) {
			return errMalformed
		}
		for ; len(ends) > 0; ends = ends[2:] {
			c := &s.foreign
			if i == 0 {
				c = s.classOf(ends[0])
			}
			c.expired.cover(span{ends[0], ends[1]})
			s.raise(c, ends[1])
		}
	}
	for _, id := range lists[2] {
		s.Add(id)
	}
	s.fresh = fresh
	return nil
}

// cover adds a whole span, which may overlap others.
func (v *intervals) cover(s span) {
	i := v.search(s.first)
	j := i
	for ; j < len(v.spans) && !s.last.less(v.spans[j].first); j++ {
		if v.spans[j].first.less(s.first) {
			s.first = v.spans[j].first
		}
		if s.last.less(v.spans[j].last) {
			s.last = v.spans[j].last
		}
	}
	v.spans, v.floor = slices.Replace(v.spans, i, j, s), ID{}
	if len(v.spans) == maxSpans {
		v.merge()
	}
}
