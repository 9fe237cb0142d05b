package inspect

import (
	"fmt"
	"strings"

	"github.com/rowstore-go/rowstore"
)

func dereference(t rowstore.DataType) rowstore.DataType {
	for t.Kind() == rowstore.KindPointer {
		t = t.Elem()
	}
	return t
}

// numeric reports whether values of t can be plotted.
func numeric(t rowstore.DataType) bool {
	switch dereference(t).Kind() {
	case rowstore.KindBool, rowstore.KindFloat32, rowstore.KindFloat64,
		rowstore.KindInt8, rowstore.KindInt16, rowstore.KindInt32, rowstore.KindInt64,
		rowstore.KindUint8, rowstore.KindUint16, rowstore.KindUint32, rowstore.KindUint64:
		return true
	}
	return false
}

// appendNumericFields adds the dotted paths of a struct's numeric fields, at any depth.
func appendNumericFields(paths []nameJSON, prefix string, t rowstore.DataType) []nameJSON {
	for _, f := range dereference(t).Fields() {
		switch path := prefix + f.Name; {
		case len(paths) == maxFields:
			return paths
		case len(path) > maxTextBytes:
		case numeric(f.Type):
			paths = append(paths, nameOf(path))
		default:
			paths = appendNumericFields(paths, path+".", f.Type)
		}
	}
	return paths
}

// numberAt returns, exactly, the number at a dotted path in one of Cell.Any's values.
func numberAt(v any, path string) (string, bool) {
	for path != "" {
		fields, _ := v.(map[string]any)
		var name string
		name, path, _ = strings.Cut(path, ".")
		v = fields[name]
	}
	switch v := v.(type) {
	case bool:
		if v {
			return "1", true
		}
		return "0", true
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64:
		return fmt.Sprint(v), true
	}
	return "", false
}
