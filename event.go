package rowstore

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rowstore-go/rowstore/internal/history"
)

// A StoreID names a store, so that a view fed by several can tell them apart.
type StoreID string

// An EventID numbers a store's events, from 1 and with no gaps. A write that
// fails or changes nothing uses none.
type EventID uint64

// A Generation counts a store's changes. If it is the same at two moments, so
// are the rows.
type Generation struct {
	Inserts  uint64 // rows ever added
	Removals uint64 // commits that removed rows
}

// after returns the generation that follows a commit.
func (g Generation) after(added, removed int) Generation {
	return Generation{g.Inserts + uint64(added), g.Removals + uint64(min(removed, 1))}
}

// A StoreEvent is a diff that has taken effect, numbered by its store.
//
// For a store's whole life a [RowID] appears in at most one addition and then
// at most one deletion, with equal rows in both. Every route by which a row
// leaves emits its deletion. A deletion means that no query on the store
// returns the row from now on; snapshots and views may still hold it.
type StoreEvent struct {
	StoreID    StoreID
	Generation Generation // after the commit that the event belongs to
	EventID    EventID    // 0 in a late view's replay
	StoreDiff
}

// IsReplay reports whether the event tells a late view of a row that was
// already there; see [Store.RegisterView].
func (e StoreEvent) IsReplay() bool { return e.EventID == 0 && e.Kind == Addition }

// A Position is a place in one history of commits: a bookmark for
// [Store.WatchFrom]. An [EventID] is not safe for that. After a crash under group
// commit, or a restore from a backup, a store gives the same ids to other events.
//
// A position outlives the process, in its text form. It is valid on the reopened journal, on
// any replica that has reached it, and on a promoted one. Positions are comparable with ==.
// The zero Position is no place.
//
// Each [New], [Load] and [Replica.Promote] starts a history of its own at its first
// commit, and a store remembers the last 1,024 that led to it. At event 0, and in data of
// format version 1, a position identifies its history only by the [StoreID], so divergence
// there is not detected.
type Position struct {
	history uint64 // see [history.Name]
	event   EventID
}

// positionAt returns the place just after an event that has happened. It is false
// if that is too far back to be known.
func (st *state) positionAt(event EventID) (Position, bool) {
	term, known := st.terms.At(uint64(event))
	return Position{history.Name(term, string(st.id)), event}, known
}

func (st *state) position() Position {
	p, _ := st.positionAt(st.lastEvent)
	return p
}

// Position returns the place just after the snapshot's last commit.
func (s *Snapshot) Position() Position { return s.state.position() }

// EventID returns the id of the last event before the position.
func (p Position) EventID() EventID { return p.event }

// String returns the history and the event id, as in "5f0c83d1a9e4b276-42", or ""
// for the zero Position.
func (p Position) String() string {
	if p == (Position{}) {
		return ""
	}
	return fmt.Sprintf("%016x-%d", p.history, p.event)
}

// MarshalText returns the form that [Position.String] does. It never fails.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what [Position.MarshalText] writes. Any other text is an
// [ErrInvalidArgument], and leaves p alone.
func (p *Position) UnmarshalText(text []byte) error {
	// Whatever these make of bad text does not print as that text.
	first, second, _ := strings.Cut(string(text), "-")
	name, _ := strconv.ParseUint(first, 16, 64)
	event, _ := strconv.ParseUint(second, 10, 64)
	read := Position{name, EventID(event)}
	if read.String() != string(text) || name == 0 && len(text) > 0 {
		return errorf(ErrInvalidArgument, "position %.60q is not 16 hexadecimal digits, a hyphen and an event id", text)
	}
	*p = read
	return nil
}
