package rowstore

import (
	"iter"
	"slices"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A Row is an immutable set of cells about one entity, at one time on each of
// its timelines. It is a one-word handle, cheap to copy and safe to keep and
// share. Compare rows with [Row.Equal], or by id.
//
// The zero Row is malformed, and has no id, entity, stamps or cells.
type Row struct {
	_   [0]func()
	rec *record.Record
}

var zeroRecord = record.Malformed(record.ID{}, "", errorf(ErrInvalidRow, "the zero Row; make rows with NewRow"))

func (r Row) record() *record.Record {
	if r.rec == nil {
		return zeroRecord
	}
	return r.rec
}

// ID returns the row's id.
func (r Row) ID() RowID { return RowID{r.record().ID} }

// Entity returns the row's path, cleaned.
func (r Row) Entity() EntityPath { return EntityPath(r.record().Layout().Entity) }

// Err returns why the row is malformed, wrapping [ErrInvalidRow], or nil. A
// malformed row keeps its id and entity, but has no stamps or cells.
func (r Row) Err() error { return r.record().Shape().Err }

// IsStatic reports whether the row is on no timeline.
func (r Row) IsStatic() bool { return r.record().Shape().IsStatic() }

// Time returns the row's time on a timeline, and whether it is on it.
func (r Row) Time(tl Timeline) (int64, bool) { return r.record().Time(tl.tl) }

// Stamps yields the row's times, sorted by timeline name.
func (r Row) Stamps() iter.Seq[Stamp] {
	return func(yield func(Stamp) bool) {
		rec := r.record()
		sh := rec.Shape()
		for i, t := range rec.Times(sh) {
			if !yield(Stamp{Timeline{sh.Timelines[i]}, t}) {
				return
			}
		}
	}
}

// Cell returns the row's cell for a component, and whether it has one. A
// cleared cell counts.
func (r Row) Cell(name ComponentName) (Cell, bool) {
	rec := r.record()
	sh := rec.Shape()
	if s := sh.Slot(string(name)); s != nil {
		return Cell{cell: rec.Cell(sh, s)}, true
	}
	return Cell{}, false
}

// Cells yields the row's cells, sorted by component name.
func (r Row) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		rec := r.record()
		sh := rec.Shape()
		for i := range sh.Slots {
			if !yield(Cell{cell: rec.Cell(sh, &sh.Slots[i])}) {
				return
			}
		}
	}
}

// With returns a copy of the row under a [NewRowID], with the given cells added
// or put in place of those of the same name. A malformed row stays as it is.
//
// The copy has the old row's times and its other cells. Under the new id those
// cells override any that were written at the same times since.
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
	return r.rec.Footprint(r.rec.Shape())
}

// Equal reports whether two rows have the same id, entity, times and cells.
// Values are compared bit for bit, so a NaN equals itself.
func (r Row) Equal(other Row) bool { return r.record().Equal(other.record()) }

// MarshalBinary returns the row in a versioned, portable form that carries its
// id, timelines and types, so that a program without the Go types can read it.
// The form has no checksum. A zero or malformed row returns its [Row.Err].
func (r Row) MarshalBinary() ([]byte, error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	return wire.EncodeRow(r.rec), nil
}

// UnmarshalBinary points r at the row that [Row.MarshalBinary] wrote; copies of
// the old r are unaffected. It checks every value, allocates in proportion to
// len(data), and does not keep data. Anything but exactly one well-formed row of
// a known version is an [ErrInvalidRow], and leaves r alone.
func (r *Row) UnmarshalBinary(data []byte) error {
	rec, err := wire.DecodeRow(data)
	if err != nil {
		return errorf(ErrInvalidRow, "binary form: %w", err)
	}
	r.rec = rec
	return nil
}
