package rowstore

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/writelock"
)

// A Store holds rows, and tells its views of every change. Make one with [New].
// It is safe for concurrent use, starts no goroutine and needs no closing.
//
// Every write is one commit, all or nothing, and returns that commit's events.
// When it returns, triggers and retention have made their commits too, and every
// view has seen them all. Reads never wait for a view, so
// another goroutine may see a commit just before the views do.
type Store struct {
	// Two locks, taken in this order:
	//
	//	writer  |------------------ a write ------------------|
	//	mu         |-- change the index --|
	//	                                     |-- callbacks --|
	//
	// Callbacks run after mu is released, so that they may read the store;
	// writer is still held, so they see exactly their commit.
	writer *writelock.Lock
	mu     sync.RWMutex

	index   index
	current atomic.Pointer[Snapshot] // of the last commit, if one was asked for

	// These belong to the holder of writer.
	txn        txn
	delivery   delivery
	retentions []*sweep
	journal    Journal
	following  bool          // this is a replica that has not been promoted
	refusal    error         // why writes are refused, if they are
	one        [1]StoreEvent // the commit of an Insert

	subscribers subscribers
	onError     func(error)
}

// New returns an empty store. A bad option gets [ErrInvalidArgument].
func New(opts ...Option) (*Store, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	s := newStore(c.idOrRandom(), c)
	s.startRetentions(c)
	return s, nil
}

func newStore(id StoreID, c config) *Store {
	s := &Store{writer: writelock.New(), onError: c.onError}
	if s.onError == nil {
		s.onError = func(err error) { slog.Error("rowstore: error after a write", "store", string(s.ID()), "err", err) }
	}
	s.index.init(id)
	s.txn.index = &s.index
	s.txn.removed.Local = func(id idset.ID) bool { return RowID{id.Hi, id.Lo}.isLocal() }
	return s
}

// Insert adds a row, in O(log n), or O(1) amortised if its id and times are the
// highest so far. It can fail with [ErrInvalidRow], [ErrRowIDReused],
// [ErrRowIDExpired] or [ErrTypeMismatch].
func (s *Store) Insert(row Row) (StoreEvent, error) {
	if err := s.lock(); err != nil {
		return StoreEvent{}, err
	}
	defer s.unlock()
	if s.refusal != nil {
		return StoreEvent{}, s.refusal
	}
	events, err := s.end(s.begin(s.one[:0]).add(row))
	if err != nil {
		return StoreEvent{}, err
	}
	s.announce(events)
	return s.one[0], nil
}

// InsertBatch adds rows as one commit, or none of them; see [Store.Insert].
func (s *Store) InsertBatch(rows []Row) ([]StoreEvent, error) {
	return s.write(len(rows), func(tx *txn) error {
		for _, row := range rows {
			if err := tx.add(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// Apply makes changes in order as one commit, or makes none of them. A removal
// matches by id, and fails with [ErrRowNotFound] if that row is not live, so
// this is a compare-and-swap:
//
//	store.Apply(rowstore.Remove(old), rowstore.Add(old.With(cell)))
func (s *Store) Apply(diffs ...StoreDiff) ([]StoreEvent, error) {
	return s.write(len(diffs), func(tx *txn) error { return tx.apply(diffs) })
}

// Delete removes rows as one commit, in O(log n) each. Ids that are not live
// are skipped.
func (s *Store) Delete(ids ...RowID) ([]StoreEvent, error) {
	return s.write(len(ids), func(tx *txn) error {
		for _, id := range ids {
			tx.removeID(id)
		}
		return nil
	})
}

// DeleteWhere removes the rows that match q as one commit, in q's order. It
// refuses a query that filters nothing, with [ErrInvalidArgument]: to empty a
// store, use [Store.GC].
func (s *Store) DeleteWhere(q Query) ([]StoreEvent, error) {
	q = q.clean()
	if err := q.check(); err != nil {
		return nil, err
	}
	if q.filtersNothing() {
		return nil, errorf(ErrInvalidArgument, "DeleteWhere's query filters nothing; to empty the store, use GC")
	}
	return s.write(0, func(tx *txn) error {
		rows := slices.Collect(tx.index.selection(q, nil, false).each)
		tx.reserve(len(rows))
		for _, r := range rows {
			tx.remove(r, byID(&tx.index.rows).rank(r))
		}
		return nil
	})
}
