package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"
)

// A log is a bbolt file with one bucket, whose keys count pieces of commits from
// 1 and whose sequence is the last key. docs/durability.md gives the bytes.
const (
	pageBytes = 4096

	// bbolt rewrites up to four values with each one appended, so they must be
	// small. It puts at least two in a leaf, and two of these fill two pages.
	pieceBytes    = 4048
	pieceOverhead = 8 + 1 + 4 // transaction, end mark, sum

	createdTx = 2 // the transaction in createLog: bbolt starts a file with 0 and 1
)

var bucketName = []byte("commits")

func pieceKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// pieceSum covers the piece's place too, so that it cannot turn up in another.
func pieceSum(log, piece uint64, body []byte) uint32 {
	place := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(make([]byte, 0, 16), log), piece)
	return crc32.Update(crc32.Checksum(place, castagnoli), castagnoli, body)
}

// boltOptions never waits for bbolt's own lock, which by default it does forever.
func boltOptions() *bbolt.Options {
	return &bbolt.Options{Timeout: time.Nanosecond, PageSize: pageBytes, NoStatistics: true}
}

// guard turns bbolt's panics, and faults in its mapping of a file that is cut
// short or unreadable, into errors.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %w", errPanicked, corruptf("%v", p))
		}
	}()
	return use()
}

var errPanicked = errors.New("bbolt cannot read it")

func createLog(path string) error {
	db, err := bbolt.Open(path, 0o600, boltOptions())
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucket(bucketName)
		if err != nil {
			return err
		}
		// bbolt inlines a bucket of up to a quarter of a page, out of checkTree's sight.
		return b.Put(pieceKey(0), make([]byte, pageBytes/4))
	})
	return errors.Join(err, db.Close())
}

// A logFile is a log that this DB created, open for appending. An older log is
// never appended to: bbolt would trust its list of free pages, which has no sum.
type logFile struct {
	db     *bbolt.DB
	file   *os.File // db's
	number uint64
	fault  faults
	wedged bool // bbolt panicked, and may still hold its locks
}

func openLog(path string, number uint64, fault faults) (*logFile, error) {
	l := &logFile{number: number, fault: fault}
	opts := boltOptions()
	opts.OpenFile = func(path string, flag int, mode os.FileMode) (_ *os.File, err error) {
		l.file, err = os.OpenFile(path, flag&^os.O_CREATE, mode)
		return l.file, err
	}
	var err error
	if l.db, err = bbolt.Open(path, 0o600, opts); err != nil {
		return nil, err
	}
	return l, nil
}

// append stores commits in one transaction, at the cost of two syncs, and a third
// on the few occasions that the file grows. Unless its error wraps
// ErrOutcomeUnknown, they were not stored and the log is still usable.
func (l *logFile) append(commits [][]byte) error {
	name := logName(l.number)
	err := guard(func() error {
		id := 0
		err := l.db.Update(func(tx *bbolt.Tx) error {
			id = tx.ID()
			return l.fault.do("append", name, func() error { return l.put(tx, commits) })
		})
		if err == nil {
			err = l.fault.do("appended", name, func() error { return nil })
		}
		if err != nil && (!refusedWrite(err) || l.holds(id)) {
			return outcomeUnknown(err)
		}
		return err
	})
	if l.wedged = errors.Is(err, errPanicked); l.wedged {
		return outcomeUnknown(err)
	}
	return err
}

func (l *logFile) put(tx *bbolt.Tx, commits [][]byte) error {
	b := tx.Bucket(bucketName)
	b.FillPercent = 1 // keys only ascend
	n := b.Sequence()
	for _, commit := range commits {
		left := len(commit)
		for data := range slices.Chunk(commit, pieceBytes) {
			n++
			end := byte(0)
			if left -= len(data); left == 0 {
				end = 1
			}
			v := binary.LittleEndian.AppendUint64(make([]byte, 0, len(data)+pieceOverhead), uint64(tx.ID()))
			v = append(append(v, end), data...)
			if err := b.Put(pieceKey(n), binary.LittleEndian.AppendUint32(v, pieceSum(l.number, n, v))); err != nil {
				return err
			}
		}
	}
	return b.SetSequence(n)
}

// refusedWrite tells a failure to write or grow the file from a failure to sync
// it, after which the system's cache cannot be trusted. bbolt reports a failure to
// grow only as text; should that change, the store errs towards stopping.
func refusedWrite(err error) bool {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Op == "write"
	}
	return strings.HasPrefix(err.Error(), "file resize error")
}

// holds reports whether a failed transaction may have reached the file anyway.
func (l *logFile) holds(id int) bool {
	latest := id
	_ = l.db.View(func(tx *bbolt.Tx) error {
		latest = tx.ID()
		return nil
	})
	return latest >= id
}

// close gives up a wedged log's mapping for lost, since bbolt's Close might wait
// forever.
func (l *logFile) close() error {
	if l.wedged {
		return closeLocked(l.file)
	}
	return l.db.Close()
}
