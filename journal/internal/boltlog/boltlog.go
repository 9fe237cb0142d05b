// Package boltlog reads the logs of the journal's format version 1.
//
// Such a log is a bbolt file with one bucket, whose keys count pieces of commits from 1.
// journal/README.md describes the pieces. They are read here without bbolt, which would
// need the lock that a writer holds, and which trusts its pages: one flipped bit can
// crash it.
package boltlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"io"
	"sort"

	"github.com/rowstore-go/rowstore"
)

// MetaBytes is the length of the meta pages at the start of a log, which a transaction
// writes last.
const MetaBytes = metaPages * pageBytes

// These parts of bbolt's format are needed, in the machine's byte order:
//
//	page   = id:u64 flags:u16 count:u16 overflow:u32, then a meta or count elements
//	meta   = magic:u32 version:u32 page-size:u32 flags:u32 root:u64 _:u64 _:u64 _:u64 tx:u64 sum:u64
//	branch element = position:u32 key-size:u32 child:u64
//	leaf element   = flags:u32 position:u32 key-size:u32 value-size:u32
//	a bucket's value = root:u64 sequence:u64
//
// A position counts from its element, and leads to the key and then the value.
const (
	pageBytes       = 4096
	metaPages       = 2
	pageHeaderBytes = 16
	elementBytes    = 16
	branchPage      = 1
	leafPage        = 2

	// No version 1 log has a node so large, or a tree so deep.
	maxNodePages, maxDepth = 256, 16

	bucketName    = "commits"
	pieceOverhead = 8 + 1 + 4 // transaction, end mark, sum
	createdTx     = 2         // the transaction that made the bucket
)

var (
	native     = binary.NativeEndian
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// A meta completes a transaction.
type meta struct{ tx, root uint64 }

// An element is a key, and a branch's child or a leaf's value.
type element struct {
	key, value []byte
	child      uint64
}

// A reader goes through a log's pieces.
type reader struct {
	file   io.ReaderAt
	number uint64
	take   func(commit []byte) error

	meta   meta
	seen   map[uint64]bool // the pages of its tree so far
	pieces uint64          // how many have been read
	lastTx uint64          // the transaction of the last of them
	commit []byte          // the pieces since the last whole commit
	taken  error           // what take returned
}

// Read lends each commit of the log with a number to take, in order. If another process
// is appending, take gets at least the commits that were there at the start. Damage gets
// [rowstore.ErrCorrupt].
func Read(f io.ReaderAt, number uint64, take func(commit []byte) error) error {
	first, err := readMeta(f)
	if err != nil {
		return err
	}
	r := &reader{file: f, number: number, take: take, meta: first, lastTx: createdTx}
	// A writer reuses pages that the tree has left behind, which shows as damage. So
	// reading then goes on in the latest tree.
	for {
		damage := r.readTree()
		if damage == nil || r.taken != nil {
			return damage
		}
		if r.lastTx > first.tx {
			return nil
		}
		latest, err := readMeta(f)
		if err != nil || latest.tx <= r.meta.tx {
			return damage
		}
		r.meta = latest
	}
}

// readMeta returns the later of the two that are whole.
func readMeta(f io.ReaderAt) (meta, error) {
	const magic, version = 0xED0CDAED, 2
	pages := make([]byte, MetaBytes)
	if err := readAt(f, pages, 0); err != nil {
		return meta{}, err
	}
	var latest meta
	for i := range metaPages {
		b, sum := pages[i*pageBytes+pageHeaderBytes:], fnv.New64a()
		sum.Write(b[:56])
		whole := native.Uint32(b) == magic && native.Uint32(b[4:]) == version && native.Uint64(b[56:]) == sum.Sum64()
		if tx := native.Uint64(b[48:]); whole && tx > latest.tx {
			latest = meta{tx: tx, root: native.Uint64(b[16:])}
		}
	}
	if latest.tx < createdTx {
		return latest, corruptf("it is damaged, or not a log")
	}
	return latest, nil
}

func (r *reader) readTree() error {
	r.seen = map[uint64]bool{}
	top, _, err := r.readNode(r.meta.root)
	if err != nil {
		return err
	}
	if string(top[0].key) != bucketName || len(top[0].value) != 16 {
		return corruptf("it has no bucket of commits")
	}
	root, sequence := native.Uint64(top[0].value), native.Uint64(top[0].value[8:])
	if err := r.walk(root, 0); err != nil {
		return err
	}
	// The transaction's id comes from the one page that bbolt sums. It gives away
	// an older tree, left in freed pages, that is consistent in itself.
	if len(r.commit) > 0 || r.pieces != sequence || r.lastTx != r.meta.tx {
		return corruptf("it ends early, at piece %d", r.pieces)
	}
	return nil
}

// walk reads the pieces under a page that have not been read yet.
func (r *reader) walk(page uint64, depth int) error {
	if depth > maxDepth {
		return corruptf("page %d is out of place", page)
	}
	elements, isLeaf, err := r.readNode(page)
	if err != nil {
		return err
	}
	unread := sort.Search(len(elements), func(i int) bool { return pieceNumber(elements[i].key) > r.pieces })
	if isLeaf {
		return r.readPieces(elements[unread:])
	}
	// A child's key is its first, so the one before may have unread pieces too.
	for _, e := range elements[max(unread-1, 0):] {
		if err := r.walk(e.child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// pieceNumber returns 0, the padding's number, for a malformed key.
func pieceNumber(key []byte) uint64 {
	if len(key) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(key)
}

func (r *reader) readPieces(elements []element) error {
	for _, e := range elements {
		n, v := r.pieces+1, e.value
		if pieceNumber(e.key) != n || len(v) <= pieceOverhead {
			return corruptf("piece %d is missing or malformed", n)
		}
		body, tx := v[:len(v)-4], le.Uint64(v)
		if pieceSum(r.number, n, body) != le.Uint32(v[len(body):]) {
			return corruptf("piece %d has the wrong checksum", n)
		}
		if tx > r.meta.tx {
			return corruptf("piece %d is from an unfinished transaction", n)
		}
		r.pieces, r.lastTx = n, tx
		r.commit = append(r.commit, body[9:]...)
		if body[8] != 1 {
			continue
		}
		r.taken = r.take(r.commit)
		if r.taken != nil {
			return r.taken
		}
		r.commit = r.commit[:0]
	}
	return nil
}

// pieceSum covers the piece's place too, so that it cannot turn up in another.
func pieceSum(log, piece uint64, body []byte) uint32 {
	place := le.AppendUint64(le.AppendUint64(make([]byte, 0, 16), log), piece)
	return crc32.Update(crc32.Checksum(place, castagnoli), castagnoli, body)
}

// readNode returns the elements, at least one, of a page and its overflow.
func (r *reader) readNode(page uint64) (elements []element, isLeaf bool, err error) {
	if page < metaPages || page >= 1<<50 || r.seen[page] {
		return nil, false, corruptf("page %d is out of place", page)
	}
	r.seen[page] = true
	header := make([]byte, pageHeaderBytes)
	if err := readAt(r.file, header, int64(page)*pageBytes); err != nil {
		return nil, false, err
	}
	malformed := func() error { return corruptf("page %d is malformed", page) }
	flags, count, overflow := native.Uint16(header[8:]), int(native.Uint16(header[10:])), native.Uint32(header[12:])
	if native.Uint64(header) != page || flags != branchPage && flags != leafPage || overflow >= maxNodePages {
		return nil, false, malformed()
	}
	node := make([]byte, (1+overflow)*pageBytes)
	if err := readAt(r.file, node, int64(page)*pageBytes); err != nil {
		return nil, false, err
	}
	elements, ok := decodeElements(node[pageHeaderBytes:], count, flags == leafPage)
	if !ok {
		return nil, false, malformed()
	}
	return elements, flags == leafPage, nil
}

func decodeElements(b []byte, count int, isLeaf bool) (elements []element, ok bool) {
	if count == 0 || count*elementBytes > len(b) {
		return nil, false
	}
	elements = make([]element, count)
	for i := range elements {
		e := b[i*elementBytes:]
		field := func(n int) uint64 { return uint64(native.Uint32(e[4*n:])) }
		at, keyBytes, valueBytes := field(1), field(2), field(3)
		if !isLeaf {
			at, keyBytes, valueBytes = field(0), field(1), 0
			elements[i].child = native.Uint64(e[8:])
		}
		if at+keyBytes+valueBytes > uint64(len(e)) {
			return nil, false
		}
		elements[i].key, elements[i].value = e[at:][:keyBytes], e[at+keyBytes:][:valueBytes]
	}
	return elements, true
}

// readAt fills b with bytes that the file must have.
func readAt(f io.ReaderAt, b []byte, offset int64) error {
	_, err := f.ReadAt(b, offset)
	if errors.Is(err, io.EOF) {
		return corruptf("it is cut short, before byte %d", offset+int64(len(b)))
	}
	return err
}

func corruptf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), rowstore.ErrCorrupt)
}
