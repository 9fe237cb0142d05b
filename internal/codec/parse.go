package codec

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on a type. They keep recursion shallow, and sizes within 32 bits.
const (
	maxDepth      = 64
	maxDescriptor = 1 << 20
	maxFieldName  = 255
	maxSize       = 1 << 30 // of a type's smallest value, and of an array's length
)

const timeSize = 16

var (
	errTooDeep  = fmt.Errorf("type is nested more than %d deep", maxDepth)
	errTooLong  = fmt.Errorf("type takes more than %d bytes to describe", maxDescriptor)
	errTooLarge = fmt.Errorf("type's values take more than %d bytes", maxSize)
	errCutShort = errors.New("type descriptor is cut short or has a bad length")
)

// leaves holds the one Type of each kind that has no parameters.
var leaves = func() (types [Time + 1]*Type) {
	sizes := [Time + 1]int{
		Bool: 1, Int8: 1, Int16: 2, Int32: 4, Int64: 8, Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8,
		Float32: 4, Float64: 8, Complex64: 8, Complex128: 16, String: 1, Bytes: 1, Time: timeSize,
	}
	for k := Bool; k <= Time; k++ {
		types[k] = &Type{
			descriptor: string([]byte{byte(k)}),
			kind:       k,
			fixed:      k != String && k != Bytes,
			anyBits:    Int8 <= k && k <= Complex128,
			minSize:    sizes[k],
		}
	}
	return types
}()

// ParseType is the inverse of [Type.Descriptor], and accepts nothing else. It
// takes time and memory in proportion to descriptor, and does not keep it.
func ParseType(descriptor []byte) (*Type, error) {
	if len(descriptor) > maxDescriptor {
		return nil, errTooLong
	}
	p := parser{data: descriptor, text: string(descriptor)}
	t, err := p.parse(0)
	if err != nil {
		return nil, err
	}
	if p.pos != len(descriptor) {
		return nil, errors.New("type descriptor has trailing bytes")
	}
	return t, nil
}

type parser struct {
	data []byte
	text string // a copy of data, of which all names and nested descriptors are substrings
	pos  int
}

func (p *parser) parse(depth int) (*Type, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if p.pos == len(p.data) {
		return nil, errCutShort
	}
	start, kind := p.pos, Kind(p.data[p.pos])
	p.pos++
	if Bool <= kind && kind <= Time {
		return leaves[kind], nil
	}

	t := &Type{kind: kind, minSize: 1}
	var err error
	switch kind {
	case Array:
		err = p.array(t, depth)
	case Struct:
		err = p.fields(t, depth)
	case Slice, Pointer:
		t.elem, err = p.parse(depth + 1)
		if kind == Slice && t.elem == leaves[Uint8] {
			err = errors.New("type descriptor spells bytes as a slice of uint8")
		}
	case Map:
		if t.key, err = p.parse(depth + 1); err == nil {
			t.elem, err = p.parse(depth + 1)
		}
	case Opaque:
		t.name, err = p.name(maxDescriptor)
	default:
		err = fmt.Errorf("type descriptor has unknown kind %d", kind)
	}
	if err != nil {
		return nil, err
	}
	if t.isEmpty() {
		t.fixed, t.anyBits, t.minSize = true, false, 1
	}
	t.descriptor = p.text[start:p.pos]
	return t, nil
}

func (p *parser) array(t *Type, depth int) (err error) {
	if t.length, err = p.number(); err != nil {
		return err
	}
	if t.elem, err = p.parse(depth + 1); err != nil {
		return err
	}
	if t.length > maxSize/t.elem.minSize {
		return errTooLarge
	}
	t.fixed, t.anyBits, t.minSize = t.elem.fixed, t.elem.anyBits, t.length*t.elem.minSize
	return nil
}

func (p *parser) fields(t *Type, depth int) error {
	n, err := p.number()
	if err != nil {
		return err
	}
	t.fixed, t.anyBits, t.minSize = true, true, 0
	t.byName = map[string]int{} // n is only a claim, so nothing is sized by it
	for i := range n {
		name, err := p.name(maxFieldName)
		if err != nil {
			return err
		}
		if _, ok := t.byName[name]; ok {
			return fmt.Errorf("type descriptor has field %q twice", name)
		}
		field, err := p.parse(depth + 1)
		if err != nil {
			return err
		}
		if field.minSize > maxSize-t.minSize {
			return errTooLarge
		}
		t.byName[name] = i
		t.fields = append(t.fields, Field{name, field})
		t.fixed = t.fixed && field.fixed
		t.anyBits = t.anyBits && field.anyBits
		t.minSize += field.minSize
	}
	return nil
}

func (p *parser) number() (int, error) {
	n, width := shortestUvarint(p.data[p.pos:])
	if width == 0 {
		return 0, errCutShort
	}
	if n > maxSize {
		return 0, errTooLarge
	}
	p.pos += width
	return int(n), nil
}

func (p *parser) name(limit int) (string, error) {
	n, err := p.number()
	if err != nil {
		return "", err
	}
	if n > len(p.text)-p.pos {
		return "", errCutShort
	}
	name := p.text[p.pos : p.pos+n]
	p.pos += n
	if n == 0 || n > limit || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("name %.32q is not 1 to %d bytes of text", name, limit)
	}
	return name, nil
}
