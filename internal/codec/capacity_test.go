package codec

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

// copied and kept are opaque. One copies the bytes that it is given, and one keeps them.
type (
	copied []byte
	kept   struct{ Data []byte }
)

func (c copied) MarshalBinary() ([]byte, error)     { return c, nil }
func (c *copied) UnmarshalBinary(data []byte) error { *c = bytes.Clone(data); return nil }
func (k kept) MarshalBinary() ([]byte, error)       { return k.Data, nil }
func (k *kept) UnmarshalBinary(data []byte) error   { k.Data = data; return nil }

func requireFull(t *testing.T, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		requireFull(t, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			requireFull(t, v.Field(i))
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		if v.Kind() == reflect.Slice {
			require.Equal(t, v.Len(), v.Cap(), "the capacity of a %v", v.Type())
		}
		for _, elem := range v.Seq2() {
			requireFull(t, elem)
		}
	}
}

func TestADecodedSliceHasNoSpareCapacity(t *testing.T) {
	type nested struct {
		Bytes   []byte
		Numbers []int16
		Lists   [][]byte
		Array   [1]*[]byte
		Map     map[string][]byte
		Copied  copied
		Kept    []kept
	}
	b := []byte("abc")
	want := nested{b, []int16{1, 2, 3}, [][]byte{b, b, b}, [1]*[]byte{&b}, map[string][]byte{"k": b}, b, []kept{{b}}}
	typ, data := encode(t, want, want, want)
	c := mustCodec[nested](t)
	first, _ := c.First(typ, data)
	require.Equal(t, want, first)
	all, err := c.Decode(typ, 3, data)
	require.NoError(t, err)
	requireFull(t, reflect.ValueOf([]any{first, all, Any(typ, 3, data)}))
}
