package wire

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A StoreHeader is all of a saved store but its rows.
type StoreHeader struct {
	Counters
	RemovedIDs []byte // as package idset writes them
}

// WriteStore saves a store, given its rows by id. It returns the bytes written.
func WriteStore(to io.Writer, h StoreHeader, rows iter.Seq[*record.Record]) (int64, error) {
	w := savedStore.newWriter(to, append(h.append(nil), h.RemovedIDs...))
	for r := range rows {
		if w.write(Change{r.ID, r}) != nil {
			break
		}
	}
	return w.close()
}

// ReadStore reads a saved store to its end. It calls header, which must not keep
// the removed ids, and then row with each row by id. An error from either means
// that the store is malformed.
func ReadStore(from io.Reader, header func(StoreHeader) error, row func(*record.Record) error) error {
	var (
		h    StoreHeader
		rows uint64
		last record.ID
	)
	readHeader := func(d *decoder) {
		h = StoreHeader{d.counters(), d.take(len(d.rest), "removed ids")}
		if d.err == nil {
			d.err = header(h)
		}
	}
	err := savedStore.read(from, readHeader, func(c Change) error {
		if c.Row == nil || !last.Less(c.ID) {
			return errors.New("its rows are not in order of id")
		}
		rows, last = rows+1, c.ID
		return row(c.Row)
	})
	// Each row that was ever added has one event if it is live, and two if not.
	if err == nil && (rows > h.Inserts || h.LastEvent != 2*h.Inserts-rows) {
		return savedStore.malformed(fmt.Errorf("its %d rows do not agree with its counters", rows))
	}
	return err
}
