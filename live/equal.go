package live

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
)

// equalFunc returns a function that compares what its arguments point to as
// [reflect.DeepEqual] does, except that floats are compared by their bits.
func equalFunc[V any]() func(a, b *V) bool {
	deep := func(a, b *V) bool {
		var c comparison
		return c.equal(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem())
	}
	switch t := reflect.TypeFor[V](); {
	case holds(t, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func):
		return deep
	case holds(t, floatKinds...):
		// Values that differ under == do differ, unless there is a NaN.
		return func(a, b *V) bool { return (any(*a) == any(*b) || hasNaN(any(*a))) && deep(a, b) }
	}
	return func(a, b *V) bool { return any(*a) == any(*b) }
}

var floatKinds = []reflect.Kind{reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128}

// holds reports whether a type, or any of its fields or array elements, is of one of some
// kinds. A blank field counts too, because == passes over it.
func holds(t reflect.Type, kinds ...reflect.Kind) bool {
	switch t.Kind() {
	case reflect.Array:
		return holds(t.Elem(), kinds...)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Name == "_" || holds(field.Type, kinds...) {
				return true
			}
		}
	}
	return slices.Contains(kinds, t.Kind())
}

// A comparison remembers the references that it has followed, once they are so many
// that there may be a cycle.
type comparison struct {
	followed int
	seen     map[visit]bool
}

type visit struct {
	a, b uintptr
	len  int
	typ  reflect.Type
}

func (c *comparison) equal(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		x := a.Float()
		return sameBits(x, b.Float()) && (!hasNaN(x) || sameMemory(a, b))
	case reflect.Complex64, reflect.Complex128:
		x, y := a.Complex(), b.Complex()
		return sameBits(real(x), real(y)) && sameBits(imag(x), imag(y)) && (!hasNaN(x) || sameMemory(a, b))
	case reflect.Struct:
		for i := range a.NumField() {
			if !c.equal(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		return c.equalElements(a, b)
	case reflect.Func:
		return a.IsNil() && b.IsNil()
	case reflect.Interface, reflect.Pointer, reflect.Slice, reflect.Map:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return c.equalReferents(a, b)
	}
	return a.Equal(b)
}

func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

// sameMemory tells a signalling NaN of 32 bits from a quiet one, which it becomes when
// reflection widens it. Where reflection cannot reach their memory, it takes them as equal.
func sameMemory(a, b reflect.Value) bool {
	memory := func(v reflect.Value) []byte {
		if !v.CanAddr() {
			copied := reflect.New(v.Type()).Elem()
			copied.Set(v)
			v = copied
		}
		return reflect.SliceAt(reflect.TypeFor[byte](), v.Addr().UnsafePointer(), int(v.Type().Size())).Bytes()
	}
	return !a.CanAddr() && !a.CanInterface() || slices.Equal(memory(a), memory(b))
}

func (c *comparison) equalReferents(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Interface:
		return a.Elem().Type() == b.Elem().Type() && c.equal(a.Elem(), b.Elem())
	case reflect.Pointer:
		return c.isSettled(a, b, 0) || c.equal(a.Elem(), b.Elem())
	case reflect.Slice:
		if a.Type().Elem().Kind() == reflect.Uint8 {
			return slices.Equal(a.Bytes(), b.Bytes())
		}
		return a.Len() == b.Len() && (c.isSettled(a, b, a.Len()) || c.equalElements(a, b))
	}
	return a.Len() == b.Len() && (c.isSettled(a, b, 0) || c.equalMaps(a, b))
}

// isSettled reports whether two references are the same, or are being compared already.
func (c *comparison) isSettled(a, b reflect.Value, length int) bool {
	v := visit{a.Pointer(), b.Pointer(), length, a.Type()}
	if c.followed++; c.followed < 1000 || v.a == v.b {
		return v.a == v.b
	}
	if c.seen == nil {
		c.seen = map[visit]bool{}
	}
	seen := c.seen[v]
	c.seen[v] = true
	return seen
}

func (c *comparison) equalElements(a, b reflect.Value) bool {
	for i := range a.Len() {
		if !c.equal(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func (c *comparison) equalMaps(a, b reflect.Value) bool {
	if key := a.Type().Key(); !holds(key, floatKinds...) && !holds(key, reflect.Interface) {
		for i := a.MapRange(); i.Next(); {
			if other := b.MapIndex(i.Key()); !other.IsValid() || !c.equal(i.Value(), other) {
				return false
			}
		}
		return true
	}
	// A look-up would miss a NaN, and would take -0 for 0. So keys are matched as text first.
	unmatched := map[string][][2]reflect.Value{}
	for i := b.MapRange(); i.Next(); {
		text := fmt.Sprintf("%#v", i.Key())
		unmatched[text] = append(unmatched[text], [2]reflect.Value{i.Key(), i.Value()})
	}
	for i := a.MapRange(); i.Next(); {
		text := fmt.Sprintf("%#v", i.Key())
		at := slices.IndexFunc(unmatched[text], func(e [2]reflect.Value) bool {
			trial := comparison{c.followed, maps.Clone(c.seen)} // a failed trial must not be remembered
			return trial.equal(i.Key(), e[0]) && trial.equal(i.Value(), e[1])
		})
		if at < 0 {
			return false
		}
		unmatched[text] = slices.Delete(unmatched[text], at, at+1)
	}
	return true
}
