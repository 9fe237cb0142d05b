package codec

import (
	"encoding"
	"encoding/json"
	"reflect"
)

// A marshalling is a pair of methods by which an opaque type stores itself.
type marshalling struct {
	marshaler, unmarshaler reflect.Type
	marshal                func(pointer any) ([]byte, error)
	unmarshal              func(pointer any, data []byte) error
}

func marshallingOf[M, U any](marshal func(M) ([]byte, error), unmarshal func(U, []byte) error) *marshalling {
	return &marshalling{
		reflect.TypeFor[M](), reflect.TypeFor[U](),
		func(p any) ([]byte, error) { return marshal(p.(M)) },
		func(p any, data []byte) error { return unmarshal(p.(U), data) },
	}
}

var (
	asBinary = marshallingOf(encoding.BinaryMarshaler.MarshalBinary, encoding.BinaryUnmarshaler.UnmarshalBinary)
	asText   = marshallingOf(encoding.TextMarshaler.MarshalText, encoding.TextUnmarshaler.UnmarshalText)
	asJSON   = marshallingOf(json.Marshaler.MarshalJSON, json.Unmarshaler.UnmarshalJSON)
)

// marshallingFor returns the first pair of methods that can store a type, or nil.
func marshallingFor(t reflect.Type) *marshalling {
	for _, m := range []*marshalling{asBinary, asText, asJSON} {
		if m.stores(t) {
			return m
		}
	}
	return nil
}

func (m *marshalling) isOn(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(m.marshaler) && p.Implements(m.unmarshaler)
}

// stores is isOn, unless the methods may be promoted from an embedded field, and so
// ignore the other fields. Reflection cannot tell whether t overrides them.
func (m *marshalling) stores(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || !m.isOn(t) {
		return m.isOn(t)
	}
	for f := range t.Fields() {
		for _, embedded := range []reflect.Type{f.Type, reflect.PointerTo(f.Type)} {
			if f.Anonymous && (embedded.Implements(m.marshaler) || embedded.Implements(m.unmarshaler)) {
				return false
			}
		}
	}
	return true
}
