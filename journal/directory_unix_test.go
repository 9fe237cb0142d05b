//go:build unix && !aix && !solaris

package journal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestARemovedOrReplacedLockFileLetsNoOneIn(t *testing.T) {
	dir := t.TempDir()
	lock := filepath.Join(dir, lockName)
	db := mustOpen(t, dir)
	require.NoError(t, os.Remove(lock))
	_, err := Open(dir)
	require.ErrorIs(t, err, ErrLocked)
	require.NoError(t, os.WriteFile(lock, nil, 0o600))
	_, err = Open(dir)
	require.ErrorIs(t, err, ErrLocked)

	advance(t, db.Store(), 1)
	require.NoError(t, db.Close())
	requireSteps(t, mustOpen(t, dir).Store(), 1)
}

func TestAnOlderReleaseThatIsWritingIsNoticed(t *testing.T) {
	crashed, _ := version1Sample(t)
	dir := crashed.write(t)
	requireLocked := func() {
		_, err := Open(dir)
		require.ErrorIs(t, err, ErrLocked)
		require.Equal(t, crashed, readFiles(t, dir))
		requireSteps(t, mustRead(t, dir), sampleSteps)
	}
	lock, err := hold(os.Create(filepath.Join(dir, lockName)))
	require.NoError(t, err)
	defer lock.Close()
	requireLocked()

	// bbolt holds an exclusive flock on a file that it has open for writing.
	log, err := hold(os.Open(filepath.Join(dir, logName(4))))
	require.NoError(t, err)
	defer log.Close()
	require.NoError(t, os.Remove(filepath.Join(dir, lockName)))
	requireLocked()
}

func TestADBStaysWithADirectoryThatIsMoved(t *testing.T) {
	dir, moved := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "moved")
	first := mustOpen(t, dir, eager)
	require.NoError(t, os.Rename(dir, moved))
	second := mustOpen(t, dir)
	advance(t, second.Store(), 2)
	require.NoError(t, second.Close())
	advance(t, first.Store(), 20)
	require.NoError(t, first.Close())

	requireSteps(t, mustRead(t, dir), 2)
	requireSteps(t, mustRead(t, moved), 20)
}

func TestNoCommitIsAcknowledgedIntoALogThatHasGone(t *testing.T) {
	for name, meddle := range map[string]func(dir string) error{
		"removed":   func(dir string) error { return os.Remove(filepath.Join(dir, logName(1))) },
		"directory": os.RemoveAll,
		"replaced": func(dir string) error {
			return os.Rename(filepath.Join(readFiles(t, dir).write(t), logName(1)), filepath.Join(dir, logName(1)))
		},
	} {
		for _, next := range []func(*DB) error{func(db *DB) error { return step(db.Store()) }, (*DB).Close} {
			dir := t.TempDir()
			db := mustOpen(t, dir)
			advance(t, db.Store(), 1)
			require.NoError(t, meddle(dir))
			require.ErrorIs(t, next(db), rowstore.ErrOutcomeUnknown, name)
		}
	}
}

func TestAPathMeansWhatItDoesToTheSystem(t *testing.T) {
	top := t.TempDir()
	link, target := filepath.Join(top, "link"), filepath.Join(top, "real", "cwd")
	require.NoError(t, os.MkdirAll(target, 0o700))
	require.NoError(t, os.Symlink(target, link))
	for steps, path := range []string{"../data/store", link + "/../data/store/", "./..//data/./store"} {
		t.Chdir(link)
		db := mustOpen(t, path, eager)
		requireSteps(t, mustRead(t, path), 5*steps)
		t.Chdir(top)
		advance(t, db.Store(), 5)
		require.NoError(t, db.Close())
	}
	requireSteps(t, mustRead(t, filepath.Join(top, "real", "data", "store")), 15)
	require.NoDirExists(t, filepath.Join(top, "data"))
}

func TestFilesThatWereMovedAndLinkedToStillOpen(t *testing.T) {
	inEachSample(t, func(t *testing.T, crashed, _ contents) {
		dir, elsewhere := t.TempDir(), crashed.write(t)
		for name := range crashed {
			require.NoError(t, os.Symlink(filepath.Join(elsewhere, name), filepath.Join(dir, name)))
		}
		advance(t, mustOpen(t, dir).Store(), 1)
		requireSteps(t, mustRead(t, dir), sampleSteps+1)
	})
}

func TestAWriteToALogThatWasMovedAsideIsNotAcknowledged(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	advance(t, db.Store(), 1)
	log, copied := filepath.Join(dir, logName(1)), readFiles(t, dir)[logName(1)]
	require.NoError(t, os.Rename(log, log+"~"))
	require.NoError(t, os.WriteFile(log, copied, 0o600))
	require.ErrorIs(t, step(db.Store()), rowstore.ErrOutcomeUnknown)
	require.ErrorIs(t, db.Close(), rowstore.ErrOutcomeUnknown)
	requireSteps(t, mustOpen(t, dir).Store(), 1)
}
