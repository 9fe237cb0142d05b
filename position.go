package rowstore

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rowstore-go/rowstore/internal/history"
)

// A Position is a place in one history of commits: a bookmark for
// [Store.WatchFrom]. An [EventID] is not safe for that. After a crash under group
// commit, or a restore from a backup, a store gives the same ids to other events.
//
// A position outlives the process, in its text form. It is good on the reopened
// journal, on any replica that has reached it, and on a promoted one. Positions
// are comparable with ==. The zero Position is no place.
//
// Each [New], [Load] and [Replica.Promote] starts a history of its own at its first
// commit, and a store remembers the last 1,024 that led to it. At event 0 a position
// depends on the [StoreID] alone. So it does in data of format version 1, within
// which divergence goes unnoticed.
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
