package journal

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore"
)

// A position is a place in the run of commits.
type position struct {
	event rowstore.EventID
	bytes int64 // of log, since the checkpoint that Open found

	// The store publishes the first commit of a batch as soon as it is here, but calls its
	// views before each of the others, which may take any time. shown is the end of that
	// first commit, and later are the others.
	shown rowstore.EventID
	later [][]byte
}

// A batch is commits that are stored all or not at all.
type batch struct {
	commits        [][]byte
	bytes          int64 // the most that they add to a log
	shown, last    rowstore.EventID
	added, removed int
}

// A writer puts commits in the log. They wait in a queue, from which a flush takes
// them all: at once, or on a timer for group commits.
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
	failure error // for good; wraps ErrOutcomeUnknown
	refusal error // what further commits get: the failure, or ErrClosed
}

func newWriter(dir *directory, c config, at position) *writer {
	return &writer{
		dir: dir, grouped: c.interval > 0, maxPending: c.maxPending, flushed: make(chan struct{}, 1),
		queued: at, taken: at.bytes, durable: at,
	}
}

// append takes a batch that the reserve has promised room for.
func (w *writer) append(b *batch) error {
	if w.grouped {
		return w.appendGrouped(b)
	}
	return w.appendSynced(b)
}

// appendSynced holds logMu throughout, so that no other flush takes the commit
// and with it the news of its failure.
func (w *writer) appendSynced(b *batch) error {
	w.logMu.Lock()
	defer w.logMu.Unlock()
	_, err := w.enqueue(b)
	if err != nil {
		return err
	}
	return w.flushLocked()
}

func (w *writer) appendGrouped(b *batch) error {
	full, err := w.enqueue(b)
	if !full {
		return err
	}
	return w.flush()
}

func (w *writer) enqueue(b *batch) (full bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refusal != nil {
		return false, w.refusal
	}
	w.pending = append(w.pending, b.commits...)
	w.queued = position{b.last, w.queued.bytes + b.bytes, b.shown, b.commits[1:]}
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
	promised := end.bytes - w.taken
	w.pending, w.taken = nil, end.bytes
	w.mu.Unlock()
	if err != nil || len(commits) == 0 {
		return err
	}

	err = w.ensureLog()
	if err == nil {
		err = w.log.append(commits)
	}
	w.dir.reserve.discharge(promised)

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
	w.refusal = cmp.Or(w.refusal, w.failure)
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
				return // later writes, Sync and Close report it
			}
		}
	}
}

// next returns where the next commit would go, or why there can be none.
func (w *writer) next() (position, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.queued, w.refusal
}

// position returns how far the logs reach.
func (w *writer) position() position {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.durable
}

// rotate moves writing to a new log, and returns its number and where the older
// ones end. Writers wait only for the exchange, unless there was no log.
//
// Commits that the store has yet to publish cannot be in the next checkpoint, so they are
// written again, at the start of the new log. A reader skips those that it already has.
func (w *writer) rotate(published func() rowstore.EventID) (uint64, position, error) {
	w.logMu.Lock()
	if err := w.flushLocked(); err != nil || w.log == nil {
		defer w.logMu.Unlock()
		if err == nil {
			err = w.ensureLog()
		}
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
	if len(end.later) > 0 && published() < end.event {
		err = next.append(end.later)
	}
	if next.broken {
		w.mu.Lock()
		w.failure, w.refusal = err, cmp.Or(w.refusal, err)
		w.mu.Unlock()
	}
	w.logMu.Unlock()
	return next.number, end, errors.Join(err, old.close())
}

// refuse turns away further commits.
func (w *writer) refuse() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refusal = rowstore.ErrClosed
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
