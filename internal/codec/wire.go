package codec

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"sync/atomic"
	"time"
)

var le = binary.LittleEndian

var errOffset = errors.New("time's zone offset does not fit in 32 bits")

func countSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func appendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func readCount(data []byte) (n int, rest []byte) {
	u, width := binary.Uvarint(data)
	return int(u), data[width:]
}

// readBlob reads a string, bytes or opaque value, without copying it.
func readBlob(data []byte) (blob, rest []byte) {
	n, data := readCount(data)
	return data[:n], data[n:]
}

// readLen returns the number of elements of an array or slice, and the data
// from the first of them on.
func (t *Type) readLen(data []byte) (n int, rest []byte) {
	switch {
	case t.kind != Array:
		return readCount(data)
	case t.length == 0:
		return 0, data[1:]
	}
	return t.length, data
}

// skip returns what follows the first value of data.
func (t *Type) skip(data []byte) []byte {
	if t.fixed {
		return data[t.minSize:]
	}
	rest, _ := t.check(data) // data is valid
	return rest
}

func readFloat32(data []byte) float32 { return math.Float32frombits(le.Uint32(data)) }
func readFloat64(data []byte) float64 { return math.Float64frombits(le.Uint64(data)) }

func appendTime(dst []byte, t time.Time) ([]byte, error) {
	_, offset := t.Zone()
	if int(int32(offset)) != offset {
		return nil, errOffset
	}
	dst = le.AppendUint64(dst, uint64(t.Unix()))
	dst = le.AppendUint32(dst, uint32(t.Nanosecond()))
	return le.AppendUint32(dst, uint32(offset)), nil
}

func readTime(data []byte) time.Time {
	t := time.Unix(int64(le.Uint64(data)), int64(le.Uint32(data[8:])))
	return t.In(fixedZone(int32(le.Uint32(data[12:]))))
}

type zone struct {
	offset   int32
	location *time.Location
}

// zones is a lossy cache that spares an allocation for each time read. Every
// quarter of an hour within 16 hours of UTC has a slot to itself.
var zones [128]atomic.Pointer[zone]

func fixedZone(offset int32) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	slot := &zones[uint32(offset/900)%uint32(len(zones))]
	z := slot.Load()
	if z == nil || z.offset != offset {
		z = &zone{offset, time.FixedZone("", int(offset))}
		slot.Store(z)
	}
	return z.location
}
