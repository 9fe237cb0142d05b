package rowstorearrow

import (
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowstore-go/rowstore"
)

// NewReader returns the rows that match q as record batches, from r as it is
// now. It reads those rows once to find the schema, and each Next builds one
// batch. If no row matches there is a schema but no batch.
//
// The caller must Release the reader, and use it from one goroutine at a time.
// A batch is valid until the following Next, unless it is retained.
//
// A bad query or option gets [rowstore.ErrInvalidArgument], and a value that
// Arrow cannot hold [ErrUnrepresentable].
func NewReader(r rowstore.Reader, q rowstore.Query, opts ...Option) (array.RecordReader, error) {
	e, err := newExport(r, q, formatArrow, opts)
	if err != nil {
		return nil, err
	}
	return array.ReaderFromIter(e.schema, func(yield func(arrow.RecordBatch, error) bool) {
		for batch := range e.batches {
			if !yield(batch, nil) {
				return
			}
		}
	}), nil
}

// An export has made its first pass, so building its batches cannot fail.
type export struct {
	config
	records iter.Seq[*record]
	columns []column
	schema  *arrow.Schema
}

func newExport(r rowstore.Reader, q rowstore.Query, f format, opts []Option) (*export, error) {
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	snap, _ := r.(*rowstore.Snapshot)
	if store, ok := r.(interface{ Snapshot() *rowstore.Snapshot }); ok && r != (*rowstore.Store)(nil) {
		snap = store.Snapshot()
	}
	if snap == nil {
		return nil, fmt.Errorf("rowstorearrow: no store or snapshot: %w", rowstore.ErrInvalidArgument)
	}
	// Page refuses a query that makes no sense, where Rows just yields nothing.
	if _, err := snap.Page(q, rowstore.PageOptions{Limit: 1}); err != nil {
		return nil, fmt.Errorf("rowstorearrow: %w", err)
	}
	if cfg.fill && q.During == (rowstore.TimeRange{}) {
		return nil, fmt.Errorf("rowstorearrow: WithLatestValues needs a query with a time range, such as a timeline's All(): %w", rowstore.ErrInvalidArgument)
	}
	all := records(snap, q, cfg.fill)
	s, err := surveyRecords(all, f)
	if err != nil {
		return nil, err
	}
	columns, schema, err := s.columns(f)
	if err != nil {
		return nil, err
	}
	return &export{config: cfg, records: all, columns: columns, schema: schema}, nil
}

// batches is the second pass. Whoever takes a batch releases it.
func (e *export) batches(yield func(arrow.RecordBatch) bool) {
	b := array.NewRecordBuilder(e.mem, e.schema)
	defer b.Release()
	rows, size := 0, 0
	for r := range e.records {
		for i, c := range e.columns {
			size += c.enc.put(b.Field(i), c.value(r))
		}
		rows++
		if rows >= e.batchRows || size >= e.batchBytes {
			if !yield(b.NewRecordBatch()) {
				return
			}
			rows, size = 0, 0
		}
	}
	if rows > 0 {
		yield(b.NewRecordBatch())
	}
}
