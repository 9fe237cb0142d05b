package rowstore

import "github.com/rowstore-go/rowstore/internal/codec"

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
