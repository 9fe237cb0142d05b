package storetest_test

import (
	"cmp"
	"context"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

// auditWatcher is a watcher beside a model of its queue.
type auditWatcher struct {
	watcher *rowstore.Watcher
	opts    rowstore.WatchOptions
	queue   [][]rowstore.StoreEvent
	ended   error

	past int              // how many of the queued commits are from the backlog
	next rowstore.EventID // the first that it has not returned
}

// expect queues the commits of one write.
func (w *auditWatcher) expect(store rowstore.StoreID, commits []modelCommit) {
	before := len(w.queue)
	for _, commit := range commits {
		if events := commit.events(store, w.opts.Filter); len(events) > 0 && w.ended == nil {
			w.queue = append(w.queue, events)
		}
	}
	if before == w.past || before == len(w.queue) {
		return
	}
	var lag int64
	for _, events := range w.queue[w.past:] {
		for _, e := range events {
			lag += e.Row.SizeBytes()
		}
	}
	if lag > cmp.Or(w.opts.MaxLagBytes, 64<<20) {
		w.queue, w.past, w.ended = nil, 0, rowstore.ErrLagged
	}
}

// read calls Next n times, under a context that keeps it from waiting.
func (w *auditWatcher) read(t *rapid.T, n int) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for range n {
		events, err := w.watcher.Next(ctx)
		if len(w.queue) == 0 {
			require.ErrorIs(t, err, cmp.Or(w.ended, context.Canceled))
			require.Empty(t, events)
			continue
		}
		require.NoError(t, err)
		requireSameEvents(t, w.queue[0], events)
		w.queue, w.past, w.next = w.queue[1:], max(w.past-1, 0), events[len(events)-1].EventID+1
		clear(events) // the slice is the caller's
	}
}

// Watch adds a watcher, or replaces one.
func (m *storeMachine) Watch(t *rapid.T) {
	if len(m.watchers) > 2 {
		gone := m.watchers[0]
		gone.watcher.Close()
		gone.queue, gone.past, gone.ended = nil, 0, cmp.Or(gone.ended, rowstore.ErrClosed)
		m.watchers = m.watchers[1:]
		m.pending = append(m.pending, func(t *rapid.T) { gone.read(t, 2) })
	}
	opts := rowstore.WatchOptions{MaxLagBytes: drawFrom[int64](t, "lag", 0, 1, 1000, 20000)}
	if rapid.Bool().Draw(t, "filtered") {
		opts.Filter = m.source.drawQuery(t)
	}
	snapshot, watcher, err := m.store.Watch(opts)
	require.NoError(t, err)
	m.watchers = append(m.watchers, &auditWatcher{watcher: watcher, opts: opts, next: m.model.lastEventID + 1})
	state := m.model.modelState
	m.pending = append(m.pending, func(t *rapid.T) { checkReads(t, snapshot, state, &m.source) })
}

// ReadWatchers takes one commit from each watcher, or all that it has.
func (m *storeMachine) ReadWatchers(t *rapid.T) {
	if len(m.watchers) == 0 {
		t.Skip("no watcher")
	}
	for _, w := range m.watchers {
		w.read(t, drawFrom(t, "commits", len(w.queue)+1, 1))
	}
}

// ResumeWatcher replaces a watcher, whether or not it has ended, with one from its
// position, which must go on with just the commits that the first has not returned.
func (m *storeMachine) ResumeWatcher(t *rapid.T) {
	if len(m.watchers) == 0 {
		t.Skip("no watcher")
	}
	w := m.watchers[rapid.IntRange(0, len(m.watchers)-1).Draw(t, "watcher")]
	w.watcher.Close()
	position := w.watcher.Position()
	resumed, err := m.store.WatchFrom(position, w.opts)
	if !m.hasBacklog && position.EventID() < m.model.lastEventID {
		require.ErrorIs(t, err, rowstore.ErrLagged)
		w.queue, w.past, w.ended = nil, 0, cmp.Or(w.ended, rowstore.ErrClosed)
		return
	}
	require.NoError(t, err)
	w.watcher, w.queue, w.ended = resumed, nil, nil
	for _, commit := range m.model.commits {
		if events := commit.events(m.store.ID(), w.opts.Filter); len(events) > 0 && events[0].EventID >= w.next {
			w.queue = append(w.queue, events)
		}
	}
	w.past = len(w.queue)
}
