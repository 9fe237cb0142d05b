package rowstore

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/rowstore-go/rowstore/internal/record"
)

// WithBacklog keeps the latest commits, up to about so many bytes of heap, for
// [Store.WatchFrom]. That is on top of any [KeepBytes] cap, and counts each row in
// full, even while the store holds it too. The default is 0.
//
// A replica's backlog has the commits that it has applied. So does that of a
// reopened journal: those since its last checkpoint. A negative size gets
// [ErrInvalidArgument].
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
	limit   int64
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
	if heapOf(c.events) > b.limit {
		*b = backlog{limit: b.limit} // those before a gap are of no use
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
