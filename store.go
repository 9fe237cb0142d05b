package rowstore

import (
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/history"
	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/sweep"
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
	// The two locks are taken in this order; commit.go says how they are used.
	writer *writelock.Lock
	mu     sync.RWMutex

	// These may be read under either lock. A change needs both.
	state   state
	removed idset.Set                // the ids of rows that have gone
	current atomic.Pointer[Snapshot] // of the last commit, if one was asked for

	// These belong to the holder of writer.
	index      *index.Index // changed under mu too, unless readers have a frozen view
	txn        txn
	rules      []Rule
	hearing    hearing
	delivery   delivery
	retentions *sweep.Retentions // nil if there are none
	targets    []GCTarget        // theirs
	backlog    backlog
	watched    bool // there has been a watcher
	journal    Journal
	term       uint64        // that of the next commit; see package history
	following  bool          // this is a replica that has not been promoted
	refusal    error         // why writes are refused, if they are
	one        [1]StoreEvent // the commit of an Insert

	delivered   atomic.Uint64 // the last event that everyone has heard, if watched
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
	s.startWriting(c)
	return s, nil
}

func newStore(id StoreID, c config) *Store {
	s := &Store{writer: writelock.New(), index: index.New(), rules: c.rules, onError: c.onError}
	s.state = state{id: id, rows: &s.index.View}
	s.txn.store, s.backlog.limit = s, c.backlog
	s.subscribers.current.Store(new(roster))
	s.removed.Local = func(id idset.ID) bool { return record.ID(id).IsLocal() }
	return s
}

// startWriting makes a store its own, whether it is new or has rows from elsewhere.
func (s *Store) startWriting(c config) {
	s.term = history.NewID()
	record.RaiseIDs(s.state.idMark)
	var opts []sweep.Options
	for _, o := range c.retentions {
		opts, s.targets = append(opts, o.inner()), append(s.targets, o.Target)
	}
	if opts != nil {
		s.retentions = sweep.Retain(s.index, opts)
	}
}
