package rowstore

import (
	"fmt"

	"github.com/rowstore-go/rowstore/internal/wire"
)

// A Commit is one commit's changes, on their way from a [Journal] to a
// [Replica]. It is immutable. It holds whole rows for additions, and ids for
// deletions.
type Commit struct{ c wire.Commit }

// nextCommit returns the commit that events would make.
func (s *Store) nextCommit(events []StoreEvent) Commit {
	changes, added := make([]wire.Change, len(events)), 0
	for i := range events {
		r := events[i].Row.rec
		changes[i].ID = r.ID
		if events[i].Kind == Addition {
			changes[i].Row = r
			added++
			s.txn.mark(r.ID)
		}
	}
	after := s.state
	after.generation = after.generation.after(added, len(events)-added)
	after.lastEvent += EventID(len(events))
	after.idMark = s.txn.idMark
	return Commit{wire.Commit{Counters: after.counters(), Term: s.term, PreviousTerm: s.state.terms.Last(), Changes: changes}}
}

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
