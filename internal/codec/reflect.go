package codec

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
)

// This file handles maps, opaque types and whatever contains one. Every
// reflect.Value in it is addressable.

// putValue appends v. It gives up with ErrTooLarge before dst grows much past
// limit.
func (p *plan) putValue(dst []byte, v reflect.Value, limit int) (_ []byte, err error) {
	if len(dst) >= limit {
		return nil, ErrTooLarge
	}
	if p.direct {
		a := v.Addr().UnsafePointer()
		room := int64(limit - len(dst))
		left := p.spend(room, a)
		if left < 0 {
			return nil, ErrTooLarge
		}
		start := len(dst)
		dst = append(dst, make([]byte, room-left)...)
		return dst, p.put(&buffer{data: dst, pos: start}, a)
	}
	if p.typ.isEmpty() {
		return append(dst, 0), nil
	}
	switch p.typ.kind {
	case Opaque:
		blob, err := p.methods.marshal(v.Addr().Interface())
		if err != nil {
			return nil, fmt.Errorf("marshalling %v: %w", p.goType, err)
		}
		if len(blob) > limit-len(dst) {
			return nil, ErrTooLarge
		}
		return append(appendCount(dst, len(blob)), blob...), nil
	case Map:
		return p.putMap(dst, v, limit)
	case Pointer:
		if v.IsNil() {
			return append(dst, 0), nil
		}
		return p.elem.putValue(append(dst, 1), v.Elem(), limit)
	case Struct:
		for i, f := range p.fields {
			if dst, err = f.putValue(dst, v.Field(i), limit); err != nil {
				return nil, err
			}
		}
		return dst, nil
	case Slice:
		dst = appendCount(dst, v.Len())
	}
	return p.elem.putValues(dst, v, limit)
}

// putValues appends the elements of an array or slice.
func (p *plan) putValues(dst []byte, list reflect.Value, limit int) (_ []byte, err error) {
	for i := range list.Len() {
		if dst, err = p.putValue(dst, list.Index(i), limit); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (p *plan) putMap(dst []byte, m reflect.Value, limit int) (_ []byte, err error) {
	dst = appendCount(dst, m.Len())
	start := len(dst)
	key, elem := reflect.New(p.key.goType).Elem(), reflect.New(p.elem.goType).Elem()
	entries := make([]run, 0, m.Len())
	for it := m.MapRange(); it.Next(); { // not a look-up by key, which would miss NaNs
		key.SetIterKey(it)
		elem.SetIterValue(it)
		before := len(dst)
		if dst, err = p.key.putValue(dst, key, limit); err != nil {
			return nil, err
		}
		if dst, err = p.elem.putValue(dst, elem, limit); err != nil {
			return nil, err
		}
		entries = append(entries, run{before - start, len(dst) - before})
	}
	if len(entries) < 2 {
		return dst, nil
	}
	unsorted := bytes.Clone(dst[start:])
	entry := func(r run) []byte { return unsorted[r.offset:][:r.size] }
	slices.SortFunc(entries, func(a, b run) int { return bytes.Compare(entry(a), entry(b)) })
	dst = dst[:start]
	for _, r := range entries {
		dst = append(dst, entry(r)...)
	}
	return dst, nil
}

// getValue reads a value of a type that p reads into the zero value v.
func (p *plan) getValue(r *buffer, from *Type, v reflect.Value) error {
	if p.direct {
		return p.get(r, from, v.Addr().UnsafePointer())
	}
	if from.isEmpty() {
		r.next(1)
		return nil
	}
	switch from.kind {
	case Opaque:
		// A copy, since the method might keep or change its argument.
		blob := r.blob()
		if err := p.methods.unmarshal(v.Addr().Interface(), blob); err != nil {
			return fmt.Errorf("unmarshalling %v: %w", p.goType, err)
		}
		if v.Kind() == reflect.Slice {
			v.SetCap(v.Len()) // the method may have left spare capacity; see blob
		}
		return nil
	case Map:
		return p.getMap(r, from, v)
	case Pointer:
		if r.count() == 0 {
			return nil
		}
		v.Set(reflect.New(p.elem.goType))
		return p.elem.getValue(r, from.elem, v.Elem())
	case Struct:
		for i, stored := range from.fields {
			if j, ok := p.fieldFor(from, i); !ok {
				r.skip(stored.Type)
			} else if err := p.fields[j].getValue(r, stored.Type, v.Field(j)); err != nil {
				return err
			}
		}
		return nil
	case Slice:
		if n := r.count(); n > 0 {
			v.Set(reflect.MakeSlice(p.goType, n, n))
		}
	}
	return p.elem.getValues(r, from.elem, v)
}

// getValues fills an array or slice.
func (p *plan) getValues(r *buffer, from *Type, list reflect.Value) error {
	for i := range list.Len() {
		if err := p.getValue(r, from, list.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) getMap(r *buffer, from *Type, m reflect.Value) error {
	n := r.count()
	if n == 0 {
		return nil
	}
	m.Set(reflect.MakeMapWithSize(p.goType, n))
	key, elem := reflect.New(p.key.goType).Elem(), reflect.New(p.elem.goType).Elem()
	for range n {
		if err := p.key.getValue(r, from.key, key); err != nil {
			return err
		}
		if err := p.elem.getValue(r, from.elem, elem); err != nil {
			return err
		}
		m.SetMapIndex(key, elem)
		key.SetZero()
		elem.SetZero()
	}
	return nil
}
