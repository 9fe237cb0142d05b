package rowstore

import (
	"cmp"
	"context"
	"sync"
)

// WatchOptions configures a [Watcher].
type WatchOptions struct {
	// Filter picks the events to pass on. The zero Query picks all.
	Filter Query
	// MaxLagBytes limits the queue, as the sum of its rows' [Row.SizeBytes].
	// Each queued event takes 56 bytes besides. The default is 64 MiB.
	//
	// The paths, names and types in the queue, each counted once, have a second
	// limit of the same size, though at least 1 MiB.
	MaxLagBytes int64
}

const (
	defaultMaxLagBytes = 64 << 20
	minNameLimit       = 1 << 20
)

// A Watcher queues a store's commits for another goroutine, and never slows
// writers. It is safe for concurrent use. Close it when done.
//
// If a write takes the queue past its limit, the queue is dropped and the
// watcher ends with [ErrLagged]; to recover, call [Store.Watch] again. One write
// of any size, with the commits that follow from it, does not lag a watcher
// whose queue was empty.
type Watcher struct {
	reg    *Registration
	maxLag int64
	wake   chan struct{} // holds a token when Next may have something to return

	mu     sync.Mutex
	queue  watchQueue
	write  uint64 // the last write heard of
	exempt bool   // the queue was empty before that write
	err    error  // why it ended
}

// Watch returns the whole state now, unfiltered, and a watcher of every matching
// change after it, with no gap and no overlap. Bad options get
// [ErrInvalidArgument], and a call from the store's callback [ErrReentrantWrite].
func (s *Store) Watch(opts WatchOptions) (*Snapshot, *Watcher, error) {
	if opts.MaxLagBytes < 0 {
		return nil, nil, errorf(ErrInvalidArgument, "MaxLagBytes %d is negative", opts.MaxLagBytes)
	}
	w := &Watcher{maxLag: cmp.Or(opts.MaxLagBytes, defaultMaxLagBytes), wake: make(chan struct{}, 1)}
	var err error
	if w.reg, err = s.newRegistration(w, []ViewOption{Matching(opts.Filter)}); err != nil {
		return nil, nil, err
	}
	w.reg.view = ViewFunc(func(events []StoreEvent) { w.push(events, s.delivery.write) })
	var now *Snapshot
	if _, err := s.subscribe(w.reg, func() { now = s.Snapshot() }); err != nil {
		return nil, nil, err
	}
	return now, w, nil
}

func (w *Watcher) push(events []StoreEvent, write uint64) {
	c := newQueuedCommit(events)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return
	}
	if write != w.write {
		w.write, w.exempt = write, len(w.queue.commits) == 0
	}
	w.queue.push(c)
	switch nameLimit := max(w.maxLag, minNameLimit); {
	case w.exempt:
	case w.queue.rowBytes > w.maxLag:
		w.end(errorf(ErrLagged, "watcher fell more than %d bytes behind, at event %d", w.maxLag, events[0].EventID))
	case w.queue.namesExceed(nameLimit):
		w.end(errorf(ErrLagged, "watcher fell behind by rows with more than %d bytes of names, at event %d", nameLimit, events[0].EventID))
	}
	w.signal()
}

func (w *Watcher) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Watcher) end(err error) {
	w.queue, w.err = watchQueue{}, err
	w.reg.Unregister()
	w.signal()
}

// Next returns the next commit's matching events; the slice is the caller's. If
// none is queued it waits, and returns ctx's error if that ends first, after
// which the watcher is still good. So to drain the queue and stop, cancel ctx.
// Once the watcher has ended, Next returns [ErrLagged] or [ErrClosed].
func (w *Watcher) Next(ctx context.Context) ([]StoreEvent, error) {
	for {
		ended := ctx.Err() // before the pop, so that no earlier commit is left behind
		if events, err := w.pop(); events != nil || err != nil {
			return events, err
		}
		if ended != nil {
			return nil, ended
		}
		select {
		case <-w.wake:
		case <-ctx.Done():
		}
	}
}

func (w *Watcher) pop() (events []StoreEvent, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	events = w.queue.pop()
	if len(w.queue.commits) > 0 || w.err != nil {
		w.signal() // for any other goroutine in Next
	}
	return events, w.err
}

// Close ends the watcher and drops its queue. It is safe anywhere, and twice.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.end(errorf(ErrClosed, "watcher"))
	}
}
