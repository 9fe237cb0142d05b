package rowstore

import (
	"encoding/hex"
	"time"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A RowID names one row for good. It is a 128-bit number whose high half is the
// Unix time in nanoseconds at which it was made, or 0 for a plain counter.
//
// RowIDs are comparable with ==. Their text and binary forms have a fixed width
// and sort as the ids do. The zero RowID names no row.
type RowID struct{ id record.ID }

const rowIDTextLen = 2 * record.IDBytes

// NewRowID returns an id greater than every id it has returned in this process,
// even if the clock steps back, and distinct from those of other processes. It
// is safe for concurrent use, and takes no lock while the clock runs true.
//
// Ids keep rising across a restart, too. Once a store has been loaded, reopened or
// replicated, NewRowID is above every id in it that its writer's own NewRowID made.
// That moves it for the whole process. Ids that came from elsewhere never do.
//
// Ids are not secret: one of them is enough to help guess others.
func NewRowID() RowID { return RowID{record.NewID()} }

// RowIDFrom returns the id with the given halves, for ids made elsewhere. hi is
// read as Unix nanoseconds; pass 0 for a plain counter, which has no age.
func RowIDFrom(hi, lo uint64) RowID { return RowID{record.ID{Hi: hi, Lo: lo}} }

// ParseRowID reads the 32 hexadecimal digits that [RowID.String] writes. Any
// other input is an [ErrInvalidArgument].
func ParseRowID(s string) (RowID, error) {
	if len(s) != rowIDTextLen {
		return RowID{}, errorf(ErrInvalidArgument, "row id %.40q has %d bytes, not %d", s, len(s), rowIDTextLen)
	}
	var b [record.IDBytes]byte
	if _, err := hex.Decode(b[:], []byte(s)); err != nil {
		return RowID{}, errorf(ErrInvalidArgument, "row id %q is not hexadecimal", s)
	}
	return RowID{record.ReadID(b[:])}, nil
}

// Parts returns the halves that [RowIDFrom] takes.
func (id RowID) Parts() (hi, lo uint64) { return id.id.Hi, id.id.Lo }

// IsZero reports whether id is the zero RowID.
func (id RowID) IsZero() bool { return id == RowID{} }

// Compare returns -1, 0 or +1 as id sorts before, with or after other.
func (id RowID) Compare(other RowID) int { return id.id.Compare(other.id) }

// Time returns when id was made, by its maker's clock, or the zero time for a
// counter id. After a clock steps back, ids run ahead of it until it catches up.
func (id RowID) Time() time.Time {
	if id.id.Hi == 0 {
		return time.Time{}
	}
	return time.Unix(int64(id.id.Hi/1e9), int64(id.id.Hi%1e9))
}

// String returns id as 32 lower-case hexadecimal digits.
func (id RowID) String() string {
	var b [rowIDTextLen]byte
	return string(id.appendText(b[:0]))
}

// MarshalText returns the form that [RowID.String] does. It never fails.
func (id RowID) MarshalText() ([]byte, error) {
	return id.appendText(make([]byte, 0, rowIDTextLen)), nil
}

// UnmarshalText sets id as [ParseRowID] reads text. An error leaves id alone.
func (id *RowID) UnmarshalText(text []byte) error {
	parsed, err := ParseRowID(string(text))
	if err != nil {
		return err
	}
	*id = parsed
	return nil
}

// MarshalBinary returns id as 16 big-endian bytes. It never fails.
func (id RowID) MarshalBinary() ([]byte, error) {
	return id.id.Append(make([]byte, 0, record.IDBytes)), nil
}

// UnmarshalBinary reads what [RowID.MarshalBinary] writes. Any other length is
// an [ErrInvalidArgument], and leaves id alone.
func (id *RowID) UnmarshalBinary(data []byte) error {
	if len(data) != record.IDBytes {
		return errorf(ErrInvalidArgument, "binary row id has %d bytes, not %d", len(data), record.IDBytes)
	}
	id.id = record.ReadID(data)
	return nil
}

func (id RowID) appendText(dst []byte) []byte {
	var b [record.IDBytes]byte
	return hex.AppendEncode(dst, id.id.Append(b[:0]))
}
