package rowstorearrow_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

type format struct {
	name  string
	write func(io.Writer, rowstore.Reader, rowstore.Query, ...rowstorearrow.Option) error
	read  func(*testing.T, []byte) *table
}

var (
	ipcFormat     = format{"ipc", rowstorearrow.WriteIPC, readIPC}
	parquetFormat = format{"parquet", rowstorearrow.WriteParquet, readParquet}
)

func eachFormat(t *testing.T, test func(*testing.T, format)) {
	for _, f := range []format{ipcFormat, parquetFormat} {
		t.Run(f.name, func(t *testing.T) { test(t, f) })
	}
}

func (f format) roundTrip(t *testing.T, r rowstore.Reader, q rowstore.Query, opts ...rowstorearrow.Option) *table {
	t.Helper()
	var buf bytes.Buffer
	require.NoError(t, f.write(&buf, r, q, append(opts, checked(t))...))
	return f.read(t, buf.Bytes())
}

// checked fails the test if the export leaves a buffer unreleased.
func checked(t *testing.T) rowstorearrow.Option {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return rowstorearrow.WithAllocator(mem)
}

// A table is a file read back, with each value as show gives it.
type table struct {
	schema  *arrow.Schema
	columns map[string][]string
}

func (tb *table) add(batch arrow.RecordBatch) {
	for i, col := range batch.Columns() {
		name := batch.ColumnName(i)
		for j := range col.Len() {
			tb.columns[name] = append(tb.columns[name], show(col, j))
		}
	}
}

func (tb *table) field(name string) arrow.Field {
	return tb.schema.Field(tb.schema.FieldIndices(name)[0])
}

func readIPC(t *testing.T, data []byte) *table {
	r, err := ipc.NewFileReader(bytes.NewReader(data))
	require.NoError(t, err)
	defer r.Close()
	tb := &table{r.Schema(), map[string][]string{}}
	for i := range r.NumRecords() {
		batch, err := r.RecordBatch(i)
		require.NoError(t, err)
		tb.add(batch)
	}
	return tb
}

func readParquet(t *testing.T, data []byte) *table {
	f, err := file.NewParquetReader(bytes.NewReader(data))
	require.NoError(t, err)
	defer f.Close()
	r, err := pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	require.NoError(t, err)
	all, err := r.ReadTable(t.Context())
	require.NoError(t, err)
	defer all.Release()
	tb := &table{all.Schema(), map[string][]string{}}
	batches := array.NewTableReader(all, 0)
	defer batches.Release()
	for batches.Next() {
		tb.add(batches.RecordBatch())
	}
	return tb
}

// show writes a value exactly, with the type of each leaf.
func show(a arrow.Array, i int) string {
	if a.DataType().ID() == arrow.NULL || a.IsNull(i) {
		return "null"
	}
	var parts []string
	switch a := a.(type) {
	case *array.Map:
		for j, end := a.ValueOffsets(i); j < end; j++ {
			parts = append(parts, show(a.Keys(), int(j))+"="+show(a.Items(), int(j)))
		}
		return "map[" + strings.Join(parts, " ") + "]"
	case *array.List:
		for j, end := a.ValueOffsets(i); j < end; j++ {
			parts = append(parts, show(a.ListValues(), int(j)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case *array.Struct:
		for j, f := range a.DataType().(*arrow.StructType).Fields() {
			parts = append(parts, f.Name+":"+show(a.Field(j), i))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case *array.String:
		return "'" + a.Value(i) + "'"
	case *array.Binary:
		return fmt.Sprintf("0x%x", a.Value(i))
	case *array.Timestamp:
		typ := a.DataType().(*arrow.TimestampType)
		return fmt.Sprintf("%s(%d%v)", typ.TimeZone, a.Value(i), typ.Unit)
	}
	return a.DataType().Name() + "(" + a.ValueStr(i) + ")"
}

func cell[T any](name rowstore.ComponentName, values ...T) rowstore.Cell {
	return rowstore.NewComponent[T](name).Cell(values...)
}

func static(cells ...rowstore.Cell) rowstore.Row { return rowstore.NewRow("e", nil, cells...) }

func storeOf(t *testing.T, rows ...rowstore.Row) *rowstore.Store {
	t.Helper()
	store, err := rowstore.New()
	require.NoError(t, err)
	_, err = store.InsertBatch(rows)
	require.NoError(t, err)
	return store
}
