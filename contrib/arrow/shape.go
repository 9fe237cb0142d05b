package rowstorearrow

import (
	"math"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/rowstore-go/rowstore"
)

// A shape is the union of the types met at one place in a component, with what
// the values there ask of its Arrow type. Pointers leave no trace in it, since
// everything is nullable.
type shape struct {
	kind      rowstore.DataKind
	key, elem *shape
	fields    map[string]*shape
	order     []string // of fields, as first met

	widened   bool // some values are of a narrower kind
	plainKeys bool // a map's keys can be neither null nor equal once exported
	needsScan bool // there is a string or a time here or below
	hasFloats bool // here or below
	notNanos  bool // some time does not fit timestamp[ns]
	notMicros bool // some time does not fit timestamp[us]
}

// numberTypes are the Go types that Cell.Any gives the numbers that can widen.
var numberTypes = map[rowstore.DataKind]reflect.Type{
	rowstore.KindInt8: reflect.TypeFor[int8](), rowstore.KindUint8: reflect.TypeFor[uint8](),
	rowstore.KindInt16: reflect.TypeFor[int16](), rowstore.KindUint16: reflect.TypeFor[uint16](),
	rowstore.KindInt32: reflect.TypeFor[int32](), rowstore.KindUint32: reflect.TypeFor[uint32](),
	rowstore.KindInt64: reflect.TypeFor[int64](), rowstore.KindUint64: reflect.TypeFor[uint64](),
	rowstore.KindFloat32: reflect.TypeFor[float32](), rowstore.KindFloat64: reflect.TypeFor[float64](),
}

// widen returns a value from Cell.Any as one of the shape's own kind.
func (s *shape) widen(v any) any {
	if s.kind != rowstore.KindSlice {
		return reflect.ValueOf(v).Convert(numberTypes[s.kind]).Interface()
	}
	bytes, ok := v.([]byte)
	if !ok {
		return v
	}
	list := make([]any, len(bytes))
	for i, b := range bytes {
		list[i] = b
	}
	return list
}

// unite widens s to hold values of type t.
func (s *shape) unite(t rowstore.DataType) {
	for t.Kind() == rowstore.KindPointer {
		t = t.Elem()
	}
	// A store has two kinds in one place only if one widens to the other.
	switch kind := t.Kind(); {
	case s.kind == rowstore.KindNone || s.kind == kind:
		s.kind = kind
	case kind == rowstore.KindBytes || s.kind == rowstore.KindBytes: // beside a slice of wider integers
		if s.elem == nil {
			s.elem = new(shape)
		}
		s.kind, s.widened, s.elem.widened = rowstore.KindSlice, true, true
		if kind == rowstore.KindBytes {
			return
		}
	default:
		if s.widened = true; numberTypes[kind].Size() > numberTypes[s.kind].Size() {
			s.kind = kind
		}
	}
	switch s.kind {
	case rowstore.KindString, rowstore.KindTime:
		s.needsScan = true
	case rowstore.KindFloat32, rowstore.KindFloat64, rowstore.KindComplex64, rowstore.KindComplex128:
		s.hasFloats = true
	case rowstore.KindArray, rowstore.KindSlice:
		if s.elem == nil {
			s.elem = new(shape)
		}
		s.uniteChild(s.elem, t.Elem())
	case rowstore.KindMap:
		if s.key == nil {
			s.key, s.elem, s.plainKeys = new(shape), new(shape), isPlainKey(t.Key().Kind())
		}
		s.uniteChild(s.key, t.Key())
		s.uniteChild(s.elem, t.Elem())
	case rowstore.KindStruct:
		if s.fields == nil {
			s.fields = map[string]*shape{}
		}
		for _, f := range t.Fields() {
			if s.fields[f.Name] == nil {
				s.fields[f.Name] = new(shape)
				s.order = append(s.order, f.Name)
			}
			s.uniteChild(s.fields[f.Name], f.Type)
		}
	}
}

func (s *shape) uniteChild(child *shape, t rowstore.DataType) {
	child.unite(t)
	s.needsScan = s.needsScan || child.needsScan
	s.hasFloats = s.hasFloats || child.hasFloats
}

// isPlainKey reports whether distinct Go keys of a kind stay distinct and not
// null, as an Arrow map requires. NaNs, pointers and one instant in two zones,
// for example, do not.
func isPlainKey(k rowstore.DataKind) bool {
	switch k {
	case rowstore.KindBool, rowstore.KindString,
		rowstore.KindInt8, rowstore.KindInt16, rowstore.KindInt32, rowstore.KindInt64,
		rowstore.KindUint8, rowstore.KindUint16, rowstore.KindUint32, rowstore.KindUint64:
		return true
	}
	return false
}

var (
	minNanos, maxNanos   = time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)
	minMicros, maxMicros = time.UnixMicro(math.MinInt64), time.UnixMicro(math.MaxInt64)
)

// scan notes the times in a value from Cell.Any, and reports whether its strings
// are all valid UTF-8.
func (s *shape) scan(v any) bool {
	if !s.needsScan {
		return true
	}
	switch v := v.(type) {
	case string:
		return utf8.ValidString(v)
	case time.Time:
		s.notNanos = s.notNanos || v.Before(minNanos) || v.After(maxNanos)
		s.notMicros = s.notMicros || v.Before(minMicros) || v.After(maxMicros) || v.Nanosecond()%1000 != 0
	case []any:
		for _, e := range v {
			if !s.elem.scan(e) {
				return false
			}
		}
	case [][2]any:
		for _, e := range v {
			if !s.key.scan(e[0]) || !s.elem.scan(e[1]) {
				return false
			}
		}
	case map[string]any:
		for name, e := range v {
			if !s.fields[name].scan(e) {
				return false
			}
		}
	}
	return true
}
