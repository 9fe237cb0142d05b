package rowstore

import (
	"fmt"
	"io"

	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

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
	if err := s.removed.Restore(h.RemovedIDs, idset.ID{Hi: record.LastIDTime() + 1}); err != nil {
		return fmt.Errorf("removed ids: %w", err)
	}
	s.txn.raise(record.ID(s.removed.Max()))
	return nil
}

func (s *Store) restoreRow(r *record.Record) error {
	s.txn.raise(r.ID)
	_, err := s.index.Add(r)
	return err
}
