package inspect

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rowstore-go/rowstore/live"
)

var livePackage = reflect.TypeFor[live.Tx]().PkgPath()

// valueText is the text of a table's value, valid and at most about maxTextBytes long.
func valueText(v any) string {
	text, _ := shorten(strings.ToValidUTF8(format(v, maxTextBytes), "\uFFFD"))
	return text
}

// format writes any Go value for people, and may stop anywhere past limit bytes. Unlike
// fmt, it does bounded work on a huge value, and ends on one that contains itself.
func format(v any, limit int) string {
	f := formatter{limit: limit}
	f.value(reflect.ValueOf(v), false)
	return string(f.text)
}

// A formatter writes something before each step down into a value, so its limit also
// bounds the depth.
type formatter struct {
	text  []byte
	limit int
}

func (f *formatter) full() bool { return len(f.text) > f.limit }

func (f *formatter) write(s string) { f.text = append(f.text, s[:min(len(s), f.limit+1)]...) }

func (f *formatter) value(v reflect.Value, quoted bool) {
	if f.full() {
		return
	}
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		f.write("nil")
		return
	}
	if f.byMethod(v) {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if quoted {
			f.text = fmt.Appendf(f.text, "%.*q", f.limit, v.String())
		} else {
			f.write(v.String())
		}
	case reflect.Pointer:
		f.write("&")
		f.value(v.Elem(), true)
	case reflect.Slice, reflect.Array:
		f.each("[", "]", v.Len(), func(i int) { f.value(v.Index(i), true) })
	case reflect.Map:
		f.entries(v)
	case reflect.Struct:
		f.fields(v)
	case reflect.Int, reflect.Int64:
		f.text = strconv.AppendInt(f.text, v.Int(), 10)
	default:
		f.text = fmt.Append(f.text, v)
	}
}

// byMethod writes what v's Error or String method returns, and reports whether it has one.
func (f *formatter) byMethod(v reflect.Value) (has bool) {
	if v.Type().NumMethod() == 0 || !v.CanInterface() {
		return false
	}
	defer func() {
		if recover() != nil {
			f.write("(a method of " + v.Type().String() + " panicked)")
			has = true
		}
	}()
	switch v := v.Interface().(type) {
	case error:
		f.write(v.Error())
	case fmt.Stringer:
		f.write(v.String())
	default:
		return false
	}
	return true
}

func (f *formatter) fields(v reflect.Value) {
	t := v.Type()
	if t.PkgPath() == livePackage && strings.HasPrefix(t.Name(), "Pair[") {
		f.each("(", ")", 2, func(i int) { f.value(v.Field(i), false) })
		return
	}
	f.each("{", "}", t.NumField(), func(i int) {
		f.write(t.Field(i).Name + ": ")
		f.value(v.Field(i), true)
	})
}

// entries sorts a map's keys, if they are strings or integers, so that its text holds still.
func (f *formatter) entries(m reflect.Value) {
	var entries [][2]reflect.Value
	for it := m.MapRange(); len(entries) <= (f.limit-len(f.text))/len(": , ") && it.Next(); {
		entries = append(entries, [2]reflect.Value{it.Key(), it.Value()})
	}
	slices.SortFunc(entries, func(x, y [2]reflect.Value) int {
		switch a, b := x[0], y[0]; {
		case a.Kind() == reflect.String:
			return cmp.Compare(a.String(), b.String())
		case a.CanInt():
			return cmp.Compare(a.Int(), b.Int())
		case a.CanUint():
			return cmp.Compare(a.Uint(), b.Uint())
		}
		return 0
	})
	f.each("{", "}", len(entries), func(i int) {
		f.value(entries[i][0], true)
		f.write(": ")
		f.value(entries[i][1], true)
	})
}

func (f *formatter) each(opening, closing string, n int, item func(int)) {
	f.write(opening)
	for i := 0; i < n && !f.full(); i++ {
		if i > 0 {
			f.write(", ")
		}
		item(i)
	}
	f.write(closing)
}
