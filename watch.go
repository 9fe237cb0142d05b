package rowstore

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore/internal/record"
)

// WatchOptions configures a [Watcher].
type WatchOptions struct {
	// Filter picks the events to pass on. The zero Query picks all.
	Filter Query
	// MaxLagBytes limits the queue, as the sum of its rows' [Row.SizeBytes].
	// A queued event takes 12 bytes besides, and a commit about 15.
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
	f := &feed{store: s, tail: feedCursor{chunk: new(feedChunk)}}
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

	// The feed's mu guards the rest.
	past    []*keptCommit // from the backlog, unfiltered; they come before the queue
	at      feedCursor    // the queue is the feed from here on
	names   *record.Names // those in the queue, if they are being counted
	reached Position      // nothing before it is still to be returned
	err     error         // why it ended
}

func (w *Watcher) hasQueue() bool { return w.at.rowBytes < w.feed.tail.rowBytes }

// end takes a position up to which the watcher has been offered every commit.
func (w *Watcher) end(delivered Position, err error) {
	f := w.feed
	w.reached = w.position(delivered)
	w.stopCounting()
	w.past, w.at, w.err = nil, feedCursor{}, err
	f.watchers = slices.DeleteFunc(f.watchers, func(o *Watcher) bool { return o == w })
	if len(f.watchers) == 0 {
		f.tail.chunk = nil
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
		inPast := c.rows == nil && wake == nil && err == nil
		events := c.events(w.feed.store.ID())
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
func (w *Watcher) pop() (c feedCommit, wake <-chan struct{}, err error) {
	f := w.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if w.err != nil || len(w.past) > 0 {
		return c, nil, w.err
	}
	if !w.hasQueue() {
		if f.wake == nil {
			f.wake = make(chan struct{})
		}
		return c, f.wake, nil
	}
	c = w.at.next()
	w.reached = c.after
	if !w.hasQueue() {
		w.stopCounting()
	}
	w.countNames(c.rows, -1)
	return c, nil, nil
}

// popPast takes a commit of the past, if any is left, and returns its matching events.
func (w *Watcher) popPast() (events []StoreEvent) {
	w.catchingUp.Lock()
	defer w.catchingUp.Unlock()
	w.feed.mu.Lock()
	if len(w.past) == 0 {
		w.feed.mu.Unlock()
		return nil
	}
	c := w.past[0]
	w.feed.mu.Unlock()

	for _, e := range c.events {
		if matchesAll(w.feed.reg.filters, e.Row.rec) {
			events = append(events, e)
		}
	}

	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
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
	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
	return w.position(delivered)
}

func (w *Watcher) position(delivered Position) Position {
	switch {
	case w.err != nil || len(w.past) > 0:
		return w.reached
	case w.hasQueue():
		peek := w.at
		return peek.next().before
	case delivered.event > w.reached.event:
		return delivered
	}
	return w.reached
}

// Close ends the watcher and drops its queue. It may be called from anywhere, and more than
// once.
func (w *Watcher) Close() {
	delivered := w.feed.store.lastDelivered()
	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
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
	bound := f.tail.nameBound - w.at.nameBound
	for _, o := range f.counting {
		if o.at.rowBytes <= w.at.rowBytes {
			bound = min(bound, o.names.Bytes())
		}
	}
	if bound <= limit {
		return bound
	}
	if w.names == nil {
		w.names, f.counting = new(record.Names), append(f.counting, w)
		for at := w.at; at.rowBytes < f.tail.rowBytes; {
			w.countNames(at.next().rows, +1)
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
// watchers without a filter share one. Nothing but the cursors keeps its chunks alive.
type feed struct {
	store *Store
	reg   *Registration

	mu         sync.Mutex
	tail       feedCursor
	watchers   []*Watcher    // once there are none, the feed has ended
	counting   []*Watcher    // those that count their names
	wake       chan struct{} // closed when Next may have something to return; nil if none waits
	write      uint64        // the last write heard of
	writeStart int64         // the tail's rowBytes before that write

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
	was := f.tail
	if write != f.write {
		f.write, f.writeStart = write, was.rowBytes
	}
	f.tail.write(c)
	rows := f.tail.next().rows
	for _, w := range f.counting {
		w.countNames(rows, +1)
	}
	f.rowRoom -= f.tail.rowBytes - was.rowBytes
	f.nameRoom -= f.tail.nameBound - was.nameBound
	if f.rowRoom < 0 || f.nameRoom < 0 {
		f.endLagged(c)
	}
	f.signal()
}

// endLagged ends the watchers that a commit took over a limit, and finds the others' room.
func (f *feed) endLagged(c keptCommit) {
	f.rowRoom, f.nameRoom = math.MaxInt64, math.MaxInt64
	for _, w := range slices.Clone(f.watchers) {
		nameLimit := max(w.maxLag, minNameLimit)
		rowRoom, nameRoom := w.maxLag-(f.tail.rowBytes-w.at.rowBytes), nameLimit-(f.tail.nameBound-w.at.nameBound)
		if w.at.rowBytes < f.writeStart { // its queue has more than this write
			if rowRoom < 0 {
				w.end(c.before, errorf(ErrLagged, "watcher fell more than %d bytes behind, at event %d", w.maxLag, c.events[0].EventID))
				continue
			}
			if nameRoom = nameLimit - w.namesBound(nameLimit); nameRoom < 0 {
				w.end(c.before, errorf(ErrLagged, "watcher fell behind by rows with more than %d bytes of names, at event %d", nameLimit, c.events[0].EventID))
				continue
			}
		}
		f.rowRoom, f.nameRoom = min(f.rowRoom, rowRoom), min(f.nameRoom, nameRoom)
	}
}

// feedChunkBytes is the size of rows that fills a chunk. A feed holds on to less than
// that once its watchers have caught up.
const feedChunkBytes = 4 << 10

// A feedChunk is some whole commits, packed because a [StoreEvent] is as large as a
// small row. It is only ever appended to.
type feedChunk struct {
	headers  []byte // a feedHeader for each commit, as varints
	rows     []*record.Record
	marks    []uint32 // for each row, twice its event's index in the whole commit, plus 1 for a deletion
	rowBytes int64
	next     *feedChunk // set once this one is full
}

type feedHeader [9]uint64

// A feedCursor is a place between two commits of a feed.
type feedCursor struct {
	chunk               *feedChunk
	header, row         int    // indexes in the chunk
	history             uint64 // of the commit before
	rowBytes, nameBound int64  // sums over all the commits before
}

// write adds a commit at the cursor, which is at the end of its feed and stays put.
func (at *feedCursor) write(c keptCommit) {
	k := at.chunk
	var rowBytes, nameBound int64
	for i := range c.events {
		e := &c.events[i]
		l, mark := e.Row.rec.Layout(), uint32(e.EventID-c.before.event-1)<<1
		if e.Kind == Deletion {
			mark |= 1
		}
		k.rows, k.marks = append(k.rows, e.Row.rec), append(k.marks, mark)
		rowBytes += e.Row.rec.Footprint(l.Shape)
		nameBound += l.SoleBytes()
	}
	g := c.events[0].Generation
	for _, n := range (feedHeader{
		c.before.history ^ at.history, uint64(c.before.event), c.after.history ^ c.before.history, uint64(c.after.event - c.before.event),
		g.Inserts, g.Removals, uint64(len(c.events)), uint64(rowBytes), uint64(nameBound),
	}) {
		k.headers = binary.AppendUvarint(k.headers, n)
	}
	if k.rowBytes += rowBytes; k.rowBytes >= feedChunkBytes {
		// The next chunk is likely to be like this one, unless one commit filled it.
		n := min(len(k.rows), feedChunkBytes/32)
		k.next = &feedChunk{headers: make([]byte, 0, len(k.headers)), rows: make([]*record.Record, 0, n), marks: make([]uint32, 0, n)}
	}
}

// next moves the cursor over a commit, which must be there, and returns it.
func (at *feedCursor) next() (c feedCommit) {
	k := at.chunk
	var h feedHeader
	for i := range h {
		n, size := binary.Uvarint(k.headers[at.header:])
		h[i], at.header = n, at.header+size
	}
	c.before = Position{at.history ^ h[0], EventID(h[1])}
	c.after = Position{c.before.history ^ h[2], c.before.event + EventID(h[3])}
	c.generation = Generation{h[4], h[5]}
	end := at.row + int(h[6])
	c.rows, c.marks = k.rows[at.row:end], k.marks[at.row:end]
	at.row, at.history = end, c.after.history
	at.rowBytes += int64(h[7])
	at.nameBound += int64(h[8])
	if end == len(k.rows) && k.next != nil {
		at.chunk, at.header, at.row = k.next, 0, 0
	}
	return c
}

// A feedCommit is a commit in a chunk. It may be read without the feed's lock.
type feedCommit struct {
	before, after Position
	generation    Generation
	rows          []*record.Record
	marks         []uint32
}

// events unpacks the commit. The zero feedCommit gives nil.
func (c *feedCommit) events(store StoreID) []StoreEvent {
	events := slices.Grow([]StoreEvent(nil), len(c.rows))
	for i, r := range c.rows {
		diff := Add(Row{rec: r})
		if c.marks[i]&1 != 0 {
			diff.Kind = Deletion
		}
		events = append(events, StoreEvent{store, c.generation, c.before.event + 1 + EventID(c.marks[i]>>1), diff})
	}
	return events
}
