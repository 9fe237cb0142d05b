package journal

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestRestoreGivesTheStoreAsItWas(t *testing.T) {
	original := mustOpen(t, t.TempDir()).Store()
	advance(t, original, liveSteps+1)
	backup := original.Snapshot()
	later := advanceNoting(t, original, 1, nil)[0]

	dir := filepath.Join(t.TempDir(), "new", "store")
	require.NoError(t, Restore(dir, bytes.NewReader(savedBytes(t, backup))))
	s := mustOpen(t, dir, withBacklog).Store()
	requireSame(t, backup, s)
	require.Equal(t, original.ID(), s.ID())
	_, err := s.Insert(stepRow(0, 0))
	require.Error(t, err, "its id was removed")
	positions := []rowstore.Position{backup.Position()}
	for range 3 { // before, at and after the same event id
		_, err = s.WatchFrom(later, rowstore.WatchOptions{})
		require.ErrorIs(t, err, rowstore.ErrDiverged)
		positions = advanceNoting(t, s, 1, positions)
	}
	requireResumes(t, s, positions)
}

func TestRestoreLeavesAStoreAlone(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	advance(t, db.Store(), 1)
	backup, files := savedBytes(t, db.Store().Snapshot()), readFiles(t, dir)
	for what, dir := range map[string]string{
		"open":             dir,
		"crashed":          files.write(t),
		"damaged manifest": files.with(manifestName, []byte("x")).write(t),
		"no manifest":      contents{checkpointName(1): files[checkpointName(1)], logName(1): files[logName(1)]}.write(t),
		"only a manifest":  contents{manifestName: files[manifestName]}.write(t),
	} {
		before := readFiles(t, dir)
		require.ErrorIs(t, Restore(dir, bytes.NewReader(backup)), fs.ErrExist, what)
		require.Equal(t, before, readFiles(t, dir), what)
	}
}

func TestRestoreOfBadInputMakesNothing(t *testing.T) {
	backup, dir := savedBytes(t, mustOpen(t, t.TempDir()).Store().Snapshot()), filepath.Join(t.TempDir(), "store")
	for n := range backup {
		require.ErrorIs(t, Restore(dir, bytes.NewReader(backup[:n])), rowstore.ErrCorrupt)
		require.ErrorIs(t, Restore(dir, bytes.NewReader(flipped(backup, 8*n))), rowstore.ErrCorrupt)
	}
	require.ErrorIs(t, Restore(dir, iotest.ErrReader(errSyncFailed)), errSyncFailed)
	require.ErrorIs(t, Restore(dir, nil), rowstore.ErrInvalidArgument)
	require.ErrorIs(t, Restore("", bytes.NewReader(backup)), rowstore.ErrInvalidArgument)
	require.NoDirExists(t, dir)
}

func TestARestoreThatFailedCanBeRepeated(t *testing.T) {
	s := mustOpen(t, t.TempDir()).Store()
	advance(t, s, 2)
	dir := t.TempDir()
	d, err := lockDirectory(dir, func(_, name string) error {
		if name == checkpointName(1) {
			return errDiskFull
		}
		return nil
	})
	require.NoError(t, err)
	require.ErrorIs(t, restoreInto(d, s.Snapshot()), errDiskFull)
	require.NoError(t, d.close())
	_, err = ReadSnapshot(dir)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, Restore(dir, bytes.NewReader(savedBytes(t, s.Snapshot()))))
	requireSteps(t, mustRead(t, dir), 2)
}
