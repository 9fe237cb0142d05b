package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/rowstore-go/rowstore/internal/history"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A StoreHeader is all of a saved store but its rows.
type StoreHeader struct {
	Counters
	Terms      history.Terms
	RemovedIDs []byte // as package idset writes them
}

// WriteStore saves a store, given its rows by id. It returns the bytes written.
func WriteStore(to io.Writer, h StoreHeader, rows iter.Seq[*record.Record]) (int64, error) {
	header := binary.AppendUvarint(h.append(nil), uint64(len(h.Terms)))
	for _, term := range h.Terms {
		header = binary.AppendUvarint(binary.LittleEndian.AppendUint64(header, term.ID), term.First)
	}
	w := savedStore.newWriter(to, append(header, h.RemovedIDs...))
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
	readHeader := func(d *decoder, version uint32) {
		h.Counters = d.counters(version)
		h.Terms = d.terms(version, h.LastEvent)
		h.RemovedIDs = d.take(len(d.rest), "removed ids")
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

func (d *decoder) terms(version uint32, lastEvent uint64) (terms history.Terms) {
	if version == 1 && lastEvent > 0 {
		return terms.With(0, 1)
	}
	if version > 1 {
		for range d.count(history.MaxTerms, 9, "number of terms") {
			terms = append(terms, history.Term{ID: d.uint64("term"), First: d.number("term's first event")})
		}
	}
	if !terms.IsValid(lastEvent) {
		d.fail("its terms do not lead up to event %d", lastEvent)
	}
	return terms
}
