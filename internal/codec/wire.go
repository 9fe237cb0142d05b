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

// A buffer moves through valid data, or through room for it. Recursive
// functions share one instead of returning the rest of a slice, which would
// make the slice escape.
type buffer struct {
	data []byte
	pos  int
}

// next passes n bytes and returns them.
func (c *buffer) next(n int) []byte {
	c.pos += n
	return c.data[c.pos-n : c.pos]
}

// count reads a length, a count or a pointer's flag.
func (c *buffer) count() int {
	n, width := binary.Uvarint(c.data[c.pos:])
	c.pos += width
	return int(n)
}

func (c *buffer) putCount(n int) { c.pos += binary.PutUvarint(c.data[c.pos:], uint64(n)) }

// length returns the number of elements of an array or slice, and moves to the
// first of them.
func (c *buffer) length(t *Type) int {
	if t.length > 0 {
		return t.length
	}
	return c.count() // an empty array's zero byte reads as a count too
}

// skip passes one value.
func (c *buffer) skip(t *Type) {
	switch {
	case t.fixed:
		c.pos += t.minSize
	case t.kind == Struct:
		for _, f := range t.fields {
			c.skip(f.Type)
		}
	case t.elem == nil:
		c.next(c.count())
	default:
		c.skipElems(t, c.length(t))
	}
}

// skipElems passes n elements of an array, slice or pointer, or n entries of a
// map.
func (c *buffer) skipElems(t *Type, n int) {
	if t.key == nil && t.elem.fixed {
		c.pos += n * t.elem.minSize
		return
	}
	for range n {
		if t.key != nil {
			c.skip(t.key)
		}
		c.skip(t.elem)
	}
}

func readFloat32(data []byte) float32 { return math.Float32frombits(le.Uint32(data)) }
func readFloat64(data []byte) float64 { return math.Float64frombits(le.Uint64(data)) }

func putTime(dst []byte, t time.Time) error {
	_, offset := t.Zone()
	if int(int32(offset)) != offset {
		return errOffset
	}
	le.PutUint64(dst, uint64(t.Unix()))
	le.PutUint32(dst[8:], uint32(t.Nanosecond()))
	le.PutUint32(dst[12:], uint32(offset))
	return nil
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

// blob returns a copy of a counted run of bytes. It has no spare capacity, so that
// two holders of one decoded value who each append to it do not share the result.
func (c *buffer) blob() []byte {
	data := c.next(c.count())
	b := make([]byte, len(data))
	copy(b, data)
	return b
}
