package rowstore

import (
	"errors"
	"iter"
	"reflect"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/index"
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
// so renaming it makes old rows unreadable. A type that could not be stored otherwise, such
// as [math/big.Int], is opaque too if it has both text methods, or else both JSON ones. A
// struct that embeds a type with such a method, such as time.Time, is stored field by field
// even if it declares its own, because a promoted method would lose the other fields.
//
// No other type's name matters, and int is the same as int64. A type may change in these
// ways, at any depth, and old rows still read:
//   - Struct fields match by name, so they may be added, dropped or reordered. Old rows have
//     zero for the fields that they lack. Dropping one from a map's key may merge entries.
//   - A renamed field lists its older names, newest first, in a tag such as
//     `rowstore:"was=Node,was=Host"`. A field's present name wins over any older one.
//   - A number may be widened to one that holds all its values: int32 to int64, uint16 to
//     int32, or float32 to float64, but not an integer to a float. The store accepts either
//     beside the other, but the narrow handle cannot read the wide rows.
//
// Any other change of type is an [ErrTypeMismatch].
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
		if !c.typed.Codec.Reads(theirs.Type) {
			return errorf(ErrTypeMismatch, "component %q is %v in this store, not %v", ours.Name, theirs.Type, ours.Type)
		}
	}
	return nil
}

// Get returns the first value of the row's cell. It is false if the cell is
// absent, cleared or of an incompatible type; [Component.Decode] says which.
func (c Component[T]) Get(row Row) (value T, ok bool) {
	rec := row.record()
	sh := rec.Shape()
	s := sh.Slot(string(c.Name()))
	if s == nil {
		return value, false
	}
	return c.typed.First(rec, sh, s)
}

// Values returns a copy of all the values of the row's cell, or nil where
// [Component.Get] is false.
func (c Component[T]) Values(row Row) []T {
	cell, ok := row.Cell(c.Name())
	if !ok {
		return nil
	}
	values, _ := c.Decode(cell) // nil on error
	return values
}

// LatestAt returns the first value in the row that [Store.LatestAt] finds. It
// costs O(log n), and allocates nothing if T has a fixed size.
func (c Component[T]) LatestAt(r Reader, entity EntityPath, at Stamp) (T, bool) {
	row, _ := r.LatestAt(entity, c.Name(), at)
	return c.Get(row)
}

// AllAt yields [Component.LatestAt] for root and every entity below it that has
// a value, in path order, from the store as it was when the loop began. The
// root "" is the whole store. It costs O(log n) for each entity there.
func (c Component[T]) AllAt(r Reader, root EntityPath, at Stamp) iter.Seq2[EntityPath, T] {
	return func(yield func(EntityPath, T) bool) {
		for path, e := range r.snapshot().state.rows.Subtree(string(root.Clean())) {
			v, ok := c.Get(Row{rec: e.LatestAt(string(c.Name()), at.inner())})
			if ok && !yield(EntityPath(path), v) {
				return
			}
		}
	}
}

// Range yields the time and first value of each of one entity's rows during a
// range, by (time, id), from the store as it was when the loop began. Static
// rows and cleared cells are skipped. It costs O(log n) plus O(1) a row. It is several times
// faster if the entity's times are in order and the component is the first by name, among
// those of its row, that holds a single number.
func (c Component[T]) Range(r Reader, entity EntityPath, during TimeRange) iter.Seq2[int64, T] {
	return func(yield func(int64, T) bool) {
		q := Query{Entity: entity, Component: c.Name(), During: during}.filter()
		if q.Component == "" || !q.ByTime() {
			return
		}
		values := r.values(q)
		if values.Number != c.typed.Component || c.typed.Codec.View(new(T)) == nil {
			c.rangeRecords(&values, yield)
			return
		}
		for b := values.Next(); len(b.Items) > 0; b = values.Next() {
			for at := 0; at < len(b.Words); at += b.Stride {
				if !yield(b.Words[at+b.Key], codec.FromWord[T](&b.Words[at+b.Value])) {
					return
				}
			}
		}
	}
}

func (c Component[T]) rangeRecords(values *index.Values, yield func(int64, T) bool) {
	var (
		sh   *record.Shape // rows mostly share one, so look into it only when it changes
		slot *record.Slot
	)
	for b := values.Next(); len(b.Items) > 0; b = values.Next() {
		index.Prefetch(b.Items)
		for i, rec := range b.Items {
			if next := rec.Shape(); next != sh {
				sh, slot = next, next.Slot(c.typed.Component.Name)
			}
			if v, ok := c.typed.First(rec, sh, slot); ok && !yield(b.Words[i*b.Stride+b.Key], v) {
				return
			}
		}
	}
}

// DataKind is the outermost shape of a [DataType].
type DataKind uint8

// The kinds, each with the Go type that [Cell.Any] gives its values. Go's int
// is stored as KindInt64, and its uint and uintptr as KindUint64.
const (
	KindNone       = DataKind(codec.Invalid)    // the zero DataType: a cleared cell has no values
	KindBool       = DataKind(codec.Bool)       // bool
	KindInt8       = DataKind(codec.Int8)       // int8
	KindInt16      = DataKind(codec.Int16)      // int16
	KindInt32      = DataKind(codec.Int32)      // int32
	KindInt64      = DataKind(codec.Int64)      // int64
	KindUint8      = DataKind(codec.Uint8)      // uint8
	KindUint16     = DataKind(codec.Uint16)     // uint16
	KindUint32     = DataKind(codec.Uint32)     // uint32
	KindUint64     = DataKind(codec.Uint64)     // uint64
	KindFloat32    = DataKind(codec.Float32)    // float32
	KindFloat64    = DataKind(codec.Float64)    // float64
	KindComplex64  = DataKind(codec.Complex64)  // complex64
	KindComplex128 = DataKind(codec.Complex128) // complex128
	KindString     = DataKind(codec.String)     // string, which may not be valid UTF-8
	KindBytes      = DataKind(codec.Bytes)      // []byte
	KindTime       = DataKind(codec.Time)       // time.Time
	KindArray      = DataKind(codec.Array)      // []any of Len elements, even if they are uint8
	KindSlice      = DataKind(codec.Slice)      // []any
	KindMap        = DataKind(codec.Map)        // [][2]any: key and value, in an order that depends only on the entries
	KindPointer    = DataKind(codec.Pointer)    // nil, or what Elem gives; a pointer to a nil pointer is nil too
	KindStruct     = DataKind(codec.Struct)     // map[string]any by field name; Fields gives the order
	KindOpaque     = DataKind(codec.Opaque)     // []byte: what MarshalBinary returned
)

// String returns the kind's name in lower case, such as "float64" or "struct".
func (k DataKind) String() string {
	if k == KindNone {
		return "none"
	}
	return codec.Kind(k).String()
}

// DataType describes the values of a [Cell], so that a program without their Go
// type can print or export them. It records shape alone: a named type has the
// DataType of its underlying type, unless it is opaque.
//
// The zero DataType has [KindNone]. A method that does not apply to a type's
// kind returns a zero result. Compare types with [DataType.Equal].
type DataType struct {
	_   [0]func()
	typ *codec.Type
}

// DataField is one field of a struct [DataType]. An embedded field has the name
// of its type, and is not flattened.
type DataField struct {
	Name string
	Type DataType
}

// noType stands in for the nil type of a zero DataType.
var noType codec.Type

func (t DataType) orNone() *codec.Type {
	if t.typ == nil {
		return &noType
	}
	return t.typ
}

// Kind returns the type's outermost shape.
func (t DataType) Kind() DataKind { return DataKind(t.orNone().Kind()) }

// Elem returns the type of an array's or slice's elements, of a map's values,
// or of what a pointer points to.
func (t DataType) Elem() DataType { return DataType{typ: t.orNone().Elem()} }

// Key returns the type of a map's keys.
func (t DataType) Key() DataType { return DataType{typ: t.orNone().Key()} }

// Len returns the length of an array.
func (t DataType) Len() int { return t.orNone().Len() }

// Name returns the Go name of an opaque type, such as "netip.Addr".
func (t DataType) Name() string { return t.orNone().Name() }

// Fields returns a struct's fields in order of declaration, in a new slice.
func (t DataType) Fields() []DataField {
	var fields []DataField
	for _, f := range t.orNone().Fields() {
		fields = append(fields, DataField{Name: f.Name, Type: DataType{typ: f.Type}})
	}
	return fields
}

// Equal reports whether t and other are exactly the same, down to the order of
// fields. One component may hold unequal types: see [NewComponent].
func (t DataType) Equal(other DataType) bool {
	return t.orNone().Descriptor() == other.orNone().Descriptor()
}

// String returns the type in a notation close to Go's, such as
// "struct{At time; Tags []string}", or "none" for the zero DataType.
func (t DataType) String() string { return t.typ.String() }
