package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

const batchRows = 1000

// A shipper forwards the rows that are added to a store. It remembers nothing: the
// sink alone knows how far it has got.
type shipper struct {
	db   *journal.DB
	sink *sink
	out  io.Writer
}

// run returns once ctx has ended and the sink has every row.
func (s *shipper) run(ctx context.Context) error {
	for {
		// A delivery that failed may have arrived, so each attempt asks where to start.
		err := s.shipFrom(ctx, s.sink.position)
		if !errors.Is(err, errUnavailable) && !errors.Is(err, rowstore.ErrLagged) {
			return err
		}
		fmt.Fprintln(s.out, "trying again:", err)
		time.Sleep(time.Millisecond)
	}
}

func (s *shipper) shipFrom(ctx context.Context, from rowstore.Position) error {
	w, err := s.resume(from)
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

// resume returns a watcher of what the sink lacks. It gets ErrDiverged if the sink has
// rows from another history, as after the store was restored from a backup. That is for
// a person to sort out.
func (s *shipper) resume(from rowstore.Position) (*rowstore.Watcher, error) {
	if from == (rowstore.Position{}) {
		return s.startAfresh()
	}
	w, err := s.db.Store().WatchFrom(from, rowstore.WatchOptions{})
	if errors.Is(err, rowstore.ErrLagged) {
		return s.startAfresh()
	}
	return w, err
}

// startAfresh compares the whole store with the sink. That is needed at first, and when
// the commits since the sink's position have left the backlog; as they do, on reopening,
// if a checkpoint has been written since.
func (s *shipper) startAfresh() (*rowstore.Watcher, error) {
	now, w, err := s.db.Store().Watch(rowstore.WatchOptions{})
	if err != nil {
		return nil, err
	}
	var missing []rowstore.Row
	for row := range now.Rows(rowstore.Query{}) {
		if !s.sink.ids[row.ID()] {
			missing = append(missing, row)
		}
	}
	fmt.Fprintln(s.out, "starting from a snapshot")
	if err := s.deliver(missing, now.Position()); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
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
