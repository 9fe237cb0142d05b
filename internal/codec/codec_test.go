package codec

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore/internal/alloctest"
)

type padded struct {
	A bool
	B float64
	C int16
}

type mixed struct {
	Numbers struct {
		A int8
		B uint16
		C int32
		D uint64
		E float32
	}
	Padded  [3]padded
	Long    [70]padded
	Name    string
	Blob    []byte
	Floats  []float32
	Names   [2]string
	Nested  [][]padded
	Maybe   **int16
	Nothing struct{}
	Nones   [][0]string
	NoMaps  [0]map[bool]bool
	Table   map[string][]map[int8]*string
	Tables  *[2]map[uint8]struct{}
	Last    bool
}

// evolved is mixed with fields dropped, added and reordered.
type evolved struct {
	Last   bool
	Added  []string
	Nested [][]struct{ C, New int16 }
	Name   string
}

func mustCodec[T any](t require.TestingT) *Codec[T] {
	c, err := New[T]()
	require.NoError(t, err)
	return c
}

func encode[T any](t require.TestingT, values ...T) (*Type, []byte) {
	c := mustCodec[T](t)
	small := bytes.Repeat([]byte{0xAA}, 24)
	n, data, err := c.Encode(small, values, 1<<20)
	require.NoError(t, err)
	if data == nil {
		data = small[:n]
	}
	require.NoError(t, Validate(c.Type(), len(values), data))
	return c.Type(), data
}

func unhex(t *testing.T, s string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	require.NoError(t, err)
	return data
}

// requireJSON returns the JSON of some values, which must read back if it claims to.
func requireJSON(t require.TestingT, typ *Type, n int, data []byte) []byte {
	text, exact := AppendJSON(nil, typ, n, data)
	require.True(t, json.Valid(text))
	_, back, err := ParseJSON(typ, text)
	require.Equal(t, exact, err == nil && bytes.Equal(data, back), "%s of %v: %v", text, typ, err)
	return text
}

func golden[T any](t *testing.T, v T, descriptor, value, asJSON, text string) {
	t.Helper()
	typ, data := encode(t, v)
	require.Equal(t, unhex(t, descriptor), []byte(typ.Descriptor()))
	require.Equal(t, unhex(t, value), data)
	require.Equal(t, "["+asJSON+"]", string(requireJSON(t, typ, 1, data)))
	require.Equal(t, text, string(AppendText(nil, typ, 1, data)))
	if size := typ.FixedSize(); size != -1 {
		require.Len(t, data, size)
	}
}

func TestFormatNeverChanges(t *testing.T) {
	golden(t, true, "01", "01", "true", "true")
	golden(t, int8(-2), "02", "fe", "-2", "-2")
	golden(t, int16(-2), "03", "feff", "-2", "-2")
	golden(t, int32(-2), "04", "feffffff", "-2", "-2")
	golden(t, -2, "05", "feffffffffffffff", "-2", "-2")
	golden(t, uint8(1), "06", "01", "1", "1")
	golden(t, uint16(1), "07", "0100", "1", "1")
	golden(t, uint32(1), "08", "01000000", "1", "1")
	golden(t, uint64(math.MaxUint64), "09", "ffffffffffffffff", "18446744073709551615", "18446744073709551615")
	golden(t, float32(0.1), "0a", "cdcccc3d", "0.1", "0.1")
	golden(t, math.NaN(), "0b", "010000000000f87f", `"NaN"`, "NaN")
	golden(t, complex64(1+2i), "0c", "0000803f 00000040", "[1,2]", "(1+2i)")
	golden(t, complex(math.Inf(1), math.Inf(-1)), "0d", "000000000000f07f 000000000000f0ff", `["+Inf","-Inf"]`, "(+Inf-Infi)")
	golden(t, "\"\n\xff", "0e", "03 220aff", "\"\\\"\\u000a\ufffd\"", `"\"\n\xff"`)
	golden(t, []byte{1, 2}, "0f", "02 0102", `"AQI="`, "0x0102")
	golden(t, time.Unix(1, 2).In(time.FixedZone("x", 61)), "10", "0100000000000000 02000000 3d000000",
		`"1970-01-01T00:01:02.000000002+00:01:01"`, "1970-01-01T00:01:02.000000002+00:01:01")
	golden(t, [2]uint8{1, 2}, "11 02 06", "0102", "[1,2]", "[1, 2]")
	golden(t, [0]string{}, "11 00 0e", "00", "[]", "[]")
	golden(t, []int8{1, 2}, "12 02", "02 0102", "[1,2]", "[1, 2]")
	golden(t, map[string]bool{"b": true, "a": false}, "13 0e 01", "02 0161 00 0162 01", `{"a":false,"b":true}`, `{"a": false, "b": true}`)
	golden(t, map[int8]bool{-1: true, 1: false}, "13 02 01", "02 0100 ff01", "[[1,false],[-1,true]]", "{1: false, -1: true}")
	golden(t, []*int8{nil, new(int8(7))}, "12 14 02", "02 00 0107", "[null,7]", "[nil, 7]")
	golden(t, padded{true, 2, 3}, "15 03 0141 01 0142 0b 0143 03", "01 0000000000000040 0300", `{"A":true,"B":2,"C":3}`, "{A: true, B: 2, C: 3}")
	golden(t, struct{}{}, "15 00", "00", "{}", "{}")
	golden(t, netip.MustParseAddr("192.0.2.1"), "16 0a 6e657469702e41646472", "04 c0000201", `"wAACAQ=="`, "0xc0000201")
}

func TestRandomValuesSurviveEveryDecoder(t *testing.T) {
	same, other := mustCodec[mixed](t), mustCodec[evolved](t)
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Make[mixed](), 1, 2).Draw(t, "values")
		typ, data := encode(t, values...)
		parsed, err := ParseType([]byte(typ.Descriptor()))
		require.NoError(t, err)

		decoded, err := same.Decode(parsed, len(values), data)
		require.NoError(t, err)
		_, again := encode(t, decoded...)
		require.Equal(t, data, again)

		changed, err := other.Decode(parsed, len(values), data)
		require.NoError(t, err)
		for i, v := range values {
			require.Equal(t, v.Numbers, decoded[i].Numbers)
			require.Equal(t, v.Long, decoded[i].Long)
			require.Equal(t, v.Maybe, decoded[i].Maybe)
			require.Equal(t, v.Name, changed[i].Name)
			require.Equal(t, v.Last, changed[i].Last)
			for j, list := range v.Nested {
				for k, p := range list {
					require.Equal(t, p.C, changed[i].Nested[j][k].C)
				}
			}
		}
		require.Len(t, Any(parsed, len(values), data), len(values))
		requireJSON(t, parsed, len(values), data)
		require.Error(t, Validate(parsed, len(values), data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]))
	})
}

func TestMapsWithLikeKeysAreCanonical(t *testing.T) {
	m := map[float64]int8{}
	for i := range int8(20) {
		m[math.NaN()] = i
	}
	typ, want := encode(t, m)
	for range 10 {
		got, ok := mustCodec[map[float64]int8](t).First(typ, want)
		require.True(t, ok)
		require.Len(t, got, 20)
		_, again := encode(t, got)
		require.Equal(t, want, again)
	}
}

func TestCompatibleIsSymmetric(t *testing.T) {
	for _, c := range []struct {
		a, b *Type
		want bool
	}{
		{mustCodec[int](t).Type(), mustCodec[time.Duration](t).Type(), true},
		{mustCodec[mixed](t).Type(), mustCodec[evolved](t).Type(), true},
		{mustCodec[map[padded]*padded](t).Type(), mustCodec[map[struct{ A bool }]*struct{}](t).Type(), true},
		{mustCodec[[]padded](t).Type(), mustCodec[[]struct{ C string }](t).Type(), false},
		{mustCodec[map[int8]bool](t).Type(), mustCodec[map[uint8]bool](t).Type(), false},
		{mustCodec[[2]bool](t).Type(), mustCodec[[3]bool](t).Type(), false},
		{mustCodec[string](t).Type(), mustCodec[[]byte](t).Type(), false},
		{mustCodec[netip.Addr](t).Type(), mustCodec[netip.Prefix](t).Type(), false},
		{mustCodec[bool](t).Type(), nil, false},
	} {
		require.Equal(t, c.want, Compatible(c.a, c.b), "%v and %v", c.a, c.b)
		require.Equal(t, c.want, Compatible(c.b, c.a), "%v and %v", c.b, c.a)
	}
}

func TestParseTypeRefusesMalformedDescriptors(t *testing.T) {
	for name, descriptor := range map[string]string{
		"empty":           "",
		"kind zero":       "00",
		"unknown kind":    "17",
		"trailing":        "01 01",
		"slice of uint8":  "12 06",
		"map cut short":   "13 01",
		"long varint":     "11 8100 01",
		"huge array":      "11 ffffffffffffffff7f 01",
		"huge product":    "11 808004 11 808004 15 00",
		"huge sum":        "15 02 0141 11 8080808004 01 0142 01",
		"claimed fields":  "15 8080808004",
		"field twice":     "15 02 0141 01 0141 01",
		"nameless field":  "15 01 00 01",
		"name not text":   "15 01 01ff 01",
		"name cut short":  "16 05 41",
		"nested too deep": strings.Repeat("14", maxDepth+1) + "01",
	} {
		_, err := ParseType(unhex(t, descriptor))
		require.Error(t, err, name)
	}
}

func TestParseTypeDoesNotCopyNestedDescriptors(t *testing.T) {
	descriptor := append(bytes.Repeat([]byte{byte(Pointer)}, maxDepth), byte(Opaque))
	descriptor = append(appendCount(descriptor, 1<<19), strings.Repeat("x", 1<<19)...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := ParseType(descriptor)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2*len(descriptor)))
}

func TestValidateRefusesMalformedValues(t *testing.T) {
	for name, c := range map[string]struct {
		descriptor string
		n          int
		data       string
	}{
		"negative count":     {"06", -1, ""},
		"huge count":         {"15 00", math.MaxInt, "00"},
		"trailing":           {"06", 1, "0000"},
		"bool":               {"11 02 01", 1, "0102"},
		"pointer flag":       {"14 06", 1, "02 0000"},
		"empty not zero":     {"15 00", 1, "01"},
		"nanoseconds":        {"10", 1, "0000000000000000 00ca9a3b 00000000"},
		"long varint":        {"0e", 1, "8000"},
		"string cut short":   {"0e", 1, "02 41"},
		"many empty structs": {"12 15 00", 1, "ffffffff07"},
		"map out of order":   {"13 06 06", 1, "02 0200 0100"},
	} {
		typ, err := ParseType(unhex(t, c.descriptor))
		require.NoError(t, err, name)
		require.Error(t, Validate(typ, c.n, unhex(t, c.data)), name)
	}
	require.NoError(t, Validate(nil, 0, nil))
	require.Error(t, Validate(nil, 1, nil))
	require.Error(t, Validate(nil, 0, []byte{0}))
}

func limitIsExact[T any](t *testing.T, values ...T) {
	_, data := encode(t, values...)
	_, _, err := mustCodec[T](t).Encode(nil, values, len(data))
	require.NoError(t, err)
	for limit := range len(data) {
		_, _, err = mustCodec[T](t).Encode(nil, values, limit)
		require.ErrorIs(t, err, ErrTooLarge)
	}
}

func TestEncodeStopsAtItsLimit(t *testing.T) {
	limitIsExact(t, 1.0, 2.0)
	limitIsExact(t, "", strings.Repeat("x", 127), strings.Repeat("x", 128))
	limitIsExact(t, []*string{nil, new("abc")})
	limitIsExact(t, map[string]netip.Addr{"a": netip.IPv6Loopback(), "b": {}})

	_, _, err := mustCodec[[]struct{}](t).Encode(nil, [][]struct{}{make([]struct{}, math.MaxInt)}, 100)
	require.ErrorIs(t, err, ErrTooLarge)
}

func TestTextIsShort(t *testing.T) {
	typ, data := encode(t, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	require.Equal(t, "[1, 2, 3, 4, 5, 6, 7, 8, …]", string(AppendText(nil, typ, 9, data)))
	typ, data = encode(t, strings.Repeat("€", 100))
	require.Equal(t, `"`+strings.Repeat("€", 21)+`"…`, string(AppendText(nil, typ, 1, data)))
	typ, data = encode(t, [8][8][8][8]padded{})
	require.Less(t, len(AppendText(nil, typ, 1, data)), 2*textBudget)
}

// fuzzDecode checks that whatever T can read, it can write again.
func fuzzDecode[T any](t *testing.T, c *Codec[T], typ *Type, n int, data []byte) {
	values, err := c.Decode(typ, n, data)
	if err != nil || n == 0 {
		return
	}
	_, ok := c.First(typ, data)
	require.True(t, ok)
	_, again, err := c.Encode(nil, values, maxSize)
	require.NoError(t, err)
	require.NoError(t, Validate(c.Type(), n, again))
	if c.plan.direct && typ.Descriptor() == c.Type().Descriptor() {
		require.Equal(t, data, again)
	}
}

func FuzzValidatedDataDecodes(f *testing.F) {
	type dated struct {
		When []time.Time
		Addr *netip.Addr
	}
	seed := func(typ *Type, data []byte) { f.Add([]byte(typ.Descriptor()), uint8(1), data) }
	seed(encode(f, mixed{Name: "x", Nested: [][]padded{{{}}}, Table: map[string][]map[int8]*string{"a": {{1: nil, 2: new("b")}}}}))
	seed(encode(f, evolved{Added: []string{"a"}}))
	seed(encode(f, dated{[]time.Time{{}}, new(netip.IPv6Loopback())}))
	seed(encode(f, time.Unix(1, 2)))
	seed(encode(f, map[float32]complex64{1: 2, 3: 4}))
	a, b, c, d := mustCodec[mixed](f), mustCodec[evolved](f), mustCodec[dated](f), mustCodec[time.Time](f)

	f.Fuzz(func(t *testing.T, descriptor []byte, count uint8, data []byte) {
		n := int(count)
		var typ *Type
		var err error
		require.Less(t, alloctest.Bytes(func() { typ, err = ParseType(descriptor) }), alloctest.Allowance(len(descriptor)))
		if err != nil {
			return
		}
		require.Equal(t, string(descriptor), typ.Descriptor())
		require.True(t, utf8.ValidString(typ.String()))
		allowance := alloctest.Allowance(len(descriptor) + len(data))
		require.Less(t, alloctest.Bytes(func() { err = Validate(typ, n, data) }), allowance)
		if err != nil {
			return
		}
		r := buffer{data: data}
		for range n {
			r.skip(typ)
		}
		require.Equal(t, len(data), r.pos)
		require.Len(t, Any(typ, n, data), n)
		requireJSON(t, typ, n, data)
		require.True(t, utf8.Valid(AppendText(nil, typ, n, data)))
		fuzzDecode(t, a, typ, n, data)
		fuzzDecode(t, b, typ, n, data)
		fuzzDecode(t, c, typ, n, data)
		fuzzDecode(t, d, typ, n, data)
	})
}
