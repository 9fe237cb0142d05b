package rowstorearrow

import (
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowstore-go/rowstore"
)

// NewReader returns the rows that match q as record batches, from r as it is
// now. It reads those rows once to find the schema, and each Next builds one
// batch. If no row matches there is a schema but no batch.
//
// The caller must Release the reader, and use it from one goroutine at a time.
// It can be exported through Arrow's C stream interface.
// A batch is valid until the following Next, unless it is retained.
//
// A bad query or option gets [rowstore.ErrInvalidArgument], and a value that
// Arrow cannot hold [ErrUnrepresentable].
func NewReader(r rowstore.Reader, q rowstore.Query, opts ...Option) (array.RecordReader, error) {
	e, err := newExport(r, q, formatArrow, opts)
	if err != nil {
		return nil, err
	}
	rd := &reader{export: e}
	rd.Retain()
	return rd, nil
}

type reader struct {
	*export
	refs  atomic.Int64
	batch arrow.RecordBatch
}

func (r *reader) Schema() *arrow.Schema          { return r.schema }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *reader) Record() arrow.RecordBatch      { return r.batch }
func (r *reader) Err() error                     { return nil }
func (r *reader) Retain()                        { r.refs.Add(1) }

func (r *reader) Next() bool {
	r.dropBatch()
	r.batch = r.nextBatch()
	return r.batch != nil
}

func (r *reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.dropBatch()
		r.records = cursor{started: true} // which lets go of the snapshot
	}
}

func (r *reader) dropBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

// An export has made its first pass, so building its batches cannot fail.
type export struct {
	config
	records cursor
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
	all := cursor{snap: snap, query: q, fill: cfg.fill}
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

// nextBatch is the second pass. It returns a batch for the caller to release, or nil.
func (e *export) nextBatch() arrow.RecordBatch {
	r := e.records.next()
	if r == nil {
		return nil
	}
	b := array.NewRecordBuilder(e.mem, e.schema)
	defer b.Release()
	for rows, size := 1, 0; r != nil; rows, r = rows+1, e.records.next() {
		for i, c := range e.columns {
			size += c.enc.put(b.Field(i), c.value(r))
		}
		if rows >= e.batchRows || size >= e.batchBytes {
			break
		}
	}
	return b.NewRecordBatch()
}
