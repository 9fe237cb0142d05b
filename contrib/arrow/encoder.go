package rowstorearrow

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowstore-go/rowstore"
)

const (
	// maxDepth keeps a column within the 64 levels that Arrow IPC allows.
	maxDepth = 60
	// maxMapDepth bounds the nesting of Arrow maps. array.NewMapData builds a
	// map's values twice, so its cost doubles with each map inside another.
	maxMapDepth = 16
	// offsetSize is what a string, list or map takes besides its contents.
	offsetSize = 4
)

// A format is where the batches are going, which limits their types.
type format int

const (
	formatArrow format = iota
	formatParquet
)

// An encoder is an Arrow type, and the way to append to a builder of that type.
type encoder struct {
	typ      arrow.DataType
	nullSize int
	// putValue appends a value that is not nil, and returns about how many bytes
	// it took.
	putValue func(b array.Builder, v any) int
}

// put is putValue for a value that may be nil.
func (e *encoder) put(b array.Builder, v any) int {
	if v == nil {
		b.AppendNull()
		return e.nullSize
	}
	return e.putValue(b, v)
}

var (
	nullEncoder   = &encoder{typ: arrow.Null}
	stringEncoder = variable[string](arrow.BinaryTypes.String)
	binaryEncoder = variable[[]byte](arrow.BinaryTypes.Binary)

	int32Encoder     = fixed[int32](arrow.PrimitiveTypes.Int32, 4)
	int64Encoder     = fixed[int64](arrow.PrimitiveTypes.Int64, 8)
	float32Encoder   = fixed[float32](arrow.PrimitiveTypes.Float32, 4)
	float64Encoder   = fixed[float64](arrow.PrimitiveTypes.Float64, 8)
	timestampEncoder = fixed[arrow.Timestamp](arrow.FixedWidthTypes.Timestamp_ns, 8)

	scalarEncoders = map[rowstore.DataKind]*encoder{
		rowstore.KindNone:    nullEncoder,
		rowstore.KindBool:    fixed[bool](arrow.FixedWidthTypes.Boolean, 1),
		rowstore.KindInt8:    fixed[int8](arrow.PrimitiveTypes.Int8, 1),
		rowstore.KindInt16:   fixed[int16](arrow.PrimitiveTypes.Int16, 2),
		rowstore.KindInt32:   int32Encoder,
		rowstore.KindInt64:   int64Encoder,
		rowstore.KindUint8:   fixed[uint8](arrow.PrimitiveTypes.Uint8, 1),
		rowstore.KindUint16:  fixed[uint16](arrow.PrimitiveTypes.Uint16, 2),
		rowstore.KindUint32:  fixed[uint32](arrow.PrimitiveTypes.Uint32, 4),
		rowstore.KindUint64:  fixed[uint64](arrow.PrimitiveTypes.Uint64, 8),
		rowstore.KindFloat32: float32Encoder,
		rowstore.KindFloat64: float64Encoder,
		rowstore.KindString:  stringEncoder,
		rowstore.KindBytes:   binaryEncoder,
		rowstore.KindOpaque:  binaryEncoder,
		rowstore.KindComplex64: pair("real", float32Encoder, "imag", float32Encoder,
			func(c complex64) (any, any) { return real(c), imag(c) }),
		rowstore.KindComplex128: pair("real", float64Encoder, "imag", float64Encoder,
			func(c complex128) (any, any) { return real(c), imag(c) }),
	}
)

// newEncoder returns the encoder for values from Cell.Any that have a shape, and
// lie depth levels down in their column.
func newEncoder(s *shape, f format, depth int) (*encoder, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if s.widened {
		plain := *s
		plain.widened = false
		e, err := newEncoder(&plain, f, depth)
		if err != nil {
			return nil, err
		}
		return converted(e, s.widen), nil
	}
	switch s.kind {
	case rowstore.KindTime:
		return timeEncoder(s), nil
	case rowstore.KindArray, rowstore.KindSlice:
		// An array is not a fixed-size list, whose every null takes a whole
		// array's space.
		elem, err := newEncoder(s.elem, f, depth+1)
		if err != nil {
			return nil, err
		}
		return list[any](elem), nil
	case rowstore.KindMap:
		return mapEncoder(s, f, depth)
	case rowstore.KindStruct:
		return structEncoder(s, f, depth)
	}
	if e, ok := scalarEncoders[s.kind]; ok {
		return e, nil
	}
	return nil, fmt.Errorf("a value of kind %v %w", s.kind, ErrUnrepresentable)
}

// timelineEncoder returns the encoder for a timeline's int64 times.
func timelineEncoder(kind rowstore.TimelineKind, f format) *encoder {
	switch {
	case kind == rowstore.Timestamp:
		return converted(timestampEncoder, func(t int64) any { return arrow.Timestamp(t) })
	case kind == rowstore.Duration && f != formatParquet:
		return converted(fixed[arrow.Duration](arrow.FixedWidthTypes.Duration_ns, 8),
			func(t int64) any { return arrow.Duration(t) })
	}
	return int64Encoder
}

func timeEncoder(s *shape) *encoder {
	switch {
	case !s.notNanos:
		return converted(timestampEncoder, func(t time.Time) any { return arrow.Timestamp(t.UnixNano()) })
	case !s.notMicros:
		return converted(fixed[arrow.Timestamp](arrow.FixedWidthTypes.Timestamp_us, 8),
			func(t time.Time) any { return arrow.Timestamp(t.UnixMicro()) })
	}
	return pair("seconds", int64Encoder, "nanos", int32Encoder,
		func(t time.Time) (any, any) { return t.Unix(), int32(t.Nanosecond()) })
}

func mapEncoder(s *shape, f format, depth int) (*encoder, error) {
	key, err := newEncoder(s.key, f, depth+2)
	if err != nil {
		return nil, err
	}
	value, err := newEncoder(s.elem, f, depth+2)
	if err != nil {
		return nil, err
	}
	if !s.plainKeys || depth > maxMapDepth {
		return list[[2]any](pair("key", key, "value", value, func(e [2]any) (any, any) { return e[0], e[1] })), nil
	}
	return &encoder{arrow.MapOf(key.typ, value.typ), offsetSize, func(b array.Builder, v any) int {
		mb, size := b.(*array.MapBuilder), offsetSize
		mb.Append(true)
		for _, e := range v.([][2]any) {
			size += key.put(mb.KeyBuilder(), e[0]) + value.put(mb.ItemBuilder(), e[1])
		}
		return size
	}}, nil
}

func structEncoder(s *shape, f format, depth int) (*encoder, error) {
	if len(s.order) == 0 && f == formatParquet {
		return nil, errEmptyStruct
	}
	if len(s.order) == 0 && depth > 0 { // as in a set; DuckDB refuses a struct with no fields
		return converted(scalarEncoders[rowstore.KindBool], func(map[string]any) any { return true }), nil
	}
	// Clashes are settled in sorted order, which the order of rows cannot change.
	sorted := slices.Sorted(slices.Values(s.order))
	renamed := distinct(sorted)
	fields, children := make([]arrow.Field, len(s.order)), make([]*encoder, len(s.order))
	nullSize := 1
	for i, name := range s.order {
		if !utf8.ValidString(name) {
			return nil, errInvalidUTF8
		}
		child, err := newEncoder(s.fields[name], f, depth+1)
		if err != nil {
			return nil, err
		}
		at, _ := slices.BinarySearch(sorted, name)
		fields[i] = arrow.Field{Name: renamed[at], Type: child.typ, Nullable: true,
			Metadata: arrow.NewMetadata([]string{nameKey}, []string{name})}
		children[i] = child
		nullSize += child.nullSize
	}
	return &encoder{arrow.StructOf(fields...), nullSize, func(b array.Builder, v any) int {
		sb, values, size := b.(*array.StructBuilder), v.(map[string]any), 1
		sb.Append(true)
		for i, child := range children {
			size += child.put(sb.FieldBuilder(i), values[s.order[i]])
		}
		return size
	}}, nil
}

func fixed[T any](typ arrow.DataType, size int) *encoder {
	return &encoder{typ, size, func(b array.Builder, v any) int {
		b.(interface{ Append(T) }).Append(v.(T))
		return size
	}}
}

func variable[T string | []byte](typ arrow.DataType) *encoder {
	return &encoder{typ, offsetSize, func(b array.Builder, v any) int {
		b.(interface{ Append(T) }).Append(v.(T))
		return offsetSize + len(v.(T))
	}}
}

// converted encodes a T as e does the result of convert.
func converted[T any](e *encoder, convert func(T) any) *encoder {
	return &encoder{e.typ, e.nullSize, func(b array.Builder, v any) int {
		return e.put(b, convert(v.(T)))
	}}
}

// list encodes a []T.
func list[T any](elem *encoder) *encoder {
	return &encoder{arrow.ListOf(elem.typ), offsetSize, func(b array.Builder, v any) int {
		lb, size := b.(*array.ListBuilder), offsetSize
		lb.Append(true)
		for _, e := range v.([]T) {
			size += elem.put(lb.ValueBuilder(), e)
		}
		return size
	}}
}

// pair encodes a T as a struct of the two parts that split gives.
func pair[T any](name0 string, e0 *encoder, name1 string, e1 *encoder, split func(T) (any, any)) *encoder {
	typ := arrow.StructOf(
		arrow.Field{Name: name0, Type: e0.typ, Nullable: true},
		arrow.Field{Name: name1, Type: e1.typ, Nullable: true},
	)
	return &encoder{typ, e0.nullSize + e1.nullSize, func(b array.Builder, v any) int {
		sb := b.(*array.StructBuilder)
		sb.Append(true)
		v0, v1 := split(v.(T))
		return e0.put(sb.FieldBuilder(0), v0) + e1.put(sb.FieldBuilder(1), v1)
	}}
}
