package rowstorearrow_test

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

// fivesAndNaN returns a Parquet file of 5, NaN and 5, each in many kinds of place.
func fivesAndNaN(t *testing.T) []byte {
	type inner struct{ V float32 }
	type outer struct {
		In    inner
		Count int
	}
	var rows []rowstore.Row
	for _, v := range []float64{5, math.NaN(), 5} {
		rows = append(rows, static(
			cell("temp", v), cell("dotted.name", v), cell("ID", v), cell("ptr", &v), cell("wave", complex(v, 0)),
			cell("nested", outer{In: inner{float32(v)}}), cell("list", [][]float64{{v}}), cell("several", v, v),
			cell("byName", map[string]float64{"k": v}), cell("byValue", map[float64]bool{v: true}), cell("plain", 5.0)))
	}
	var buf bytes.Buffer
	require.NoError(t, rowstorearrow.WriteParquet(&buf, storeOf(t, rows...), rowstore.Query{}))
	return buf.Bytes()
}

func TestOnlyTheFloatsBesideANaNLoseTheirStatistics(t *testing.T) {
	f, err := file.NewParquetReader(bytes.NewReader(fivesAndNaN(t)))
	require.NoError(t, err)
	defer f.Close()
	var with []string
	for i, leaf := range f.MetaData().Schema.Columns() {
		chunk, err := f.MetaData().RowGroup(0).ColumnChunk(i)
		require.NoError(t, err)
		if set, _ := chunk.StatsSet(); set {
			with = append(with, leaf.Path())
		}
	}
	require.Equal(t, []string{"id", "entity", "byName.key_value.key", "byValue.list.element.value", "nested.Count", "plain"}, with)
}

func TestDuckDBDoesNotCountNaNAsItsNeighbours(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not on PATH")
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f.parquet"), fivesAndNaN(t), 0o600))
	for _, value := range []string{"temp", `"dotted.name"`, "ID_2", "ptr", "wave.real", "nested.In.V", "list[1][1]", "several[2]", "byName['k']", "byValue[1].key"} {
		cmd := exec.CommandContext(t.Context(), "duckdb", "-csv", "-noheader", "-c",
			"SELECT count(*) FROM 'f.parquet' WHERE "+value+" = 5; SELECT count(*) FROM 'f.parquet' WHERE "+value+" = 'NaN'")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Equal(t, []string{"2", "1"}, strings.Fields(string(out)), value)
	}
}

func TestASetExportsWithNoEmptyStruct(t *testing.T) {
	type tagged struct{ Tags []*struct{} }
	store := storeOf(t, static(cell("set", map[string]struct{}{"a": {}}), cell("tagged", tagged{[]*struct{}{{}, nil}})))
	got := ipcFormat.roundTrip(t, store, rowstore.Query{}).columns
	require.Equal(t, []string{"map['a'=bool(true)]"}, got["set"])
	require.Equal(t, []string{"{Tags:[bool(true) null]}"}, got["tagged"])
}
