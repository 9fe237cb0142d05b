package rowstore

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/history"
	"github.com/rowstore-go/rowstore/internal/lock"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/sweep"
)

// A Store holds rows, and tells its views of every change. Make one with [New].
// It is safe for concurrent use, starts no goroutine and needs no closing.
//
// Every write is one commit, all or nothing, and returns that commit's events.
// When it returns, triggers and retention have made their commits too, and every
// view has seen them all. Reads never wait for a view, so
// another goroutine may see a commit just before the views do.
type Store struct {
	writer *lock.Lock // taken before the committer's mu; commit.go says how both are used
	committer

	// These belong to the holder of writer.
	write      write
	rules      []Rule
	retentions []retention // in the order given
	sleepers   sleepers
	backlog    backlog
	watched    bool  // there has been a watcher
	wholeFeed  *feed // the latest for watchers without a filter
	plansAhead bool  // the journal takes the retentions' commits together with the write's
	following  bool  // this is a replica that has not been promoted

	delivered   atomic.Uint64 // the last event that every subscriber has received, if watched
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
	s := &Store{writer: lock.New(), rules: c.rules, backlog: backlog{limit: c.backlog}, onError: c.onError}
	s.init(id)
	s.subscribers.current.Store(new(subscriberList))
	return s
}

// startWriting makes a store its own, whether it is new or has rows from elsewhere.
func (s *Store) startWriting(c config) {
	s.term = history.NewID()
	record.RaiseIDs(s.state.idMark)
	var opts []sweep.Options
	for _, o := range c.retentions {
		opts, s.retentions = append(opts, o.inner()), append(s.retentions, retention{target: o.Target})
	}
	if opts != nil {
		s.txn.retentions = sweep.Retain(s.txn.index, opts)
	}
	s.sleepers.wakeFor(0)
}

// Hold calls f between two writes. While f runs, writes wait and reads go on, and r and
// every view show the same commit. It works on a replica too, and on a store that
// refuses writes.
//
// f is a callback, so a write from it gets [ErrReentrantWrite], as does Hold itself
// from one of the store's callbacks. A nil f gets [ErrInvalidArgument].
func (s *Store) Hold(f func(r Reader)) error {
	if f == nil {
		return errorf(ErrInvalidArgument, "Hold's function is nil")
	}
	return s.hold(func() error {
		f(s)
		return nil
	})
}

// An Option configures a store; see [New].
type Option func(*config) error

type config struct {
	id         StoreID
	retentions []GCOptions
	rules      []Rule
	backlog    int64
	onError    func(error)
}

func newConfig(opts []Option) (c config, err error) {
	err = applyOptions(&c, opts)
	return c, err
}

func (c *config) idOrRandom() StoreID {
	if c.id == "" {
		return StoreID(rand.Text())
	}
	return c.id
}

// WithID sets the id that the store's events carry. The default is random.
// Stores that feed one view should have different ids.
func WithID(id StoreID) Option {
	return func(c *config) error {
		if err := record.CheckName("store id", string(id)); err != nil {
			return errorf(ErrInvalidArgument, "%w", err)
		}
		c.id = id
		return nil
	}
}

// WithErrorHandler sets where the store reports what goes wrong after a write
// has succeeded: [ErrViewPanic], [ErrCascade], [ErrOverTarget], and the failure
// of a trigger's or a retention's commit. The default logs with [log/slog].
//
// The handler runs on the writer's goroutine, before the write returns and with
// no lock held. So it may write to the store, and may be called by several
// goroutines at once. Errors from the handler's own writes are passed to it too. Once four
// calls are nested, they are logged instead.
func WithErrorHandler(handle func(error)) Option {
	return func(c *config) error {
		if handle == nil {
			return errorf(ErrInvalidArgument, "the error handler is nil")
		}
		c.onError = handle
		return nil
	}
}

func applyOptions[C any, O ~func(*C) error](c *C, opts []O) error {
	for i, opt := range opts {
		if opt == nil {
			return errorf(ErrInvalidArgument, "option %d is nil", i)
		}
		if err := opt(c); err != nil {
			return err
		}
	}
	return nil
}
