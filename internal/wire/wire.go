// Package wire is the bytes of rows, commits, saved stores and page cursors, in
// every version that a release has written. internal/wire/README.md gives them. They are
// the same on every platform.
//
// Decoders check everything, and allocate in proportion to their input.
package wire

import (
	"encoding/binary"
	"fmt"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/record"
)

func appendString[S ~string | ~[]byte](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func appendTimeline(dst []byte, tl record.Timeline) []byte {
	return append(appendString(dst, tl.Name()), byte(tl.Kind()))
}

// A decoder reads fields, which alias its input. After the first error every
// read returns a zero value.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, args...)
		d.rest = nil
	}
}

func (d *decoder) take(n int, what string) []byte {
	if n > len(d.rest) {
		d.fail("%s is cut short", what)
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) byte(what string) byte {
	if b := d.take(1, what); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) uint64(what string) uint64 {
	if b := d.take(8, what); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (d *decoder) number(what string) uint64 {
	n, width := binary.Uvarint(d.rest)
	if width <= 0 {
		d.fail("%s is cut short or overflows", what)
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

// count reads a number, at most limit, of things that each need at least
// minBytes of the remaining input.
func (d *decoder) count(limit, minBytes int, what string) int {
	switch n := d.number(what); {
	case n > uint64(limit):
		d.fail("%s: %d is past the limit of %d", what, n, limit)
	case n*uint64(minBytes) > uint64(len(d.rest)):
		d.fail("%s: %d is more than the input holds", what, n)
	default:
		return int(n)
	}
	return 0
}

func (d *decoder) bytes(limit int, what string) []byte { return d.take(d.count(limit, 1, what), what) }

func (d *decoder) name(what string) string { return string(d.bytes(record.MaxNameBytes, what)) }

func (d *decoder) id() record.ID {
	if b := d.take(record.IDBytes, "id"); b != nil {
		return record.ReadID(b)
	}
	return record.ID{}
}

func (d *decoder) timeline() record.Timeline {
	name := d.name("timeline name")
	kind := record.TimelineKind(d.byte("timeline kind"))
	if !kind.IsValid() {
		d.fail("timeline %q has unknown kind %d", name, kind)
		return record.Timeline{}
	}
	return record.NewTimeline(name, kind)
}

// component returns nil after an error.
func (d *decoder) component(name string, descriptor []byte) *record.Component {
	if d.err != nil {
		return nil
	}
	c, err := record.ParseComponent(name, descriptor)
	if err != nil {
		d.fail("component %q: %w", name, err)
	}
	return c
}

// cell returns n values of a component that has a type, if they are well formed.
func (d *decoder) cell(c *record.Component, n int, data []byte) record.Cell {
	if d.err != nil {
		return record.Cell{}
	}
	if n == 0 {
		d.fail("component %q is neither cleared nor has a type and values", c.Name)
	} else if err := codec.Validate(c.Type, n, data); err != nil {
		d.fail("component %q: %w", c.Name, err)
	}
	return record.CellOf(c, n, data)
}

func (d *decoder) row(id record.ID, entity string, at []record.Stamp, cells []record.Cell) *record.Record {
	if d.err != nil {
		return nil
	}
	r, err := record.New(id, entity, at, cells)
	if err != nil {
		d.fail("row at %.200q: %w", entity, err)
	}
	return r
}
