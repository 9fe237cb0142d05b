package journal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/rowstore-go/rowstore"
)

const sampleSteps = 18

// sample returns a directory with rows in a checkpoint and in two logs, as a crash
// and as Close would leave it.
func sample(t *testing.T) (crashed, closed contents) {
	t.Helper()
	dir := t.TempDir()
	db := mustOpen(t, dir, WithStoreOptions(rowstore.WithID("sample")))
	advance(t, db.Store(), 10)
	require.NoError(t, db.Close())
	require.NoError(t, mustOpen(t, dir, eager).Close())
	for _, steps := range []int{1, 7} {
		db = mustOpen(t, dir)
		advance(t, db.Store(), steps)
		crashed = readFiles(t, dir)
		require.NoError(t, db.Close())
	}
	closed = readFiles(t, dir)
	require.ElementsMatch(t, []string{manifestName, checkpointName(2), logName(3), logName(4), logName(2)}, slices.Collect(maps.Keys(closed)))
	return crashed, closed
}

func (c contents) with(name string, data []byte) contents {
	c = maps.Clone(c)
	if c[name] = data; data == nil {
		delete(c, name)
	}
	return c
}

func requireCorrupt(t *testing.T, files contents, what ...any) {
	t.Helper()
	dir := files.write(t)
	for range 2 { // the first failure must release the lock, and not make a new store
		_, err := Open(dir)
		require.ErrorIs(t, err, rowstore.ErrCorrupt, what...)
		require.NotErrorIs(t, err, os.ErrNotExist)
	}
	require.Equal(t, files, readFiles(t, dir), "a failed Open changes nothing")
}

func TestAMissingOrEmptiedFileIsReported(t *testing.T) {
	crashed, closed := sample(t)
	for _, files := range []contents{crashed, closed} {
		files[logName(1)], files[checkpointName(3)+tempSuffix] = []byte("stale"), []byte("unfinished")
		for _, name := range []string{manifestName, checkpointName(2), logName(2), logName(3), logName(4)} {
			requireCorrupt(t, files.with(name, nil), name)
			requireCorrupt(t, files.with(name, []byte{}), name)
			requireCorrupt(t, files.with(name, make([]byte, len(files[name]))), name)
		}
		dir := files.write(t)
		requireSteps(t, mustOpen(t, dir).Store(), sampleSteps)
		require.Len(t, readFiles(t, dir), 5, "a sound directory is swept")
	}
}

func TestAFileFromAnotherPlaceOrTimeIsReported(t *testing.T) {
	crashed, _ := sample(t)
	requireCorrupt(t, crashed.with(logName(4), crashed[logName(3)]))
	requireCorrupt(t, crashed.with(logName(3), crashed[logName(2)]))
	requireCorrupt(t, crashed.with(manifestName, manifest{first: 2, last: 3}.encode()))

	dir := t.TempDir()
	require.NoError(t, mustOpen(t, dir).Close())
	requireCorrupt(t, crashed.with(checkpointName(2), readFiles(t, dir)[checkpointName(1)]))
}

// A trial opens many damaged versions of one directory. Each must be reported,
// or else the damage must have hit nothing that matters.
type trial struct {
	t        *testing.T
	dir      string
	files    contents
	want     *rowstore.Store
	reported int
}

func newTrial(t *testing.T, files contents) *trial {
	t.Helper()
	return &trial{t: t, dir: files.write(t), files: files, want: mustOpen(t, files.write(t)).Store()}
}

func (tr *trial) try(name string, data []byte) {
	tr.t.Helper()
	tr.overwrite(name, data)
	defer tr.overwrite(name, tr.files[name])
	db, err := Open(tr.dir)
	if err != nil {
		require.ErrorIs(tr.t, err, rowstore.ErrCorrupt)
		tr.reported++
		return
	}
	require.NoError(tr.t, db.Close())
	tr.overwrite(manifestName, tr.files[manifestName]) // which Close may have sealed
	requireSame(tr.t, tr.want, db.Store())
}

// overwrite avoids O_TRUNC, which makes some file systems sync.
func (tr *trial) overwrite(name string, data []byte) {
	f, err := os.OpenFile(filepath.Join(tr.dir, name), os.O_WRONLY, 0)
	require.NoError(tr.t, err)
	_, err = f.Write(data)
	require.NoError(tr.t, errors.Join(err, f.Truncate(int64(len(data))), f.Close()))
}

func flipped(data []byte, bit int) []byte {
	data = slices.Clone(data)
	data[bit/8] ^= 1 << (bit % 8)
	return data
}

func TestCutFilesAreReported(t *testing.T) {
	crashed, _ := sample(t)
	tr := newTrial(t, crashed)
	for name, data := range crashed {
		before := tr.reported
		for size := 0; size < len(data); size += min(pageBytes/2, len(data)/20) {
			tr.try(name, data[:size])
		}
		require.Greater(t, tr.reported, before)
	}
}

func TestFlippedBitsAreReported(t *testing.T) {
	crashed, closed := sample(t)
	tr := newTrial(t, closed)
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(closed)) {
		for range 30 {
			tr.try(name, flipped(closed[name], random.IntN(8*len(closed[name]))))
		}
	}
	require.GreaterOrEqual(t, tr.reported, 60)

	// The start of a page is what steers bbolt. Here no seal backs the sums up.
	tr = newTrial(t, crashed)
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
	crashed, _ := sample(t)
	tr := newTrial(t, crashed)
	db, err := bbolt.Open(filepath.Join(tr.dir, logName(4)), 0, &bbolt.Options{ReadOnly: true})
	require.NoError(t, err)
	var top, branch int
	require.NoError(t, db.View(func(tx *bbolt.Tx) error {
		top, branch = int(tx.Cursor().Bucket().Root()), int(tx.Bucket(bucketName).Root())
		require.NotZero(t, tx.Bucket(bucketName).Stats().BranchPageN)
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

func TestOnlyAfterACrashCanTheLastCommitVanish(t *testing.T) {
	crashed, closed := sample(t)
	const checksumBit = 8 * ((createdTx+7)%2*pageBytes + 72) // in the seventh commit's meta page
	torn := flipped(closed[logName(4)], checksumBit)
	requireCorrupt(t, closed.with(logName(4), torn))
	requireSteps(t, mustOpen(t, crashed.with(logName(4), torn).write(t)).Store(), sampleSteps-1)
}

func TestANewerFormatSaysSo(t *testing.T) {
	b := binary.LittleEndian.AppendUint32([]byte(manifestMagic), formatVersion+1)
	b = binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
	_, err := Open(contents{manifestName: b}.write(t))
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.NotErrorIs(t, err, rowstore.ErrCorrupt)
}
