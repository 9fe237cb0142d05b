package rowstore

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore/internal/record"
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

// Watch returns the whole state now, unfiltered, and a watcher of every matching
// change after it, with no gap and no overlap. Bad options get
// [ErrInvalidArgument], and a call from the store's callback [ErrReentrantWrite].
func (s *Store) Watch(opts WatchOptions) (*Snapshot, *Watcher, error) {
	var now *Snapshot
	w, err := s.watch(opts, func(w *Watcher) error {
		now = s.Snapshot()
		w.reached = now.Position()
		return nil
	})
	return now, w, err
}

// WatchFrom returns a watcher of exactly the matching commits after a position:
// those that have been made, from the backlog, and then the live ones. It never
// gives a silent gap, repeat or mix of histories. It fails instead, with:
//
//   - [ErrLagged] if those commits are no longer kept; see [WithBacklog]. A position
//     at the store's last commit needs no backlog.
//   - [ErrDiverged] if the position is not in this store's history, or is beyond its
//     last event.
//   - [ErrInvalidArgument] for the zero Position or bad options; and, meaning "try
//     again later", for a position that an unpromoted replica has yet to reach.
//
// After the first two, start afresh from [Store.Watch]. Catching up on the backlog
// does not count as lag, though the watcher keeps that much in memory until it has.
func (s *Store) WatchFrom(p Position, opts WatchOptions) (*Watcher, error) {
	if p == (Position{}) {
		return nil, errorf(ErrInvalidArgument, "WatchFrom got the zero Position; to start without one, use Watch")
	}
	return s.watch(opts, func(w *Watcher) (err error) {
		w.reached = p
		w.past, err = s.commitsAfter(p)
		return err
	})
}

// watch calls start with a new watcher, between writes.
func (s *Store) watch(opts WatchOptions, start func(*Watcher) error) (*Watcher, error) {
	if opts.MaxLagBytes < 0 {
		return nil, errorf(ErrInvalidArgument, "MaxLagBytes %d is negative", opts.MaxLagBytes)
	}
	w := &Watcher{store: s, maxLag: cmp.Or(opts.MaxLagBytes, defaultMaxLagBytes), wake: make(chan struct{}, 1)}
	reg, err := s.newRegistration(w, []ViewOption{Matching(opts.Filter)})
	if err != nil {
		return nil, err
	}
	w.reg, reg.view = reg, ViewFunc(w.push)

	err = s.hold(func() error {
		if err := start(w); err != nil {
			return err
		}
		s.watched = true
		s.subscribers.add(reg)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

// commitInHand returns the place of the commit being delivered, with some events.
func (s *Store) commitInHand(events []StoreEvent) keptCommit {
	before, _ := s.state.positionAt(s.write.events[0].EventID - 1)
	return keptCommit{events, before, s.state.position()}
}

// lastDelivered returns a position up to which every watcher has been offered every
// commit, or the zero Position.
func (s *Store) lastDelivered() Position {
	event := EventID(s.delivered.Load())
	s.mu.RLock()
	defer s.mu.RUnlock()
	if p, known := s.state.positionAt(event); known {
		return p
	}
	return Position{}
}

// A Watcher queues a store's commits for another goroutine, and never slows
// writers. It is safe for concurrent use. Close it when done.
//
// If a write takes the queue past its limit, the queue is dropped and the
// watcher ends with [ErrLagged]; to recover, call [Store.WatchFrom] with its
// position, or [Store.Watch] again. One write of any size, with the commits that
// follow from it, does not lag a watcher whose queue was empty.
type Watcher struct {
	store  *Store
	reg    *Registration
	maxLag int64
	wake   chan struct{} // holds a token when Next may have something to return

	catchingUp sync.Mutex // held to filter the past, which writers must not wait for

	mu      sync.Mutex
	past    []*keptCommit // from the backlog, unfiltered; they come before the queue
	queue   watchQueue
	reached Position // nothing before it is still to be returned
	write   uint64   // the last write heard of
	exempt  bool     // the queue was empty before that write
	err     error    // why it ended
}

// push is the watcher's view.
func (w *Watcher) push(events []StoreEvent) {
	c, write := newQueuedCommit(w.store.commitInHand(events)), w.store.write.number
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
		w.end(c.before, errorf(ErrLagged, "watcher fell more than %d bytes behind, at event %d", w.maxLag, events[0].EventID))
	case w.queue.namesExceed(nameLimit):
		w.end(c.before, errorf(ErrLagged, "watcher fell behind by rows with more than %d bytes of names, at event %d", nameLimit, events[0].EventID))
	}
	w.signal()
}

func (w *Watcher) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// end takes a position up to which the watcher has been offered every commit.
func (w *Watcher) end(delivered Position, err error) {
	w.reached = w.position(delivered)
	w.past, w.queue, w.err = nil, watchQueue{}, err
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
		events, inPast, err := w.pop()
		if inPast {
			events = w.popPast()
		}
		switch {
		case events != nil || err != nil:
			return events, err
		case inPast:
			continue
		case ended != nil:
			return nil, ended
		}
		select {
		case <-w.wake:
		case <-ctx.Done():
		}
	}
}

// pop takes the first queued commit, unless some of the past comes first.
func (w *Watcher) pop() (events []StoreEvent, inPast bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.past) > 0 {
		return nil, true, nil
	}
	if len(w.queue.commits) > 0 {
		c := w.queue.pop()
		events, w.reached = c.events, c.after
	}
	if len(w.queue.commits) > 0 || w.err != nil {
		w.signal() // for any other goroutine in Next
	}
	return events, false, w.err
}

// popPast takes a commit of the past, if any is left, and returns its matching events.
func (w *Watcher) popPast() (events []StoreEvent) {
	w.catchingUp.Lock()
	defer w.catchingUp.Unlock()
	w.mu.Lock()
	if len(w.past) == 0 {
		w.mu.Unlock()
		return nil
	}
	c := w.past[0]
	w.mu.Unlock()

	for _, e := range c.events {
		if matchesAll(w.reg.filters, e.Row.rec) {
			events = append(events, e)
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return nil
	}
	w.past[0] = nil
	w.past, w.reached = w.past[1:], c.after
	return events
}

// Position returns the place after the last commit that Next has returned, or that
// the filter has passed over. [Store.WatchFrom] goes on from there with the commit
// that Next would return. It stays good once the watcher has ended.
func (w *Watcher) Position() Position {
	// Look at the store first: what it had delivered by then is in the queue by now.
	delivered := w.store.lastDelivered()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.position(delivered)
}

func (w *Watcher) position(delivered Position) Position {
	switch {
	case w.err != nil || len(w.past) > 0:
		return w.reached
	case len(w.queue.commits) > 0:
		return w.queue.commits[0].before
	case delivered.event > w.reached.event:
		return delivered
	}
	return w.reached
}

// Close ends the watcher and drops its queue. It is safe anywhere, and twice.
func (w *Watcher) Close() {
	delivered := w.store.lastDelivered()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.end(delivered, errorf(ErrClosed, "watcher"))
	}
}

// A watchQueue is the commits that a watcher has yet to return, and their weight.
type watchQueue struct {
	commits  []queuedCommit
	rowBytes int64

	// Rows mostly share their names, but counting each name once takes a look-up
	// for every row. So that begins only when a plain sum is over the limit, and
	// lasts until the queue is empty.
	nameBound int64
	names     *record.Names
}

type queuedCommit struct {
	keptCommit
	rowBytes, nameBound int64
}

// newQueuedCommit copies the events of a commit.
func newQueuedCommit(lent keptCommit) queuedCommit {
	c := queuedCommit{keptCommit: lent}
	c.events = slices.Clone(lent.events)
	for i := range c.events {
		r := c.events[i].Row.rec
		l := r.Layout()
		c.rowBytes += r.Footprint(l.Shape)
		c.nameBound += l.SoleBytes()
	}
	return c
}

func (q *watchQueue) push(c queuedCommit) {
	q.commits = append(q.commits, c)
	q.count(c, +1)
}

func (q *watchQueue) pop() keptCommit {
	c := q.commits[0]
	q.commits[0] = queuedCommit{}
	q.commits = q.commits[1:]
	if len(q.commits) == 0 {
		q.names = nil
	}
	q.count(c, -1)
	return c.keptCommit
}

func (q *watchQueue) count(c queuedCommit, sign int) {
	q.rowBytes += int64(sign) * c.rowBytes
	q.nameBound += int64(sign) * c.nameBound
	if q.names != nil {
		q.countNames(c, sign)
	}
}

func (q *watchQueue) countNames(c queuedCommit, sign int) {
	for i := range c.events {
		q.names.Count(c.events[i].Row.rec, sign)
	}
}

// namesExceed reports whether the rows' paths and shapes take more than limit.
func (q *watchQueue) namesExceed(limit int64) bool {
	if q.nameBound <= limit {
		return false
	}
	if q.names == nil {
		q.names = new(record.Names)
		for _, c := range q.commits {
			q.countNames(c, +1)
		}
	}
	return q.names.Bytes() > limit
}
