package codec

import (
	"errors"
	"reflect"
	"slices"
	"time"
)

// This file reads and writes values in place. It hands no address to reflection
// or to an interface, so that callers' values can stay on their stacks.

var errOverflow = errors.New("integer does not fit in this platform's int")

// spend returns budget less the encoded size of the value at a. Once that is
// negative it stops counting.
func (p *plan) spend(budget int64, a address) int64 {
	if p.typ.fixed {
		return budget - int64(p.typ.minSize)
	}
	switch p.typ.kind {
	case String:
		n := len(*at[string](a))
		return budget - int64(countSize(n)) - int64(n)
	case Bytes:
		n := len(*at[[]byte](a))
		return budget - int64(countSize(n)) - int64(n)
	case Array:
		return p.elem.spendMany(budget, a, p.typ.length)
	case Slice:
		s := at[sliceHeader](a)
		return p.elem.spendMany(budget-int64(countSize(s.len)), s.data, s.len)
	case Pointer:
		if target := *at[address](a); target != nil {
			return p.elem.spend(budget-1, target)
		}
		return budget - 1
	}
	for _, f := range p.fields {
		budget = f.spend(budget, advance(a, f.offset))
	}
	return budget
}

func (p *plan) spendMany(budget int64, a address, n int) int64 {
	if int64(n) > budget {
		return -1
	}
	if p.typ.fixed {
		return budget - int64(n)*int64(p.typ.minSize)
	}
	for i := 0; i < n && budget >= 0; i++ {
		budget = p.spend(budget, advance(a, i*p.size))
	}
	return budget
}

// put appends the value at a.
func (p *plan) put(dst []byte, a address) (_ []byte, err error) {
	if p.runs != nil {
		for _, r := range p.runs {
			dst = append(dst, memory(advance(a, r.offset), r.size)...)
		}
		return dst, nil
	}
	if p.typ.isEmpty() {
		return append(dst, 0), nil
	}
	switch p.typ.kind {
	case String:
		s := *at[string](a)
		return append(appendCount(dst, len(s)), s...), nil
	case Bytes:
		b := *at[[]byte](a)
		return append(appendCount(dst, len(b)), b...), nil
	case Time:
		return appendTime(dst, *at[time.Time](a))
	case Array:
		return p.elem.putMany(dst, a, p.typ.length)
	case Slice:
		s := at[sliceHeader](a)
		return p.elem.putMany(appendCount(dst, s.len), s.data, s.len)
	case Pointer:
		if target := *at[address](a); target != nil {
			return p.elem.put(append(dst, 1), target)
		}
		return append(dst, 0), nil
	case Struct:
		for _, f := range p.fields {
			if dst, err = f.put(dst, advance(a, f.offset)); err != nil {
				return nil, err
			}
		}
		return dst, nil
	}
	return p.putNumber(dst, a), nil
}

func (p *plan) putMany(dst []byte, a address, n int) (_ []byte, err error) {
	if p.plain {
		return append(dst, memory(a, n*p.size)...), nil
	}
	for i := range n {
		if dst, err = p.put(dst, advance(a, i*p.size)); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// putNumber serves numbers that are not plain: those of big-endian platforms,
// and the int and uint of 32-bit ones.
func (p *plan) putNumber(dst []byte, a address) []byte {
	switch kind := p.typ.kind; {
	case kind == Int64 && p.size == 4:
		return le.AppendUint64(dst, uint64(*at[int32](a)))
	case kind == Uint64 && p.size == 4:
		return le.AppendUint64(dst, uint64(*at[uint32](a)))
	}
	dst = append(dst, memory(a, p.size)...)
	p.swapBytes(dst[len(dst)-p.size:])
	return dst
}

// get decodes the first value of data, of the compatible type from, into the
// zero value at a, and returns the rest of data.
func (p *plan) get(a address, from *Type, data []byte) (rest []byte, err error) {
	if p.runs != nil && from == p.typ {
		for _, r := range p.runs {
			data = data[copy(memory(advance(a, r.offset), r.size), data):]
		}
		return data, nil
	}
	if from.isEmpty() {
		return data[1:], nil
	}
	switch from.kind {
	case String:
		blob, rest := readBlob(data)
		*at[string](a) = string(blob)
		return rest, nil
	case Bytes:
		blob, rest := readBlob(data)
		*at[[]byte](a) = append([]byte(nil), blob...)
		return rest, nil
	case Time:
		*at[time.Time](a) = readTime(data)
		return data[timeSize:], nil
	case Array:
		return p.elem.getMany(a, from.length, from.elem, data)
	case Slice:
		n, data := readCount(data)
		if n == 0 {
			return data, nil
		}
		var elems address
		if p.elem.plain && from.elem == p.elem.typ {
			elems = allocate(n * p.elem.size)
		} else {
			elems = reflect.MakeSlice(p.goType, n, n).UnsafePointer()
		}
		*at[sliceHeader](a) = sliceHeader{elems, n, n}
		return p.elem.getMany(elems, n, from.elem, data)
	case Pointer:
		if data[0] == 0 {
			return data[1:], nil
		}
		target := reflect.New(p.elem.goType).UnsafePointer()
		*at[address](a) = target
		return p.elem.get(target, from.elem, data[1:])
	case Struct:
		for i, stored := range from.fields {
			j, ok := p.typ.fieldIndex(stored.Name, i)
			if !ok {
				data = stored.Type.skip(data)
				continue
			}
			f := p.fields[j]
			if data, err = f.get(advance(a, f.offset), stored.Type, data); err != nil {
				return nil, err
			}
		}
		return data, nil
	}
	return data[from.minSize:], p.getNumber(a, data)
}

func (p *plan) getMany(a address, n int, from *Type, data []byte) (rest []byte, err error) {
	if p.plain && from == p.typ {
		return data[copy(memory(a, n*p.size), data):], nil
	}
	for i := range n {
		if data, err = p.get(advance(a, i*p.size), from, data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// getNumber is the inverse of putNumber.
func (p *plan) getNumber(a address, data []byte) error {
	if p.size == p.typ.minSize {
		copy(memory(a, p.size), data)
		p.swapBytes(memory(a, p.size))
		return nil
	}
	wide := le.Uint64(data)
	if p.typ.kind == Int64 && wide != uint64(int32(wide)) || p.typ.kind == Uint64 && wide>>32 != 0 {
		return errOverflow
	}
	*at[uint32](a) = uint32(wide)
	return nil
}

// swapBytes changes the byte order of a number.
func (p *plan) swapBytes(number []byte) {
	if kind := p.typ.kind; kind == Complex64 || kind == Complex128 {
		slices.Reverse(number[:len(number)/2])
		number = number[len(number)/2:]
	}
	slices.Reverse(number)
}
