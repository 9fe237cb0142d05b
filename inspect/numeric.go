package inspect

import (
	"reflect"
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

// numberAt returns the number at a dotted path in one of Cell.Any's values, exactly
// and as a float64.
func numberAt(v any, path string) (exact any, value float64, ok bool) {
	for path != "" {
		fields, _ := v.(map[string]any)
		var name string
		name, path, _ = strings.Cut(path, ".")
		v = fields[name]
	}
	switch n := reflect.ValueOf(v); {
	case v == true:
		return 1, 1, true
	case v == false:
		return 0, 0, true
	case n.CanInt():
		return v, float64(n.Int()), true
	case n.CanUint():
		return v, float64(n.Uint()), true
	case n.CanFloat():
		return v, n.Float(), true
	}
	return nil, 0, false
}
