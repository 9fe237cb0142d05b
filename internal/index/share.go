package index

import (
	"math/bits"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A Share is some rows' part of [View.Bytes]: their own bytes, those of their
// shapes, and of each entity's the fraction that they are of its rows. For whole
// entities that is the estimate of an index with no others. The zero Share is empty.
type Share struct {
	shapes   record.Ledger
	entities shrinkmap.Map[string, *entityShare]
	bytes    int64 // but for the shapes
}

type entityShare struct {
	rows  int
	bytes int64
}

// Bytes returns the share.
func (s *Share) Bytes() int64 { return s.bytes + s.shapes.Bytes() }

// Count hears of a row that has come to e or left it. Delta is +1 or -1 if the row is
// one of the share's, and otherwise 0.
func (s *Share) Count(e *Entity, r *record.Record, delta int) {
	l := r.Layout()
	part := s.entities.Get(l.Entity)
	switch {
	case delta > 0:
		s.shapes.Add(l.Shape)
	case delta < 0:
		s.shapes.Remove(l.Shape)
	case part == nil:
		return
	}
	if part == nil {
		part = new(entityShare)
		s.entities.Set(l.Entity, part)
	}
	s.bytes += int64(delta)*rowBytes(r, l.Shape) - part.bytes
	part.rows += delta
	if part.rows == 0 {
		s.entities.Delete(l.Entity)
		return
	}
	part.bytes = e.bytes()
	if all := e.len(); part.rows < all {
		hi, lo := bits.Mul64(uint64(part.bytes), uint64(part.rows))
		fraction, _ := bits.Div64(hi, lo, uint64(all))
		part.bytes = int64(fraction)
	}
	s.bytes += part.bytes
}
