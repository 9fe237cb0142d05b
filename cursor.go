package rowstore

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
)

// A Cursor is a place in a query's order, just past the last row of a page. It
// is opaque and URL-safe. It keeps its place while rows come and go, its own
// row included. One from another timeline or direction is refused.
type Cursor string

// A cursor is these bytes in URL-safe base64, integers big-endian:
//
//	version | descending | CRC of the timeline | time | id | CRC of the above
const (
	cursorVersion = 1
	cursorSize    = 1 + 1 + 4 + 8 + 16 + 4
)

var cursorEncoding = base64.RawURLEncoding.Strict()

func appendCursorOrder(dst []byte, q *Query) []byte {
	var descending byte
	if q.Descending {
		descending = 1
	}
	var timeline uint32
	if tl := q.During.Timeline; q.byTime() {
		timeline = crc32.ChecksumIEEE(append([]byte{byte(tl.Kind())}, tl.Name()...))
	}
	return binary.BigEndian.AppendUint32(append(dst, cursorVersion, descending), timeline)
}

func newCursor(q *Query, last *record) Cursor {
	p := last.position(q.During.Timeline)
	b := appendCursorOrder(make([]byte, 0, cursorSize), q)
	b = binary.BigEndian.AppendUint64(b, uint64(p.time))
	b = binary.BigEndian.AppendUint64(b, p.id.hi)
	b = binary.BigEndian.AppendUint64(b, p.id.lo)
	b = binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
	return Cursor(cursorEncoding.EncodeToString(b))
}

// position returns the cursor's place in q's order, or nil if it is "".
func (c Cursor) position(q *Query) (*position, error) {
	if c == "" {
		return nil, nil
	}
	if want := cursorEncoding.EncodedLen(cursorSize); len(c) != want {
		return nil, errorf(ErrInvalidArgument, "cursor %.60q has %d characters, not %d", string(c), len(c), want)
	}
	b, err := cursorEncoding.DecodeString(string(c))
	order := appendCursorOrder(nil, q)
	switch {
	case err != nil || len(b) != cursorSize || b[0] != cursorVersion || crc32.ChecksumIEEE(b[:30]) != binary.BigEndian.Uint32(b[30:]):
		return nil, errorf(ErrInvalidArgument, "cursor %q is damaged, or is not from Page", string(c))
	case b[1] != order[1]:
		return nil, errorf(ErrInvalidArgument, "cursor is from a query in the other direction")
	case string(b[2:6]) != string(order[2:]):
		return nil, errorf(ErrInvalidArgument, "cursor is from a query on another timeline")
	}
	word := func(at int) uint64 { return binary.BigEndian.Uint64(b[at:]) }
	return &position{int64(word(6)), RowID{word(14), word(22)}}, nil
}
