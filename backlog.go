package rowstore

import (
	"io"
	"runtime"
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// WithBacklog keeps the latest commits, up to about so many bytes of heap, for
// [Store.WatchFrom]. That is on top of any [KeepBytes] cap, and counts each row in
// full, even while the store holds it too. The default is 0.
//
// A replica's backlog has the commits that it has applied. Package journal keeps the backlog
// across a restart, unless its disk is full. A negative size gets [ErrInvalidArgument].
func WithBacklog(bytes int64) Option {
	return func(c *config) error {
		if bytes < 0 {
			return errorf(ErrInvalidArgument, "the backlog of %d bytes is negative", bytes)
		}
		c.backlog = bytes
		return nil
	}
}

// A backlog is a store's latest commits, with no gap up to the last.
type backlog struct {
	limit int64

	mu      sync.Mutex    // the writer needs it only to change the rest
	last    Position      // after the last commit, even if that was too large to keep
	commits []*keptCommit // oldest first; they never change
	bytes   int64         // but for the names
	names   record.Names
}

// A keptCommit is a commit's events, or some of them, and its place in history.
type keptCommit struct {
	events        []StoreEvent
	before, after Position
}

func heapOf(events []StoreEvent) int64 {
	bytes := int64(unsafe.Sizeof(keptCommit{})) + 16 + int64(len(events))*int64(unsafe.Sizeof(StoreEvent{}))
	for i := range events {
		bytes += events[i].Row.SizeBytes()
	}
	return bytes
}

// add copies the events of a commit.
func (b *backlog) add(c keptCommit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last = c.after
	if heapOf(c.events) > b.limit {
		b.clear() // those before a gap are of no use
		return
	}
	c.events = slices.Clone(c.events)
	b.commits = append(b.commits, &c)
	b.count(&c, +1)
	for b.bytes+b.names.Bytes() > b.limit {
		b.count(b.commits[0], -1)
		b.commits[0] = nil
		b.commits = b.commits[1:]
	}
}

func (b *backlog) clear() { b.commits, b.bytes, b.names = nil, 0, record.Names{} }

func (b *backlog) count(c *keptCommit, sign int) {
	b.bytes += int64(sign) * heapOf(c.events)
	for i := range c.events {
		b.names.Count(c.events[i].Row.rec, sign)
	}
}

// commitsAfter returns the commits from a position to the last, or says why it cannot.
func (s *Store) commitsAfter(p Position) ([]*keptCommit, error) {
	st, kept := &s.state, s.backlog.commits
	ours, known := st.positionAt(min(p.event, st.lastEvent))
	i := sort.Search(len(kept), func(i int) bool { return kept[i].before.event >= p.event })
	switch {
	case p.event > st.lastEvent && s.following:
		return nil, errorf(ErrInvalidArgument, "replica %q is at event %d, and has yet to reach position %v", string(st.id), st.lastEvent, p)
	case known && ours != p:
		return nil, errorf(ErrDiverged, "position %v is not in the history of store %q, which has %v", p, string(st.id), ours)
	case p.event == st.lastEvent:
		return nil, nil
	case !known || len(kept) == 0 || p.event < kept[0].before.event:
		return nil, errorf(ErrLagged, "store %q is at event %d, and its backlog does not reach back to position %v", string(st.id), st.lastEvent, p)
	case i == len(kept) || kept[i].before != p:
		return nil, errorf(ErrDiverged, "position %v is in the middle of a commit of store %q", p, string(st.id))
	}
	return slices.Clone(kept[i:]), nil
}

// A lentBacklog is a store's backlog as its journal sees it.
type lentBacklog struct{ store *Store }

// through returns the backlog's commits up to an event, and the event before them.
func (b *backlog) through(event EventID) ([]*keptCommit, uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A commit is added straight after it is published, with no callback or I/O between.
	for b.last.event < event {
		b.mu.Unlock()
		runtime.Gosched()
		b.mu.Lock()
	}
	n := sort.Search(len(b.commits), func(i int) bool { return b.commits[i].after.event > event })
	if n == 0 {
		return nil, uint64(event)
	}
	return slices.Clone(b.commits[:n]), uint64(b.commits[0].before.event)
}

func (l lentBacklog) Start() uint64 {
	b := &l.store.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.commits) == 0 {
		return uint64(b.last.event)
	}
	return uint64(b.commits[0].before.event)
}

func (l lentBacklog) Save(w io.Writer, through uint64) (uint64, error) {
	commits, start := l.store.backlog.through(EventID(through))
	h := wire.BacklogHeader{Counters: wire.Counters{Store: string(l.store.ID()), LastEvent: through}}
	if len(commits) > 0 {
		last := commits[len(commits)-1]
		h.Inserts, h.Removals, h.History = last.events[0].Generation.Inserts, last.events[0].Generation.Removals, last.after.history
	}
	return start, wire.WriteBacklog(w, h, func(yield func(wire.Event) bool) {
		for _, c := range commits {
			for i, e := range c.events {
				if !yield(wire.Event{Row: e.Row.rec, Removed: e.Kind == Deletion, EndsCommit: i == len(c.events)-1}) {
					return
				}
			}
		}
	})
}

func (l lentBacklog) Restore(r io.Reader) (uint64, error) {
	h, saved, err := wire.ReadBacklog(r)
	st, b, event := &l.store.state, &l.store.backlog, EventID(h.LastEvent)
	switch end, known := st.positionAt(event); {
	case err != nil:
		return 0, readError(err)
	case len(saved) == 0 || !known || l.Start() != h.LastEvent:
		return h.LastEvent - uint64(len(saved)), nil // nothing is saved, or later commits have taken its room
	case StoreID(h.Store) != st.id || end.history != h.History:
		return 0, errorf(ErrCorrupt, "the saved backlog is from another history")
	}

	// The events are numbered backwards from where they ended.
	var commits []*keptCommit
	generation := Generation{h.Inserts, h.Removals}
	for len(saved) > 0 {
		first := len(saved) - 1
		for first > 0 && !saved[first-1].EndsCommit {
			first--
		}
		c, added := &keptCommit{events: make([]StoreEvent, len(saved)-first)}, 0
		c.after, _ = st.positionAt(event)
		event -= EventID(len(c.events))
		c.before, _ = st.positionAt(event)
		for i, e := range saved[first:] {
			c.events[i] = StoreEvent{StoreID: st.id, Generation: generation, EventID: event + EventID(i+1), StoreDiff: Remove(Row{rec: e.Row})}
			if !e.Removed {
				c.events[i].Kind = Addition
				added++
			}
		}
		generation.Inserts -= uint64(added)
		generation.Removals -= uint64(min(len(c.events)-added, 1))
		commits, saved = append(commits, c), saved[:first]
	}
	slices.Reverse(commits)
	commits = append(commits, b.commits...)
	b.clear()
	for _, c := range commits {
		b.add(*c)
	}
	return uint64(event), nil
}
