package codec

import (
	"errors"
	"reflect"
	"slices"
)

var (
	// ErrTooLarge is returned by [Codec.Encode] for values past its limit.
	ErrTooLarge = errors.New("values are too large")

	// ErrIncompatible is returned for data that the codec cannot read; see [Codec.Reads].
	ErrIncompatible = errors.New("incompatible type")
)

// Codec encodes and decodes values of T. It is safe for concurrent use.
// Decoded values share no memory with the data they came from.
type Codec[T any] struct{ plan plan }

// New compiles a codec. If T cannot be stored, the error names the field.
func New[T any]() (*Codec[T], error) {
	p, err := compile(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	return &Codec[T]{*p}, nil
}

// Type returns the type of the values that c encodes.
func (c *Codec[T]) Type() *Type { return c.plan.typ }

// Reads reports whether c can decode values of a type. That must be [Compatible] with its
// own once renamed fields are followed, and have no number that is wider.
func (c *Codec[T]) Reads(from *Type) bool { return c.plan.source(from) != nil }

// View returns the memory of *v if that is also its encoding, or else nil. It
// is small enough to be inlined, which makes a copy to or from it the fastest
// way to handle one value. Only a valid value may be copied in.
func (c *Codec[T]) View(v *T) []byte {
	if !c.plan.plain {
		return nil
	}
	return memoryOf(v)
}

// PutSmall encodes v into dst and returns its size, if that is a plain copy
// that fits, and otherwise returns 0.
func (c *Codec[T]) PutSmall(dst *[24]byte, v *T) int {
	if !c.plan.plain {
		return 0
	}
	return putSmall(dst, v)
}

// Encode encodes values back to back: into small[:n] if they fit, and otherwise
// into a new slice, large. If they take more than limit bytes, which must be
// at least len(small), it returns [ErrTooLarge]. Neither small nor values
// escapes, and unless T involves a map or an opaque type, large is the only
// allocation.
func (c *Codec[T]) Encode(small []byte, values []T, limit int) (n int, large []byte, err error) {
	p := &c.plan
	if len(values) == 1 && p.runs != nil && p.typ.minSize <= len(small) {
		a := addressOf(&values[0])
		for _, r := range p.runs {
			n += copy(small[n:], memory(advance(a, r.offset), r.size))
		}
		return n, nil, nil
	}
	if len(values) == 0 {
		return 0, nil, nil
	}
	limit = min(limit, maxSize)
	if p.direct {
		return p.encode(small, addressOf(&values[0]), len(values), limit)
	}
	// Reflection makes what it touches escape, for every T; so it gets a copy.
	large, err = p.putValues(nil, reflect.ValueOf(slices.Clone(values)), limit)
	switch {
	case err != nil:
		return 0, nil, err
	case len(large) > limit:
		return 0, nil, ErrTooLarge
	case len(large) <= len(small):
		return copy(small, large), nil, nil
	}
	return 0, large, nil
}

func (p *plan) encode(small []byte, a address, count, limit int) (n int, large []byte, err error) {
	left := p.spendMany(int64(limit), a, count)
	if left < 0 {
		return 0, nil, ErrTooLarge
	}
	size := limit - int(left)
	if size > len(small) {
		large = make([]byte, size)
		return 0, large, p.putMany(&buffer{data: large}, a, count)
	}
	return size, nil, p.putMany(&buffer{data: small}, a, count)
}

// First decodes the first value of data, which holds at least one valid value
// of type from. It reports false where [Codec.Decode] gives an error. If T has
// a fixed size, it allocates nothing.
func (c *Codec[T]) First(from *Type, data []byte) (v T, ok bool) {
	p := &c.plan
	if from != p.typ {
		if from = p.source(from); from == nil {
			return v, false
		}
	}
	if dst := c.View(&v); dst != nil && from == p.typ {
		copy(dst, data[:len(dst)])
		return v, true
	}
	if p.direct {
		if err := p.get(&buffer{data: data}, from, addressOf(&v)); err != nil {
			var zero T
			return zero, false
		}
		return v, true
	}
	escaping := new(T)
	if err := p.getValue(&buffer{data: data}, from, reflect.ValueOf(escaping).Elem()); err != nil {
		return v, false
	}
	return *escaping, true
}

// Decode decodes the n valid values of type from in data. Fields that from
// lacks are zero. It fails with [ErrIncompatible], with the error of an
// opaque type's method, or if an integer does not fit in a 32-bit int.
func (c *Codec[T]) Decode(from *Type, n int, data []byte) (values []T, err error) {
	p := &c.plan
	if from = p.source(from); from == nil {
		return nil, ErrIncompatible
	}
	if n == 0 {
		return nil, nil
	}
	values = make([]T, n)
	if p.direct {
		err = p.getMany(&buffer{data: data}, from, addressOf(&values[0]), n)
	} else {
		err = p.getValues(&buffer{data: data}, from, reflect.ValueOf(values))
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// source returns the type to decode from's values as, or nil if there is none.
// An equal type becomes p's own, since the fast paths compare pointers.
func (p *plan) source(from *Type) *Type {
	switch {
	case from != nil && from.descriptor == p.typ.descriptor:
		return p.typ
	case from != nil && p.reads(from):
		return from
	}
	return nil
}
