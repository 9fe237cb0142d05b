// Package frames is a versioned, checksummed envelope for a stream of payloads.
//
//	stream = magic version:u32 sum:u32 frame... end
//	frame  = length:u32 sum:u32 payload sum:u32
//	end    = a frame with no payload
//
// Integers are little-endian. Each sum is the CRC-32C of all earlier bytes but
// the sums, so a frame cannot be dropped, repeated or moved, and no length is
// believed before it is checked.
package frames

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
)

// ErrDamaged is wrapped by every complaint about a stream's bytes.
var ErrDamaged = errors.New("damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Writer writes a stream. After its first error it writes nothing more.
type Writer struct {
	w       io.Writer
	sum     uint32
	pending []byte
	written int64
	err     error
}

// Start begins a stream. It keeps the buffer of any earlier one.
func (w *Writer) Start(to io.Writer, magic string, version uint32) {
	*w = Writer{w: to, pending: w.pending[:0]}
	w.add(binary.LittleEndian.AppendUint32([]byte(magic), version))
}

func (w *Writer) add(b []byte) {
	w.sum = crc32.Update(w.sum, castagnoli, b)
	w.pending = binary.LittleEndian.AppendUint32(append(w.pending, b...), w.sum)
}

// Frame writes a payload, which must not be empty, with one call to Write.
func (w *Writer) Frame(payload []byte) error {
	if w.err == nil && uint64(len(payload)) > math.MaxUint32 {
		w.err = fmt.Errorf("a frame of %d bytes is too long", len(payload))
	}
	if w.err != nil {
		return w.err
	}
	w.add(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))))
	w.add(payload)
	n, err := w.w.Write(w.pending)
	if err == nil && n < len(w.pending) {
		err = io.ErrShortWrite
	}
	w.pending, w.written, w.err = w.pending[:0], w.written+int64(n), err
	return err
}

// Close ends the stream, and returns the bytes written and the first error.
func (w *Writer) Close() (int64, error) {
	err := w.Frame(nil)
	w.w = nil
	return w.written, err
}

// A Reader reads a stream.
type Reader struct {
	r      io.Reader
	sum    uint32
	offset int64
	buf    []byte
}

// NewReader reads the start of a stream, and returns its version.
func NewReader(r io.Reader, magic string) (*Reader, uint32, error) {
	fr := &Reader{r: r}
	b, err := fr.checked(int64(len(magic)) + 4)
	if n := min(len(fr.buf), len(magic)); (err == nil || errors.Is(err, ErrDamaged)) && !bytes.Equal(fr.buf[:n], []byte(magic[:n])) {
		err = fmt.Errorf("%w or of another kind: it does not start with %q", ErrDamaged, magic)
	}
	if err != nil {
		return nil, 0, err
	}
	return fr, binary.LittleEndian.Uint32(b[len(magic):]), nil
}

// checked reads n bytes and their sum. The buffer grows only as bytes arrive.
func (r *Reader) checked(n int64) ([]byte, error) {
	r.buf = r.buf[:0]
	if inMemory, ok := r.r.(*bytes.Reader); ok {
		r.buf = slices.Grow(r.buf, int(min(n+4, int64(inMemory.Len()))))
	}
	for want := n + 4; int64(len(r.buf)) < want; {
		have := len(r.buf)
		step := int(min(want-int64(have), int64(max(have, 4096))))
		r.buf = slices.Grow(r.buf, step)
		got, err := io.ReadFull(r.r, r.buf[have:have+step])
		r.buf, r.offset = r.buf[:have+got], r.offset+int64(got)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("%w: cut short at byte %d", ErrDamaged, r.offset)
		} else if err != nil {
			return nil, err
		}
	}
	if r.sum = crc32.Update(r.sum, castagnoli, r.buf[:n]); r.sum != binary.LittleEndian.Uint32(r.buf[n:]) {
		return nil, fmt.Errorf("%w: wrong checksum before byte %d", ErrDamaged, r.offset)
	}
	return r.buf[:n], nil
}

// Next returns a payload, which is good until the next call. At the end it
// returns nil, having checked that nothing follows.
func (r *Reader) Next() ([]byte, error) {
	b, err := r.checked(4)
	if err == nil {
		b, err = r.checked(int64(binary.LittleEndian.Uint32(b)))
	}
	if err != nil || len(b) > 0 {
		return b, err
	}
	switch _, err := io.ReadFull(r.r, make([]byte, 1)); {
	case err == nil:
		return nil, fmt.Errorf("%w: bytes follow the end, at byte %d", ErrDamaged, r.offset)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return nil, nil
}
