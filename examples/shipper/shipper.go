package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

const batchRows = 10_000

// A shipper forwards the rows that are added to a store. It remembers nothing: the
// sink alone knows how far it has got.
type shipper struct {
	db   *journal.DB
	sink *sink
	out  io.Writer
}

// retry repeats f while the sink is unavailable. A delivery that failed may have
// arrived, so f must ask the sink where to start.
func (s *shipper) retry(f func() error) error {
	for {
		err := f()
		if !errors.Is(err, errUnavailable) {
			return err
		}
		fmt.Fprintln(s.out, "trying again:", err)
		time.Sleep(time.Millisecond)
	}
}

// begin gives a new sink the rows that the store has, and with them its first position.
func (s *shipper) begin() error {
	if s.sink.position != (rowstore.Position{}) {
		return nil
	}
	now := s.db.Store().Snapshot()
	return s.deliver(slices.Collect(now.Rows(rowstore.Query{})), now.Position())
}

// follow returns once ctx has ended and the sink has every row. It gets ErrLagged if an
// outage has outlasted the backlog, and ErrDiverged if the sink has rows from another
// history, as after the store was restored from a backup. Both are for a person to sort out.
func (s *shipper) follow(ctx context.Context) error {
	w, err := s.db.Store().WatchFrom(s.sink.position, rowstore.WatchOptions{})
	if err != nil {
		return err
	}
	defer w.Close()
	for {
		rows, err := nextBatch(ctx, w)
		if errors.Is(err, context.Canceled) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := s.deliver(rows, w.Position()); err != nil {
			return err
		}
	}
}

// nextBatch waits for a commit, and adds those that are queued behind it.
func nextBatch(ctx context.Context, w *rowstore.Watcher) (rows []rowstore.Row, err error) {
	events, err := w.Next(ctx)
	if err != nil {
		return nil, err
	}
	noWaiting, cancel := context.WithCancel(ctx)
	cancel()
	for events != nil {
		for _, e := range events {
			if e.Kind == rowstore.Addition {
				rows = append(rows, e.Row)
			}
		}
		if len(rows) >= batchRows {
			break
		}
		events, _ = w.Next(noWaiting) // an error that matters comes again in the next batch
	}
	return rows, nil
}

func (s *shipper) deliver(rows []rowstore.Row, reached rowstore.Position) error {
	// Under group commit a watcher sees commits that a crash may yet undo. The sink must
	// not get ahead of the disk.
	if err := s.db.Sync(); err != nil {
		return err
	}
	b := batch{Position: reached}
	for _, row := range rows {
		n, _ := number.Get(row)
		b.Rows = append(b.Rows, shipped{row.ID(), n})
	}
	if err := s.sink.deliver(b); err != nil {
		return err
	}
	fmt.Fprintf(s.out, "shipped %d rows, up to %v\n", len(rows), reached)
	return nil
}
