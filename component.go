package rowstore

import (
	"errors"
	"reflect"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/record"
)

// ComponentName names one kind of data that entities may have, such as
// "temperature".
type ComponentName string

// Component is a typed handle that writes and reads the cells of one name. It
// belongs to no store, and is safe for concurrent use. Two handles with the
// same name and type are interchangeable.
//
// The zero Component reads nothing, and its cells make a row malformed.
type Component[T any] struct{ typed record.Typed[T] }

var errZeroComponent = errors.New("the Component was not made by NewComponent")

// NewComponent returns the handle for values of type T under name. It inspects
// T by reflection, so call it once and keep the result, typically in a package
// variable.
//
// T may be built from bools, numbers, strings, [time.Time], arrays, slices,
// maps, pointers, structs of exported fields, and opaque types. For anything
// else (an interface, function, channel, unexported field or recursive type)
// NewComponent panics with an error that names the field and wraps
// [ErrInvalidArgument]. No field is ever left out, whatever its tags.
//
// Values come back exactly, NaN and invalid UTF-8 included, except that:
//   - An empty slice or map comes back nil.
//   - A time keeps its instant and offset, but not its zone's name or its
//     monotonic reading. Compare it with [time.Time.Equal].
//   - A pointer keeps what it points to, but not its identity.
//
// A type with both MarshalBinary and UnmarshalBinary, such as [net/netip.Addr],
// is opaque: those methods store it, and its name ("netip.Addr") identifies it,
// so renaming it makes old rows unreadable. A struct that embeds a type with
// either method, such as time.Time, is stored field by field even if it
// declares its own, because a promoted method would lose the other fields.
//
// No other type's name matters, and int is the same as int64. Struct fields
// match by name at any depth, so they may be added, dropped or reordered: old
// rows still read, with zero for the fields that they lack. To rename a field
// is to drop one and add another, and to drop one from a map's key may merge
// entries. Any other change of type is an [ErrTypeMismatch].
func NewComponent[T any](name ComponentName) Component[T] {
	typed, err := record.NewTyped[T](string(name))
	if err != nil {
		panic(errorf(ErrInvalidArgument, "component %q of type %v: %w", name, reflect.TypeFor[T](), err))
	}
	return Component[T]{typed}
}

// Name returns the component's name.
func (c Component[T]) Name() ComponentName {
	if c.typed.Component == nil {
		return ""
	}
	return ComponentName(c.typed.Component.Name)
}

// Cell returns a cell that holds a deep copy of values; without any, it is the
// same as [Clear]. Unless T involves a map or an opaque type, it allocates
// nothing for up to 24 bytes of values, and once for more.
//
// If a MarshalBinary fails or the values pass 64 MiB, the cell is empty and a
// row made with it reports the cause in [Row.Err].
func (c Component[T]) Cell(values ...T) (cell Cell) {
	if c.typed.Component == nil {
		return Cell{cell: record.BrokenCell("", nil, errZeroComponent)}
	}
	if len(values) != 1 || !c.typed.FillSmall(&cell.cell, &values[0]) {
		c.typed.Fill(&cell.cell, values)
	}
	return cell
}

// Decode returns a copy of the cell's values, or nil and no error if it is
// cleared. Only the cell's type matters, not its name.
//
// The error wraps [ErrTypeMismatch] if the values cannot be read as T, which
// includes an UnmarshalBinary that fails; [ErrInvalidRow] if [Component.Cell]
// could not make the cell; and [ErrInvalidArgument] for the zero Component, or
// for the zero Cell that [Row.Cell] gives for an absent component.
func (c Component[T]) Decode(cell Cell) ([]T, error) {
	ours, theirs := c.typed.Component, cell.cell.Component()
	switch {
	case ours == nil:
		return nil, errorf(ErrInvalidArgument, "%w", errZeroComponent)
	case theirs == nil:
		return nil, errorf(ErrInvalidArgument, "component %q: no cell to decode", ours.Name)
	case theirs.Err != nil:
		return nil, errorf(ErrInvalidRow, "component %q: %w", theirs.Name, theirs.Err)
	case theirs.Type == nil:
		return nil, nil
	}
	values, err := c.typed.Codec.Decode(theirs.Type, cell.Len(), cell.cell.Bytes())
	switch {
	case errors.Is(err, codec.ErrIncompatible):
		return nil, errorf(ErrTypeMismatch, "component %q is %v in this cell, not %v", theirs.Name, theirs.Type, ours.Type)
	case err != nil:
		return nil, errorf(ErrTypeMismatch, "component %q: %w", theirs.Name, err)
	}
	return values, nil
}

// CheckType returns [ErrTypeMismatch] if any of r's rows hold this name as a type
// that c cannot read. To c's other methods such values are simply absent, so call
// it after loading a store that another version of the program wrote. It costs
// O(log n). The zero Component gets [ErrInvalidArgument].
func (c Component[T]) CheckType(r Reader) error {
	ours := c.typed.Component
	if ours == nil {
		return errorf(ErrInvalidArgument, "%w", errZeroComponent)
	}
	for _, theirs := range r.types(ours.Name) {
		if !codec.Compatible(theirs.Type, ours.Type) {
			return errorf(ErrTypeMismatch, "component %q is %v in this store, not %v", ours.Name, theirs.Type, ours.Type)
		}
	}
	return nil
}
