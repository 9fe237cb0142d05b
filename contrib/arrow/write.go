package rowstorearrow

import (
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rowstore-go/rowstore"
)

// WriteIPC writes the batches of [NewReader] to w as an uncompressed Arrow IPC
// file, and does not close w. If no row matches, the file is valid and has the
// columns id and entity.
//
// NewReader's errors come before anything is written. An error from w is
// returned wrapped, and leaves an incomplete file.
func WriteIPC(w io.Writer, r rowstore.Reader, q rowstore.Query, opts ...Option) error {
	e, err := newExport(r, q, formatArrow, opts)
	if err != nil {
		return err
	}
	return e.write(w, "Arrow IPC", func(w io.Writer) (fileWriter, error) {
		return ipc.NewFileWriter(w, ipc.WithSchema(e.schema), ipc.WithAllocator(e.mem))
	})
}

// WriteParquet is [WriteIPC] for a Parquet file, compressed with Snappy and with
// a row group for each batch. A duration timeline becomes int64 nanoseconds, and
// a struct with no fields gets [ErrUnrepresentable]. The floats of a column that has a
// NaN get no statistics, which would make readers miscount them.
func WriteParquet(w io.Writer, r rowstore.Reader, q rowstore.Query, opts ...Option) error {
	e, err := newExport(r, q, formatParquet, opts)
	if err != nil {
		return err
	}
	return e.write(w, "Parquet", func(w io.Writer) (fileWriter, error) {
		props, err := e.parquetProperties()
		if err != nil {
			return nil, err
		}
		return pqarrow.NewFileWriter(e.schema, w, parquet.NewWriterProperties(props...),
			pqarrow.NewArrowWriterProperties(pqarrow.WithAllocator(e.mem), pqarrow.WithStoreSchema()))
	})
}

func (e *export) parquetProperties() ([]parquet.WriterProperty, error) {
	props := []parquet.WriterProperty{
		parquet.WithAllocator(e.mem),
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithDictionaryDefault(false),
		parquet.WithDictionaryFor(roleEntity, true),
	}
	// A minimum and a maximum leave out NaN, and readers take them to cover every value.
	schema, err := pqarrow.ToParquet(e.schema, nil, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, err
	}
	for i, leaf := range schema.Columns() {
		column := e.columns[e.schema.FieldIndices(schema.ColumnRoot(i).Name())[0]]
		if t := leaf.PhysicalType(); column.hasNaN && (t == parquet.Types.Float || t == parquet.Types.Double) {
			props = append(props, parquet.WithStatsFor(leaf.Path(), false))
		}
	}
	return props, nil
}

type fileWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func (e *export) write(w io.Writer, what string, open func(io.Writer) (fileWriter, error)) error {
	if w == nil {
		return fmt.Errorf("rowstorearrow: nil writer: %w", rowstore.ErrInvalidArgument)
	}
	out := &sink{w: w}
	file, err := open(out)
	if err == nil {
		for batch := e.nextBatch(); batch != nil; batch = e.nextBatch() {
			err = file.Write(batch)
			batch.Release()
			if out.err = cmp.Or(out.err, err); out.err != nil {
				break
			}
		}
		err = file.Close()
	}
	if err := cmp.Or(out.err, err); err != nil {
		return fmt.Errorf("rowstorearrow: writing %s: %w", what, err)
	}
	return nil
}

// A sink hides the caller's Close, which the Parquet writer would call. Once it
// has an error it discards its input, so that closing a file writer frees its
// buffers without putting a valid footer on an incomplete file.
type sink struct {
	w   io.Writer
	err error
}

func (s *sink) Write(p []byte) (int, error) {
	if s.err == nil {
		var n int
		if n, s.err = s.w.Write(p); s.err == nil && n < len(p) {
			s.err = io.ErrShortWrite
		}
	}
	return len(p), nil
}
