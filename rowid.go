package rowstore

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// A RowID names one row for good. It is a 128-bit number whose high half is the
// Unix time in nanoseconds at which it was made, or 0 for a plain counter.
//
// RowIDs are comparable with ==. Their text and binary forms have a fixed width
// and sort as the ids do. The zero RowID names no row.
type RowID struct{ hi, lo uint64 }

const (
	rowIDBytes   = 16
	rowIDTextLen = 2 * rowIDBytes
)

var (
	// lastRowIDTime is the high half of the latest id from NewRowID.
	lastRowIDTime atomic.Uint64

	// processKey tells this process's ids from every other's.
	processKey = [2]uint64{rand.Uint64(), rand.Uint64()}
)

// NewRowID returns an id greater than every id it has returned in this process,
// even if the clock steps back, and distinct from those of other processes. It
// is safe for concurrent use and takes no lock.
//
// Ids are not secret: one of them is enough to help guess others.
func NewRowID() RowID {
	return nextRowID(&lastRowIDTime, time.Now().UnixNano())
}

// nextRowID returns the id for the clock reading now, and advances last to it.
func nextRowID(last *atomic.Uint64, now int64) RowID {
	for {
		prev := last.Load()
		hi := max(uint64(max(now, 0)), prev+1)
		if last.CompareAndSwap(prev, hi) {
			return RowID{hi, localTag(hi)}
		}
	}
}

// localTag returns the low half that this process pairs with hi. Every step is
// invertible, so a local id whose high half is changed is never local.
func localTag(hi uint64) uint64 {
	x := (hi ^ processKey[0]) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>32 ^ processKey[1]) * 0x94d049bb133111eb
	return x ^ x>>32
}

// isLocal reports whether id came from this process's NewRowID.
func (id RowID) isLocal() bool { return id.lo == localTag(id.hi) }

// RowIDFrom returns the id with the given halves, for ids made elsewhere. hi is
// read as Unix nanoseconds; pass 0 for a plain counter, which has no age.
func RowIDFrom(hi, lo uint64) RowID { return RowID{hi, lo} }

// ParseRowID reads the 32 hexadecimal digits that [RowID.String] writes. Any
// other input is an [ErrInvalidArgument].
func ParseRowID(s string) (RowID, error) {
	if len(s) != rowIDTextLen {
		return RowID{}, errorf(ErrInvalidArgument, "row id %.40q has %d bytes, not %d", s, len(s), rowIDTextLen)
	}
	var b [rowIDBytes]byte
	if _, err := hex.Decode(b[:], []byte(s)); err != nil {
		return RowID{}, errorf(ErrInvalidArgument, "row id %q is not hexadecimal", s)
	}
	return rowIDFromBytes(b[:]), nil
}

// Parts returns the halves that [RowIDFrom] takes.
func (id RowID) Parts() (hi, lo uint64) { return id.hi, id.lo }

// IsZero reports whether id is the zero RowID.
func (id RowID) IsZero() bool { return id == RowID{} }

// Compare returns -1, 0 or +1 as id sorts before, with or after other.
func (id RowID) Compare(other RowID) int {
	if id.hi != other.hi {
		return cmp.Compare(id.hi, other.hi)
	}
	return cmp.Compare(id.lo, other.lo)
}

func (id RowID) less(other RowID) bool {
	return id.hi < other.hi || id.hi == other.hi && id.lo < other.lo
}

// Time returns when id was made, by its maker's clock, or the zero time for a
// counter id. After a clock steps back, ids run ahead of it until it catches up.
func (id RowID) Time() time.Time {
	if id.hi == 0 {
		return time.Time{}
	}
	return time.Unix(int64(id.hi/1e9), int64(id.hi%1e9))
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
	return id.appendBinary(make([]byte, 0, rowIDBytes)), nil
}

// UnmarshalBinary reads what [RowID.MarshalBinary] writes. Any other length is
// an [ErrInvalidArgument], and leaves id alone.
func (id *RowID) UnmarshalBinary(data []byte) error {
	if len(data) != rowIDBytes {
		return errorf(ErrInvalidArgument, "binary row id has %d bytes, not %d", len(data), rowIDBytes)
	}
	*id = rowIDFromBytes(data)
	return nil
}

func (id RowID) appendText(dst []byte) []byte {
	var b [rowIDBytes]byte
	return hex.AppendEncode(dst, id.appendBinary(b[:0]))
}

func (id RowID) appendBinary(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, id.hi), id.lo)
}

// rowIDFromBytes reads the first rowIDBytes of b.
func rowIDFromBytes(b []byte) RowID {
	return RowID{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}
