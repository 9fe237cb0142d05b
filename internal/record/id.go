package record

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
)

// An ID is a 128-bit number. Hi is a Unix time in nanoseconds, or 0 in a counter.
type ID struct{ Hi, Lo uint64 }

// IDBytes is the size of an ID's binary form.
const IDBytes = 16

// MaxID is not below any other.
var MaxID = ID{math.MaxUint64, math.MaxUint64}

// Compare returns -1, 0 or +1 as id sorts before, with or after other.
func (id ID) Compare(other ID) int {
	if id.Hi != other.Hi {
		return cmp.Compare(id.Hi, other.Hi)
	}
	return cmp.Compare(id.Lo, other.Lo)
}

// Less reports whether id sorts before other.
func (id ID) Less(other ID) bool { return id.Hi < other.Hi || id.Hi == other.Hi && id.Lo < other.Lo }

// Append appends id's binary form, which sorts as ids do.
func (id ID) Append(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, id.Hi), id.Lo)
}

// ReadID reads the first IDBytes of b.
func ReadID(b []byte) ID { return ID{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])} }

// processKey tells this process's ids from every other's.
var processKey = [2]uint64{rand.Uint64(), rand.Uint64()}

// localID returns this process's id with a high half. Every step is invertible,
// so a local id whose high half is changed is never local.
func localID(hi uint64) ID {
	x := (hi ^ processKey[0]) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>32 ^ processKey[1]) * 0x94d049bb133111eb
	return ID{hi, x ^ x>>32}
}

// IsLocal reports whether id came from this process's [NewID].
func (id ID) IsLocal() bool { return id == localID(id.Hi) }
