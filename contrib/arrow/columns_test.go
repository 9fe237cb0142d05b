package rowstorearrow_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var frame = rowstore.SequenceTimeline("frame")

func TestColumnsHoldEveryRow(t *testing.T) {
	type v1 struct{ A, B int8 }
	type v2 struct {
		C string
		A int8
	}
	at := rowstore.TimePoint{frame.At(7), rowstore.TimestampTimeline("clock").At(-8), rowstore.DurationTimeline("up").At(9)}
	rows := []rowstore.Row{
		rowstore.NewRow("a/b", at, cell[int8]("n", 1), cell("s", v1{1, 2})),
		static(cell[int8]("n", 2, 3), cell("s", v2{"c", 4})),
		static(rowstore.Clear("n"), rowstore.Clear("gone")),
	}
	var ids []string
	for _, row := range rows {
		ids = append(ids, "'"+row.ID().String()+"'")
	}
	eachFormat(t, func(t *testing.T, f format) {
		up := map[string]string{"ipc": "duration(9ns)", "parquet": "int64(9)"}[f.name]
		require.Equal(t, map[string][]string{
			"id":      ids,
			"entity":  {"'a/b'", "'e'", "'e'"},
			"clock":   {"UTC(-8ns)", "null", "null"},
			"frame":   {"int64(7)", "null", "null"},
			"up":      {up, "null", "null"},
			"gone":    {"null", "null", "null"},
			"n":       {"[int8(1)]", "[int8(2) int8(3)]", "null"},
			"s":       {"{A:int8(1) B:int8(2) C:null}", "{A:int8(4) B:null C:'c'}", "null"},
			"cleared": {"null", "null", "['gone' 'n']"},
		}, f.roundTrip(t, storeOf(t, rows...), rowstore.Query{}).columns)
	})
}

func TestClashingNamesAreKeptApart(t *testing.T) {
	store := storeOf(t, rowstore.NewRow("e", rowstore.TimePoint{frame.At(1)},
		cell("ID", "a"), cell("id", "b"), cell("id_2", "c"), cell("Frame", "d"), cell("cleared", "e"),
		cell("s", struct{ Ab, AB string }{"f", "g"})))
	eachFormat(t, func(t *testing.T, f format) {
		got := f.roundTrip(t, store, rowstore.Query{})
		require.Equal(t, 9, got.schema.NumFields())
		for column, want := range map[string][3]string{
			"frame":     {"timeline", "frame", "int64(1)"},
			"ID_3":      {"component", "ID", "'a'"},
			"id_4":      {"component", "id", "'b'"},
			"id_2":      {"component", "id_2", "'c'"},
			"Frame_2":   {"component", "Frame", "'d'"},
			"cleared_2": {"component", "cleared", "'e'"},
			"s":         {"component", "s", "{Ab_2:'f' AB:'g'}"},
		} {
			meta := got.field(column).Metadata.ToMap()
			require.Equal(t, want, [3]string{meta["rowstore.role"], meta["rowstore.name"], got.columns[column][0]})
		}
	})
}

func TestQueryDecidesRowsOrderAndSchema(t *testing.T) {
	rows := []rowstore.Row{static(cell("unwanted", "\xff"))}
	for _, i := range []int64{2, 9, 1, 3} {
		rows = append(rows, rowstore.NewRow("e", rowstore.TimePoint{frame.At(i)}, cell("n", i)))
	}
	eachFormat(t, func(t *testing.T, f format) {
		got := f.roundTrip(t, storeOf(t, rows...).Snapshot(), rowstore.Query{During: frame.Until(3), Descending: true})
		require.Equal(t, []string{"int64(3)", "int64(2)", "int64(1)"}, got.columns["n"])
		require.Equal(t, 4, got.schema.NumFields())
	})
}

func TestWidenedNumbersShareTheWidestColumn(t *testing.T) {
	type before struct {
		N   uint8
		Raw []byte
	}
	type after struct {
		N   int32
		Raw []int16
	}
	store := storeOf(t,
		static(cell("c", before{200, []byte{255}}), cell("f", 2.5)),
		static(cell("c", after{-1, []int16{-2}}), cell("f", float32(0.5))),
		static(cell("c", before{3, []byte{4}})))
	eachFormat(t, func(t *testing.T, f format) {
		table := f.roundTrip(t, store, rowstore.Query{})
		require.Equal(t, []string{"{N:int32(200) Raw:[int16(255)]}", "{N:int32(-1) Raw:[int16(-2)]}", "{N:int32(3) Raw:[int16(4)]}"}, table.columns["c"])
		require.Equal(t, []string{"float64(2.5)", "float64(0.5)", "null"}, table.columns["f"])
	})
}
