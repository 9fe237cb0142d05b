package codec

import (
	"encoding/binary"
	"strings"
)

// IsNumber reports whether a kind is a bool, an integer or a float.
func (k Kind) IsNumber() bool { return Bool <= k && k <= Float64 }

// FieldAt returns the type at a path of field names joined by dots, which is t
// itself for "". It returns nil if there is no such field.
func (t *Type) FieldAt(path string) *Type { return t.NumberAt(path).field }

// A Number finds one number in values of some type.
type Number struct {
	field   *Type   // nil if they lack it
	skipped []*Type // the values that come before it, as far as the last of varying size,
	offset  int     // and the bytes after those
}

// NumberAt returns the Number at a path; see [Type.FieldAt].
func (t *Type) NumberAt(path string) (n Number) {
	var before []*Type
	for name := range strings.SplitSeq(path, ".") {
		if path == "" {
			break
		}
		i, ok := t.fieldIndex(name, 0)
		if !ok {
			return Number{}
		}
		for _, f := range t.fields[:i] {
			before = append(before, f.Type)
			n.offset += f.Type.minSize
			if !f.Type.fixed {
				n.skipped, n.offset = before, 0
			}
		}
		t = t.fields[i].Type
	}
	n.field = t
	return n
}

// Read returns the number in the first of some valid values, or 0 if their type
// lacks it. If it has the field, that must be a number.
func (n *Number) Read(data []byte) float64 {
	if n.field == nil {
		return 0
	}
	r := buffer{data: data}
	for _, t := range n.skipped {
		r.skip(t)
	}
	return readNumber(n.field.kind, data[r.pos+n.offset:])
}

// NumberInWord returns the number of a kind whose encoding starts a word's memory.
func NumberInWord(kind Kind, word int64) float64 {
	var data [8]byte
	binary.NativeEndian.PutUint64(data[:], uint64(word))
	return readNumber(kind, data[:])
}

func readNumber(kind Kind, data []byte) float64 {
	switch kind {
	case Float64:
		return readFloat64(data)
	case Float32:
		return float64(readFloat32(data))
	case Int64:
		return float64(int64(le.Uint64(data)))
	case Uint64:
		return float64(le.Uint64(data))
	case Int32:
		return float64(int32(le.Uint32(data)))
	case Uint32:
		return float64(le.Uint32(data))
	case Int16:
		return float64(int16(le.Uint16(data)))
	case Uint16:
		return float64(le.Uint16(data))
	case Int8:
		return float64(int8(data[0]))
	}
	return float64(data[0])
}
