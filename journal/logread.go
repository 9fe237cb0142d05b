package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// readLog lends each of a log's commits to take, in order. It changes nothing.
func readLog(path string, number uint64, take func(commit []byte) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() < 4*pageBytes { // bbolt would take an empty file for a new one
		return corruptf("it is cut short, at %d bytes", info.Size())
	}
	return guard(func() error {
		opts := boltOptions()
		opts.ReadOnly = true
		db, err := bbolt.Open(path, 0, opts)
		if err != nil {
			return explainOpen(err)
		}
		defer db.Close()
		return db.View(func(tx *bbolt.Tx) error {
			if err := checkTree(f, uint64(tx.Cursor().Bucket().Root())); err != nil {
				return err
			}
			b := tx.Bucket(bucketName)
			if b == nil {
				return corruptf("it has no bucket of commits")
			}
			if err := checkTree(f, uint64(b.Root())); err != nil {
				return err
			}
			return readPieces(b, number, take)
		})
	})
}

// explainOpen tells damage from the system's refusal to open or map a file.
func explainOpen(err error) error {
	if errors.Is(err, bolterrors.ErrTimeout) {
		return ErrLocked
	}
	if errors.As(err, new(*fs.PathError)) || errors.As(err, new(syscall.Errno)) {
		return err
	}
	return corruptf("%v", err)
}

func readPieces(b *bbolt.Bucket, log uint64, take func([]byte) error) error {
	c := b.Cursor()
	if k, _ := c.First(); !bytes.Equal(k, pieceKey(0)) {
		return corruptf("its first key is missing")
	}
	var commit []byte
	n, lastTx := uint64(0), uint64(createdTx)
	for k, v := c.Next(); k != nil; k, v = c.Next() {
		if n++; len(k) != 8 || binary.BigEndian.Uint64(k) != n || len(v) <= pieceOverhead || len(v) > pieceOverhead+pieceBytes {
			return corruptf("piece %d is missing or malformed", n)
		}
		body, sum := v[:len(v)-4], binary.LittleEndian.Uint32(v[len(v)-4:])
		if pieceSum(log, n, body) != sum {
			return corruptf("piece %d has the wrong checksum", n)
		}
		lastTx, commit = binary.LittleEndian.Uint64(body), append(commit, body[9:]...)
		if body[8] == 1 {
			if err := take(commit); err != nil {
				return err
			}
			commit = commit[:0]
		}
	}
	// The transaction's id comes from the one page that bbolt sums. It gives away
	// an older tree, left in freed pages, that is consistent in itself.
	if len(commit) > 0 || n != b.Sequence() || lastTx != uint64(b.Tx().ID()) {
		return corruptf("it ends early, at piece %d", n)
	}
	return nil
}

// checkTree makes sure that the pages under root form a tree. One flipped bit can
// make a branch its own child, and bbolt then descends until the stack or the
// memory runs out, which cannot be recovered from.
//
// A page starts id:u64 flags:u16 count:u16 overflow:u32, and a branch goes on
// with count of position:u32 size:u32 child:u64, in the machine's byte order.
func checkTree(f io.ReaderAt, root uint64) error {
	const branch, leaf, header, element = 1, 2, 16, 16
	order := binary.NativeEndian
	page := make([]byte, pageBytes)
	seen := map[uint64]bool{}
	for queue := []uint64{root}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if id < 2 || id >= 1<<50 || seen[id] {
			return corruptf("page %d is out of place", id)
		}
		seen[id] = true
		if _, err := f.ReadAt(page, int64(id)*pageBytes); errors.Is(err, io.EOF) {
			return corruptf("it is cut short, before the end of page %d", id)
		} else if err != nil {
			return err
		}
		flags, count := order.Uint16(page[8:]), int(order.Uint16(page[10:]))
		if order.Uint64(page) != id || flags != branch && flags != leaf || count == 0 || header+count*element > pageBytes {
			return corruptf("page %d is malformed", id)
		}
		for i := 0; flags == branch && i < count; i++ {
			queue = append(queue, order.Uint64(page[header+i*element+8:]))
		}
	}
	return nil
}

// settleLog makes durable what readLog saw. A process that died, or whose sync
// failed, may have left the last transaction's meta page in the cache alone, and
// after a failure the cache calls it clean. So both are written again, unchanged.
func settleLog(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	metas := make([]byte, 2*pageBytes)
	if _, err = f.ReadAt(metas, 0); err == nil {
		_, err = f.WriteAt(metas, 0)
	}
	return errors.Join(err, f.Sync(), f.Close())
}
