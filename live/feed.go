package live

import (
	"context"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A Change is what became of one key between two calls of [Feed.Next]. Had says that
// the key was in the table, with the value Old, and Has that it now is, with New.
// At least one is true, and a value that is absent is zero.
type Change[K comparable, V any] struct {
	Key      K
	Old, New V
	Had, Has bool
}

// A Feed takes a table's changes to another goroutine; see [Table.Feed]. It is safe
// for concurrent use, and gives each change to one caller.
//
// It merges the changes to each key while they wait. So a slow reader never lags and
// never holds up a write, and the feed keeps at most one change for each key that is
// in the table now or was at the last Next.
type Feed[K comparable, V any] struct {
	table  *Table[K, V]
	wake   chan struct{} // holds a token when there may be changes
	closed chan struct{}

	mu         sync.Mutex
	subscribed bool // the first Next has been served
	pending    shrinkmap.Map[K, Change[K, V]]
}

// Feed returns a new feed of the table. It is safe anywhere, before [Graph.Start]
// too. From its first [Feed.Next] until it is closed, a feed adds O(1) to the cost
// of each change.
func (t *Table[K, V]) Feed() *Feed[K, V] {
	return &Feed[K, V]{table: t, wake: make(chan struct{}, 1), closed: make(chan struct{})}
}

// Next returns the net change of each key since the last call, as of one commit. The
// changes are in no order, and the slice is the caller's.
//
// The first call returns every entry at once, even if there are none; writes wait
// while it copies them. Each later call waits until there is a change. If ctx ends
// while there is none, Next returns ctx's error, and the feed is still good.
//
// Next returns [rowstore.ErrClosed] once the feed is closed, and otherwise fails as
// [Graph.Read] does. Inside Read only the first call is of use: no
// change can arrive there, so a later one may wait until ctx ends.
func (f *Feed[K, V]) Next(ctx context.Context) ([]Change[K, V], error) {
	for {
		ended := ctx.Err() // before the take, so that no earlier change is left behind
		changes, ready, err := f.take()
		if ready || err != nil {
			return changes, err
		}
		if ended != nil {
			return nil, ended
		}
		select {
		case <-f.wake:
		case <-f.closed:
		case <-f.table.graph.stopped:
		case <-ctx.Done():
		}
	}
}

// Close ends the feed and drops its changes. It is safe anywhere, and twice.
func (f *Feed[K, V]) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isClosed() {
		return
	}
	close(f.closed)
	f.pending = shrinkmap.Map[K, Change[K, V]]{}
	f.table.unsubscribe(f)
}

func (f *Feed[K, V]) isClosed() bool {
	select {
	case <-f.closed:
		return true
	default:
		return false
	}
}

// take returns what Next should, if it need not wait.
func (f *Feed[K, V]) take() (changes []Change[K, V], ready bool, err error) {
	pending, subscribed, err := f.takePending()
	switch {
	case err != nil:
		return nil, false, err
	case !subscribed:
		return f.takeAll()
	}
	// Values are compared here, with no lock held, so that writers do not pay for it.
	changes = make([]Change[K, V], 0, pending.Len())
	for _, c := range pending.All() {
		changes = append(changes, c)
	}
	var scratch Change[K, V]
	changes = slices.DeleteFunc(changes, func(c Change[K, V]) bool {
		scratch = c
		return c.Had && c.Has && f.table.equal(&scratch.Old, &scratch.New)
	})
	return changes, len(changes) > 0, nil
}

func (f *Feed[K, V]) takePending() (pending shrinkmap.Map[K, Change[K, V]], subscribed bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isClosed() {
		return pending, false, errFeedClosed
	}
	pending, f.pending = f.pending, pending
	return pending, f.subscribed, f.table.graph.refusal()
}

// takeAll subscribes and copies the table between the same two commits, so later
// changes follow on with no gap and no overlap.
func (f *Feed[K, V]) takeAll() (changes []Change[K, V], ready bool, err error) {
	err = f.table.graph.Read(func(tx Tx) {
		ready = f.subscribe()
		if !ready {
			return
		}
		changes = make([]Change[K, V], 0, f.table.Len(tx))
		for key, value := range f.table.All(tx) {
			changes = append(changes, Change[K, V]{Key: key, New: value, Has: true})
		}
	})
	return changes, ready, err
}

// subscribe returns false if a Close or another Next has come first.
func (f *Feed[K, V]) subscribe() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.subscribed || f.isClosed() {
		return false
	}
	f.subscribed = true
	f.table.subscribe(f)
	return true
}

// push merges a commit's changes into those that are waiting.
func (f *Feed[K, V]) push(changes []change[K, V]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isClosed() {
		return
	}
	for i := range changes {
		c := changes[i].Change
		if earlier := f.pending.Get(c.Key); earlier.Had || earlier.Has {
			c.Old, c.Had = earlier.Old, earlier.Had
		}
		if c.Had || c.Has {
			f.pending.Set(c.Key, c)
		} else {
			f.pending.Delete(c.Key) // it came and went unseen
		}
	}
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (t *Table[K, V]) subscribed() []*Feed[K, V] {
	if feeds := t.feeds.Load(); feeds != nil {
		return *feeds
	}
	return nil
}

func (t *Table[K, V]) subscribe(f *Feed[K, V]) {
	t.feedsMu.Lock()
	defer t.feedsMu.Unlock()
	t.feeds.Store(new(append(slices.Clip(t.subscribed()), f)))
}

func (t *Table[K, V]) unsubscribe(f *Feed[K, V]) {
	t.feedsMu.Lock()
	defer t.feedsMu.Unlock()
	others := slices.DeleteFunc(slices.Clone(t.subscribed()), func(other *Feed[K, V]) bool { return other == f })
	t.feeds.Store(&others)
}
