package codec

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// IsNumber reports whether a kind is a bool, an integer or a float.
func (k Kind) IsNumber() bool { return Bool <= k && k <= Float64 }

// FieldAt returns the type at a path of field names and indexes joined by dots, which is t
// itself for "". It returns nil if there is no such field.
func (t *Type) FieldAt(path string) *Type { return t.NumberAt(path).field }

// A Number finds one number in values of some type.
type Number struct {
	field  *Type  // nil if they lack it
	steps  []step // as far as the last value of varying size before it,
	offset int    // and the bytes after that
}

// A step passes some bytes, and then a value or the first elements of an array or slice.
type step struct {
	offset int
	typ    *Type
	index  int // of the element to stop at, or -1 to pass the whole value
}

// NumberAt returns the Number at a path; see [Type.FieldAt].
func (t *Type) NumberAt(path string) (n Number) {
	pass := func(t *Type, index int) { n.steps, n.offset = append(n.steps, step{n.offset, t, index}), 0 }
	for name := range strings.SplitSeq(path, ".") {
		if path == "" {
			break
		}
		if t = t.spelled(); t.kind == Array || t.kind == Slice {
			i, err := strconv.Atoi(name)
			switch {
			case err != nil || i < 0 || name != strconv.Itoa(i) || t.kind == Array && i >= t.length:
				return Number{}
			case t.fixed:
				n.offset += i * t.elem.minSize
			default:
				pass(t, i)
			}
			t = t.elem
			continue
		}
		i, ok := t.fieldIndex(name, 0)
		if !ok {
			return Number{}
		}
		for _, f := range t.fields[:i] {
			if f.Type.fixed {
				n.offset += f.Type.minSize
			} else {
				pass(f.Type, -1)
			}
		}
		t = t.fields[i].Type
	}
	n.field = t
	return n
}

// Read returns the number in the first of some valid values. It is false if their type lacks
// the field, or a slice is too short. If the type has the field, that must be a number.
func (n *Number) Read(data []byte) (float64, bool) {
	if n.field == nil {
		return 0, false
	}
	r := buffer{data: data}
	for _, s := range n.steps {
		switch r.pos += s.offset; {
		case s.index < 0:
			r.skip(s.typ)
		case s.index >= r.length(s.typ):
			return 0, false
		default:
			r.skipElems(s.typ, s.index)
		}
	}
	return readNumber(n.field.kind, data[r.pos+n.offset:]), true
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
