package codec

import (
	"bytes"
	"encoding"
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
		if p.spend(int64(limit-len(dst)), a) < 0 {
			return nil, ErrTooLarge
		}
		return p.put(dst, a)
	}
	if p.typ.isEmpty() {
		return append(dst, 0), nil
	}
	switch p.typ.kind {
	case Opaque:
		blob, err := v.Addr().Interface().(encoding.BinaryMarshaler).MarshalBinary()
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

// getValue decodes the first value of data, of the compatible type from, into
// the zero value v, and returns the rest of data.
func (p *plan) getValue(v reflect.Value, from *Type, data []byte) (rest []byte, err error) {
	if p.direct {
		return p.get(v.Addr().UnsafePointer(), from, data)
	}
	if from.isEmpty() {
		return data[1:], nil
	}
	switch from.kind {
	case Opaque:
		blob, rest := readBlob(data)
		// A copy, since the method might keep or change its argument.
		if err := v.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(bytes.Clone(blob)); err != nil {
			return nil, fmt.Errorf("unmarshalling %v: %w", p.goType, err)
		}
		return rest, nil
	case Map:
		return p.getMap(v, from, data)
	case Pointer:
		if data[0] == 0 {
			return data[1:], nil
		}
		v.Set(reflect.New(p.elem.goType))
		return p.elem.getValue(v.Elem(), from.elem, data[1:])
	case Struct:
		for i, stored := range from.fields {
			if j, ok := p.typ.fieldIndex(stored.Name, i); !ok {
				data = stored.Type.skip(data)
			} else if data, err = p.fields[j].getValue(v.Field(j), stored.Type, data); err != nil {
				return nil, err
			}
		}
		return data, nil
	case Slice:
		var n int
		if n, data = readCount(data); n > 0 {
			v.Set(reflect.MakeSlice(p.goType, n, n))
		}
	}
	return p.elem.getValues(v, from.elem, data)
}

// getValues fills an array or slice.
func (p *plan) getValues(list reflect.Value, from *Type, data []byte) (rest []byte, err error) {
	for i := range list.Len() {
		if data, err = p.getValue(list.Index(i), from, data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (p *plan) getMap(m reflect.Value, from *Type, data []byte) (rest []byte, err error) {
	n, data := readCount(data)
	if n == 0 {
		return data, nil
	}
	m.Set(reflect.MakeMapWithSize(p.goType, n))
	key, elem := reflect.New(p.key.goType).Elem(), reflect.New(p.elem.goType).Elem()
	for range n {
		if data, err = p.key.getValue(key, from.key, data); err != nil {
			return nil, err
		}
		if data, err = p.elem.getValue(elem, from.elem, data); err != nil {
			return nil, err
		}
		m.SetMapIndex(key, elem)
		key.SetZero()
		elem.SetZero()
	}
	return data, nil
}
