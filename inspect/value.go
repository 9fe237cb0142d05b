package inspect

import (
	"fmt"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore"
)

// cellText returns a cell's values, exactly unless it reports that they are cut.
func cellText(row rowstore.Row, cell rowstore.Cell) (text string, cut bool) {
	switch {
	case cell.Len() == 0:
		return "", false
	case !decodable(row, cell):
		text, _ = shorten(strings.TrimPrefix(cell.String(), string(cell.Component())+"="))
		return text, true
	case cell.Len() == 1:
		return shorten(string(appendValue(nil, cell.Type(), cell.Any()[0])))
	}
	return shorten(string(appendValues(nil, cell.Type(), cell.Any())))
}

// decodable reports whether Cell.Any, which copies everything, is affordable. A
// cell does not tell its size, so either its row or its type must bound it.
func decodable(row rowstore.Row, cell rowstore.Cell) bool {
	return row.SizeBytes() <= maxDecodedRowBytes || cell.Len() <= maxDecodedScalars/scalars(cell.Type())
}

// scalars counts what one value decodes to: at least 1, and just over
// maxDecodedScalars if that is too many or the type does not say.
func scalars(t rowstore.DataType) int {
	const many = maxDecodedScalars + 1
	n := 1
	switch t.Kind() {
	case rowstore.KindString, rowstore.KindBytes, rowstore.KindOpaque, rowstore.KindSlice, rowstore.KindMap:
		return many
	case rowstore.KindPointer:
		return scalars(t.Elem())
	case rowstore.KindArray:
		n += min(t.Len(), many) * scalars(t.Elem())
	case rowstore.KindStruct:
		for _, f := range t.Fields() {
			n += scalars(f.Type)
		}
	}
	return min(n, many)
}

// appendValue formats one of Cell.Any's values. It may stop anywhere past maxTextBytes.
func appendValue(b []byte, t rowstore.DataType, v any) []byte {
	if t.Kind() == rowstore.KindPointer && v != nil {
		return appendValue(b, t.Elem(), v)
	}
	switch v := v.(type) {
	case nil:
		return append(b, "nil"...)
	case string:
		return fmt.Appendf(b, "%.*q", maxTextBytes, v)
	case []byte:
		return fmt.Appendf(b, "0x%x", v[:min(len(v), maxTextBytes)])
	case time.Time:
		return v.AppendFormat(b, time.RFC3339Nano)
	case []any:
		return appendValues(b, t.Elem(), v)
	case [][2]any:
		return appendEach(b, "{}", v, func(b []byte, entry [2]any) []byte {
			return appendValue(append(appendValue(b, t.Key(), entry[0]), ": "...), t.Elem(), entry[1])
		})
	case map[string]any:
		return appendEach(b, "{}", t.Fields(), func(b []byte, f rowstore.DataField) []byte {
			return appendValue(append(b, f.Name+": "...), f.Type, v[f.Name])
		})
	}
	return fmt.Append(b, v)
}

func appendValues(b []byte, t rowstore.DataType, values []any) []byte {
	return appendEach(b, "[]", values, func(b []byte, v any) []byte { return appendValue(b, t, v) })
}

func appendEach[T any](b []byte, brackets string, items []T, appendItem func([]byte, T) []byte) []byte {
	b = append(b, brackets[0])
	for i, item := range items {
		if len(b) > maxTextBytes {
			return b
		}
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendItem(b, item)
	}
	return append(b, brackets[1])
}
