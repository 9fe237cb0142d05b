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

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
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

func inEachSample(t *testing.T, test func(t *testing.T, crashed, closed contents)) {
	for name, take := range map[string]func(*testing.T) (contents, contents){"version 1": version1Sample, "version 2": sample} {
		t.Run(name, func(t *testing.T) {
			crashed, closed := take(t)
			test(t, crashed, closed)
		})
	}
}

func manifestOf(t *testing.T, files contents) manifest {
	t.Helper()
	m, err := decodeManifest(files[manifestName])
	require.NoError(t, err)
	return m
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
	_, err := ReadSnapshot(dir)
	require.ErrorIs(t, err, rowstore.ErrCorrupt, what...)
	require.NotErrorIs(t, err, os.ErrNotExist)
	require.Equal(t, files, readFiles(t, dir), "a failed Open changes nothing")
	require.NoFileExists(t, filepath.Join(dir, reserveName))
}

func TestAMissingOrEmptiedFileIsReported(t *testing.T) {
	inEachSample(t, func(t *testing.T, crashed, closed contents) {
		for _, files := range []contents{crashed, closed} {
			files[logName(1)], files[checkpointName(3)+tempSuffix] = []byte("stale"), []byte("unfinished")
			for _, name := range []string{manifestName, checkpointName(2), logName(2), logName(3), logName(4)} {
				requireCorrupt(t, files.with(name, nil), name)
				requireCorrupt(t, files.with(name, []byte{}), name)
				requireCorrupt(t, files.with(name, make([]byte, len(files[name]))), name)
			}
			dir := files.write(t)
			db := mustOpen(t, dir)
			requireSteps(t, db.Store(), sampleSteps)
			m := db.dir.current()
			require.Len(t, readFiles(t, dir), 2+int(m.last+1-m.first), "a sound directory is swept")
		}
	})
}

func TestAFileFromAnotherPlaceOrTimeIsReported(t *testing.T) {
	inEachSample(t, func(t *testing.T, crashed, _ contents) {
		requireCorrupt(t, crashed.with(logName(4), crashed[logName(3)]))
		requireCorrupt(t, crashed.with(logName(3), crashed[logName(2)]))
		requireCorrupt(t, crashed.with(manifestName, manifest{version: manifestOf(t, crashed).version, first: 2, last: 3}.encode()))

		dir := t.TempDir()
		require.NoError(t, mustOpen(t, dir).Close())
		requireCorrupt(t, crashed.with(checkpointName(2), readFiles(t, dir)[checkpointName(1)]))
	})
}

// A trial opens many damaged versions of one directory. Each must be reported,
// or else the damage must have hit nothing that matters.
type trial struct {
	t        *testing.T
	dir      string
	files    contents
	want     *rowstore.Store
	tries    int
	reported int
}

func newTrial(t *testing.T, files contents) *trial {
	t.Helper()
	return &trial{t: t, dir: files.write(t), files: files, want: mustOpen(t, files.write(t)).Store()}
}

func (tr *trial) try(name string, data []byte) {
	tr.t.Helper()
	tr.overwrite(name, data)
	snapshot, readErr := ReadSnapshot(tr.dir)
	// An Open that succeeds alters the files, and so costs far more. Where the damage is
	// harmless, it is tried on only some.
	tr.tries++
	if readErr == nil {
		requireSame(tr.t, tr.want, snapshot)
		if tr.tries%8 != 0 {
			tr.overwrite(name, tr.files[name])
			return
		}
	}
	db, err := Open(tr.dir)
	if err != nil {
		require.ErrorIs(tr.t, err, rowstore.ErrCorrupt)
		require.ErrorIs(tr.t, readErr, rowstore.ErrCorrupt)
		tr.reported++
		tr.overwrite(name, tr.files[name])
		return
	}
	require.NoError(tr.t, db.Close())
	require.NoError(tr.t, readErr)
	requireSame(tr.t, tr.want, db.Store())
	tr.dir = tr.files.write(tr.t) // Open has cleared up the last, or upgraded it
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
	inEachSample(t, func(t *testing.T, crashed, _ contents) {
		tr := newTrial(t, crashed)
		for name, data := range crashed {
			before := tr.reported
			for size := 0; size < len(data); size += min(blockBytes/2, len(data)/20) {
				tr.try(name, data[:size])
			}
			require.Greater(t, tr.reported, before)
		}
	})
}

func TestFlippedBitsAreReported(t *testing.T) {
	skipIfShort(t)
	inEachSample(t, func(t *testing.T, crashed, closed contents) {
		tr := newTrial(t, closed)
		random := rand.New(rand.NewPCG(seeds.Get(t), 2))
		for _, name := range slices.Sorted(maps.Keys(closed)) {
			for range 30 {
				tr.try(name, flipped(closed[name], random.IntN(8*len(closed[name]))))
			}
		}
		require.GreaterOrEqual(t, tr.reported, 60)
	})
}

func TestANewerFormatSaysSo(t *testing.T) {
	b := binary.LittleEndian.AppendUint32([]byte(manifestMagic), formatVersion+1)
	b = binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
	_, err := Open(contents{manifestName: b}.write(t))
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.NotErrorIs(t, err, rowstore.ErrCorrupt)
}
