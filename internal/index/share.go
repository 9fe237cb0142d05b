package index

import (
	"math/bits"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A Share is the number of some rows, and their part of [View.Bytes]: their own bytes,
// those of their shapes, and of each entity's the fraction that they are of its rows. For
// whole entities that is the estimate of an index with no others.
type Share struct {
	rows   int
	bytes  int64 // but for the shapes
	weighs bool

	// Most shares only ever have one shape, which needs no ledger. Uses are rows if the
	// share is partial, and otherwise entities.
	shape  *record.Shape
	uses   int
	ledger *record.Ledger

	entities *shrinkmap.Map[string, *entityShare] // nil unless the share is partial
}

type entityShare struct {
	rows  int
	bytes int64
}

// NewShare returns an empty share, which counts bytes only if it weighs. A partial one
// may have some of an entity's rows and not others.
func NewShare(weighs, partial bool) Share {
	s := Share{weighs: weighs}
	if weighs && partial {
		s.entities = new(shrinkmap.Map[string, *entityShare])
	}
	return s
}

// Rows returns the number of rows.
func (s *Share) Rows() int { return s.rows }

// Bytes returns the rows' part of the estimate.
func (s *Share) Bytes() int64 {
	switch {
	case s.ledger != nil:
		return s.bytes + s.ledger.Bytes()
	case s.uses > 0:
		return s.bytes + s.shape.SoleBytes()
	}
	return s.bytes
}

// HasEntity reports whether a partial share that weighs has any rows of an entity.
func (s *Share) HasEntity(path string) bool { return s.entities.Get(path) != nil }

// Count follows the index's last change, in which a row came to e or left it. Delta is
// +1 or -1 if the row is one of the share's, and otherwise 0.
func (s *Share) Count(ix *Index, e *Entity, r *record.Record, delta int) {
	s.rows += delta
	switch {
	case s.entities != nil:
		sh := r.Shape()
		s.countShape(sh, delta)
		s.bytes += int64(delta) * rowBytes(r, sh)
		s.countEntity(r.Layout().Entity, e, delta)
	case s.weighs:
		s.bytes += ix.last.bytes
		if ix.last.shape {
			s.countShape(r.Shape(), delta)
		}
	}
}

func (s *Share) countShape(sh *record.Shape, delta int) {
	switch {
	case delta == 0:
	case s.ledger != nil:
		s.ledger.Count(sh, delta)
	case s.uses == 0 || s.shape == sh:
		s.shape, s.uses = sh, s.uses+delta
	default:
		s.ledger = new(record.Ledger)
		s.ledger.Count(s.shape, s.uses)
		s.ledger.Count(sh, delta)
		s.shape = nil
	}
}

// countEntity changes how many of e's rows a partial share has, and works out its fraction anew.
func (s *Share) countEntity(path string, e *Entity, delta int) {
	part := s.entities.Get(path)
	if part == nil {
		if delta == 0 {
			return
		}
		part = new(entityShare)
		s.entities.Set(path, part)
	}
	s.bytes -= part.bytes
	if part.rows += delta; part.rows == 0 {
		s.entities.Delete(path)
		return
	}
	hi, lo := bits.Mul64(uint64(e.bytes()), uint64(part.rows))
	fraction, _ := bits.Div64(hi, lo, uint64(e.len()))
	part.bytes = int64(fraction)
	s.bytes += part.bytes
}

// AddEntity adds those of an entity's rows that a query picks. It seldom has to look at them.
func (s *Share) AddEntity(e *Entity, q *query.Query) {
	before := s.rows
	e = e.tabled()
	for _, t := range []*table{&e.table, e.static} {
		if t != nil && !s.addShapes(t, q) {
			s.addRange(e, q)
		}
	}
	switch {
	case s.entities != nil:
		s.countEntity(e.base.Entity, e, s.rows-before)
	case s.weighs:
		s.bytes += e.bytes()
	}
}

// addShapes adds a table's rows from what it knows of each shape. It does nothing, and
// returns false, if the query's times cut through the table.
func (s *Share) addShapes(t *table, q *query.Query) bool {
	if q.ByTime() {
		if t.base.Shape.IsStatic() {
			return true
		}
		if all := t.series(q.Timeline, "").order; all.tree != nil && all.CountBetween(q.Min, max(q.Min, q.Max)) < all.Len() || q.Min > q.Max {
			return false
		}
	}
	picks := func(sh *record.Shape) bool {
		return (q.Component == "" || sh.Slot(q.Component) != nil) && (!q.ByTime() || sh.Timeline(q.Timeline) >= 0)
	}
	var picked, others sum
	for sh, rows := range t.shapes {
		if !picks(sh) {
			others.add(sh, rows)
			continue
		}
		picked.add(sh, rows)
		s.rows += rows
		if s.entities != nil {
			s.countShape(sh, rows)
		} else if s.weighs {
			s.countShape(sh, 1)
		}
	}
	switch {
	case !s.weighs:
	case !picked.varies:
		s.bytes += picked.bytes
	case !others.varies:
		s.bytes += t.rowBytes - others.bytes
	default:
		for r := range byID(&t.rows).All() {
			if sh := r.Shape(); picks(sh) {
				s.bytes += rowBytes(r, sh)
			}
		}
	}
	return true
}

// addRange adds the timed rows that a query with a timeline picks.
func (s *Share) addRange(e *Entity, q *query.Query) {
	series := e.Series(q.Timeline, q.Component)
	if !series.Exists() {
		return
	}
	rows := series.spanOf(&Request{Query: *q})
	if rows.Lo >= rows.Hi {
		return
	}
	var alike sum
	alike.add(e.base.Shape, rows.Len())
	s.rows += rows.Len()
	switch {
	case !s.weighs:
	case !e.isMixed() && !alike.varies:
		s.countShape(e.base.Shape, rows.Len())
		s.bytes += alike.bytes
	default:
		for r := range rows.each(false) {
			s.countShape(r.Shape(), +1)
			s.bytes += rowBytes(r, r.Shape())
		}
	}
}

// A sum is the [rowBytes] of some rows, unless their shapes do not say.
type sum struct {
	bytes  int64
	varies bool
}

func (s *sum) add(sh *record.Shape, rows int) {
	footprint, fixed := sh.FixedFootprint()
	s.bytes += int64(rows) * (footprint + placeBytes(sh))
	s.varies = s.varies || !fixed
}

// shapes yields each shape of the table's rows, and how many have it.
func (t *table) shapes(yield func(*record.Shape, int) bool) {
	if !t.isMixed() {
		yield(t.base.Shape, t.rows.Len())
		return
	}
	for sh, v := range t.more.variants.byShape.All() {
		if !yield(sh, v.rows) {
			return
		}
	}
}
