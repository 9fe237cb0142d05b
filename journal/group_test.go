package journal

import (
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestGroupsAreWrittenEachIntervalAndAtClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, transactions := t.TempDir(), 0
		db := mustOpen(t, dir, WithGroupCommit(time.Second), withFaults(func(op, _ string) error {
			if op == "append" {
				transactions++
			}
			return nil
		}))
		advance(t, db.Store(), 10)
		requireSteps(t, afterCrash(t, dir), 0)

		time.Sleep(time.Second)
		synctest.Wait()
		advance(t, db.Store(), 5)
		requireSteps(t, afterCrash(t, dir), 10)

		require.NoError(t, db.Close())
		requireSteps(t, mustOpen(t, dir).Store(), 15)
		require.Equal(t, 2, transactions)
	})
}

func TestWaitingCommitsAreBounded(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir, WithGroupCommit(time.Hour), tuned(func(c *config) { c.slack = 1 << 30 }))
	for range 9 {
		_, err := db.Store().Insert(rowstore.NewRow("a", nil, text.Cell(strings.Repeat("x", 1<<20))))
		require.NoError(t, err)
	}
	require.Equal(t, 8, afterCrash(t, dir).Len())
}

func TestAFailedGroupFailsLaterWritesAndClose(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		synctest.Test(t, func(t *testing.T) {
			dir, transactions := from.dir(t), 0
			db := mustOpen(t, dir, WithGroupCommit(time.Second), withFaults(func(op, _ string) error {
				if op == "append" {
					if transactions++; transactions == 2 {
						return errDiskFull
					}
				}
				return nil
			}))
			for range 2 {
				advance(t, db.Store(), 3)
				time.Sleep(time.Second)
				synctest.Wait()
			}
			for _, err := range []error{step(db.Store()), step(db.Store()), db.Sync(), db.Close(), db.Close(), db.Sync()} {
				require.ErrorIs(t, err, rowstore.ErrOutcomeUnknown)
				require.ErrorIs(t, err, syscall.ENOSPC)
			}
			requireSteps(t, mustOpen(t, dir).Store(), from.steps+3)
		})
	})
}

func TestACheckpointMayBeAheadOfItsLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, release := t.TempDir(), make(chan struct{})
		db := mustOpen(t, dir, eager, WithGroupCommit(time.Second), withFaults(func(op, name string) error {
			if op == "create" && name == logName(2) {
				<-release
			}
			return nil
		}))
		advance(t, db.Store(), 10)
		time.Sleep(time.Second)
		synctest.Wait()
		advance(t, db.Store(), 2)
		close(release)
		synctest.Wait()

		crashed := readFiles(t, dir).write(t)
		again := mustOpen(t, crashed)
		requireSteps(t, again.Store(), 12)
		advance(t, again.Store(), 1)
		requireSteps(t, afterCrash(t, crashed), 13)

		advance(t, db.Store(), 1)
		require.NoError(t, db.Close())
		requireSteps(t, mustOpen(t, dir).Store(), 13)
	})
}

func TestSyncStoresTheCommitsThatAreWaiting(t *testing.T) {
	dir, records := t.TempDir(), 0
	db := mustOpen(t, dir, WithGroupCommit(time.Hour), withFaults(func(op, _ string) error {
		if op == "append" {
			records++
		}
		return nil
	}))
	require.NoError(t, db.Sync())
	advance(t, db.Store(), 3)
	requireSteps(t, afterCrash(t, dir), 0)
	for range 2 {
		require.NoError(t, db.Sync())
		requireSteps(t, afterCrash(t, dir), 3)
	}
	require.Equal(t, 1, records)

	_, err := db.Store().RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { assert.NoError(t, db.Sync()) }))
	require.NoError(t, err)
	advance(t, db.Store(), 1)
	requireSteps(t, afterCrash(t, dir), 4)
	require.NoError(t, db.Close())
	require.NoError(t, db.Sync())
}

func TestSyncWaitsForAGroupThatIsBeingWritten(t *testing.T) {
	reached, release := make(chan struct{}), make(chan struct{})
	db := mustOpen(t, t.TempDir(), WithGroupCommit(time.Millisecond), withFaults(func(op, _ string) error {
		if op != "appended" {
			return nil
		}
		close(reached)
		<-release
		return errSyncFailed
	}))
	advance(t, db.Store(), 1)
	<-reached
	go close(release)
	require.ErrorIs(t, db.Sync(), rowstore.ErrOutcomeUnknown)
}

func TestSyncAfterCloseReturnsWhatCloseDid(t *testing.T) {
	var failing atomic.Bool
	db := mustOpen(t, t.TempDir(), failWhile(&failing, "sync", manifestName, errSyncFailed))
	advance(t, db.Store(), 1)
	failing.Store(true)
	err := db.Close()
	require.Error(t, err)
	require.Equal(t, err, db.Sync())
}
