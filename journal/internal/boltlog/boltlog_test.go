package boltlog

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
)

// The journal's own tests damage version 1 logs, and check what Open then does.

// The golden file records how bbolt 1.5.0 wrote log 7, one transaction at a time. The first
// makes the bucket, and the others append commits of up to 60 kB until the tree has three levels.
const goldenFile, goldenNumber = "testdata/transactions.gob.gz", 7

// A transaction lists the commits that it appended and the pages that it changed.
type transaction struct {
	Commits [][]byte
	Pages   []struct {
		Number int
		Data   []byte
	}
}

// A replay is a log to which the golden transactions are applied again.
type replay struct {
	remaining  []transaction
	file       []byte
	commits    [][]byte
	beforeRead func()
}

func goldenTransactions(t *testing.T) (all []transaction) {
	t.Helper()
	if native.Uint16([]byte{1, 0}) != 1 {
		t.Skip("bbolt's files are in the byte order of the machine that wrote them")
	}
	f, err := os.Open(goldenFile)
	require.NoError(t, err)
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	require.NoError(t, err)
	require.NoError(t, gob.NewDecoder(unzipped).Decode(&all))
	return all
}

// write applies the next n transactions, or as many as remain.
func (r *replay) write(n int) {
	n = min(n, len(r.remaining))
	for _, tx := range r.remaining[:n] {
		for _, page := range tx.Pages {
			r.file = append(r.file, make([]byte, max((page.Number+1)*pageBytes-len(r.file), 0))...)
			copy(r.file[page.Number*pageBytes:], page.Data)
		}
		r.commits = append(r.commits, tx.Commits...)
	}
	r.remaining = r.remaining[n:]
}

func (r *replay) ReadAt(b []byte, offset int64) (int, error) {
	if r.beforeRead != nil {
		r.beforeRead()
	}
	return bytes.NewReader(r.file).ReadAt(b, offset)
}

// requireRead checks that Read gives every commit so far, and perhaps some that are written meanwhile.
func (r *replay) requireRead(t *testing.T) {
	t.Helper()
	before, read := len(r.commits), 0
	require.NoError(t, Read(r, goldenNumber, func(commit []byte) error {
		require.True(t, slices.Equal(r.commits[read], commit), "commit %d differs", read)
		read++
		return nil
	}))
	require.GreaterOrEqual(t, read, before)
}

func TestALogIsReadAsBboltWroteIt(t *testing.T) {
	for log := (&replay{remaining: goldenTransactions(t)}); len(log.remaining) > 0; {
		log.write(1)
		log.requireRead(t)
	}
}

func TestALogIsReadWhileAWriterReusesItsPages(t *testing.T) {
	all, random := goldenTransactions(t), rand.New(rand.NewPCG(seeds.Get(t), 2))
	for written := 1; written < len(all); written++ {
		log := &replay{remaining: all}
		log.write(written)
		log.beforeRead = func() {
			if random.IntN(4) == 0 {
				log.write(1)
			}
		}
		log.requireRead(t)
	}
}

func TestALogUnderAnotherNumberIsCorrupt(t *testing.T) {
	log := &replay{remaining: goldenTransactions(t)}
	log.write(2)
	require.ErrorIs(t, Read(log, goldenNumber+1, func([]byte) error { return nil }), rowstore.ErrCorrupt)
}

func TestAnErrorFromTakeEndsTheReadThoughTheLogHasMovedOn(t *testing.T) {
	log, refused, calls := &replay{remaining: goldenTransactions(t)}, errors.New("refused"), 0
	log.write(5)
	err := Read(log, goldenNumber, func([]byte) error {
		calls++
		log.write(1)
		return refused
	})
	require.ErrorIs(t, err, refused)
	require.Equal(t, 1, calls)
}
