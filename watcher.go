package rowstore

import (
	"context"
	"sync"
)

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
	c, write := newQueuedCommit(w.store.commitInHand(events)), w.store.delivery.write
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
