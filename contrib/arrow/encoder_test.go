package rowstorearrow_test

import (
	"bytes"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

type inner struct {
	N    *int8
	Tags []string
}

var kinds = []struct {
	cell rowstore.Cell
	want string
}{
	{cell("bool", true, false), "[bool(true) bool(false)]"},
	{cell[int8]("i8", math.MinInt8), "int8(-128)"},
	{cell[int16]("i16", math.MinInt16), "int16(-32768)"},
	{cell[int32]("i32", math.MinInt32), "int32(-2147483648)"},
	{cell[int64]("i64", math.MinInt64), "int64(-9223372036854775808)"},
	{cell[uint8]("u8", math.MaxUint8), "uint8(255)"},
	{cell[uint16]("u16", math.MaxUint16), "uint16(65535)"},
	{cell[uint32]("u32", math.MaxUint32), "uint32(4294967295)"},
	{cell[uint64]("u64", math.MaxUint64), "uint64(18446744073709551615)"},
	{cell[float32]("f32", 1.5), "float32(1.5)"},
	{cell("f64", math.NaN(), math.Inf(-1), 0, math.Copysign(0, -1)), "[float64(NaN) float64(-Inf) float64(0) float64(-0)]"},
	{cell[complex64]("c64", 1+2i), "{real:float32(1) imag:float32(2)}"},
	{cell("c128", 3-4i), "{real:float64(3) imag:float64(-4)}"},
	{cell("string", "é", ""), "['é' '']"},
	{cell("bytes", []byte{0xff, 0}, nil), "[0xff00 0x]"},
	{cell("opaque", netip.MustParseAddr("192.0.2.1")), "0xc0000201"},
	{cell("nanos", time.Unix(1, 2).In(time.FixedZone("", 3600))), "UTC(1000000002ns)"},
	{cell("edges", time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)), "[UTC(-9223372036854775808ns) UTC(9223372036854775807ns)]"},
	{cell("micros", time.Time{}, time.Unix(1, 2000)), "[UTC(-62135596800000000us) UTC(1000002us)]"},
	{cell("wide", time.Time{}, time.Unix(1, 2)), "[{seconds:int64(-62135596800) nanos:int32(0)} {seconds:int64(1) nanos:int32(2)}]"},
	{cell("far", time.Unix(1<<50, 0)), "{seconds:int64(1125899906842624) nanos:int32(0)}"},
	{cell("array", [2]uint8{1, 2}), "[uint8(1) uint8(2)]"},
	{cell("array0", [0]int{}), "[]"},
	{cell("slices", [][]int8{{1}, nil, {2, 3}}), "[[int8(1)] [] [int8(2) int8(3)]]"},
	{cell("map", map[string]*int8{"a": nil, "b": new(int8(1))}, nil), "[map['a'=null 'b'=int8(1)] map[]]"},
	{cell("maps", map[int8]map[bool]inner{1: {true: {}}}), "map[int8(1)=map[bool(true)={N:null Tags:[]}]]"},
	{cell("nilkey", map[*int8]bool{nil: true}), "[{key:null value:bool(true)}]"},
	{cell("nankeys", map[float64]bool{math.NaN(): true, -math.NaN(): true}), "[{key:float64(NaN) value:bool(true)} {key:float64(NaN) value:bool(true)}]"},
	{cell("pointer", new(new("x"))), "'x'"},
	{cell[*inner]("nil", nil), "null"},
	{cell("structs", &inner{new(int8(1)), []string{"a"}}, nil, &inner{}), "[{N:int8(1) Tags:['a']} null {N:null Tags:[]}]"},
	{cell("path", struct{ X int8 }{1}), "{X:int8(1)}"},
	{cell("path.X", "dotted"), "'dotted'"},
}

// kindsStore has every kind in its second and fourth rows, and none in the others.
func kindsStore(t *testing.T) *rowstore.Store {
	var cells []rowstore.Cell
	for _, k := range kinds {
		cells = append(cells, k.cell)
	}
	other := cell("other", 1)
	return storeOf(t, static(other), static(cells...), static(other), static(cells...), static(other))
}

func TestEveryKindReadsBack(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		for _, rows := range []int{1, 2, 100} {
			got := f.roundTrip(t, kindsStore(t), rowstore.Query{}, rowstorearrow.WithBatchLimit(rows, 1<<20))
			for _, k := range kinds {
				name := string(k.cell.Component())
				require.Equal(t, []string{"null", k.want, "null", k.want, "null"}, got.columns[name], name)
			}
		}
	})
}

func TestEmptyStructIsKeptInArrow(t *testing.T) {
	store := storeOf(t, static(cell("tag", struct{}{})), static(cell("other", 1)))
	require.Equal(t, []string{"{}", "null"}, ipcFormat.roundTrip(t, store, rowstore.Query{}).columns["tag"])
}

type (
	nest4[T any]  = map[int8]map[int8]T
	nest20[T any] = nest4[nest4[nest4[nest4[nest4[T]]]]]
	nest60[T any] = nest20[nest20[nest20[T]]]
)

func TestDeepestTypeReadsBack(t *testing.T) {
	store := storeOf(t, static(cell[nest60[complex64]]("deep", nil)))
	eachFormat(t, func(t *testing.T, f format) {
		require.Equal(t, []string{"map[]"}, f.roundTrip(t, store, rowstore.Query{}).columns["deep"])
	})
}

func TestUnrepresentableValueNamesItsColumn(t *testing.T) {
	both, parquet := []format{ipcFormat, parquetFormat}, []format{parquetFormat}
	for column, tc := range map[string]struct {
		row     rowstore.Row
		formats []format
	}{
		"text":   {static(cell("text", "ok", "\xff")), both},
		"id_2":   {static(cell("id", inner{Tags: []string{"\xff"}})), both},
		"key":    {static(cell("key", map[string]int{"\xff": 1})), both},
		"value":  {static(cell("value", map[int]string{1: "\xff"})), both},
		"entity": {rowstore.NewRow("\xff", nil, cell("c", 1)), both},
		`\xff`:   {static(cell("\xff", 1)), both},
		"deep":   {static(cell[[]nest60[int]]("deep", nil)), both},
		"tag":    {static(cell("tag", struct{}{})), parquet},
		"set":    {static(cell("set", map[int]struct{}{1: {}})), parquet},
	} {
		for _, f := range tc.formats {
			var buf bytes.Buffer
			err := f.write(&buf, storeOf(t, tc.row), rowstore.Query{}, checked(t))
			require.ErrorIs(t, err, rowstorearrow.ErrUnrepresentable, column)
			require.ErrorContains(t, err, `column "`+column+`"`)
			require.Zero(t, buf.Len())
		}
	}
}
