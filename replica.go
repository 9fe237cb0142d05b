package rowstore

import (
	"errors"
	"io"

	"github.com/rowstore-go/rowstore/internal/wire"
)

// A Replica is a store that follows another's commits, under that store's id,
// event ids and generations, and feeds its own views. Until it is promoted its
// store refuses writes with [ErrReadOnly], runs no retention and drops its
// triggers' diffs. It is safe for concurrent use.
type Replica struct {
	store  *Store
	config config
}

// NewReplica returns an empty replica of the store with an id. A bad id or
// option gets [ErrInvalidArgument].
func NewReplica(id StoreID, opts ...Option) (*Replica, error) {
	c, err := newConfig(append([]Option{WithID(id)}, opts...))
	if err != nil {
		return nil, err
	}
	return newReplica(newStore(id, c), c)
}

// LoadReplica is [Load] for a replica, which keeps the saved [StoreID].
func LoadReplica(r io.Reader, opts ...Option) (*Replica, error) {
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	s, err := load(r, c)
	if err != nil {
		return nil, err
	}
	return newReplica(s, c)
}

func newReplica(s *Store, c config) (*Replica, error) {
	if c.id != "" && c.id != s.ID() {
		return nil, errorf(ErrInvalidArgument, "WithID(%q) cannot rename store %q", string(c.id), string(s.ID()))
	}
	s.following = true
	s.refusal = errorf(ErrReadOnly, "store %q is a replica", string(s.ID()))
	return &Replica{s, c}, nil
}

// Store returns the store, to read and to register on. It is always the same.
func (r *Replica) Store() *Store { return r.store }

// Apply makes a commit of the leader's, all or nothing, and tells the views. It
// must be the same store's next commit, and the replica must not have been
// promoted; otherwise Apply gets [ErrInvalidArgument]. The ids were judged by
// the leader, and are not judged again.
func (r *Replica) Apply(c Commit) error {
	s := r.store
	if err := s.lock(); err != nil {
		return err
	}
	defer s.unlock()
	if err := r.check(&c); err != nil {
		return err
	}
	room := make([]StoreEvent, 0, len(c.c.Changes))
	events, err := s.finishCommit(s.startCommit(room).follow(&c.c))
	if err != nil {
		return errorf(ErrInvalidArgument, "the commit at event %d is from another history: %w", c.FirstEventID(), err)
	}
	s.announce(events)
	return nil
}

func (r *Replica) check(c *Commit) error {
	switch st := &r.store.state; {
	case !r.store.following:
		return errorf(ErrInvalidArgument, "store %q was promoted, and follows no leader", string(st.id))
	case len(c.c.Changes) == 0:
		return errorf(ErrInvalidArgument, "the zero Commit cannot be applied")
	case c.StoreID() != st.id:
		return errorf(ErrInvalidArgument, "the commit is from store %q, not %q", string(c.StoreID()), string(st.id))
	case c.FirstEventID() != st.lastEvent+1:
		return errorf(ErrInvalidArgument, "the commit starts at event %d, but the replica needs event %d", c.FirstEventID(), st.lastEvent+1)
	}
	return nil
}

// follow stages a leader's commit.
func (tx *txn) follow(c *wire.Commit) error {
	for _, change := range c.Changes {
		d := Add(Row{rec: change.Row})
		if change.Row == nil {
			d = Remove(Row{rec: tx.store.index.Get(change.ID)})
		}
		if d.Row.rec == nil {
			return errorf(ErrRowNotFound, "row %v", RowID{change.ID})
		}
		if err := tx.change(&d); err != nil {
			return err
		}
		tx.note(d.Kind, d.Row.rec)
	}
	if tx.store.state.generation.after(tx.added, len(tx.events)-tx.added) != (Generation{c.Inserts, c.Removals}) {
		return errors.New("its generation differs")
	}
	return nil
}

// Promote makes the store writable. From then on each commit goes to j before
// it takes effect, or nowhere if j is nil, and retention runs with each write.
// A second call gets [ErrInvalidArgument].
func (r *Replica) Promote(j Journal) error {
	s := r.store
	if err := s.lock(); err != nil {
		return err
	}
	defer s.unlock()
	if !s.following {
		return errorf(ErrInvalidArgument, "store %q was already promoted", string(s.ID()))
	}
	s.following, s.refusal, s.journal = false, nil, j
	s.startRetentions(r.config)
	return nil
}
