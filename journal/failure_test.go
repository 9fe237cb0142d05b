package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var (
	errDiskFull   = &fs.PathError{Op: "write", Path: "file", Err: syscall.ENOSPC}
	errSyncFailed = &fs.PathError{Op: "sync", Path: "file", Err: syscall.EIO}
)

// failWhile fails an operation on the files that start with prefix.
func failWhile(on *atomic.Bool, failing, prefix string, err error) Option {
	return withFaults(func(op, name string) error {
		if on.Load() && op == failing && strings.HasPrefix(name, prefix) {
			return err
		}
		return nil
	})
}

func TestAFullDiskFailsTheWriteAndShowsNothing(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		var full atomic.Bool
		db := mustOpen(t, dir, failWhile(&full, "append", "", errDiskFull))
		advance(t, db.Store(), 2)
		seen := 0
		_, err := db.Store().RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) { seen += len(events) }))
		require.NoError(t, err)
		require.Equal(t, db.Store().Len(), seen)
		seen = 0

		full.Store(true)
		err = step(db.Store())
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
		requireSteps(t, db.Store(), from.steps+2)
		require.Zero(t, seen)

		full.Store(false)
		advance(t, db.Store(), 1)
		requireSteps(t, afterCrash(t, dir), from.steps+3)
	})
}

func TestAFailedSyncStopsWritesUntilReopened(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		for name, stored := range map[string]int{"lost": 2, "stored": 3} {
			t.Run(name, func(t *testing.T) {
				dir := from.dir(t)
				var failing atomic.Bool
				db := mustOpen(t, dir, failWhile(&failing, "appended", "", errSyncFailed))
				advance(t, db.Store(), 2)
				before := readFiles(t, dir)
				failing.Store(true)
				require.ErrorIs(t, step(db.Store()), rowstore.ErrOutcomeUnknown)
				failing.Store(false)
				require.ErrorIs(t, step(db.Store()), rowstore.ErrOutcomeUnknown)
				requireSteps(t, db.Store(), from.steps+2)
				require.ErrorIs(t, db.Sync(), rowstore.ErrOutcomeUnknown)
				require.ErrorIs(t, db.Close(), rowstore.ErrOutcomeUnknown)
				if stored == 2 {
					before.writeTo(t, dir) // the record never left the cache
				}

				again := mustOpen(t, dir).Store()
				advance(t, again, 1)
				requireSteps(t, again, from.steps+stored+1)
			})
		}
	})
}

func TestAFailedCheckpointIsRetriedAndLosesNothing(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		synctest.Test(t, func(t *testing.T) {
			dir := from.dir(t)
			var full atomic.Bool
			db := mustOpen(t, dir, eager, failWhile(&full, "sync", "checkpoint", errDiskFull))
			oldest := filepath.Join(dir, logName(db.dir.current().first))
			full.Store(true)
			advance(t, db.Store(), 20)
			time.Sleep(time.Hour)
			synctest.Wait()
			require.Len(t, readFiles(t, dir), 4, "retries leave no files behind")
			requireSteps(t, afterCrash(t, dir), from.steps+20)

			require.FileExists(t, oldest)
			full.Store(false)
			time.Sleep(time.Hour)
			synctest.Wait()
			require.NoFileExists(t, oldest)

			full.Store(true)
			advance(t, db.Store(), 20)
			err := db.Close()
			require.ErrorIs(t, err, syscall.ENOSPC)
			require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
			requireSteps(t, mustOpen(t, dir).Store(), from.steps+40)
		})
	})
}

// Each file operation fails in turn, from creation or upgrade through checkpoints to Close:
// once, or from then on.
func TestNoFailureLosesAnAcknowledgedCommit(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		for _, lasting := range []bool{false, true} {
			for nth, reached := int64(1), true; reached; nth++ {
				t.Run(fmt.Sprint(lasting, nth), func(t *testing.T) {
					dir, acknowledged, unknown := from.dir(t), from.steps, false
					var ops atomic.Int64
					defer func() { reached = ops.Load() >= nth }()
					db, err := Open(dir, eager, withFaults(func(string, string) error {
						if n := ops.Add(1); n == nth || lasting && n > nth {
							return errDiskFull
						}
						return nil
					}))
					if err == nil {
						for range 6 {
							if err = step(db.Store()); err == nil {
								acknowledged++
							} else if unknown = errors.Is(err, rowstore.ErrOutcomeUnknown); !unknown {
								require.ErrorIs(t, err, syscall.ENOSPC)
							}
						}
						requireSteps(t, db.Store(), acknowledged)
						_ = db.Close() // it may be what fails
					}
					s := mustOpen(t, dir).Store()
					if unknown && stepsIn(s) > acknowledged {
						acknowledged++
					}
					requireSteps(t, s, acknowledged)
				})
			}
		}
	})
}

func TestAWriteThatTheDiskRefusesMayBeTriedAgain(t *testing.T) {
	dir := t.TempDir()
	var failing atomic.Bool
	db := mustOpen(t, dir, failWhile(&failing, "append", "", &fs.PathError{Op: "write", Path: "file", Err: syscall.EIO}))
	advance(t, db.Store(), 1)
	failing.Store(true)
	err := step(db.Store())
	require.ErrorIs(t, err, syscall.EIO)
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	failing.Store(false)
	advance(t, db.Store(), 1)
	requireSteps(t, afterCrash(t, dir), 2)
}

func TestAFailedWriteThatLeftAWholeRecordHasAnUnknownOutcome(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	advance(t, db.Store(), 1)
	log, commits := db.writer.log, [][]byte{[]byte("a commit")}
	log.dir.fault = func(string, string) error {
		require.NoError(t, log.write(log.salt.encodeRecord(log.end, commits)))
		return errDiskFull
	}
	require.ErrorIs(t, log.append(commits), rowstore.ErrOutcomeUnknown)
	log.dir.fault = nil
}

// fulldisk_linux_test.go has the same on a real file system.
func TestWithNoRoomToReserveAdditionsFailAndRemovalsDoNot(t *testing.T) {
	for name, opts := range map[string][]Option{"synced": nil, "grouped": {WithGroupCommit(time.Hour)}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			var full atomic.Bool
			db := mustOpen(t, dir, append(opts, failWhile(&full, "reserve", "", errDiskFull))...)
			store := db.Store()
			insert(t, store, filler(0, 100<<10), filler(1, 100<<10), filler(2, 100<<10))
			full.Store(true)
			_, err := store.Insert(filler(3, 1<<20))
			require.ErrorIs(t, err, syscall.ENOSPC)
			require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)

			_, err = store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(1)})
			require.NoError(t, err)
			require.NoError(t, db.Close())
			require.Less(t, len(readFiles(t, dir)[checkpointName(db.dir.current().first)]), 110<<10)
			requireSame(t, store, mustRead(t, dir))
		})
	}
}

func TestTheReserveMakesRoomToCreateAndRenameFiles(t *testing.T) {
	dir := t.TempDir()
	reserved := func() int64 {
		info, err := os.Stat(filepath.Join(dir, reserveName))
		require.NoError(t, err)
		return info.Size()
	}
	var full atomic.Bool
	var before int64 // the reserve's size when the operation was first refused
	db := mustOpen(t, dir, withFaults(func(op, _ string) error {
		if !full.Load() || op != "create" && op != "rename" {
			return nil
		}
		before = max(before, reserved())
		if before-reserved() < 200<<10 {
			return errDiskFull
		}
		before = 0
		return nil
	}))
	insert(t, db.Store(), filler(0, 1<<20))
	full.Store(true)
	insert(t, db.Store(), filler(1, 4<<20))
	require.NoError(t, db.Close())
	require.NoFileExists(t, filepath.Join(dir, logName(1)))
}
