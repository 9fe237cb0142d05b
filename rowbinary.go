package rowstore

import (
	"encoding/binary"

	"github.com/rowstore-go/rowstore/internal/codec"
)

// A row's binary form is the same on every platform:
//
//	row    = version:byte id entity:string count stamp... count cell...
//	stamp  = timeline:string kind:byte time:varint
//	cell   = component:string type:string count values:string
//	id     = 16 bytes, as from RowID.MarshalBinary
//	string = a count, then that many bytes
//	count  = uvarint
//
// Varints are those of encoding/binary. Stamps and cells are written in order of
// name. A cell's type is its codec descriptor, and its values are in the codec's
// encoding; a cleared cell has an empty type, a count of 0 and no values.
//
// Any change to this, or to the codec's encodings, needs a new version.
const (
	rowFormatVersion = 1

	minStampBytes = 4
	minCellBytes  = 5
)

// MarshalBinary returns the row in a versioned, portable form that carries its
// id, timelines and types, so that a program without the Go types can read it.
// The form has no checksum. A zero or malformed row returns its [Row.Err].
func (r Row) MarshalBinary() ([]byte, error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	const maxCount = binary.MaxVarintLen32
	stamps, cells := 0, 0
	size := 1 + rowIDBytes + len(r.Entity()) + 3*maxCount
	for s := range r.Stamps() {
		stamps++
		size += maxCount + len(s.Timeline.Name()) + 1 + binary.MaxVarintLen64
	}
	for c := range r.Cells() {
		cells++
		size += len(c.col.name) + len(c.col.descriptor()) + len(c.bytes()) + 4*maxCount
	}

	b := append(make([]byte, 0, size), rowFormatVersion)
	b = r.ID().appendBinary(b)
	b = appendCounted(b, r.Entity())
	b = binary.AppendUvarint(b, uint64(stamps))
	for s := range r.Stamps() {
		b = appendCounted(b, s.Timeline.Name())
		b = append(b, byte(s.Timeline.Kind()))
		b = binary.AppendVarint(b, s.Time)
	}
	b = binary.AppendUvarint(b, uint64(cells))
	for c := range r.Cells() {
		b = appendCounted(b, c.col.name)
		b = appendCounted(b, c.col.descriptor())
		b = binary.AppendUvarint(b, uint64(c.n))
		b = appendCounted(b, c.bytes())
	}
	return b, nil
}

func appendCounted[S ~string | ~[]byte](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// UnmarshalBinary points r at the row that [Row.MarshalBinary] wrote; copies of
// the old r are unaffected. It checks every value, allocates in proportion to
// len(data), and does not keep data. Anything but exactly one well-formed row of
// a known version is an [ErrInvalidRow], and leaves r alone.
func (r *Row) UnmarshalBinary(data []byte) error {
	d := rowDecoder{rest: data}
	if version := d.byte("version"); version != rowFormatVersion {
		d.fail("unknown version %d", version)
	}
	id := d.id()
	entity := EntityPath(d.counted(maxNameBytes, "entity path"))
	at := make(TimePoint, d.count(maxTimelines, minStampBytes, "number of timelines"))
	for i := range at {
		at[i] = d.stamp()
	}
	cells := make([]Cell, d.count(maxComponents, minCellBytes, "number of components"))
	for i := range cells {
		cells[i] = d.cell()
	}
	if len(d.rest) > 0 {
		d.fail("%d bytes follow the last cell", len(d.rest))
	}
	if d.err != nil {
		return d.err
	}
	row := NewRowWithID(id, entity, at, cells...)
	if err := row.Err(); err != nil {
		return err
	}
	*r = row
	return nil
}

// A rowDecoder reads the parts of a binary row, which alias its input. After the
// first error every read returns a zero value.
type rowDecoder struct {
	rest []byte
	err  error
}

func (d *rowDecoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = errorf(ErrInvalidRow, "binary form: "+format, args...)
		d.rest = nil
	}
}

func (d *rowDecoder) take(n int, what string) []byte {
	if n > len(d.rest) {
		d.fail("%s is cut short", what)
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *rowDecoder) byte(what string) byte {
	if b := d.take(1, what); b != nil {
		return b[0]
	}
	return 0
}

// count reads a number, at most limit, of things that each need at least
// minBytes of the remaining input.
func (d *rowDecoder) count(limit, minBytes uint64, what string) int {
	n, width := binary.Uvarint(d.rest)
	switch {
	case width <= 0:
		d.fail("%s is cut short or overflows", what)
	case n > limit:
		d.fail("%s: %d is past the limit of %d", what, n, limit)
	case n*minBytes > uint64(len(d.rest)-width):
		d.fail("%s: %d is more than the input holds", what, n)
	default:
		d.rest = d.rest[width:]
		return int(n)
	}
	return 0
}

func (d *rowDecoder) counted(limit uint64, what string) []byte {
	return d.take(d.count(limit, 1, what), what)
}

func (d *rowDecoder) id() RowID {
	if b := d.take(rowIDBytes, "id"); b != nil {
		return rowIDFromBytes(b)
	}
	return RowID{}
}

func (d *rowDecoder) uint64(what string) uint64 {
	if b := d.take(8, what); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (d *rowDecoder) timeline() Timeline {
	name := d.counted(maxNameBytes, "timeline name")
	kind := TimelineKind(d.byte("timeline kind"))
	if kind < Sequence || kind > Duration {
		d.fail("timeline %q has unknown kind %d", name, kind)
		return Timeline{}
	}
	return newTimeline(string(name), kind)
}

func (d *rowDecoder) stamp() Stamp {
	tl := d.timeline()
	t, width := binary.Varint(d.rest)
	if width <= 0 {
		d.fail("time on %q is cut short or overflows", tl.Name())
		return Stamp{}
	}
	d.rest = d.rest[width:]
	return tl.At(t)
}

func (d *rowDecoder) cell() Cell {
	name := ComponentName(d.counted(maxNameBytes, "component name"))
	descriptor := d.counted(maxValueBytes, "component type")
	n := d.count(maxValueBytes, 0, "number of values")
	values := d.counted(maxValueBytes, "size of values")
	if len(descriptor) == 0 && n == 0 && len(values) == 0 {
		return Clear(name)
	}
	if len(descriptor) == 0 {
		d.fail("component %q is neither cleared nor has a type and values", name)
	}
	c := Cell{col: newColumn(name, d.dataType(name, descriptor))}
	d.values(&c, n, values)
	return c
}

func (d *rowDecoder) dataType(name ComponentName, descriptor []byte) *codec.Type {
	if d.err != nil {
		return nil
	}
	typ, err := codec.ParseType(descriptor)
	if err != nil {
		d.fail("component %q: %w", name, err)
	}
	return typ
}

// values puts n values in a cell that has a type, if they are well formed.
func (d *rowDecoder) values(c *Cell, n int, data []byte) {
	if d.err != nil {
		return
	}
	if n == 0 {
		d.fail("component %q is neither cleared nor has a type and values", c.col.name)
	} else if err := codec.Validate(c.col.typ, n, data); err != nil {
		d.fail("component %q: %w", c.col.name, err)
	}
	c.n, c.ext = uint32(n), data
}
