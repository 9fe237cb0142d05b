package journal

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore"
)

// A position is a place in the run of commits.
type position struct {
	event rowstore.EventID
	bytes int64 // of commits, since the checkpoint that Open found
}

// A writer is the store's Journal. Commits wait in a queue, from which a flush
// takes them all to the log: at once, or on a timer for group commits.
type writer struct {
	dir        *directory
	grouped    bool
	maxPending int
	flushed    chan struct{} // wakes the checkpointer

	logMu sync.Mutex // held across a flush; taken before mu
	log   *logFile   // nil until needed, so that a run that only reads adds no file

	mu      sync.Mutex // never held across I/O
	pending [][]byte
	queued  position // after the pending commits
	taken   int64    // queued.bytes, less those pending
	durable position
	closed  bool
	failure error // for good; wraps ErrOutcomeUnknown
}

func newWriter(dir *directory, c config, at position) *writer {
	return &writer{
		dir: dir, grouped: c.interval > 0, maxPending: c.maxPending, flushed: make(chan struct{}, 1),
		queued: at, taken: at.bytes, durable: at,
	}
}

// Append implements [rowstore.Journal].
func (w *writer) Append(c rowstore.Commit) error {
	data, err := c.MarshalBinary()
	if err != nil {
		return err
	}
	if w.grouped {
		err = w.appendGrouped(data, c.LastEventID())
	} else {
		err = w.appendSynced(data, c.LastEventID())
	}
	if err != nil {
		return fmt.Errorf("writing to %q: %w", w.dir.path, err)
	}
	return nil
}

// appendSynced holds logMu throughout, so that no other flush takes the commit
// and with it the news of its failure.
func (w *writer) appendSynced(data []byte, last rowstore.EventID) error {
	w.logMu.Lock()
	defer w.logMu.Unlock()
	if _, err := w.enqueue(data, last); err != nil {
		return err
	}
	return w.flushLocked()
}

func (w *writer) appendGrouped(data []byte, last rowstore.EventID) error {
	if full, err := w.enqueue(data, last); !full {
		return err
	}
	return w.flush()
}

func (w *writer) enqueue(data []byte, last rowstore.EventID) (full bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return false, rowstore.ErrClosed
	}
	if w.failure != nil {
		return false, w.failure
	}
	w.pending = append(w.pending, data)
	w.queued = position{last, w.queued.bytes + int64(len(data))}
	return w.queued.bytes-w.taken >= int64(w.maxPending), nil
}

func (w *writer) flush() error {
	w.logMu.Lock()
	defer w.logMu.Unlock()
	return w.flushLocked()
}

func (w *writer) flushLocked() error {
	w.mu.Lock()
	commits, end, err := w.pending, w.queued, w.failure
	w.pending, w.taken = nil, end.bytes
	w.mu.Unlock()
	if err != nil || len(commits) == 0 {
		return err
	}

	if err = w.ensureLog(); err == nil {
		err = w.log.append(commits)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case err == nil:
		w.durable = end
		select {
		case w.flushed <- struct{}{}:
		default:
		}
		return nil
	case w.grouped:
		w.failure = outcomeUnknown(fmt.Errorf("the commits after event %d may be lost: %w", w.durable.event, err))
	case errors.Is(err, rowstore.ErrOutcomeUnknown):
		w.failure = err
	default:
		w.queued, w.taken = w.durable, w.durable.bytes
		return err
	}
	return w.failure
}

// ensureLog is called with logMu held.
func (w *writer) ensureLog() (err error) {
	if w.log == nil {
		w.log, err = w.dir.addLog(w.position().event)
	}
	return err
}

func (w *writer) flushEvery(interval time.Duration, stop <-chan struct{}) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for {
		select {
		case <-stop:
			return
		case <-tick.C:
			if w.flush() != nil {
				return // later writes and Close report it
			}
		}
	}
}

// position returns how far the logs reach.
func (w *writer) position() position {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.durable
}

// rotate moves writing to a new log, and returns its number and where the older
// ones end. Writers wait only for the exchange, unless there was no log.
func (w *writer) rotate() (uint64, position, error) {
	w.logMu.Lock()
	if w.log == nil {
		defer w.logMu.Unlock()
		err := w.ensureLog()
		return w.dir.current().last, w.position(), err
	}
	w.logMu.Unlock()

	next, err := w.dir.addLog(w.position().event)
	if err != nil {
		return 0, position{}, err
	}
	w.logMu.Lock()
	old, end := w.log, w.position()
	w.log = next
	w.logMu.Unlock()
	return next.number, end, old.close()
}

// refuse turns away further commits.
func (w *writer) refuse() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
}

// finish refuses further commits, and flushes those that it has.
func (w *writer) finish() error {
	w.refuse()
	return w.flush()
}

func (w *writer) closeLog() error {
	w.logMu.Lock()
	defer w.logMu.Unlock()
	if w.log == nil {
		return nil
	}
	return w.log.close()
}
