package journal

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rowstore-go/rowstore"
)

// maxLogs bounds the files left by many short runs, each of which starts a log.
const maxLogs = 16

// eraseEvery is the longest that a removed row stays in the files of an open directory.
const eraseEvery = time.Hour

// A checkpointer replaces the checkpoint and the logs with a new checkpoint. But for
// waitUntilIdle, request and report, one goroutine uses it at a time.
type checkpointer struct {
	store   *rowstore.Store
	dir     *directory
	writer  *writer
	budget  *budget
	backlog *savedBacklog
	rest    time.Duration
	retry   time.Duration
	onError func(error)

	stop      <-chan struct{}
	waiters   chan chan struct{}
	requests  chan chan error
	reporting atomic.Bool // onError is running

	outdated bool   // the files must be replaced, however small they are
	removals uint64 // the store's count of them, as far as no file holds their rows
	tried    int64  // the store's Stats().Bytes at the last attempt

	// A log that was started for a checkpoint not yet written, or 0, and where it
	// began. Retries share it, so that a full disk does not gather empty logs.
	next         uint64
	start        position
	nextRemovals uint64
}

func (c *checkpointer) run() {
	defer c.budget.checkpointLost()
	hourly := time.NewTicker(eraseEvery)
	defer hourly.Stop()
	var (
		flushed = c.writer.flushed
		rested  <-chan time.Time
		pause   = c.retry
		paused  <-chan time.Time // nil unless the last attempt failed
		waiter  chan struct{}
	)
	for {
		// A store that has shrunk may fit where it did not, so that ends a pause.
		if paused == nil || c.live() < c.tried-c.tried/8 {
			err := c.catchUp()
			if err != nil {
				c.report(fmt.Errorf("%w; it will be tried again", err))
				paused, pause = time.After(pause), min(2*pause, time.Minute)
			} else {
				paused, pause = nil, c.retry
			}
		}
		if waiter != nil {
			close(waiter)
			waiter = nil
		}
		select {
		case <-c.stop:
			return
		case <-flushed:
			// To be woken by every commit would add a tenth to the cost of a small one.
			flushed, rested = nil, time.After(c.rest)
		case <-rested:
			flushed = c.writer.flushed
		case waiter = <-c.waiters:
		case done := <-c.requests:
			done <- c.erase()
		case <-hourly.C:
			c.outdated = c.outdated || c.holdsRemovedRows()
		case <-paused:
			paused = nil
		}
	}
}

// waitUntilIdle returns once no checkpoint is due, or none is worth trying for now.
func (c *checkpointer) waitUntilIdle() {
	idle := make(chan struct{})
	select {
	case c.waiters <- idle:
		<-idle
	case <-c.stop:
	}
}

// request has the checkpointer's goroutine call erase.
func (c *checkpointer) request() error {
	done := make(chan error, 1)
	select {
	case c.requests <- done:
		return <-done
	case <-c.stop:
		return rowstore.ErrClosed
	}
}

// erase replaces every file that may hold a row that has been removed so far.
func (c *checkpointer) erase() error {
	// A log that was started for an earlier attempt is kept with that attempt's checkpoint.
	if c.next != 0 {
		if err := c.attempt(); err != nil {
			return err
		}
	}
	if err := c.attempt(); err != nil {
		return err
	}
	return errors.Join(c.dir.sweep(), c.dir.sync())
}

func (c *checkpointer) holdsRemovedRows() bool {
	removals := c.store.Generation().Removals
	return removals > c.removals || removals > 0 && c.backlog.isStale()
}

// report does not wait for the handler, whose own writes may wait for checkpoints.
func (c *checkpointer) report(err error) {
	if c.onError == nil {
		slog.Error("journal: error in the background", "dir", c.dir.path, "error", err)
		return
	}
	busy := c.reporting.Swap(true)
	if !busy {
		go func() {
			defer c.reporting.Store(false)
			c.onError(fmt.Errorf("journal: in %q: %w", c.dir.path, err))
		}()
	}
}

// catchUp writes checkpoints until none is due.
func (c *checkpointer) catchUp() error {
	for c.due() {
		if err := c.attempt(); err != nil {
			return err
		}
	}
	return nil
}

func (c *checkpointer) attempt() error {
	err := c.checkpoint()
	if err != nil {
		c.budget.checkpointLost()
		err = fmt.Errorf("writing a checkpoint: %w", err)
	}
	c.refitReserve()
	return err
}

func (c *checkpointer) due() bool {
	m := c.dir.current()
	return c.next != 0 || c.outdated || m.last >= m.first+maxLogs || c.budget.due(c.writer.position().bytes, c.live())
}

func (c *checkpointer) checkpoint() error {
	c.tried = c.live()
	if c.next == 0 {
		c.nextRemovals = c.store.Generation().Removals
		next, start, err := c.writer.rotate(c.store.LastEventID)
		if err != nil {
			return err
		}
		c.next, c.start, c.outdated = next, start, false
	}
	c.await(c.start.shown)
	snapshot := c.store.Snapshot()
	size := checkpointSize{live: snapshot.Stats().Bytes}
	err := c.dir.install(checkpointName(c.next), func(f *os.File) (err error) {
		size.file, err = snapshot.WriteTo(&checkpointFile{file: f, reserve: c.dir.reserve, budget: c.budget})
		return err
	})
	if err != nil {
		return err
	}
	start, err := c.backlog.save(c.next, snapshot.LastEventID(), c.budget)
	if err != nil {
		return err
	}
	if err := c.dir.startAt(c.next, snapshot.LastEventID()); err != nil {
		return err
	}
	c.backlog.saved(start)
	size.backlog = c.backlog.size()
	c.budget.checkpointDone(size, c.start.bytes)
	c.next, c.start, c.removals = 0, position{}, c.nextRemovals
	return nil
}

func (c *checkpointer) needs() needs { return c.budget.needsAt(c.writer.position().bytes) }

func (c *checkpointer) refitReserve() {
	n := c.needs()
	c.dir.reserve.refit(n.whileOpen(), n.whileClosed())
}

// live returns the store's Stats().Bytes, as of at least the last write in the log.
func (c *checkpointer) live() int64 {
	c.await(c.writer.position().shown)
	return c.store.Stats().Bytes
}

// await returns once the store shows an event that is already in the log. The
// store publishes it straight after Append, with no callback or I/O between.
func (c *checkpointer) await(event rowstore.EventID) {
	for c.store.LastEventID() < event {
		time.Sleep(100 * time.Microsecond)
	}
}

// A checkpointFile takes its space from the reserve, if it has one, and tells the budget how far it is.
type checkpointFile struct {
	file             *os.File
	reserve          *reserve
	budget           *budget
	offset, unsynced int64
}

func (f *checkpointFile) Write(b []byte) (written int, err error) {
	// Commits wait for the reserve while it lends, so it lends a little at a time.
	for part := range slices.Chunk(b, 512<<10) {
		if err := f.writePart(part); err != nil {
			return written, err
		}
		written += len(part)
	}
	return written, nil
}

func (f *checkpointFile) writePart(part []byte) error {
	n := int64(len(part))
	write := func() error {
		err := writeAt(f.file, part, f.offset)
		if err == nil {
			f.budget.checkpointWrote(n) // before a commit can find the reserve smaller
		}
		return err
	}
	var err error
	if f.reserve != nil {
		err = f.reserve.lend(n, write)
	} else {
		err = write()
	}
	if err != nil {
		return err
	}
	f.offset += n

	// On many file systems a commit's sync would otherwise wait behind a whole checkpoint's.
	f.unsynced += n
	if f.unsynced < 8<<20 {
		return nil
	}
	f.unsynced = 0
	return syncFile(f.file)
}
