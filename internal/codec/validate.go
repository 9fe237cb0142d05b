package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
)

var errShortData = errors.New("values are cut short or have a bad length")

// Validate returns an error unless data is exactly n canonical values of t. A
// nil type has no values. Once data has passed, no function of this package
// panics on it. Validate allocates nothing; an opaque value's content is left
// to its UnmarshalBinary.
func Validate(t *Type, n int, data []byte) error {
	if n < 0 || t == nil && n != 0 {
		return errors.New("impossible number of values")
	}
	if t != nil {
		var err error
		if data, err = t.checkMany(n, data); err != nil {
			return err
		}
	}
	if len(data) != 0 {
		return errors.New("values have trailing bytes")
	}
	return nil
}

// TakesAnyBits reports whether any bytes of the type's fixed size are a valid value.
func (t *Type) TakesAnyBits() bool { return t.anyBits }

// checkMany validates the n values that data starts with, and returns the rest.
func (t *Type) checkMany(n int, data []byte) (rest []byte, err error) {
	if n > len(data)/t.minSize {
		return nil, errShortData
	}
	if t.anyBits {
		return data[n*t.minSize:], nil
	}
	for range n {
		if data, err = t.check(data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (t *Type) check(data []byte) (rest []byte, err error) {
	if len(data) < t.minSize {
		return nil, errShortData
	}
	if t.isEmpty() {
		if data[0] != 0 {
			return nil, errors.New("empty value is not a zero byte")
		}
		return data[1:], nil
	}
	switch t.kind {
	case Bool, Pointer:
		if data[0] > 1 {
			return nil, errors.New("flag is neither 0 nor 1")
		}
		if t.kind == Pointer {
			return t.elem.checkMany(int(data[0]), data[1:])
		}
	case Time:
		if le.Uint32(data[8:]) >= 1e9 {
			return nil, errors.New("time has too many nanoseconds")
		}
	case Array:
		return t.elem.checkMany(t.length, data)
	case Struct:
		for _, f := range t.fields {
			if data, err = f.Type.check(data); err != nil {
				return nil, err
			}
		}
		return data, nil
	case String, Bytes, Opaque, Slice, Map:
		n, width := shortestUvarint(data)
		data = data[width:]
		switch {
		case width == 0 || n > uint64(len(data)):
			return nil, errShortData
		case t.kind == Slice:
			return t.elem.checkMany(int(n), data)
		case t.kind == Map:
			return t.checkEntries(int(n), data)
		}
		return data[n:], nil
	}
	return data[t.minSize:], nil
}

func (t *Type) checkEntries(n int, data []byte) (rest []byte, err error) {
	var previous []byte
	for range n {
		if rest, err = t.key.check(data); err != nil {
			return nil, err
		}
		if rest, err = t.elem.check(rest); err != nil {
			return nil, err
		}
		entry := data[:len(data)-len(rest)]
		if bytes.Compare(previous, entry) > 0 {
			return nil, errors.New("map entries are out of order")
		}
		previous, data = entry, rest
	}
	return data, nil
}

// shortestUvarint reads a varint. The width is 0 if it is cut short, too large
// or longer than it need be.
func shortestUvarint(data []byte) (n uint64, width int) {
	n, width = binary.Uvarint(data)
	if width <= 0 || width > 1 && data[width-1] == 0 {
		return 0, 0
	}
	return n, width
}
