package rowstore

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/codec"
)

// column is a component's name and type. It is immutable. Equal columns need
// not be the same pointer.
type column struct {
	name ComponentName
	typ  *codec.Type // nil: cleared
	hash uint64      // of name and type
	err  error       // why a row with this cell is malformed; wraps no sentinel

	// The first recipe that was reused for a row that starts with this column.
	// Most components are always written the same way, so it spares a look-up.
	usual atomic.Pointer[recipe]
}

func newColumn(name ComponentName, typ *codec.Type) *column {
	c := &column{name: name, typ: typ}
	c.hash = maphash.Comparable(hashSeed, [2]string{string(name), c.descriptor()})
	return c
}

func (c *column) descriptor() string {
	if c.typ == nil {
		return ""
	}
	return c.typ.Descriptor()
}

// equal reports whether two columns have the same name and type.
func (c *column) equal(o *column) bool { return c == o || c.equalByValue(o) }

func (c *column) equalByValue(o *column) bool {
	return c != nil && o != nil && c.hash == o.hash && c.name == o.name && c.descriptor() == o.descriptor()
}

// Cell holds the values of one component in one row. It is immutable: values
// are copied in by [Component.Cell], and out by whatever reads them.
//
// The zero Cell has no name and no values, and a row that is given it is
// malformed.
type Cell struct {
	_      [0]func()
	col    *column
	n      uint32 // values
	size   uint32 // bytes used of inline
	inline [24]byte
	ext    []byte // used instead of inline when not nil; never modified
}

// Clear returns an empty, untyped cell, which says that the component has no
// value from this row's time on. Earlier rows are not removed.
func Clear(name ComponentName) Cell { return Cell{col: newColumn(name, nil)} }

// bytes returns the encoded values, back to back.
func (c *Cell) bytes() []byte {
	if c.ext != nil {
		return c.ext
	}
	return c.inline[:c.size]
}

// Component returns the name of the cell's component.
func (c Cell) Component() ComponentName {
	if c.col == nil {
		return ""
	}
	return c.col.name
}

// Len returns the number of values, which is 0 for a cleared cell.
func (c Cell) Len() int { return int(c.n) }

// Type returns the type of each value, which is the zero DataType for a
// cleared cell.
func (c Cell) Type() DataType {
	if c.col == nil {
		return DataType{}
	}
	return DataType{typ: c.col.typ}
}

// Any returns a copy of the values for a program that lacks their Go type, or
// nil for a cleared cell. The [DataKind] constants say what each kind becomes;
// a slice or map among them may be empty, but is never nil. Any allocates for
// every element, so prefer [Component.Decode] where the type is known.
func (c Cell) Any() []any { return codec.Any(c.Type().typ, c.Len(), c.bytes()) }

// String returns the name and values in a short form for people, such as
// "pos={X: 1, Y: 2}". Long values are cut off, and the form may change.
func (c Cell) String() string {
	text := append([]byte(c.Component()), '=')
	switch {
	case c.col == nil:
		return "<zero cell>"
	case c.col.err != nil:
		text = append(text, "<"+c.col.err.Error()+">"...)
	case c.col.typ == nil:
		text = append(text, "<cleared>"...)
	default:
		text = codec.AppendText(text, c.col.typ, c.Len(), c.bytes())
	}
	return string(text)
}
