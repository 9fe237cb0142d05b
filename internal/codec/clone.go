package codec

import "reflect"

// Cloner returns a function that makes *v share no memory with the value that it was
// copied from. Unlike encoding and decoding, it keeps a time's zone and the difference
// between empty and nil. It returns nil if T cannot be stored, or has nothing to share.
func Cloner[T any]() func(v *T) {
	p, err := compile(reflect.TypeFor[T]())
	if err != nil || !p.mayShare() {
		return nil
	}
	return func(v *T) { p.unshare(reflect.ValueOf(v).Elem()) }
}

func (p *plan) mayShare() bool {
	switch p.typ.kind {
	case Array:
		return p.elem.mayShare()
	case Struct:
		for _, f := range p.fields {
			if f.mayShare() {
				return true
			}
		}
	case Bytes, Slice, Map, Pointer, Opaque:
		return true
	}
	return false
}

// unshare replaces whatever an addressable value refers to by a copy.
func (p *plan) unshare(v reflect.Value) {
	copyOf := func(p *plan, v reflect.Value) reflect.Value {
		c := reflect.New(p.goType).Elem()
		c.Set(v)
		p.unshare(c)
		return c
	}
	switch kind := p.typ.kind; {
	case !p.mayShare() || v.IsZero():
	case kind == Opaque:
		// Only the type's own methods can copy it. If they fail, it stays shared.
		c := reflect.New(p.goType).Elem()
		if data, err := p.putValue(nil, v, maxSize); err == nil && p.getValue(&buffer{data: data}, p.typ, c) == nil {
			v.Set(c)
		}
	case kind == Pointer:
		v.Set(copyOf(p.elem, v.Elem()).Addr())
	case kind == Struct:
		for i, f := range p.fields {
			f.unshare(v.Field(i))
		}
	case kind == Map:
		c := reflect.MakeMapWithSize(p.goType, v.Len())
		for key, value := range v.Seq2() {
			c.SetMapIndex(copyOf(p.key, key), copyOf(p.elem, value))
		}
		v.Set(c)
	default:
		if kind != Array {
			c := reflect.MakeSlice(p.goType, v.Len(), v.Len())
			reflect.Copy(c, v)
			v.Set(c)
		}
		if kind != Bytes && p.elem.mayShare() {
			for i := range v.Len() {
				p.elem.unshare(v.Index(i))
			}
		}
	}
}
