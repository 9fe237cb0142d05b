package journal

import (
	"bytes"
	"encoding/binary"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var writeGolden = flag.Bool("write-golden", false, "write the current version's golden directories, if they are not there")

// Each version's golden directories were written by its own sample. They must open for
// good, so they are never rewritten: a new format gets new ones.

// version1Sample is sample for version 1, in which Close changed only the manifest.
func version1Sample(t *testing.T) (crashed, closed contents) {
	t.Helper()
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		t.Skip("bbolt's files are in the byte order of the machine that wrote them")
	}
	unsealed, err := os.ReadFile(filepath.Join("testdata", "v1-crashed.manifest"))
	require.NoError(t, err)
	closed = readFiles(t, filepath.Join("testdata", "v1"))
	return closed.with(manifestName, unsealed), closed
}

func requireSampleOpens(t *testing.T, files contents) {
	t.Helper()
	dir := files.write(t)
	db := mustOpen(t, dir)
	require.Equal(t, rowstore.StoreID("sample"), db.Store().ID())
	requireSteps(t, db.Store(), sampleSteps)
	advance(t, db.Store(), 1)
	requireSteps(t, afterCrash(t, dir), sampleSteps+1)
}

func TestVersion1StillOpens(t *testing.T) {
	crashed, closed := version1Sample(t)
	requireSampleOpens(t, crashed)
	requireSampleOpens(t, closed)
}

func TestVersion2StillOpens(t *testing.T) {
	crashed, closed := filepath.Join("testdata", "v2-crashed"), filepath.Join("testdata", "v2")
	if *writeGolden {
		a, b := sample(t)
		require.NoError(t, os.CopyFS(crashed, os.DirFS(a.write(t))))
		require.NoError(t, os.CopyFS(closed, os.DirFS(b.write(t))))
	}
	requireSampleOpens(t, readFiles(t, crashed))
	requireSampleOpens(t, readFiles(t, closed))
}

// requireOlderReleasesReadOrRefuse checks that a manifest of version 1 has only files of
// that version beside it. For any other, those releases say that the format is newer.
func requireOlderReleasesReadOrRefuse(t *testing.T, files contents) {
	t.Helper()
	if files[manifestName] == nil || manifestOf(t, files).version > 1 {
		return
	}
	for name, data := range files {
		require.False(t, bytes.HasPrefix(data, []byte(logMagic)), name)
		if strings.HasPrefix(name, "checkpoint") {
			require.EqualValues(t, 1, le.Uint32(data[16:]), name)
		}
	}
}

func TestOpenLeavesNothingOfVersion1(t *testing.T) {
	crashed, closed := version1Sample(t)
	for _, old := range []contents{crashed, closed} {
		dir := old.write(t)
		mustOpen(t, dir)
		files := readFiles(t, dir)
		require.EqualValues(t, 2, manifestOf(t, files).version)
		require.Len(t, files, 3)
		for name := range files.with(manifestName, nil) {
			require.NotContains(t, old, name)
		}
	}
}

func TestAnUpgradeThatFindsNoRoomWaits(t *testing.T) {
	for failing, version := range map[string]uint32{"": 1, "checkpoint": 2} {
		crashed, _ := version1Sample(t)
		dir := crashed.write(t)
		var full atomic.Bool
		full.Store(true)
		db := mustOpen(t, dir, failWhile(&full, "create", failing, errDiskFull))
		requireSteps(t, db.Store(), sampleSteps)
		require.Equal(t, version, db.dir.current().version)

		full.Store(false)
		advance(t, db.Store(), 1)
		requireSteps(t, mustRead(t, dir), sampleSteps+1)
		require.NoError(t, db.Close())
		require.NoFileExists(t, filepath.Join(dir, logName(4)))
		requireSteps(t, mustOpen(t, dir).Store(), sampleSteps+1)
	}
}

func TestVersion1ThatWasNeverCompletedIsANewStore(t *testing.T) {
	dir := contents{manifestName: manifest{version: 1}.encode(), checkpointName(1): []byte("unnamed")}.write(t)
	_, err := ReadSnapshot(dir)
	require.ErrorIs(t, err, os.ErrNotExist)
	advance(t, mustOpen(t, dir).Store(), 1)
	requireSteps(t, afterCrash(t, dir), 1)
}

func TestAnEmptyUnnamedLogOfVersion1IsSwept(t *testing.T) {
	crashed, _ := version1Sample(t)
	empty := crashed[logName(2)] // only a log's commits record its number
	requireSampleOpens(t, crashed.with(logName(5), empty))
}
