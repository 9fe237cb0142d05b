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

// put writes the value at a. The room for it must have been measured by spend.
func (p *plan) put(w *buffer, a address) error {
	if p.runs != nil {
		for _, r := range p.runs {
			copy(w.next(r.size), memory(advance(a, r.offset), r.size))
		}
		return nil
	}
	if p.typ.isEmpty() {
		w.putCount(0)
		return nil
	}
	switch p.typ.kind {
	case String:
		s := *at[string](a)
		w.putCount(len(s))
		copy(w.next(len(s)), s)
	case Bytes:
		b := *at[[]byte](a)
		w.putCount(len(b))
		copy(w.next(len(b)), b)
	case Time:
		return putTime(w.next(timeSize), *at[time.Time](a))
	case Array:
		return p.elem.putMany(w, a, p.typ.length)
	case Slice:
		s := at[sliceHeader](a)
		w.putCount(s.len)
		return p.elem.putMany(w, s.data, s.len)
	case Pointer:
		if target := *at[address](a); target != nil {
			w.putCount(1)
			return p.elem.put(w, target)
		}
		w.putCount(0)
	case Struct:
		for _, f := range p.fields {
			if err := f.put(w, advance(a, f.offset)); err != nil {
				return err
			}
		}
	default:
		p.putNumber(w.next(p.typ.minSize), a)
	}
	return nil
}

func (p *plan) putMany(w *buffer, a address, n int) error {
	if p.plain {
		copy(w.next(n*p.size), memory(a, n*p.size))
		return nil
	}
	for i := range n {
		if err := p.put(w, advance(a, i*p.size)); err != nil {
			return err
		}
	}
	return nil
}

// putNumber serves numbers that are not plain: those of big-endian platforms,
// and the int and uint of 32-bit ones.
func (p *plan) putNumber(dst []byte, a address) {
	switch {
	case p.size == p.typ.minSize:
		copy(dst, memory(a, p.size))
		p.swapBytes(dst)
	case p.typ.kind == Int64:
		le.PutUint64(dst, uint64(*at[int32](a)))
	default:
		le.PutUint64(dst, uint64(*at[uint32](a)))
	}
}

// get reads a value of a type that p reads into the zero value at a.
func (p *plan) get(r *buffer, from *Type, a address) error {
	if p.runs != nil && from == p.typ {
		for _, run := range p.runs {
			copy(memory(advance(a, run.offset), run.size), r.next(run.size))
		}
		return nil
	}
	if from.isEmpty() {
		r.next(1)
		return nil
	}
	if p.typ.kind == Slice {
		from = from.spelled()
	}
	switch from.kind {
	case String:
		*at[string](a) = string(r.next(r.count()))
	case Bytes:
		if b := r.blob(); len(b) > 0 {
			*at[[]byte](a) = b
		}
	case Time:
		*at[time.Time](a) = readTime(r.next(timeSize))
	case Array:
		return p.elem.getMany(r, from.elem, a, from.length)
	case Slice:
		n := r.count()
		if n == 0 {
			return nil
		}
		var elems address
		if p.elem.plain && from.elem == p.elem.typ {
			elems = allocate(n * p.elem.size)
		} else {
			elems = reflect.MakeSlice(p.goType, n, n).UnsafePointer()
		}
		*at[sliceHeader](a) = sliceHeader{elems, n, n}
		return p.elem.getMany(r, from.elem, elems, n)
	case Pointer:
		if r.count() == 0 {
			return nil
		}
		target := reflect.New(p.elem.goType).UnsafePointer()
		*at[address](a) = target
		return p.elem.get(r, from.elem, target)
	case Struct:
		for i, stored := range from.fields {
			if j, ok := p.fieldFor(from, i); !ok {
				r.skip(stored.Type)
			} else if err := p.fields[j].get(r, stored.Type, advance(a, p.fields[j].offset)); err != nil {
				return err
			}
		}
	default:
		data := r.next(from.minSize)
		if from.kind != p.typ.kind {
			wide := widen(from.kind, data)
			return p.getNumber(wide[:p.typ.minSize], a)
		}
		return p.getNumber(data, a)
	}
	return nil
}

func (p *plan) getMany(r *buffer, from *Type, a address, n int) error {
	if p.plain && from == p.typ {
		copy(memory(a, n*p.size), r.next(n*p.size))
		return nil
	}
	for i := range n {
		if err := p.get(r, from, advance(a, i*p.size)); err != nil {
			return err
		}
	}
	return nil
}

// getNumber is the inverse of putNumber.
func (p *plan) getNumber(data []byte, a address) error {
	if p.size == p.typ.minSize {
		copy(memory(a, p.size), data)
		if !littleEndian {
			p.swapBytes(memory(a, p.size))
		}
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
