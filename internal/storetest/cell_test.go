package storetest_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func cellOf[T any](values ...T) rowstore.Cell { return rowstore.NewComponent[T]("c").Cell(values...) }

func TestCellsDescribeThemselves(t *testing.T) {
	type reading struct {
		Count int
		At    time.Time
		Raw   []byte
		Pair  [2]uint8
		Tags  []string
		Index map[int8]float32
		Maybe *bool
		Addr  netip.Addr
		None  struct{}
	}
	at := time.Unix(1, 2).UTC()
	cell := cellOf(reading{
		Count: 3, At: at, Pair: [2]uint8{1, 2}, Index: map[int8]float32{2: 20, 1: 10},
		Addr: netip.MustParseAddr("192.0.2.1"),
	})
	require.Equal(t, []any{map[string]any{
		"Count": int64(3), "At": at, "Raw": []byte{}, "Pair": []any{uint8(1), uint8(2)}, "Tags": []any{},
		"Index": [][2]any{{int8(1), float32(10)}, {int8(2), float32(20)}},
		"Maybe": nil, "Addr": []byte{192, 0, 2, 1}, "None": map[string]any{},
	}}, cell.Any())

	typ := cell.Type()
	require.Equal(t, "struct{Count int64; At time; Raw []byte; Pair [2]uint8; Tags []string; "+
		"Index map[int8]float32; Maybe *bool; Addr opaque(netip.Addr); None struct{}}", typ.String())
	require.Equal(t, rowstore.KindStruct, typ.Kind())
	fields := typ.Fields()
	require.Equal(t, "Pair", fields[3].Name)
	require.Equal(t, 2, fields[3].Type.Len())
	require.Equal(t, rowstore.KindInt8, fields[5].Type.Key().Kind())
	require.Equal(t, "float32", fields[5].Type.Elem().Kind().String())
	require.Equal(t, "netip.Addr", fields[7].Type.Name())
	require.True(t, fields[0].Type.Equal(cellOf(time.Second).Type()))
	require.False(t, fields[0].Type.Equal(typ))

	fields[0].Name = "changed"
	require.Equal(t, "Count", typ.Fields()[0].Name)
}

func TestCellsWithoutValuesAreUntyped(t *testing.T) {
	for text, cell := range map[string]rowstore.Cell{"<zero cell>": {}, "c=<cleared>": cellOf[int](), "d=<cleared>": rowstore.Clear("d")} {
		require.Equal(t, text, cell.String())
		require.Zero(t, cell.Len())
		require.Nil(t, cell.Any())
		typ := cell.Type()
		require.True(t, typ.Equal(rowstore.DataType{}))
		require.Equal(t, rowstore.KindNone, typ.Elem().Key().Kind())
		require.Equal(t, "none", typ.String())
		require.Equal(t, "none", typ.Kind().String())
		require.Nil(t, typ.Fields())
		require.Zero(t, typ.Len())
		require.Empty(t, typ.Name())
	}
	require.Empty(t, rowstore.Cell{}.Component())
	require.EqualValues(t, "d", rowstore.Clear("d").Component())
}

func TestCellStringShowsNameAndValues(t *testing.T) {
	require.Equal(t, "c={X: 1, Y: 2}", cellOf(struct{ X, Y int }{1, 2}).String())
	require.Equal(t, `c=["a", "b"]`, cellOf("a", "b").String())
}
