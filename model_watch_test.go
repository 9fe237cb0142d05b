package rowstore_test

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
}

// expect queues the commits of one write.
func (w *auditWatcher) expect(store rowstore.StoreID, commits []modelCommit) {
	before := len(w.queue)
	for _, commit := range commits {
		if events := commit.events(store, w.opts.Filter); len(events) > 0 && w.ended == nil {
			w.queue = append(w.queue, events)
		}
	}
	if before == 0 || before == len(w.queue) {
		return
	}
	var lag int64
	for _, events := range w.queue {
		for _, e := range events {
			lag += e.Row.SizeBytes()
		}
	}
	if lag > cmp.Or(w.opts.MaxLagBytes, 64<<20) {
		w.queue, w.ended = nil, rowstore.ErrLagged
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
		w.queue = w.queue[1:]
		clear(events) // the slice is the caller's
	}
}

// Watch adds a watcher, or replaces one.
func (m *storeMachine) Watch(t *rapid.T) {
	if len(m.watchers) > 2 {
		gone := m.watchers[0]
		gone.watcher.Close()
		gone.queue, gone.ended = nil, cmp.Or(gone.ended, rowstore.ErrClosed)
		m.watchers = m.watchers[1:]
		m.pending = append(m.pending, func(t *rapid.T) { gone.read(t, 2) })
	}
	opts := rowstore.WatchOptions{MaxLagBytes: drawFrom[int64](t, "lag", 0, 1, 1000, 20000)}
	if rapid.Bool().Draw(t, "filtered") {
		opts.Filter = m.source.drawQuery(t)
	}
	snapshot, watcher, err := m.store.Watch(opts)
	require.NoError(t, err)
	m.watchers = append(m.watchers, &auditWatcher{watcher: watcher, opts: opts})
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
