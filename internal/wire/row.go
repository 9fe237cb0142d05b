package wire

import (
	"encoding/binary"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A row on its own spells out every name and type. Any change to this, or to the
// codec's encodings, needs a new version.
const (
	rowVersion = 1

	minStampBytes = 4
	minCellBytes  = 5
)

// EncodeRow returns the binary form of a well-formed row.
func EncodeRow(r *record.Record) []byte {
	l := r.Layout()
	sh := l.Shape

	const maxCount = binary.MaxVarintLen32
	size := int(r.Footprint(sh)) + len(l.Entity) + 3*maxCount
	for _, tl := range sh.Timelines {
		size += len(tl.Name()) + 2*maxCount
	}
	for _, s := range sh.Slots {
		size += len(s.Name) + len(s.Descriptor()) + 4*maxCount
	}

	b := append(make([]byte, 0, size), rowVersion)
	b = appendString(r.ID.Append(b), l.Entity)
	b = binary.AppendUvarint(b, uint64(len(sh.Timelines)))
	for i, t := range r.Times(sh) {
		b = binary.AppendVarint(appendTimeline(b, sh.Timelines[i]), t)
	}
	b = binary.AppendUvarint(b, uint64(len(sh.Slots)))
	for i := range sh.Slots {
		s := &sh.Slots[i]
		n, values := r.Values(sh, s)
		b = appendString(appendString(b, s.Name), s.Descriptor())
		b = appendString(binary.AppendUvarint(b, uint64(n)), values)
	}
	return b
}

// DecodeRow reads exactly one row. It does not keep data.
func DecodeRow(data []byte) (*record.Record, error) {
	d := decoder{rest: data}
	if version := d.byte("version"); version != rowVersion {
		d.fail("unknown version %d", version)
	}
	id, entity := d.id(), d.name("entity path")
	at := make([]record.Stamp, d.count(record.MaxTimelines, minStampBytes, "number of timelines"))
	for i := range at {
		at[i] = d.stamp()
	}
	cells := make([]record.Cell, d.count(record.MaxComponents, minCellBytes, "number of components"))
	for i := range cells {
		cells[i] = d.namedCell()
	}
	if len(d.rest) > 0 {
		d.fail("%d bytes follow the last cell", len(d.rest))
	}
	r := d.row(id, entity, at, cells)
	return r, d.err
}

func (d *decoder) stamp() record.Stamp {
	tl := d.timeline()
	t, width := binary.Varint(d.rest)
	if width <= 0 {
		d.fail("time on %q is cut short or overflows", tl.Name())
		return record.Stamp{}
	}
	d.rest = d.rest[width:]
	return record.Stamp{Timeline: tl, Time: t}
}

func (d *decoder) namedCell() record.Cell {
	name := d.name("component name")
	descriptor := d.bytes(record.MaxValueBytes, "component type")
	n := d.count(record.MaxValueBytes, 0, "number of values")
	values := d.bytes(record.MaxValueBytes, "size of values")
	if len(descriptor) == 0 && n == 0 && len(values) == 0 {
		return record.CellOf(record.Cleared(name), 0, nil)
	}
	if len(descriptor) == 0 {
		d.fail("component %q is neither cleared nor has a type and values", name)
	}
	return d.cell(d.component(name, descriptor), n, values)
}
