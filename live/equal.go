package live

import "reflect"

// equalFunc returns a function with the verdict of [reflect.DeepEqual] on what its
// arguments point to. They must be different places.
func equalFunc[V any]() func(a, b *V) bool {
	if isFlat(reflect.TypeFor[V]()) {
		return func(a, b *V) bool { return any(*a) == any(*b) }
	}
	return func(a, b *V) bool { return reflect.DeepEqual(a, b) }
}

// isFlat reports whether == has DeepEqual's verdict on a type, as it does on a NaN.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func:
		return false
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Name == "_" || !isFlat(field.Type) { // == passes over a blank field
				return false
			}
		}
	}
	return true
}
