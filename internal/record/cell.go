package record

import (
	"errors"
	"fmt"

	"github.com/rowstore-go/rowstore/internal/codec"
)

// A Cell is the encoded values of one component, outside a record. The zero
// Cell has no component.
type Cell struct {
	component *Component
	n         uint32 // values
	size      uint32 // bytes used of inline
	inline    [24]byte
	ext       []byte // used instead of inline when not nil; never modified
}

// CellOf returns a cell of n values, which must be valid. It keeps data.
func CellOf(c *Component, n int, data []byte) Cell {
	return Cell{component: c, n: uint32(n), ext: data}
}

// BrokenCell returns an empty cell that carries err to the row that it is put in.
func BrokenCell(name string, typ *codec.Type, err error) Cell {
	return Cell{component: &Component{Name: name, Type: typ, Err: err}}
}

// Component returns the cell's name and type, or nil for the zero Cell.
func (c *Cell) Component() *Component { return c.component }

// Len returns the number of values.
func (c *Cell) Len() int { return int(c.n) }

// Bytes returns the encoded values, back to back.
func (c *Cell) Bytes() []byte {
	if c.ext != nil {
		return c.ext
	}
	return c.inline[:c.size]
}

// A Typed is a component together with a Go type for its values.
type Typed[T any] struct {
	Component *Component
	Codec     *codec.Codec[T]
}

// NewTyped inspects T. If it cannot be stored, the error names the field.
func NewTyped[T any](name string) (Typed[T], error) {
	c, err := codec.New[T]()
	if err != nil {
		return Typed[T]{}, err
	}
	return Typed[T]{componentOf(name, c.Type()), c}, nil
}

// FillSmall is Fill for one value, if that is a plain copy that fits in the cell.
func (t *Typed[T]) FillSmall(cell *Cell, v *T) bool {
	cell.component, cell.n, cell.size = t.Component, 1, uint32(t.Codec.PutSmall(&cell.inline, v))
	return cell.size > 0
}

// Fill encodes values into a cell. With none, the cell is cleared.
func (t Typed[T]) Fill(cell *Cell, values []T) {
	if len(values) == 0 {
		*cell = Cell{component: Cleared(t.Component.Name)}
		return
	}
	size, ext, err := t.Codec.Encode(cell.inline[:], values, MaxValueBytes)
	if errors.Is(err, codec.ErrTooLarge) {
		err = fmt.Errorf("values take more than %d MiB", MaxValueBytes>>20)
	}
	if err != nil {
		*cell = BrokenCell(t.Component.Name, t.Component.Type, err)
		return
	}
	cell.component, cell.n, cell.size, cell.ext = t.Component, uint32(len(values)), uint32(size), ext
}

// First returns the first value in a slot of a record's shape, or false if the
// cell is cleared or cannot be read as T.
func (t Typed[T]) First(r *Record, sh *Shape, s *Slot) (v T, ok bool) {
	if view := t.Codec.View(&v); view != nil && s.Component == t.Component && s.size > 0 {
		copy(view, r.fixed(s)[:len(view)])
		return v, true
	}
	if s.IsCleared() {
		return v, false
	}
	_, data := r.Values(sh, s)
	return t.Codec.First(s.Type, data)
}
