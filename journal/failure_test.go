package journal

import (
	"errors"
	"fmt"
	"io/fs"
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
	dir := t.TempDir()
	var full atomic.Bool
	db := mustOpen(t, dir, failWhile(&full, "append", "", errDiskFull))
	advance(t, db.Store(), 2)
	seen := 0
	_, err := db.Store().RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) { seen += len(events) }))
	require.NoError(t, err)

	full.Store(true)
	err = step(db.Store())
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
	requireSteps(t, db.Store(), 2)
	require.Equal(t, 2*rowsPerStep, seen)

	full.Store(false)
	advance(t, db.Store(), 1)
	requireSteps(t, afterCrash(t, dir), 3)
}

func TestAFailedSyncStopsWritesUntilReopened(t *testing.T) {
	for op, stored := range map[string]int{"append": 2, "appended": 3} {
		t.Run(op, func(t *testing.T) {
			dir := t.TempDir()
			var failing atomic.Bool
			db := mustOpen(t, dir, failWhile(&failing, op, "", errSyncFailed))
			advance(t, db.Store(), 2)
			failing.Store(true)
			require.ErrorIs(t, step(db.Store()), rowstore.ErrOutcomeUnknown)
			failing.Store(false)
			require.ErrorIs(t, step(db.Store()), rowstore.ErrOutcomeUnknown)
			requireSteps(t, db.Store(), 2)
			require.ErrorIs(t, db.Close(), rowstore.ErrOutcomeUnknown)

			again := mustOpen(t, dir).Store()
			advance(t, again, 1)
			requireSteps(t, again, stored+1)
		})
	}
}

func TestAFailedCheckpointIsRetriedAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		var full atomic.Bool
		db := mustOpen(t, dir, eager, failWhile(&full, "sync", "checkpoint", errDiskFull))
		full.Store(true)
		advance(t, db.Store(), 20)
		time.Sleep(time.Hour)
		synctest.Wait()
		require.Len(t, readFiles(t, dir), 4, "retries leave no files behind")
		requireSteps(t, afterCrash(t, dir), 20)

		full.Store(false)
		time.Sleep(time.Hour)
		synctest.Wait()
		require.NoFileExists(t, db.dir.file(logName(1)))

		full.Store(true)
		advance(t, db.Store(), 20)
		err := db.Close()
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
		requireSteps(t, mustOpen(t, dir).Store(), 40)
	})
}

// Each file operation fails in turn, from creation through checkpoints to Close:
// once, or from then on.
func TestNoFailureLosesAnAcknowledgedCommit(t *testing.T) {
	for _, lasting := range []bool{false, true} {
		for nth, reached := int64(1), true; reached; nth++ {
			t.Run(fmt.Sprint(lasting, nth), func(t *testing.T) {
				dir, acknowledged, unknown := t.TempDir(), 0, false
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
}
