package rowstore

import (
	"iter"
	"slices"

	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Snapshot is a store as of one commit. It never changes, is safe for
// concurrent use and needs no closing. While it is reachable it keeps its rows
// in memory, outside any cap on the store.
type Snapshot struct {
	state   state
	rows    index.View
	removed idset.Frozen
}

// Snapshot returns the store as it is now, in O(1). The snapshot shares the
// store's indexes; the next write to each entity copies the parts it changes.
func (s *Store) Snapshot() *Snapshot {
	if snap := s.current.Load(); snap != nil {
		return snap
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.Load() == nil {
		snap := &Snapshot{state: s.state, rows: s.index.Freeze(), removed: s.removed.Freeze()}
		snap.state.rows = &snap.rows
		s.current.Store(snap)
	}
	return s.current.Load()
}

// forgetSnapshot follows any change to the state, under mu.
func (s *Store) forgetSnapshot() {
	if s.current.Load() != nil { // a load costs less than a store
		s.current.Store(nil)
	}
}

// ID returns the store's id.
func (s *Snapshot) ID() StoreID { return s.state.id }

// Generation is [Store.Generation] as of the snapshot.
func (s *Snapshot) Generation() Generation { return s.state.generation }

// LastEventID is [Store.LastEventID] as of the snapshot.
func (s *Snapshot) LastEventID() EventID { return s.state.lastEvent }

// Len is [Store.Len] as of the snapshot.
func (s *Snapshot) Len() int { return s.rows.Len() }

// Stats is [Store.Stats] as of the snapshot.
func (s *Snapshot) Stats() Stats { return s.state.stats() }

// Get is [Store.Get] as of the snapshot.
func (s *Snapshot) Get(id RowID) (Row, bool) { return s.state.get(id) }

// LatestAt is [Store.LatestAt] as of the snapshot.
func (s *Snapshot) LatestAt(entity EntityPath, component ComponentName, at Stamp) (Row, bool) {
	return s.state.latestAt(entity, component, at)
}

// Rows is [Store.Rows] as of the snapshot.
func (s *Snapshot) Rows(q Query) iter.Seq[Row] { return rowsOf(s, q) }

// Count is [Store.Count] as of the snapshot.
func (s *Snapshot) Count(q Query) int { return s.borrow(q.request()).Count() }

// Page is [Store.Page] as of the snapshot.
func (s *Snapshot) Page(q Query, opts PageOptions) (Page, error) { return pageOf(s, q, opts) }

// Entities is [Store.Entities] as of the snapshot.
func (s *Snapshot) Entities() []EntityPath {
	paths := slices.Grow([]EntityPath(nil), s.rows.Entities())
	for path := range s.rows.Subtree("") {
		paths = append(paths, EntityPath(path))
	}
	return paths
}

// Timelines is [Store.Timelines] as of the snapshot.
func (s *Snapshot) Timelines() []Timeline { return s.state.timelines() }

// Components is [Store.Components] as of the snapshot.
func (s *Snapshot) Components(entity EntityPath) []ComponentName { return s.state.components(entity) }

func (s *Snapshot) snapshot() *Snapshot { return s }

func (s *Snapshot) borrow(q index.Request) index.Selection { return s.rows.Select(&q) }

func (s *Snapshot) types(name string) []*record.Component { return s.rows.Types(name) }

func (s *Snapshot) values(q query.Query) index.Values { return s.rows.Values(&q) }
