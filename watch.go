package rowstore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore/internal/commitlog"
	"github.com/rowstore-go/rowstore/internal/record"
)

// WatchOptions configures a [Watcher].
type WatchOptions struct {
	// Filter picks the events to pass on. The zero Query picks all.
	Filter Query
	// MaxLagBytes limits the queue, as the sum of its rows' [Row.SizeBytes].
	// Each queued event takes about 11 bytes besides.
	// Watchers without a filter share one queue. The default is 64 MiB.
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
	w := &Watcher{maxLag: cmp.Or(opts.MaxLagBytes, defaultMaxLagBytes)}
	f := &feed{store: s, tail: commitlog.New()}
	reg, err := s.newRegistration(w, []ViewOption{Matching(opts.Filter)})
	if err != nil {
		return nil, err
	}
	f.reg, reg.view, reg.isFeed = reg, ViewFunc(f.push), true

	err = s.hold(func() error {
		if err := start(w); err != nil {
			return err
		}
		if reg.filters == nil {
			if s.wholeFeed != nil && s.wholeFeed.share(w) {
				return nil
			}
			s.wholeFeed = f
		}
		f.add(w)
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

// A Watcher queues a store's commits for another goroutine. Writers never wait for that
// goroutine, though queueing a commit and waking it take them a little time. It is safe for
// concurrent use. Close it when done.
//
// If a write takes the queue past its limit, the queue is dropped and the
// watcher ends with [ErrLagged]; to recover, call [Store.WatchFrom] with its
// position, or [Store.Watch] again. If the queue was empty, one write of any size is always
// accepted, together with the commits that follow from it.
type Watcher struct {
	feed   *feed
	maxLag int64

	catchingUp sync.Mutex // held to filter the past, which writers must not wait for

	// The rest is changed under the feed's mu and then this one. A watcher that is well
	// behind moves on under this one alone, so that many can catch up at once.
	mu      sync.Mutex
	past    []*keptCommit    // from the backlog, unfiltered; they come before the queue
	at      commitlog.Cursor // the queue is the feed from here on
	names   *record.Names    // those in the queue, if they are being counted
	reached Position         // nothing before it is still to be returned
	err     error            // why it ended
}

func (w *Watcher) lock() {
	w.feed.mu.Lock()
	w.mu.Lock()
}

func (w *Watcher) unlock() {
	w.mu.Unlock()
	w.feed.mu.Unlock()
}

// queued returns the size of the queue.
func (w *Watcher) queued() commitlog.Size {
	all, passed := w.feed.tail.Passed, w.at.Passed
	return commitlog.Size{Rows: all.Rows - passed.Rows, Names: all.Names - passed.Names}
}

func (w *Watcher) hasQueue() bool { return w.queued().Rows > 0 }

// end takes a position up to which the watcher has been offered every commit.
func (w *Watcher) end(delivered Position, err error) {
	f := w.feed
	w.reached = w.position(delivered)
	w.stopCounting()
	w.past, w.at, w.err = nil, commitlog.Cursor{}, err
	f.watchers = slices.DeleteFunc(f.watchers, func(o *Watcher) bool { return o == w })
	if len(f.watchers) == 0 {
		f.tail = commitlog.Cursor{}
		f.reg.Unregister()
	}
	f.signal()
}

// Next returns the next commit's matching events; the slice is the caller's. If
// none is queued it waits, and returns ctx's error if that ends first, after which the
// watcher can still be used. So to drain the queue and stop, cancel ctx. Once the watcher
// has ended, Next returns [ErrLagged] or [ErrClosed].
func (w *Watcher) Next(ctx context.Context) ([]StoreEvent, error) {
	for {
		ended := ctx.Err() // before the pop, so that no earlier commit is left behind
		c, wake, err := w.pop()
		inPast := c.Rows == nil && wake == nil && err == nil
		events := w.unpack(&c)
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
		case <-wake:
		case <-ctx.Done():
		}
	}
}

// pop takes the first queued commit, or else returns a channel to wait on. It returns
// nothing at all if some of the past comes first.
func (w *Watcher) pop() (c commitlog.Commit, wake <-chan struct{}, err error) {
	w.mu.Lock()
	if w.err == nil && len(w.past) == 0 && w.names == nil && w.at.IsWellBehind() {
		c = w.at.Next()
		w.reached = unpackPosition(c.After)
		w.mu.Unlock()
		return c, nil, nil
	}
	w.mu.Unlock()

	f := w.feed
	w.lock()
	defer w.unlock()
	if w.err != nil || len(w.past) > 0 {
		return c, nil, w.err
	}
	if !w.hasQueue() {
		if f.wake == nil {
			f.wake = make(chan struct{})
		}
		return c, f.wake, nil
	}
	c = w.at.Next()
	w.reached = unpackPosition(c.After)
	if !w.hasQueue() {
		w.stopCounting()
	}
	w.countNames(c.Rows, -1)
	return c, nil, nil
}

// unpack returns a commit's events. The zero Commit gives nil.
func (w *Watcher) unpack(c *commitlog.Commit) []StoreEvent {
	if c.Rows == nil {
		return nil
	}
	events := make([]StoreEvent, 0, len(c.Rows))
	for e := range c.Events {
		diff := Add(Row{rec: e.Row})
		if e.Removed {
			diff.Kind = Deletion
		}
		events = append(events, StoreEvent{w.feed.store.ID(), Generation{c.Inserts, c.Removals}, EventID(e.ID), diff})
	}
	return events
}

func packPosition(p Position) commitlog.Position {
	return commitlog.Position{History: p.history, Event: uint64(p.event)}
}

func unpackPosition(p commitlog.Position) Position { return Position{p.History, EventID(p.Event)} }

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
		if matchesAll(w.feed.reg.filters, e.Row.rec) {
			events = append(events, e)
		}
	}

	w.lock()
	defer w.unlock()
	if w.err != nil {
		return nil
	}
	w.past[0] = nil
	w.past, w.reached = w.past[1:], c.after
	return events
}

// Position returns the place after the last commit that Next has returned, or that
// the filter has passed over. [Store.WatchFrom] goes on from there with the commit
// that Next would return. The position remains valid after the watcher has ended.
func (w *Watcher) Position() Position {
	// Look at the store first: what it had delivered by then is in the queue by now.
	delivered := w.feed.store.lastDelivered()
	w.lock()
	defer w.unlock()
	return w.position(delivered)
}

func (w *Watcher) position(delivered Position) Position {
	switch {
	case w.err != nil || len(w.past) > 0:
		return w.reached
	case w.hasQueue():
		peek := w.at
		return unpackPosition(peek.Next().Before)
	case delivered.event > w.reached.event:
		return delivered
	}
	return w.reached
}

// Close ends the watcher and drops its queue. It may be called from anywhere, and more than
// once.
func (w *Watcher) Close() {
	delivered := w.feed.store.lastDelivered()
	w.lock()
	defer w.unlock()
	if w.err == nil {
		w.end(delivered, errorf(ErrClosed, "watcher"))
	}
}

// namesBound returns no less than the bytes of the names in the queue, and is exact if
// that is over limit. Rows mostly share their names, but counting each name once takes
// a look-up for every row. So that begins only when neither a plain sum nor the count
// of a longer queue is within the limit, and lasts until the queue is empty.
func (w *Watcher) namesBound(limit int64) int64 {
	f := w.feed
	bound := w.queued().Names
	for _, o := range f.counting {
		if o.at.Passed.Rows <= w.at.Passed.Rows {
			bound = min(bound, o.names.Bytes())
		}
	}
	if bound <= limit {
		return bound
	}
	if w.names == nil {
		w.names, f.counting = new(record.Names), append(f.counting, w)
		for at := w.at; at.Passed.Rows < f.tail.Passed.Rows; {
			w.countNames(at.Next().Rows, +1)
		}
	}
	return w.names.Bytes()
}

func (w *Watcher) countNames(rows []*record.Record, sign int) {
	for i := 0; w.names != nil && i < len(rows); i++ {
		w.names.Count(rows[i], sign)
	}
}

func (w *Watcher) stopCounting() {
	if w.names != nil {
		w.names = nil
		w.feed.counting = slices.DeleteFunc(w.feed.counting, func(o *Watcher) bool { return o == w })
	}
}

// A feed is a log of matching commits, in which each of its watchers has a cursor. The
// watchers without a filter share one.
type feed struct {
	store *Store
	reg   *Registration

	mu         sync.Mutex
	tail       commitlog.Cursor
	watchers   []*Watcher    // once there are none, the feed has ended
	counting   []*Watcher    // those that count their names
	wake       chan struct{} // closed when Next may have something to return; nil if none waits
	write      uint64        // the last write heard of
	writeStart int64         // the bytes of rows before that write

	// No watcher can be over a limit until the tail has grown by more than one of these.
	rowRoom, nameRoom int64
}

func (f *feed) add(w *Watcher) {
	w.feed, w.at = f, f.tail
	f.watchers, f.rowRoom = append(f.watchers, w), 0
}

// share adds a further watcher, unless the feed has ended.
func (f *feed) share(w *Watcher) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.watchers) == 0 {
		return false
	}
	f.add(w)
	return true
}

func (f *feed) signal() {
	if f.wake != nil {
		close(f.wake)
		f.wake = nil
	}
}

// push is the feed's view.
func (f *feed) push(events []StoreEvent) {
	c, write := f.store.commitInHand(events), f.store.write.number
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.watchers) == 0 {
		return
	}
	was := f.tail.Passed
	if write != f.write {
		f.write, f.writeStart = write, was.Rows
	}
	g := events[0].Generation
	head := commitlog.Head{Before: packPosition(c.before), After: packPosition(c.after), Inserts: g.Inserts, Removals: g.Removals}
	rows := f.tail.Append(head, len(events), func(i int) commitlog.Event {
		e := &events[i]
		return commitlog.Event{ID: uint64(e.EventID), Row: e.Row.rec, Removed: e.Kind == Deletion}
	})
	for _, w := range f.counting {
		w.countNames(rows, +1)
	}
	f.rowRoom -= f.tail.Passed.Rows - was.Rows
	f.nameRoom -= f.tail.Passed.Names - was.Names
	if f.rowRoom < 0 || f.nameRoom < 0 {
		f.endLagged(c)
	}
	f.signal()
}

// endLagged ends the watchers that a commit took over a limit, and finds the others' room.
func (f *feed) endLagged(c keptCommit) {
	f.rowRoom, f.nameRoom = math.MaxInt64, math.MaxInt64
	for _, w := range slices.Clone(f.watchers) {
		w.mu.Lock()
		nameLimit, queued := max(w.maxLag, minNameLimit), w.queued()
		rowRoom, nameRoom := w.maxLag-queued.Rows, nameLimit-queued.Names
		if w.at.Passed.Rows < f.writeStart { // its queue has more than this write
			if rowRoom < 0 {
				w.end(c.before, errorf(ErrLagged, "watcher fell more than %d bytes behind, at event %d", w.maxLag, c.events[0].EventID))
			} else if nameRoom = nameLimit - w.namesBound(nameLimit); nameRoom < 0 {
				w.end(c.before, errorf(ErrLagged, "watcher fell behind by rows with more than %d bytes of names, at event %d", nameLimit, c.events[0].EventID))
			}
		}
		if w.err == nil {
			f.rowRoom, f.nameRoom = min(f.rowRoom, rowRoom), min(f.nameRoom, nameRoom)
		}
		w.mu.Unlock()
	}
}
