package codec

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// This file says how a type may change and still be the same component's.

// Compatible reports whether two types may be in one store under one name. They must be
// equal, but for numbers of which one widens to the other, and struct fields that only one
// has or that are in another order. It is symmetric and not transitive. Nil is compatible
// only with nil.
func Compatible(a, b *Type) bool {
	if a == nil || b == nil || a.descriptor == b.descriptor {
		return (a == nil) == (b == nil)
	}
	a, b = a.spelled(), b.spelled()
	if a.kind != b.kind {
		return a.kind.widensTo(b.kind) || b.kind.widensTo(a.kind)
	}
	for i, f := range a.fields {
		if j, ok := b.fieldIndex(f.Name, i); ok && !Compatible(f.Type, b.fields[j].Type) {
			return false
		}
	}
	return a.length == b.length && a.name == b.name && Compatible(a.key, b.key) && Compatible(a.elem, b.elem)
}

// widensTo reports whether a kind of number is another's that holds all its values.
func (k Kind) widensTo(wide Kind) bool {
	switch {
	case Int8 <= k && k <= Int64:
		return k < wide && wide <= Int64
	case Uint8 <= k && k <= Uint64:
		return k < wide && wide <= Uint64 || k-Uint8+Int8 < wide && wide <= Int64
	}
	return k == Float32 && wide == Float64
}

// byteSlice is Bytes, spelled as the slice that has the same encoding.
var byteSlice = &Type{descriptor: leaves[Bytes].descriptor, kind: Slice, minSize: 1, elem: leaves[Uint8]}

func (t *Type) spelled() *Type {
	if t.kind == Bytes {
		return byteSlice
	}
	return t
}

// reads reports whether values of a type can be read as p's. Unlike [Compatible], it goes
// one way only, and follows renamed fields.
func (p *plan) reads(from *Type) bool {
	t := p.typ
	if from.descriptor == t.descriptor {
		return true
	}
	if from = from.spelled(); from.kind != t.kind {
		return from.kind.widensTo(t.kind)
	}
	for i, stored := range from.fields {
		if j, ok := p.fieldFor(from, i); ok && !p.fields[j].reads(stored.Type) {
			return false
		}
	}
	return from.length == t.length && from.name == t.name && (p.key == nil || p.key.reads(from.key)) && (p.elem == nil || p.elem.reads(from.elem))
}

// fieldFor returns the index of the field that a stored struct's i-th field is read into.
// A field takes the first of its names that the stored type has.
func (p *plan) fieldFor(from *Type, i int) (int, bool) {
	name := from.fields[i].Name
	if j, ok := p.typ.fieldIndex(name, i); ok {
		return j, true
	}
	for j, f := range p.fields {
		if at := slices.Index(f.names, name); at >= 0 {
			return j, !slices.ContainsFunc(f.names[:at], func(newer string) bool {
				_, has := from.byName[newer]
				return has
			})
		}
	}
	return 0, false
}

// namesOf returns a renamed field's name, and then the older ones in its tag that no field of
// its struct has now. It returns nil for any other field.
func namesOf(f reflect.StructField, in reflect.Type) (names []string) {
	for part := range strings.SplitSeq(f.Tag.Get("rowstore"), ",") {
		if old, ok := strings.CutPrefix(strings.TrimSpace(part), "was="); ok {
			if now, taken := in.FieldByName(old); !taken || len(now.Index) > 1 {
				names = append(names, old)
			}
		}
	}
	if names == nil {
		return nil
	}
	return append([]string{f.Name}, names...)
}

func checkNames(t reflect.Type) error {
	heirs := map[string]string{}
	for f := range t.Fields() {
		for _, name := range namesOf(f, t) {
			if other, ok := heirs[name]; ok && other != f.Name {
				return fmt.Errorf("fields %s and %s of %v both have the tag was=%s", other, f.Name, t, name)
			}
			heirs[name] = f.Name
		}
	}
	return nil
}

// widen returns the encoding of a number as a wider kind, in the first bytes of eight.
func widen(from Kind, data []byte) (wide [8]byte) {
	if from == Float32 {
		le.PutUint64(wide[:], math.Float64bits(float64(readFloat32(data))))
		return wide
	}
	if from <= Int64 && int8(data[len(data)-1]) < 0 {
		le.PutUint64(wide[:], math.MaxUint64)
	}
	copy(wide[:], data)
	return wide
}
