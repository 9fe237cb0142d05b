package wire

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A page's cursor is these bytes in URL-safe base64, integers big-endian:
//
//	version | descending | CRC of the timeline | time | id | CRC of the above
const (
	cursorVersion = 1
	cursorSize    = 1 + 1 + 4 + 8 + 16 + 4
)

var cursorEncoding = base64.RawURLEncoding.Strict()

func appendCursorOrder(dst []byte, tl record.Timeline, descending bool) []byte {
	var direction byte
	if descending {
		direction = 1
	}
	var timeline uint32
	if !tl.IsZero() {
		timeline = crc32.ChecksumIEEE(append([]byte{byte(tl.Kind())}, tl.Name()...))
	}
	return binary.BigEndian.AppendUint32(append(dst, cursorVersion, direction), timeline)
}

// EncodeCursor returns the text of a place in an order.
func EncodeCursor(tl record.Timeline, descending bool, p record.Place) string {
	b := appendCursorOrder(make([]byte, 0, cursorSize), tl, descending)
	b = p.ID.Append(binary.BigEndian.AppendUint64(b, uint64(p.Time)))
	b = binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
	return cursorEncoding.EncodeToString(b)
}

// DecodeCursor is the inverse of EncodeCursor, for the same order.
func DecodeCursor(tl record.Timeline, descending bool, text string) (record.Place, error) {
	if want := cursorEncoding.EncodedLen(cursorSize); len(text) != want {
		return record.Place{}, fmt.Errorf("cursor %.60q has %d characters, not %d", text, len(text), want)
	}
	b, err := cursorEncoding.DecodeString(text)
	order := appendCursorOrder(nil, tl, descending)
	switch {
	case err != nil || len(b) != cursorSize || b[0] != cursorVersion || crc32.ChecksumIEEE(b[:30]) != binary.BigEndian.Uint32(b[30:]):
		return record.Place{}, fmt.Errorf("cursor %q is damaged, or is not from Page", text)
	case b[1] != order[1]:
		return record.Place{}, errors.New("cursor is from a query in the other direction")
	case string(b[2:6]) != string(order[2:]):
		return record.Place{}, errors.New("cursor is from a query on another timeline")
	}
	return record.Place{Time: int64(binary.BigEndian.Uint64(b[6:])), ID: record.ReadID(b[14:])}, nil
}
