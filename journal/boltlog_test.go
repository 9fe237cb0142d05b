package journal

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/rowstore-go/rowstore/internal/seeds"
)

// A boltWriter writes a log as version 1 does.
type boltWriter struct {
	db     *bbolt.DB
	number uint64
}

func newBoltWriter(t *testing.T, dir string, number uint64) boltWriter {
	t.Helper()
	db, err := bbolt.Open(filepath.Join(dir, logName(number)), 0o600, &bbolt.Options{PageSize: pageBytes, NoSync: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucket([]byte(bucketName))
		require.NoError(t, err)
		return b.Put(make([]byte, 8), make([]byte, pageBytes/4))
	}))
	return boltWriter{db, number}
}

func (w boltWriter) append(t *testing.T, commits ...[]byte) {
	t.Helper()
	require.NoError(t, w.db.Update(func(tx *bbolt.Tx) error {
		b := tx.Bucket([]byte(bucketName))
		b.FillPercent = 1
		for _, commit := range commits {
			pieces := slices.Collect(slices.Chunk(commit, 4048))
			for i, data := range pieces {
				n, err := b.NextSequence()
				require.NoError(t, err)
				v := append(le.AppendUint64(nil, uint64(tx.ID())), byte((i+1)/len(pieces)))
				v = append(v, data...)
				require.NoError(t, b.Put(binary.BigEndian.AppendUint64(nil, n), le.AppendUint32(v, pieceSum(w.number, n, v))))
			}
		}
		return nil
	}))
}

// A busyFile lets a writer have a turn before each read.
type busyFile struct {
	*os.File
	turn func()
}

func (f busyFile) ReadAt(b []byte, offset int64) (int, error) {
	f.turn()
	return f.File.ReadAt(b, offset)
}

func readBusyLog(t *testing.T, dir string, number uint64, turn func()) (commits [][]byte) {
	t.Helper()
	f, err := os.Open(filepath.Join(dir, logName(number)))
	require.NoError(t, err)
	defer f.Close()
	_, err = readLog(busyFile{f, turn}, number, func(commit []byte) error {
		commits = append(commits, slices.Clone(commit))
		return nil
	})
	require.NoError(t, err)
	return commits
}

func randomCommit(random *rand.Rand) []byte {
	size := 1 + random.IntN([]int{100, 5000, 60_000}[random.IntN(3)])
	return bytes.Repeat([]byte{byte(random.Uint32())}, size)
}

func requirePrefix(t *testing.T, all, got [][]byte, atLeast int) {
	t.Helper()
	require.GreaterOrEqual(t, len(got), atLeast)
	require.True(t, slices.EqualFunc(all[:len(got)], got, bytes.Equal), "the commits differ")
}

func TestAVersion1LogIsReadAsBboltWroteItEvenMeanwhile(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(seeds.Get(t), 2))
	w := newBoltWriter(t, dir, 7)
	require.Empty(t, readBusyLog(t, dir, 7, func() {}))
	var all [][]byte
	write := func() {
		group := [][]byte{randomCommit(random), randomCommit(random)}[random.IntN(2):]
		w.append(t, group...)
		all = append(all, group...)
	}
	for len(all) < 300 {
		write()
		before, turns := len(all), 20
		got := readBusyLog(t, dir, 7, func() {
			if turns > 0 && random.IntN(4) == 0 {
				turns--
				write()
			}
		})
		requirePrefix(t, all, got, before)
	}
	requirePrefix(t, all, readBusyLog(t, dir, 7, func() {}), len(all))
	require.NoError(t, w.db.View(func(tx *bbolt.Tx) error {
		require.GreaterOrEqual(t, tx.Bucket([]byte(bucketName)).Stats().Depth, 3)
		return nil
	}))
}

// The start of a page is what steers a reader. Here no seal backs the sums up.
func TestFlippedBitsAtTheStartOfAPageAreReported(t *testing.T) {
	crashed, _ := version1Sample(t)
	tr := newTrial(t, crashed)
	random := rand.New(rand.NewPCG(seeds.Get(t), 2))
	data := crashed[logName(4)]
	for page := 2; page < len(data)/pageBytes; page++ {
		if binary.NativeEndian.Uint64(data[page*pageBytes:]) != uint64(page) {
			continue
		}
		for at := 8; at < 36; at++ {
			tr.try(logName(4), flipped(data, 8*(page*pageBytes+at)+random.IntN(8)))
		}
	}
	require.NotZero(t, tr.reported)
}

func TestABranchThatLeadsElsewhereIsReported(t *testing.T) {
	crashed, _ := version1Sample(t)
	tr := newTrial(t, crashed)
	db, err := bbolt.Open(filepath.Join(tr.dir, logName(4)), 0, &bbolt.Options{ReadOnly: true})
	require.NoError(t, err)
	var top, branch int
	require.NoError(t, db.View(func(tx *bbolt.Tx) error {
		top, branch = int(tx.Cursor().Bucket().Root()), int(tx.Bucket([]byte(bucketName)).Root())
		require.NotZero(t, tx.Bucket([]byte(bucketName)).Stats().BranchPageN)
		return nil
	}))
	require.NoError(t, db.Close())

	data := crashed[logName(4)]
	for page := range len(data) / pageBytes {
		// The first child becomes each page in turn, the branch itself among them.
		bent := slices.Clone(data)
		binary.NativeEndian.PutUint64(bent[branch*pageBytes+24:], uint64(page))
		tr.try(logName(4), bent)

		// The top page holds what another does, as after a write that the disk lost.
		stale := slices.Clone(data)
		copy(stale[top*pageBytes+8:(top+1)*pageBytes], data[page*pageBytes+8:])
		tr.try(logName(4), stale)
	}
	require.Greater(t, tr.reported, len(data)/pageBytes)
}

func TestOnlyAfterACrashCanTheLastTransactionVanish(t *testing.T) {
	crashed, closed := version1Sample(t)
	const checksumBit = 8 * ((createdTx+7)%2*pageBytes + 72) // in the seventh commit's meta page
	torn := flipped(closed[logName(4)], checksumBit)
	requireCorrupt(t, closed.with(logName(4), torn))
	requireSteps(t, mustOpen(t, crashed.with(logName(4), torn).write(t)).Store(), sampleSteps-1)
}
