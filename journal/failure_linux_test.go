package journal

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// divert points the open log's descriptor at a device until the result is called,
// so that the system calls themselves fail.
func divert(t *testing.T, db *DB, device string) (restore func()) {
	t.Helper()
	f, err := os.OpenFile(device, os.O_RDWR, 0)
	require.NoError(t, err)
	defer f.Close()
	fd := int(db.writer.log.file.Fd())
	saved, err := syscall.Dup(fd)
	require.NoError(t, err)
	require.NoError(t, syscall.Dup3(int(f.Fd()), fd, syscall.O_CLOEXEC))
	return func() {
		require.NoError(t, syscall.Dup3(saved, fd, syscall.O_CLOEXEC))
		require.NoError(t, syscall.Close(saved))
	}
}

// tinyWrite fits in the log's tail, so the file need not grow first.
func tinyWrite(db *DB) error {
	_, err := db.Store().Insert(rowstore.NewRow("a", nil, text.Cell("x")))
	return err
}

func warmed(t *testing.T, dir string) *DB {
	t.Helper()
	db := mustOpen(t, dir)
	for range 5 {
		require.NoError(t, tinyWrite(db))
	}
	return db
}

func TestTheLogMeetsAFullDisk(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		db := warmed(t, dir)
		rows := db.Store().Len()
		restore := divert(t, db, "/dev/full")
		err := tinyWrite(db)
		restore()
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
		require.NoError(t, tinyWrite(db))
		require.Equal(t, rows+1, db.Store().Len())
		requireSame(t, db.Store(), afterCrash(t, dir))
	})
}

func TestTheLogMeetsAFailedSync(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		db := warmed(t, dir)
		rows := db.Store().Len()
		restore := divert(t, db, os.DevNull) // which takes writes, but cannot be synced
		err := tinyWrite(db)
		restore()
		require.ErrorIs(t, err, syscall.EINVAL)
		require.ErrorIs(t, err, rowstore.ErrOutcomeUnknown)
		require.ErrorIs(t, tinyWrite(db), rowstore.ErrOutcomeUnknown)
		require.Equal(t, rows, db.Store().Len())
		requireSame(t, db.Store(), afterCrash(t, dir))
	})
}

func TestTheLogCannotGrow(t *testing.T) {
	// The limit covers a whole process, and so would hit go test's own files.
	if !inOwnProcess(t, nil) {
		return
	}
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		db := mustOpen(t, dir)
		var limit syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100 << 10, Max: limit.Max}))
		var err error
		for err == nil {
			err = step(db.Store())
		}
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.ErrorContains(t, err, syscall.EFBIG.Error())
		require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
		advance(t, db.Store(), 20)
		requireSame(t, db.Store(), afterCrash(t, dir))
	})
}

func TestALogCutWhileOpenFailsWritesWithoutAPanic(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		for _, size := range []int64{0, 2 * blockBytes, 4 * blockBytes} {
			dir := from.dir(t)
			db := mustOpen(t, dir)
			advance(t, db.Store(), 10)
			require.NoError(t, os.Truncate(filepath.Join(dir, logName(db.writer.log.number)), size))
			require.ErrorIs(t, tinyWrite(db), rowstore.ErrOutcomeUnknown)
			require.ErrorIs(t, db.Close(), rowstore.ErrOutcomeUnknown)
			_, err := Open(dir)
			require.ErrorIs(t, err, rowstore.ErrCorrupt)
		}
	})
}
