package inspect

import (
	"reflect"
	"slices"
	"strconv"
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

// plottable lists the dotted paths to the numbers inside a component's values.
type plottable struct {
	Fields     []nameJSON `json:"fields"`
	Elements   []nameJSON `json:"elements"` // the paths that hold an index
	MoreFields bool       `json:"moreFields"`
}

// addRow adds the paths that one row has.
func (p *plottable) addRow(row rowstore.Row, name rowstore.ComponentName) {
	if cell, _ := row.Cell(name); cell.Len() > 0 && !numeric(cell.Type()) && decodable(row, cell) {
		p.add(&p.Fields, "", cell.Type(), cell.Any()[0])
	}
}

// add walks a type, and puts its numbers' paths in a list. The value, which may be
// nil, tells how many elements there are.
func (p *plottable) add(to *[]nameJSON, path string, t rowstore.DataType, v any) {
	if len(path) > maxTextBytes {
		return
	}
	if numeric(t) {
		switch name := nameOf(path); {
		case path == "" || slices.Contains(*to, name):
		case len(*to) == maxFields:
			p.MoreFields = true
		default:
			*to = append(*to, name)
		}
		return
	}
	if path != "" {
		path += "."
	}
	t = dereference(t)
	for _, f := range t.Fields() {
		p.add(to, path+f.Name, f.Type, partOf(v, f.Name))
	}
	elements, _ := v.([]any)
	for i, element := range elements[:min(len(elements), maxFields+1)] {
		p.add(&p.Elements, path+strconv.Itoa(i), t.Elem(), element)
	}
}

// partOf returns a field or an element of one of Cell.Any's values, or nil.
func partOf(v any, name string) any {
	switch v := v.(type) {
	case map[string]any:
		return v[name]
	case []any:
		return elementOf(v, name)
	case []byte:
		return elementOf(v, name)
	}
	return nil
}

func elementOf[T any](elements []T, index string) any {
	if i, err := strconv.ParseUint(index, 10, 64); err == nil && i < uint64(len(elements)) {
		return elements[i]
	}
	return nil
}

// roundoff returns what an integer loses by becoming a float64, and 0 for other numbers.
func roundoff(exact any) float64 {
	const low = 1<<11 - 1 // without these bits, any 64-bit integer fits
	switch n := exact.(type) {
	case int64:
		return float64(n&^low) - float64(n) + float64(n&low)
	case uint64:
		return float64(n&^low) - float64(n) + float64(n&low)
	}
	return 0
}

// numberAt returns the number at a dotted path in one of Cell.Any's values, exactly
// and as a float64.
func numberAt(v any, path string) (exact any, value float64, ok bool) {
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, ".")
		v = partOf(v, name)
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
