package journal

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
)

// A log is a header, records and a tail of zeros; journal/README.md gives the bytes.
// A record is all the commits of one sync. Reading rests on two rules of writing:
//
//   - A record is begun only once all before it are synced. So only the last can be
//     torn, and a bad one with another after it has been damaged.
//   - The file is durably longer than a record before that is begun. So no crash
//     leaves a file that ends with or within a record: such a file has been cut.
const (
	logMagic          = "rowstore.log\n\x00\x00\x00"
	logHeaderBytes    = 16 + 8 + 8 + 4    // magic, number, salt, sum
	recordHeaderBytes = 8 + 8 + 8 + 4 + 4 // salt, offset, length, the body's sum, the header's

	// A finished log's tail is one blank record header. Any other log's is longer.
	finishedTail = recordHeaderBytes
	leastTail    = 2 * recordHeaderBytes
)

var le = binary.LittleEndian

// A salt is random, and starts each record of one log. So neither what a disk has left
// over nor what a row holds can pass for a record, unless it is a copy of this log: and
// then its records give offsets from before the one that holds them.
type salt [8]byte

func newSalt() (s salt) {
	rand.Read(s[:])
	return s
}

func encodeLogHeader(number uint64, s salt) []byte {
	b := append(le.AppendUint64([]byte(logMagic), number), s[:]...)
	return le.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

func decodeLogHeader(b []byte, number uint64) (salt, error) {
	s := salt(b[len(logMagic)+8:])
	if !bytes.Equal(b, encodeLogHeader(number, s)) {
		return s, corruptf("its header is damaged, or another log's")
	}
	return s, nil
}

// loggedBytes is the most that a commit adds to a log.
func loggedBytes(commit []byte) int64 {
	return recordHeaderBytes + binary.MaxVarintLen64 + int64(len(commit))
}

// An encodedRecord is head and then rest. The rest is its last commit, if that is so
// large that a second write costs less than a copy.
type encodedRecord struct{ head, rest []byte }

const maxCopiedCommit = 1 << 20

func (r encodedRecord) len() int64 { return int64(len(r.head) + len(r.rest)) }

func (s salt) encodeRecord(offset int64, commits [][]byte) (r encodedRecord) {
	if last := commits[len(commits)-1]; len(last) > maxCopiedCommit {
		r.rest = last
	}
	size := recordHeaderBytes - len(r.rest)
	for _, c := range commits {
		size += binary.MaxVarintLen64 + len(c)
	}
	b := make([]byte, recordHeaderBytes, size)
	for i, c := range commits {
		b = binary.AppendUvarint(b, uint64(len(c)))
		if r.rest == nil || i < len(commits)-1 {
			b = append(b, c...)
		}
	}
	header, body := b[:recordHeaderBytes], b[recordHeaderBytes:]
	copy(header, s[:])
	le.PutUint64(header[8:], uint64(offset))
	le.PutUint64(header[16:], uint64(len(body)+len(r.rest)))
	le.PutUint32(header[24:], crc32.Update(crc32.Checksum(body, castagnoli), castagnoli, r.rest))
	le.PutUint32(header[28:], crc32.Checksum(header[:28], castagnoli))
	r.head = b
	return r
}

type recordHeader struct {
	offset, length int64 // where the record was written, and how long its body is
	bodySum        uint32
}

// decodeRecordHeader is false unless b starts with a whole header of this log's.
func (s salt) decodeRecordHeader(b []byte) (recordHeader, bool) {
	h := recordHeader{int64(le.Uint64(b[8:])), int64(le.Uint64(b[16:])), le.Uint32(b[24:])}
	return h, salt(b) == s && le.Uint32(b[28:]) == crc32.Checksum(b[:28], castagnoli) && h.length > 0
}

// eachCommit lends take the commits of a record's body.
func eachCommit(body []byte, take func(commit []byte) error) error {
	for len(body) > 0 {
		n, width := binary.Uvarint(body)
		if width <= 0 || n > uint64(len(body)-width) {
			return corruptf("a record is malformed")
		}
		body = body[width:]
		if err := take(body[:n]); err != nil {
			return err
		}
		body = body[n:]
	}
	return nil
}
