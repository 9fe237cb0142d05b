package rowstore

import (
	"bytes"
	"iter"
	"slices"
)

// A Row is an immutable set of cells about one entity, at one time on each of
// its timelines. It is a one-word handle, cheap to copy and safe to keep and
// share. Compare rows with [Row.Equal], or by id.
//
// The zero Row is malformed, and has no id, entity, stamps or cells.
type Row struct {
	_   [0]func()
	rec *record
}

var zeroRecord = newRecord(&layout{shape: &shape{err: errorf(ErrInvalidRow, "the zero Row; make rows with NewRow")}}, RowID{}, 0)

func (r Row) record() *record {
	if r.rec == nil {
		return zeroRecord
	}
	return r.rec
}

// ID returns the row's id.
func (r Row) ID() RowID { return r.record().id }

// Entity returns the row's path, cleaned.
func (r Row) Entity() EntityPath { return r.record().layout().entity }

// Err returns why the row is malformed, wrapping [ErrInvalidRow], or nil. A
// malformed row keeps its id and entity, but has no stamps or cells.
func (r Row) Err() error { return r.record().shape().err }

// IsStatic reports whether the row is on no timeline.
func (r Row) IsStatic() bool { return r.record().shape().isStatic() }

// Time returns the row's time on a timeline, and whether it is on it.
func (r Row) Time(tl Timeline) (int64, bool) { return r.record().time(tl) }

// Stamps yields the row's times, sorted by timeline name.
func (r Row) Stamps() iter.Seq[Stamp] {
	return func(yield func(Stamp) bool) {
		rec := r.record()
		sh := rec.shape()
		for i, t := range rec.times(sh) {
			if !yield(Stamp{sh.timelines[i], t}) {
				return
			}
		}
	}
}

// Cell returns the row's cell for a component, and whether it has one. A
// cleared cell counts.
func (r Row) Cell(name ComponentName) (Cell, bool) {
	rec := r.record()
	sh := rec.shape()
	if s := sh.slot(name); s != nil {
		return rec.cell(sh, s), true
	}
	return Cell{}, false
}

// Cells yields the row's cells, sorted by component name.
func (r Row) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		rec := r.record()
		sh := rec.shape()
		for i := range sh.slots {
			if !yield(rec.cell(sh, &sh.slots[i])) {
				return
			}
		}
	}
}

// With returns a copy of the row under a [NewRowID], with the given cells added
// or put in place of those of the same name. A malformed row stays as it is.
func (r Row) With(cells ...Cell) Row {
	if r.Err() != nil {
		return r
	}
	replaced := make(map[ComponentName]bool, len(cells))
	for _, c := range cells {
		replaced[c.Component()] = true
	}
	all := slices.Clone(cells)
	for c := range r.Cells() {
		if !replaced[c.Component()] {
			all = append(all, c)
		}
	}
	return NewRow(r.Entity(), slices.Collect(r.Stamps()), all...)
}

// SizeBytes returns the heap that the row itself takes: its id, times and
// values, but not the names that it shares with other rows. It is 0 for the
// zero Row.
func (r Row) SizeBytes() int64 {
	if r.rec == nil {
		return 0
	}
	return r.rec.footprint(r.rec.shape())
}

// Equal reports whether two rows have the same id, entity, times and cells.
// Values are compared bit for bit, so a NaN equals itself.
func (r Row) Equal(other Row) bool {
	a, b := r.record(), other.record()
	la, lb := a.layout(), b.layout()
	return a == b || a.id == b.id && la.entity == lb.entity && la.shape.equal(lb.shape) &&
		bytes.Equal(a.data(la.shape), b.data(lb.shape))
}
