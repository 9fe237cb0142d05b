package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A plan ties a Go type to its Type.
type plan struct {
	typ       *Type
	goType    reflect.Type
	size      int // in memory
	offset    int // in the enclosing struct, if any
	key, elem *plan
	fields    []*plan
	names     []string     // of a renamed field; see [namesOf]
	methods   *marshalling // of an opaque type

	// direct is set if no map or opaque type is involved. Such values go through
	// direct.go, and the others through reflect.go.
	direct bool
	// plain is set if a value's memory is its encoding.
	plain bool
	// runs, if set, are the pieces of a value's memory that make up its
	// encoding: all of it but the padding.
	runs []run
}

type run struct{ offset, size int }

// maxRuns keeps the plan of a long array of padded structs small.
const maxRuns = 64

var (
	timeType = reflect.TypeFor[time.Time]()

	littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1
)

var kinds = map[reflect.Kind]Kind{
	reflect.Bool: Bool, reflect.String: String,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Int: Int64, reflect.Uint: Uint64, reflect.Uintptr: Uint64,
	reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Complex64: Complex64, reflect.Complex128: Complex128,
	reflect.Array: Array, reflect.Slice: Slice, reflect.Map: Map,
	reflect.Pointer: Pointer, reflect.Struct: Struct,
}

// compile goes by way of the descriptor, so that whatever can be written can
// also be parsed.
func compile(goType reflect.Type) (*plan, error) {
	var d describer
	if err := d.describe(goType, ""); err != nil {
		return nil, err
	}
	t, err := ParseType(d.descriptor)
	if err != nil {
		return nil, err
	}
	return newPlan(goType, t), nil
}

func kindOf(t reflect.Type) Kind {
	switch {
	case t == timeType:
		return Time
	case asBinary.stores(t):
		return Opaque
	case t.Kind() == reflect.Struct && t.ConvertibleTo(timeType):
		return Time
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !asBinary.isOn(t.Elem()):
		return Bytes
	}
	return kinds[t.Kind()]
}

type describer struct {
	descriptor []byte
	enclosing  []reflect.Type
	binaryOnly bool // no type falls back on text or JSON
}

// describe appends the descriptor of t, which the dotted field names of path
// lead to.
func (d *describer) describe(t reflect.Type, path string) error {
	kind := kindOf(t)
	// Text and JSON are only for a type that cannot be stored without them.
	if !d.binaryOnly && marshallingFor(t) != nil && (&describer{binaryOnly: true}).describe(t, "") != nil {
		kind = Opaque
	}
	switch {
	case kind == Invalid:
		return refuse(path, "type %v cannot be stored", t)
	case slices.Contains(d.enclosing, t):
		return refuse(path, "type %v is recursive", t)
	case len(d.enclosing) > maxDepth:
		return refuse(path, "%w", errTooDeep)
	case len(d.descriptor) > maxDescriptor:
		return errTooLong
	}
	d.enclosing = append(d.enclosing, t)
	defer func() { d.enclosing = d.enclosing[:len(d.enclosing)-1] }()

	d.descriptor = append(d.descriptor, byte(kind))
	switch kind {
	case Opaque:
		d.name(t.String())
	case Array:
		d.descriptor = appendCount(d.descriptor, t.Len())
		return d.describe(t.Elem(), path)
	case Slice, Pointer:
		return d.describe(t.Elem(), path)
	case Map:
		if err := d.describe(t.Key(), path); err != nil {
			return err
		}
		return d.describe(t.Elem(), path)
	case Struct:
		return d.fields(t, path)
	}
	return nil
}

func (d *describer) fields(t reflect.Type, path string) error {
	if path != "" {
		path += "."
	}
	if err := checkNames(t); err != nil && !d.binaryOnly {
		return err
	}
	d.descriptor = appendCount(d.descriptor, t.NumField())
	for f := range t.Fields() {
		if !f.IsExported() {
			if asBinary.isOn(t) || asText.isOn(t) || asJSON.isOn(t) {
				return refuse(path+f.Name, "unexported, and %v is stored field by field because it embeds a type with marshalling methods", t)
			}
			return refuse(path+f.Name, "unexported; export it, or use a type in place of %v that has MarshalBinary and UnmarshalBinary, or the like for text or JSON", t)
		}
		d.name(f.Name)
		if err := d.describe(f.Type, path+f.Name); err != nil {
			return err
		}
	}
	return nil
}

func (d *describer) name(name string) {
	d.descriptor = append(appendCount(d.descriptor, len(name)), name...)
}

func refuse(path, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if path == "" {
		return err
	}
	return fmt.Errorf("field %s: %w", path, err)
}

func newPlan(goType reflect.Type, t *Type) *plan {
	p := &plan{typ: t, goType: goType, size: int(goType.Size()), direct: t.kind != Map && t.kind != Opaque}
	if t.kind == Opaque {
		p.methods = marshallingFor(goType)
	}
	if t.key != nil {
		p.key = newPlan(goType.Key(), t.key)
	}
	if t.elem != nil {
		p.elem = newPlan(goType.Elem(), t.elem)
		p.direct = p.direct && p.elem.direct
	}
	for i, f := range t.fields {
		goField := goType.Field(i)
		field := newPlan(goField.Type, f.Type)
		field.offset, field.names = int(goField.Offset), namesOf(goField, goType)
		p.fields = append(p.fields, field)
		p.direct = p.direct && field.direct
	}
	p.runs = p.findRuns()
	p.plain = len(p.runs) == 1 && p.runs[0].size == p.size
	return p
}

func (p *plan) findRuns() []run {
	var runs []run
	add := func(part *plan, offset int) bool {
		for _, r := range part.runs {
			r.offset += offset
			if last := len(runs) - 1; last >= 0 && runs[last].offset+runs[last].size == r.offset {
				runs[last].size += r.size
			} else {
				runs = append(runs, r)
			}
		}
		return part.runs != nil && len(runs) <= maxRuns
	}
	switch t := p.typ; {
	case t.isEmpty():
	case t.kind <= Complex128:
		if p.size == t.minSize && (littleEndian || p.size == 1) {
			return []run{{0, p.size}}
		}
	case t.kind == Array:
		if p.elem.plain {
			return []run{{0, p.size}}
		}
		for i := range t.length {
			if !add(p.elem, i*p.elem.size) {
				return nil
			}
		}
	case t.kind == Struct:
		for _, f := range p.fields {
			if !add(f, f.offset) {
				return nil
			}
		}
	}
	return runs
}
