package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/rowstore-go/rowstore/internal/packed"
)

// A Record is a row in memory: one allocation, with one pointer in it.
//
//	layout | id | a time per timeline | fixed cells | ends | varying cells
//
// A fixed cell is one value of a fixed-size type, at an offset that the shape
// knows. Any other cell is varying: a uvarint count and then its values, ending
// where its uint32 among the ends says. A cleared cell takes no space.
//
// Methods that take a shape need the record's own. Callers usually have it at
// hand, and it is two loads away.
type Record struct {
	layout packed.Pointer[Layout]
	_      [8 - bits.UintSize/8]byte // aligns what follows on 32-bit machines too
	ID     ID
}

// A Layout is all of a row but its id, times and values.
type Layout struct {
	Entity   string // clean
	Shape    *Shape
	PathHash uint64 // of Entity
}

func newLayout(entity string, sh *Shape, hash uint64) *Layout {
	return &Layout{strings.Clone(entity), sh, hash} // the path may be a small part of a large string
}

// WithShape returns the layout of the same entity's rows of another shape.
func (l *Layout) WithShape(sh *Shape) Layout { return Layout{l.Entity, sh, l.PathHash} }

const endSize = 4

func allocate(l *Layout, id ID, size int) *Record {
	r := packed.New[Record](size)
	r.layout.Init(l, 0)
	r.ID = id
	return r
}

// Layout returns the record's entity and shape.
func (r *Record) Layout() *Layout { return r.layout.Load() }

// Share replaces the record's layout with an equal one, so that the rows in a
// store have one between them. It is safe while others read the record.
func (r *Record) Share(l *Layout) {
	if r.layout.Load() != l {
		r.layout.Store(l)
	}
}

// Shape returns the record's shape.
func (r *Record) Shape() *Shape { return r.layout.Load().Shape }

// Times returns a time for each of the shape's timelines. It is read-only.
func (r *Record) Times(sh *Shape) []int64 { return packed.Words(r, len(sh.Timelines)) }

// Words returns Times and then, if the shape has a Number, a word whose memory
// starts with that value's encoding. It is read-only.
func (r *Record) Words(sh *Shape) []int64 { return packed.Words(r, sh.Words()) }

// Word returns a word whose memory starts with the encoding of the row's first
// value of a component that is a number, or 0 if it has none.
func (r *Record) Word(c *Component) int64 {
	var word [8]byte
	sh := r.Shape()
	if s := sh.Slot(c.Name); s != nil && s.Component == c {
		_, values := r.Values(sh, s)
		copy(word[:], values)
	}
	return int64(binary.NativeEndian.Uint64(word[:]))
}

// Time returns the row's time on a timeline, and whether it is on it.
func (r *Record) Time(tl Timeline) (int64, bool) {
	sh := r.Shape()
	if i := sh.Timeline(tl); i >= 0 {
		return r.Times(sh)[i], true
	}
	return 0, false
}

// Place returns where the row sorts on a timeline that it is on, or by id.
func (r *Record) Place(tl Timeline) Place {
	t, _ := r.Time(tl)
	return Place{t, r.ID}
}

func (r *Record) end(offset int32) int {
	return int(binary.LittleEndian.Uint32(packed.Bytes(r, int(offset), endSize)))
}

// size returns the length of the data that follows the id.
func (r *Record) size(sh *Shape) int {
	if sh.varies() {
		return r.end(sh.size - endSize)
	}
	return int(sh.size)
}

// Footprint returns the heap that the record takes, without its layout.
func (r *Record) Footprint(sh *Shape) int64 {
	if sh.footprint != 0 {
		return int64(sh.footprint)
	}
	return int64(packed.Footprint[Record](r.size(sh)))
}

func (r *Record) fixed(s *Slot) []byte { return packed.Bytes(r, int(s.offset), int(s.size)) }

// Values returns the number of values in a slot, and their read-only encoding.
func (r *Record) Values(sh *Shape, s *Slot) (n int, data []byte) {
	if !s.Varies() {
		return int(min(s.size, 1)), r.fixed(s)
	}
	start := int(sh.size)
	if s.offset > sh.ends {
		start = r.end(s.offset - endSize)
	}
	data = packed.Bytes(r, start, r.end(s.offset)-start)
	count, used := binary.Uvarint(data)
	return int(count), data[used:]
}

// Cell returns the cell in a slot. It keeps the record in memory.
func (r *Record) Cell(sh *Shape, s *Slot) Cell {
	n, data := r.Values(sh, s)
	return CellOf(s.Component, n, data)
}

// Clears reports whether the row's cell for a component that it has is cleared.
func (r *Record) Clears(name string) bool {
	sh := r.Shape()
	return sh.clears && sh.Slot(name).IsCleared()
}

// Equal reports whether two records have the same id, entity, times and cells.
// Malformed ones are equal if their errors read the same.
func (r *Record) Equal(other *Record) bool {
	a, b := r.Layout(), other.Layout()
	switch sh := a.Shape; {
	case r.ID != other.ID || a.Entity != b.Entity:
		return false
	case sh == b.Shape:
		return bytes.Equal(packed.Bytes(r, 0, r.size(sh)), packed.Bytes(other, 0, other.size(sh)))
	default:
		return sh.Err != nil && b.Shape.Err != nil && sh.Err.Error() == b.Shape.Err.Error()
	}
}
