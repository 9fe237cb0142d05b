package journal

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/rowstore-go/rowstore/journal/internal/boltlog"
)

const readBufferBytes = 64 << 10

// A logSource is an open file.
type logSource interface {
	io.ReaderAt
	Stat() (fs.FileInfo, error)
}

// A logExtent says what readLog found in a file.
type logExtent struct {
	bolt     bool // it is of version 1
	finished bool

	// What was written last: a record, or a version 1 log's meta pages.
	lastFrom, lastTo int64
}

// readLog lends each of a log's commits to take, in order. It changes nothing. If
// another process is appending, it gives at least those that were there at the start.
func readLog(f logSource, number uint64, take func(commit []byte) error) (logExtent, error) {
	header := make([]byte, logHeaderBytes)
	if err := readAt(f, header, 0); err != nil {
		return logExtent{}, err
	}
	if !bytes.HasPrefix(header, []byte(logMagic)) {
		return logExtent{bolt: true, lastTo: boltlog.MetaBytes}, boltlog.Read(f, number, take)
	}
	s, err := decodeLogHeader(header, number)
	if err != nil {
		return logExtent{}, err
	}
	r := &recordReader{file: f, salt: s, at: logHeaderBytes}
	return r.readAll(take)
}

// A recordReader reads the records of one log.
type recordReader struct {
	file logSource
	salt salt
	size int64 // of the file, when last asked
	at   int64 // the next record's offset
	in   *bufio.Reader
	buf  []byte
}

func (r *recordReader) readAll(take func(commit []byte) error) (logExtent, error) {
	if err := r.measure(); err != nil {
		return logExtent{}, err
	}
	r.rewind()
	extent := logExtent{lastFrom: r.at, lastTo: r.at}
	// A record past the first size was begun after this call, so a writer is not chased.
	for limit := r.size; r.at <= limit; {
		body, err := r.next()
		if err != nil {
			return extent, err
		}
		if body == nil {
			break
		}
		if err := eachCommit(body, take); err != nil {
			return extent, err
		}
		extent.lastFrom = r.at
		r.at += recordHeaderBytes + int64(len(body))
		extent.lastTo = r.at
	}
	extent.finished = r.size == r.at+finishedTail
	return extent, nil
}

// next returns the body of the record at r.at, or nil if the log ends there.
func (r *recordReader) next() ([]byte, error) {
	body, err := r.read()
	if body != nil || err != nil {
		return body, err
	}
	found, err := r.findLaterRecord()
	if !found {
		return nil, err
	}
	// A writer may have finished this record, and begun that one, since it was read.
	r.rewind()
	body, err = r.read()
	if body == nil && err == nil {
		err = corruptf("the record at byte %d is damaged, and is not the last", r.at)
	}
	return body, err
}

// read returns a nil body if there is no whole record.
func (r *recordReader) read() ([]byte, error) {
	b, err := r.take(recordHeaderBytes)
	if err != nil {
		return nil, err
	}
	h, ok := r.salt.decodeRecordHeader(b)
	if !ok || h.offset != r.at {
		return nil, nil
	}
	fits := func() bool { return h.length <= r.size-r.at-recordHeaderBytes-finishedTail }
	if !fits() {
		if err := r.measure(); err != nil {
			return nil, err
		}
	}
	if !fits() {
		return nil, r.cutShort()
	}
	body, err := r.take(h.length)
	if err != nil || crc32.Checksum(body, castagnoli) != h.bodySum {
		return nil, err
	}
	return body, nil
}

// findLaterRecord searches the rest of the file for the header of a record that was
// written after the one at r.at, even if it is no longer where it was written.
func (r *recordReader) findLaterRecord() (bool, error) {
	buf := make([]byte, readBufferBytes)
	for from := r.at; ; from += readBufferBytes - recordHeaderBytes {
		n, err := r.file.ReadAt(buf, from)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		for rest := buf[:n]; ; rest = rest[1:] {
			i := bytes.Index(rest, r.salt[:])
			if i < 0 || len(rest)-i < recordHeaderBytes {
				break
			}
			rest = rest[i:]
			if h, ok := r.salt.decodeRecordHeader(rest); ok && h.offset > r.at {
				return true, nil
			}
		}
		if n < len(buf) {
			return false, nil
		}
	}
}

// take returns the next n bytes, which are good until the next call.
func (r *recordReader) take(n int64) ([]byte, error) {
	r.buf = slices.Grow(r.buf[:0], int(n))[:n]
	_, err := io.ReadFull(r.in, r.buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, r.cutShort()
	}
	return r.buf, err
}

// rewind forgets what has been read ahead of r.at.
func (r *recordReader) rewind() {
	r.in = bufio.NewReaderSize(io.NewSectionReader(r.file, r.at, math.MaxInt64), readBufferBytes)
}

func (r *recordReader) measure() error {
	info, err := r.file.Stat()
	if err == nil {
		r.size = info.Size()
	}
	return err
}

func (r *recordReader) cutShort() error {
	return corruptf("it is cut short, in the record or tail at byte %d", r.at)
}

// readAt fills b with bytes that the file must have.
func readAt(f io.ReaderAt, b []byte, offset int64) error {
	_, err := f.ReadAt(b, offset)
	if errors.Is(err, io.EOF) {
		return corruptf("it is cut short, before byte %d", offset+int64(len(b)))
	}
	return err
}
