package rowstore

import (
	"errors"
	"fmt"
	"io"
	"slices"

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
	room   []StoreEvent // for the next commit's events; the writer's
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
	r := &Replica{store: s, config: c}
	record.RaiseIDs(s.state.idMark)
	return r, nil
}

// Store returns the store, to read and to register on. It is always the same.
func (r *Replica) Store() *Store { return r.store }

// Apply applies one of the leader's commits atomically, and passes it to the views. It must
// be the same store's next commit, and the replica must not have been promoted; otherwise
// Apply gets [ErrInvalidArgument]. If the commit is from another history, as after the
// leader was restored from a backup, the error wraps [ErrDiverged] too: the replica can
// never catch up, and must be replaced.
//
// The leader has checked that the rows' ids were unused, so Apply does not check that again.
func (r *Replica) Apply(c Commit) error {
	s := r.store
	return s.exclude(func() error {
		if err := r.check(&c); err != nil {
			return err
		}
		room := slices.Grow(r.room, len(c.c.Changes))
		r.room = nil // a failure may leave rows anywhere in it
		events, err := s.commit(room, func(*txn) error { return s.follow(&c.c) }, nil)
		if err != nil {
			return diverged(&c, err)
		}
		s.conclude(events, nil)
		r.room = recycle(events)
		return nil
	})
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

// follow stages a leader's commit, and takes on its term.
func (c *committer) follow(next *wire.Commit) error {
	tx := &c.txn
	tx.refills = next.Changes[len(next.Changes)-1].Row != nil
	for _, change := range next.Changes {
		d := Add(Row{rec: change.Row})
		if change.Row == nil {
			d = Remove(Row{rec: tx.index.Get(change.ID)})
		}
		if d.Row.rec == nil {
			return errorf(ErrRowNotFound, "row %v", RowID{change.ID})
		}
		if err := tx.change(&d); err != nil {
			return err
		}
		tx.note(d.Kind, d.Row.rec)
	}
	if c.state.generation.after(tx.added, len(tx.events)-tx.added) != (Generation{next.Inserts, next.Removals}) {
		return errors.New("its generation differs")
	}
	if c.state.terms.Last() != next.PreviousTerm {
		return errors.New("the event before it is not the replica's last")
	}
	c.term, tx.idMark = next.Term, max(tx.idMark, next.IDMark)
	record.RaiseIDs(next.IDMark)
	return nil
}

// Promote makes the store writable. From then on each commit goes to j before
// it takes effect, or nowhere if j is nil, and retention runs with each write.
// A second call gets [ErrInvalidArgument].
func (r *Replica) Promote(j Journal) error {
	s := r.store
	return s.hold(func() error {
		if !s.following {
			return errorf(ErrInvalidArgument, "store %q was already promoted", string(s.ID()))
		}
		s.following, s.refusal, s.journal = false, nil, j
		_, s.plansAhead = j.(batchJournal)
		s.plansAhead = s.plansAhead && r.config.retentions != nil
		s.startWriting(r.config)
		if keeper, ok := j.(wire.BacklogKeeper); ok && s.backlog.limit > 0 {
			s.backlog.last = s.state.position()
			keeper.KeepBacklog(lentBacklog{s})
		}
		return nil
	})
}

// A Journal records a store's commits before they take effect; see
// [Replica.Promote]. Package journal has one for a local disk.
//
// A journal that can record several commits for the price of one, all or nothing, may also
// have this method, which is called on the same terms as Append:
//
//	AppendAll(commits []Commit) error
//
// AppendAll is given a commit together with the retentions' commits that follow it, up to
// and including the first commit that a trigger receives. They take effect one by one, with
// the views called in between.
type Journal interface {
	// Append records a commit, which it may keep. It is called in order and
	// never twice at once. Meanwhile the store reads as it was before the
	// commit; Append must not write to it or register on it.
	//
	// If Append fails, so does the write, and nothing is visible. If the commit
	// may have been stored all the same, as after a time-out or a failed sync,
	// the error must wrap [ErrOutcomeUnknown]. The store then refuses all writes.
	Append(c Commit) error
}

// A Commit is one commit's changes, on their way from a [Journal] to a
// [Replica]. It is immutable. It holds whole rows for additions, and ids for
// deletions.
type Commit struct{ c wire.Commit }

// StoreID returns the id of the store that made the commit.
func (c Commit) StoreID() StoreID { return StoreID(c.c.Store) }

// FirstEventID returns the id of the commit's first event, or 0 for the zero Commit.
func (c Commit) FirstEventID() EventID { return c.LastEventID() - EventID(max(len(c.c.Changes)-1, 0)) }

// LastEventID returns the id of the commit's last event.
func (c Commit) LastEventID() EventID { return EventID(c.c.LastEvent) }

// Counts returns how many rows the commit adds and how many it removes. It takes
// time in proportion to their sum.
func (c Commit) Counts() (added, removed int) {
	for _, change := range c.c.Changes {
		if change.Row != nil {
			added++
		}
	}
	return added, len(c.c.Changes) - added
}

// MarshalBinary returns the commit in a versioned, checksummed, portable form
// that needs no other commit to be read. The zero Commit gets [ErrInvalidArgument].
func (c Commit) MarshalBinary() ([]byte, error) {
	if len(c.c.Changes) == 0 {
		return nil, errorf(ErrInvalidArgument, "the zero Commit has no binary form")
	}
	data, err := c.c.Encode()
	if err != nil {
		return nil, fmt.Errorf("rowstore: encoding a commit: %w", err)
	}
	return data, nil
}

// UnmarshalBinary reads what [Commit.MarshalBinary] wrote, and does not keep
// data. Damage gets [ErrCorrupt] and a newer format [errors.ErrUnsupported];
// either leaves c alone.
func (c *Commit) UnmarshalBinary(data []byte) error {
	read, err := wire.DecodeCommit(data)
	if err != nil {
		return readError(err)
	}
	c.c = read
	return nil
}
