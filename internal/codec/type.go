package codec

import (
	"strconv"
	"strings"
)

// Kind is the outermost shape of a [Type].
type Kind uint8

// The kinds. Their numbers are part of the format.
const (
	Invalid Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128
	String
	Bytes
	Time
	Array
	Slice
	Map
	Pointer
	Struct
	Opaque
)

var kindNames = [...]string{
	"invalid", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
	"float32", "float64", "complex64", "complex128", "string", "bytes", "time",
	"array", "slice", "map", "pointer", "struct", "opaque",
}

// String returns the kind's name in lower case.
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return "kind(" + strconv.Itoa(int(k)) + ")"
}

// Type describes encoded values. It is immutable. Equal types need not be the
// same pointer: compare descriptors.
type Type struct {
	descriptor string
	kind       Kind
	fixed      bool // every value takes exactly minSize bytes
	anyBits    bool // fixed, and any bytes of that length are a value
	minSize    int  // at least 1
	length     int
	key, elem  *Type
	fields     []Field
	byName     map[string]int // index into fields
	name       string
}

// Field is one field of a struct type.
type Field struct {
	Name string
	Type *Type
}

// Descriptor returns the canonical binary form, which [ParseType] reads. Types
// are equal exactly when their descriptors are.
func (t *Type) Descriptor() string { return t.descriptor }

// FixedSize returns the encoded size of every value, or -1 if it varies.
func (t *Type) FixedSize() int {
	if t.fixed {
		return t.minSize
	}
	return -1
}

// Kind returns the type's kind.
func (t *Type) Kind() Kind { return t.kind }

// Elem returns the element type of an array, slice, map or pointer, or nil.
func (t *Type) Elem() *Type { return t.elem }

// Key returns the key type of a map, or nil.
func (t *Type) Key() *Type { return t.key }

// Len returns the length of an array, or 0.
func (t *Type) Len() int { return t.length }

// Fields returns the fields of a struct, or nil. The slice is read-only.
func (t *Type) Fields() []Field { return t.fields }

// Name returns the Go name of an opaque type, or "".
func (t *Type) Name() string { return t.name }

// isEmpty reports whether values hold nothing, and so are one zero byte.
func (t *Type) isEmpty() bool {
	return t.kind == Array && t.length == 0 || t.kind == Struct && len(t.fields) == 0
}

// fieldIndex returns the index of the named field, trying hint first.
func (t *Type) fieldIndex(name string, hint int) (int, bool) {
	if hint < len(t.fields) && t.fields[hint].Name == name {
		return hint, true
	}
	i, ok := t.byName[name]
	return i, ok
}

// String returns the type in a notation close to Go's, or "none" for nil.
func (t *Type) String() string {
	if t == nil {
		return "none"
	}
	var b strings.Builder
	t.write(&b)
	return b.String()
}

func (t *Type) write(b *strings.Builder) {
	switch t.kind {
	case Bytes:
		b.WriteString("[]byte")
	case Array:
		b.WriteString("[" + strconv.Itoa(t.length) + "]")
	case Slice:
		b.WriteString("[]")
	case Pointer:
		b.WriteByte('*')
	case Map:
		b.WriteString("map[")
		t.key.write(b)
		b.WriteByte(']')
	case Struct:
		b.WriteString("struct{")
		for i, f := range t.fields {
			if i > 0 {
				b.WriteString("; ")
			}
			b.WriteString(f.Name + " ")
			f.Type.write(b)
		}
		b.WriteByte('}')
	case Opaque:
		b.WriteString("opaque(" + t.name + ")")
	default:
		b.WriteString(t.kind.String())
	}
	if t.elem != nil {
		t.elem.write(b)
	}
}
