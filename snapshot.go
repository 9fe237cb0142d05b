package rowstore

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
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
func (s *Store) Snapshot() *Snapshot { return s.freeze() }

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

// WriteTo saves the snapshot for [Load]: its rows, their types, its counters, its
// [Position] and the ids that its store had removed. The form is versioned, checksummed and
// portable. It is written a block at a time, and never holds up the store.
func (s *Snapshot) WriteTo(w io.Writer) (int64, error) {
	header := wire.StoreHeader{Counters: s.state.counters(), Terms: s.state.terms, RemovedIDs: s.removed.AppendBinary(nil)}
	n, err := wire.WriteStore(w, header, s.borrow(index.Request{}).All)
	if err != nil {
		return n, fmt.Errorf("rowstore: saving store %q: %w", string(s.ID()), err)
	}
	return n, nil
}

// Load reads what [Snapshot.WriteTo] wrote, to the end of r, and returns a
// writable copy: the same rows and counters, and the same ids refused. It has a
// new [StoreID] unless [WithID] is given. Retention first runs at its first write.
//
// Input that is cut short or damaged anywhere gets [ErrCorrupt], and a newer
// format [errors.ErrUnsupported]; there is never a partial store.
func Load(r io.Reader, opts ...Option) (*Store, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	s, err := load(r, c)
	if err != nil {
		return nil, err
	}
	s.state.id = c.idOrRandom()
	s.startWriting(c)
	return s, nil
}

// LoadSnapshot reads what [Snapshot.WriteTo] wrote, and fails as [Load] does. The
// result is read-only and keeps the saved [StoreID]. Unlike Load, it does not move
// [NewRowID], so it suits a program that only looks at another's data.
func LoadSnapshot(r io.Reader) (*Snapshot, error) {
	s, err := load(r, config{})
	if err != nil {
		return nil, err
	}
	return s.Snapshot(), nil
}

// load returns a store, under the id that it was saved with, whose retentions
// have not started.
func load(r io.Reader, c config) (*Store, error) {
	s := newStore("", c)
	if err := wire.ReadStore(r, s.restoreHeader, s.restoreRow); err != nil {
		return nil, readError(err)
	}
	return s, nil
}

func (s *Store) restoreHeader(h wire.StoreHeader) error {
	st := &s.state
	st.id, st.generation, st.lastEvent = StoreID(h.Store), Generation{h.Inserts, h.Removals}, EventID(h.LastEvent)
	st.terms, st.idMark, s.txn.idMark = h.Terms, h.IDMark, h.IDMark
	if err := s.removed.restore(h.RemovedIDs); err != nil {
		return fmt.Errorf("removed ids: %w", err)
	}
	s.txn.raise(record.ID(s.removed.Max()))
	return nil
}

func (s *Store) restoreRow(r *record.Record) error {
	s.txn.raise(r.ID)
	_, err := s.txn.index.Add(r)
	if s.txn.index.IsUntidy() {
		s.txn.index.Tidy()
	}
	return err
}
