package live

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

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
//
// If V is a type that a component could hold, the values are the reader's own copies, to
// edit and write back. Otherwise they are shared with the table, and must not be changed.
type Feed[K comparable, V any] struct{ queue *queue[K, V] }

// A queue is all of a feed but the handle, which the table must not keep alive.
type queue[K comparable, V any] struct {
	table      *Table[K, V]
	all        func(Tx) iter.Seq2[K, V]
	join, quit func()
	unshare    func(*V)      // nil if values are not copied
	wake       chan struct{} // holds a token when there may be changes
	closed     chan struct{}

	mu         sync.Mutex
	subscribed bool // the first Next has been served
	ended      bool
	pending    shrinkmap.Map[K, Change[K, V]]
}

// Feed returns a new feed of the table. It is safe anywhere, before [Graph.Start]
// too. From its first [Feed.Next] until it is closed, a feed adds O(1) to the cost
// of each change. One that can no longer be reached is closed by the garbage collector.
func (t *Table[K, V]) Feed() *Feed[K, V] { return newFeed(t, &t.feeds, struct{}{}, t.All) }

func newFeed[G, K comparable, V any](t *Table[K, V], list *feeds[G, K, V], group G, all func(Tx) iter.Seq2[K, V]) *Feed[K, V] {
	q := &queue[K, V]{table: t, all: all, unshare: t.cloner(), wake: make(chan struct{}, 1), closed: make(chan struct{})}
	q.join, q.quit = func() { list.add(group, q) }, func() { list.remove(group, q) }
	f := &Feed[K, V]{q}
	// The pointer is weak because the graph's functions may refer to the feed.
	runtime.AddCleanup(f, func(w weak.Pointer[queue[K, V]]) {
		if q := w.Value(); q != nil {
			q.end()
		}
	}, weak.Make(q))
	return f
}

// Next returns the net change of each key since the last call, as of one commit. The
// changes are in no order, and the slice is the caller's.
//
// The first call returns every entry at once, even if there are none; writes wait
// while it copies them. Each later call waits until there is a change. If ctx ends
// while there is none, Next returns ctx's error, and the feed can still be used.
//
// Next returns [rowstore.ErrClosed] once the feed is closed, and otherwise fails as
// [Graph.Read] does. No change can arrive inside Read, so any call there but the first may
// wait until ctx ends.
func (f *Feed[K, V]) Next(ctx context.Context) ([]Change[K, V], error) {
	defer runtime.KeepAlive(f)
	q := f.queue
	for {
		ended := ctx.Err() // before the take, so that no earlier change is left behind
		changes, ready, err := q.take()
		if ready || err != nil {
			for i := 0; q.unshare != nil && i < len(changes); i++ {
				q.unshare(&changes[i].Old)
				q.unshare(&changes[i].New)
			}
			return changes, err
		}
		if ended != nil {
			return nil, ended
		}
		select {
		case <-q.wake:
		case <-q.closed:
		case <-q.table.graph.stopped:
		case <-ctx.Done():
		}
	}
}

// Close ends the feed and drops its changes. It may be called from anywhere, and more than
// once.
func (f *Feed[K, V]) Close() {
	if f.queue.end() {
		close(f.queue.closed)
	}
	runtime.KeepAlive(f)
}

// end reports whether it was the first to be called. It touches no channel, because the
// garbage collector calls it from outside any testing/synctest bubble.
func (q *queue[K, V]) end() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ended {
		return false
	}
	q.ended, q.pending = true, shrinkmap.Map[K, Change[K, V]]{}
	if q.subscribed {
		q.quit()
	}
	return true
}

// take returns what Next should, if it need not wait.
func (q *queue[K, V]) take() (changes []Change[K, V], ready bool, err error) {
	pending, subscribed, err := q.takePending()
	switch {
	case err != nil:
		return nil, false, err
	case !subscribed:
		return q.takeAll()
	}
	// Values are compared here, with no lock held, so that writers do not pay for it.
	changes = make([]Change[K, V], 0, pending.Len())
	for _, c := range pending.All() {
		changes = append(changes, c)
	}
	var scratch Change[K, V]
	changes = slices.DeleteFunc(changes, func(c Change[K, V]) bool {
		scratch = c
		return c.Had && c.Has && q.table.equal(&scratch.Old, &scratch.New)
	})
	return changes, len(changes) > 0, nil
}

func (q *queue[K, V]) takePending() (pending shrinkmap.Map[K, Change[K, V]], subscribed bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ended {
		return pending, false, errFeedClosed
	}
	pending, q.pending = q.pending, pending
	return pending, q.subscribed, q.table.graph.refusal()
}

// takeAll subscribes and copies the table between the same two commits, so later
// changes follow on with no gap and no overlap.
func (q *queue[K, V]) takeAll() (changes []Change[K, V], ready bool, err error) {
	err = q.table.graph.Read(func(tx Tx) {
		ready = q.subscribe()
		if !ready {
			return
		}
		changes = []Change[K, V]{}
		for key, value := range q.all(tx) {
			changes = append(changes, Change[K, V]{Key: key, New: value, Has: true})
		}
	})
	return changes, ready, err
}

// subscribe returns false if a Close or another Next has come first.
func (q *queue[K, V]) subscribe() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.subscribed || q.ended {
		return false
	}
	q.subscribed = true
	q.join()
	return true
}

// push merges a pass's changes into those that are waiting.
func (q *queue[K, V]) push(changes []change[K, V]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ended {
		return
	}
	for i := range changes {
		c := changes[i].Change
		if earlier := q.pending.Get(c.Key); earlier.Had || earlier.Has {
			c.Old, c.Had = earlier.Old, earlier.Had
		}
		if c.Had || c.Has {
			q.pending.Set(c.Key, c)
		} else {
			q.pending.Delete(c.Key) // it came and went unseen
		}
	}
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// feeds lists the feeds of each group that has any. A table's are those of one group.
type feeds[G, K comparable, V any] struct {
	inUse   atomic.Bool // spares the writer the lock if there are none
	mu      sync.Mutex
	byGroup shrinkmap.Map[G, *topic[K, V]]
}

// A topic is the feeds of one group.
type topic[K comparable, V any] struct {
	queues  atomic.Pointer[[]*queue[K, V]] // the list is replaced, and never changed
	changes []change[K, V]                 // in the present pass
}

func (fs *feeds[G, K, V]) topic(group G) *topic[K, V] {
	if !fs.inUse.Load() {
		return nil
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.byGroup.Get(group)
}

func (fs *feeds[G, K, V]) add(group G, q *queue[K, V]) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	t := fs.byGroup.Get(group)
	if t == nil {
		t = new(topic[K, V])
		t.queues.Store(new([]*queue[K, V]))
		fs.byGroup.Set(group, t)
	}
	t.queues.Store(new(append(slices.Clip(*t.queues.Load()), q)))
	fs.inUse.Store(true)
}

func (fs *feeds[G, K, V]) remove(group G, q *queue[K, V]) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	t := fs.byGroup.Get(group)
	others := slices.DeleteFunc(slices.Clone(*t.queues.Load()), func(other *queue[K, V]) bool { return other == q })
	t.queues.Store(&others)
	if len(others) == 0 {
		fs.byGroup.Delete(group)
		fs.inUse.Store(fs.byGroup.Len() > 0)
	}
}

func (t *topic[K, V]) push(changes []change[K, V]) {
	for _, q := range *t.queues.Load() {
		q.push(changes)
	}
}
