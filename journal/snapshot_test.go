package journal

import (
	"bufio"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestReadSnapshotChangesAndCreatesNothing(t *testing.T) {
	inEachSample(t, func(t *testing.T, crashed, closed contents) {
		for _, files := range []contents{crashed, closed} {
			files = files.with(checkpointName(3)+tempSuffix, []byte("unfinished"))
			dir := files.write(t)
			s := mustRead(t, dir+string(filepath.Separator))
			require.Equal(t, rowstore.StoreID("sample"), s.ID())
			requireSteps(t, s, sampleSteps)
			require.Equal(t, files, readFiles(t, dir))
			entries, err := os.ReadDir(dir)
			require.NoError(t, err)
			require.Len(t, entries, len(files))
		}
	})
}

func TestReadSnapshotOfNoStore(t *testing.T) {
	missing, empty := filepath.Join(t.TempDir(), "missing"), t.TempDir()
	others := contents{"notes": {1}, lockName: nil}.write(t)
	unfinished := contents{manifestName: manifest{version: formatVersion}.encode()}.write(t)
	for _, dir := range []string{missing, empty, others, unfinished} {
		_, err := ReadSnapshot(dir)
		require.ErrorIs(t, err, fs.ErrNotExist)
	}
	require.NoDirExists(t, missing)
	require.Zero(t, diskUse(empty))

	_, err := ReadSnapshot("")
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	_, err = ReadSnapshot(filepath.Join(others, "notes"))
	require.ErrorAs(t, err, new(*fs.PathError))
}

func TestReadSnapshotHasWhatWasSynced(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir, WithGroupCommit(time.Hour))
	advance(t, db.Store(), 2)
	requireSteps(t, mustRead(t, dir), 0)
	require.NoError(t, db.Sync())
	requireSteps(t, mustRead(t, dir), 2)
}

func TestReadSnapshotOutlastsTheFilesThatItOpened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, loads := t.TempDir(), 0
		db := mustOpen(t, dir, eager)
		advance(t, db.Store(), 2)
		s, err := readSnapshot(dir, func(files *fileSet) (*rowstore.Snapshot, error) {
			loads++
			advance(t, db.Store(), 20)
			letCheckpointsRun()
			require.NoFileExists(t, filepath.Join(dir, logName(1)))
			return mergeFiles(files)
		})
		require.NoError(t, err)
		require.Equal(t, 1, loads)
		require.GreaterOrEqual(t, stepsIn(s), 2)
		requireSteps(t, s, stepsIn(s))
	})
}

func TestReadSnapshotStartsAgainIfTheFilesAreOutOfStep(t *testing.T) {
	// The reader has the first log from before its last commits, and the second from after.
	crashed, _ := sample(t)
	log := crashed[logName(3)]
	dir, loads := crashed.with(logName(3), blanked(log, logHeaderBytes, len(log))).write(t), 0
	s, err := readSnapshot(dir, func(files *fileSet) (*rowstore.Snapshot, error) {
		loads++
		if loads == 2 {
			crashed.writeTo(t, dir)
		}
		return mergeFiles(files)
	})
	require.NoError(t, err)
	requireSteps(t, s, sampleSteps)
}

func TestReadSnapshotBesideAProcessThatWritesAndCheckpoints(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		cmd := child(t, dir)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		var acknowledged atomic.Int64
		var listener sync.WaitGroup
		var ended atomic.Bool
		listener.Go(func() {
			defer ended.Store(true)
			for lines := bufio.NewScanner(out); lines.Scan(); {
				n, _ := strconv.Atoi(lines.Text())
				acknowledged.Store(int64(n))
			}
		})
		defer func() {
			_ = cmd.Process.Kill()
			listener.Wait()
			_ = cmd.Wait()
		}()

		for seen := from.steps; seen < 300; {
			require.False(t, ended.Load())
			before := int(acknowledged.Load())
			s, err := ReadSnapshot(dir)
			if err != nil && seen+before == 0 {
				require.ErrorIs(t, err, fs.ErrNotExist)
				continue
			}
			require.NoError(t, err)
			require.GreaterOrEqual(t, stepsIn(s), max(before, seen))
			seen = stepsIn(s)
			requireSteps(t, s, seen)
		}
	})
}
