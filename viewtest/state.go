package viewtest

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore"
)

// flatten returns a line for each leaf of a state, such as `state["a"].rows = 2`.
// Two states are equal if their lines are. Unlike a comparison in place, that
// copes with NaN keys, takes a copy, and shows where two states differ.
func flatten[S any](state S) []string {
	f := flattener{open: map[reference]bool{}}
	f.walk("state", reflect.ValueOf(&state).Elem())
	slices.Sort(f.lines)
	return f.lines
}

type flattener struct {
	lines []string
	open  map[reference]bool // those on the path being walked, to end cycles
}

type reference struct {
	typ     reflect.Type
	address uintptr
	length  int
}

func (f *flattener) leaf(path, text string) { f.lines = append(f.lines, path+" = "+text) }

func (f *flattener) walk(path string, v reflect.Value) {
	v = exposed(v)
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		f.follow(path, v)
	case reflect.Array:
		f.elements(path, v)
	case reflect.Struct:
		f.fields(path, v)
	case reflect.Interface:
		if v.IsNil() {
			f.leaf(path, "nil")
		} else {
			f.walk(path+".("+v.Elem().Type().String()+")", v.Elem())
		}
	default:
		f.leaf(path, scalar(v))
	}
}

func (f *flattener) follow(path string, v reflect.Value) {
	ref := reference{typ: v.Type(), address: v.Pointer()}
	if v.Kind() != reflect.Pointer {
		ref.length = v.Len()
	}
	if f.open[ref] {
		f.leaf(path, "a cycle")
		return
	}
	f.open[ref] = true
	defer delete(f.open, ref)

	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		f.leaf(path, "nil")
	case v.Kind() == reflect.Pointer && v.Elem().Kind() != reflect.Struct:
		f.walk("(*"+path+")", v.Elem())
	case v.Kind() == reflect.Pointer:
		f.walk(path, v.Elem())
	case v.Kind() == reflect.Slice || v.Len() == 0:
		f.elements(path, v)
	default:
		for key, elem := range v.Seq2() {
			f.walk(path+"["+f.inline(key)+"]", elem)
		}
	}
}

func (f *flattener) elements(path string, v reflect.Value) {
	if v.Len() == 0 {
		f.leaf(path, "empty")
	}
	for i := range v.Len() {
		f.walk(path+"["+strconv.Itoa(i)+"]", v.Index(i))
	}
}

// fields stops at the types whose memory is not their meaning.
func (f *flattener) fields(path string, v reflect.Value) {
	switch x := v.Addr().Interface().(type) {
	case *rowstore.Row:
		data, _ := x.MarshalBinary() // String cuts long values off, but does give a malformed row's error
		f.leaf(path, fmt.Sprintf("%v, checksum %08x", *x, crc32.ChecksumIEEE(data)))
	case *rowstore.Cell:
		f.walk(path+".("+string(x.Component())+")", reflect.ValueOf(x.Any()))
	case *rowstore.RowID, *rowstore.Timeline, *rowstore.DataType:
		f.leaf(path, fmt.Sprint(x))
	case *time.Time:
		f.leaf(path, x.UTC().Format(time.RFC3339Nano))
	default:
		if v.NumField() == 0 {
			f.leaf(path, "{}")
		}
		for i := range v.NumField() {
			f.walk(path+"."+v.Type().Field(i).Name, v.Field(i))
		}
	}
}

// inline returns a map's key on one line.
func (f *flattener) inline(key reflect.Value) string {
	sub := flattener{open: f.open}
	sub.walk("", key)
	slices.Sort(sub.lines)
	return strings.TrimPrefix(strings.Join(sub.lines, ", "), " = ")
}

// scalar avoids String methods, which may hide a difference. Adding zero to a
// float turns -0 into 0.
func scalar(v reflect.Value) string {
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return fmt.Sprint(v.Float() + 0)
	case v.CanComplex():
		return fmt.Sprint(v.Complex() + 0)
	case v.Kind() == reflect.String:
		return strconv.Quote(v.String())
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case v.IsNil():
		return "nil"
	}
	return "a " + v.Kind().String()
}

// exposed returns v as an addressable value that may be read in full even if
// it came from an unexported field. A value with no address never did, because
// its parent was exposed first.
func exposed(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	}
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// difference lists the first few lines that only one of two states has.
func difference(got, want []string) string {
	return surplus("got: ", got, want) + surplus("want:", want, got)
}

func surplus(label string, lines, others []string) string {
	const limit = 6
	matches := map[string]int{}
	for _, line := range others {
		matches[line]++
	}
	var extra []string
	for _, line := range lines {
		if matches[line]--; matches[line] < 0 {
			extra = append(extra, line)
		}
	}
	if len(extra) == 0 {
		extra = []string{"nothing there"}
	} else if len(extra) > limit {
		extra = append(extra[:limit], fmt.Sprintf("and %d more", len(extra)-limit))
	}
	return "\n  " + label + " " + strings.Join(extra, "\n        ")
}
