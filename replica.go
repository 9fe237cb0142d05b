package rowstore

import (
	"errors"
	"fmt"
	"io"

	"github.com/rowstore-go/rowstore/internal/peek"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A Replica is a store that follows another's commits, under that store's id,
// event ids and generations, and feeds its own views. Until it is promoted its
// store refuses writes with [ErrReadOnly], runs no retention and drops its
// triggers' diffs. It is safe for concurrent use.
type Replica struct {
	store  *Store
	config config
	peeks  bool // see package peek
}

// NewReplica returns an empty replica of the store with an id. A bad id or
// option gets [ErrInvalidArgument].
func NewReplica(id StoreID, opts ...Option) (*Replica, error) {
	c, err := newConfig(append([]Option{WithID(id)}, opts...))
	if err != nil {
		return nil, err
	}
	return newReplica(newStore(id, c), c, false)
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
	_, peeks := r.(peek.Reader)
	return newReplica(s, c, peeks)
}

func newReplica(s *Store, c config, peeks bool) (*Replica, error) {
	if c.id != "" && c.id != s.ID() {
		return nil, errorf(ErrInvalidArgument, "WithID(%q) cannot rename store %q", string(c.id), string(s.ID()))
	}
	s.following = true
	s.refusal = errorf(ErrReadOnly, "store %q is a replica", string(s.ID()))
	r := &Replica{s, c, peeks}
	r.raiseIDs(s.state.idMark)
	return r, nil
}

func (r *Replica) raiseIDs(mark uint64) {
	r.store.txn.idMark = max(r.store.txn.idMark, mark)
	if !r.peeks {
		record.RaiseIDs(mark)
	}
}

// Store returns the store, to read and to register on. It is always the same.
func (r *Replica) Store() *Store { return r.store }

// Apply makes a commit of the leader's, all or nothing, and tells the views. It
// must be the same store's next commit, and the replica must not have been
// promoted; otherwise Apply gets [ErrInvalidArgument]. If the commit is from another
// history, as after the leader was restored from a backup, the error wraps
// [ErrDiverged] too: the replica can never catch up, and must be replaced.
//
// The ids were judged by the leader, and are not judged again.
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
	err := s.startCommit(room).follow(&c.c)
	if err == nil {
		s.term = c.c.Term
		r.raiseIDs(c.c.IDMark)
	}
	events, err := s.finishCommit(err)
	if err != nil {
		return diverged(&c, err)
	}
	s.announce(events)
	return nil
}

func diverged(c *Commit, cause error) error {
	return errorf(ErrInvalidArgument, "the commit at event %d is from another history: %w: %w", c.FirstEventID(), cause, ErrDiverged)
}

func (r *Replica) check(c *Commit) error {
	st, first := &r.store.state, c.FirstEventID()
	switch {
	case !r.store.following:
		return errorf(ErrInvalidArgument, "store %q was promoted, and follows no leader", string(st.id))
	case len(c.c.Changes) == 0:
		return errorf(ErrInvalidArgument, "the zero Commit cannot be applied")
	case c.StoreID() != st.id:
		return diverged(c, fmt.Errorf("it is from store %q, not %q", string(c.StoreID()), string(st.id)))
	case first == st.lastEvent+1:
		return nil
	}
	misplaced := fmt.Errorf("it starts at event %d, but the replica needs event %d", first, st.lastEvent+1)
	if term, known := st.terms.At(uint64(first)); first <= st.lastEvent && known && term != c.c.Term {
		return diverged(c, misplaced)
	}
	return errorf(ErrInvalidArgument, "the commit is out of turn: %w", misplaced)
}

// follow stages a leader's commit.
func (tx *txn) follow(c *wire.Commit) error {
	tx.refills = c.Changes[len(c.Changes)-1].Row != nil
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
	if tx.store.state.terms.Last() != c.PreviousTerm {
		return errors.New("the event before it is not the replica's last")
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
	s.startWriting(r.config)
	return nil
}
