package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

const secret = "the password is swordfish"

func insertSecret(t *testing.T, s *rowstore.Store) rowstore.RowID {
	t.Helper()
	row := rowstore.NewRow("secret", rowstore.TimePoint{frame.At(0)}, text.Cell(secret))
	insert(t, s, row)
	return row.ID()
}

func deleteRow(t *testing.T, s *rowstore.Store, id rowstore.RowID) {
	t.Helper()
	_, err := s.Delete(id)
	require.NoError(t, err)
}

func holdsSecret(t *testing.T, dir string) bool {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		require.NoError(t, err)
		if bytes.Contains(data, []byte(secret)) {
			return true
		}
	}
	return false
}

func inEachMode(t *testing.T, test func(t *testing.T, mode Option)) {
	t.Run("synced", func(t *testing.T) { test(t, WithStoreOptions()) })
	t.Run("grouped", func(t *testing.T) { test(t, WithGroupCommit(time.Hour)) })
}

func TestCheckpointErasesRemovedRows(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode Option) {
		for _, before := range []string{"nothing", "a checkpoint", "a failed checkpoint"} {
			dir := t.TempDir()
			var failing atomic.Bool
			db := mustOpen(t, dir, mode, failWhile(&failing, "create", "checkpoint", errDiskFull), tuned(func(c *config) { c.retry = time.Hour }))
			id := insertSecret(t, db.Store())
			switch before {
			case "a checkpoint":
				require.NoError(t, db.Checkpoint())
			case "a failed checkpoint": // leaves a new log, which a second secret then goes into
				failing.Store(true)
				require.ErrorIs(t, db.Checkpoint(), errDiskFull)
				db.checkpoints.waitUntilIdle()
				failing.Store(false)
				deleteRow(t, db.Store(), insertSecret(t, db.Store()))
			}
			deleteRow(t, db.Store(), id)
			require.NoError(t, db.Checkpoint())
			require.False(t, holdsSecret(t, dir), "after %s", before)
			requireSame(t, db.Store(), afterCrash(t, dir))
			require.NoError(t, db.Close())
			require.ErrorIs(t, db.Checkpoint(), rowstore.ErrClosed)
		}
	})
}

func TestCheckpointFailsIfAnOldFileStays(t *testing.T) {
	dir := t.TempDir()
	var failing atomic.Bool
	db := mustOpen(t, dir, failWhile(&failing, "remove", "log", errSyncFailed))
	deleteRow(t, db.Store(), insertSecret(t, db.Store()))
	failing.Store(true)
	require.ErrorIs(t, db.Checkpoint(), errSyncFailed)
	failing.Store(false)
	require.NoError(t, db.Checkpoint())
	require.False(t, holdsSecret(t, dir))
}

func TestCheckpointWorksInUpdatesFunction(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	deleteRow(t, db.Store(), insertSecret(t, db.Store()))
	_, err := db.Store().Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
		return []rowstore.StoreDiff{rowstore.Add(filler(1, 1))}, db.Checkpoint()
	})
	require.NoError(t, err)
	require.False(t, holdsSecret(t, dir))
	requireSame(t, db.Store(), afterCrash(t, dir))
}

// cappedScopes returns retentions for so many entities, and rows that put each over its cap.
func cappedScopes(n int) (_ Option, rows []rowstore.Row) {
	var opts []rowstore.Option
	for i := range n {
		entity := rowstore.EntityPath(fmt.Sprint("tenant/", i))
		opts = append(opts, rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(1), Scope: rowstore.Query{Entity: entity}}))
		for at := range int64(2) {
			rows = append(rows, rowstore.NewRow(entity, rowstore.TimePoint{frame.At(at)}, text.Cell("x")))
		}
	}
	return WithStoreOptions(opts...), rows
}

// atCommit has a view call f at the nth commit from now, counting from 0.
func atCommit(t *testing.T, s *rowstore.Store, n int, f func()) {
	t.Helper()
	_, err := s.RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) {
		if n--; n == -1 {
			f()
		}
	}), rowstore.WithoutReplay(func(rowstore.Reader) {}))
	require.NoError(t, err)
}

func TestAWriteAndItsRetentionsAreOneRecord(t *testing.T) {
	dir := t.TempDir()
	scopes, rows := cappedScopes(200)
	db := mustOpen(t, dir, scopes)
	insert(t, db.Store(), rows...)
	require.Equal(t, 200, db.Store().Len())
	require.Len(t, recordsOf(readFiles(t, dir)[logName(1)]), 2, "its start and its end")
	requireSame(t, db.Store(), afterCrash(t, dir))
}

func TestACheckpointInTheMiddleOfAWriteKeepsItsLoggedRetentions(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode Option) {
		for n := range 4 {
			dir := t.TempDir()
			scopes, rows := cappedScopes(3)
			db := mustOpen(t, dir, mode, scopes)
			deleteRow(t, db.Store(), insertSecret(t, db.Store()))
			var during contents
			atCommit(t, db.Store(), n, func() {
				require.NoError(t, db.Checkpoint())
				require.NoError(t, db.Checkpoint())
				require.False(t, holdsSecret(t, dir))
				during = readFiles(t, dir)
			})
			insert(t, db.Store(), rows...)
			requireSame(t, db.Store(), mustRead(t, during.write(t)))
			requireSame(t, db.Store(), mustOpen(t, during.write(t)).Store())

			insert(t, db.Store(), filler(1, 1))
			require.NoError(t, db.Sync())
			requireSame(t, db.Store(), afterCrash(t, dir))
		}
	})
}

func TestCloseInTheMiddleOfAWriteKeepsItsLoggedRetentions(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode Option) {
		for n := range 4 {
			dir := t.TempDir()
			scopes, rows := cappedScopes(3)
			db := mustOpen(t, dir, mode, scopes, withBacklog, tuned(func(c *config) { c.slack = 1 })) // a checkpoint is due
			from := []rowstore.Position{db.Store().Snapshot().Position()}
			atCommit(t, db.Store(), n, func() { require.NoError(t, db.Close()) })
			insert(t, db.Store(), rows...)
			reopened := mustOpen(t, dir, withBacklog).Store()
			requireSame(t, db.Store(), reopened)
			requireSameBacklog(t, db.Store(), reopened, from)
		}
	})
}

func TestRemovedRowsLeaveTheDiskWithinAnHour(t *testing.T) {
	for name, c := range map[string]struct {
		first, then int64 // backlogs
		stays       bool
	}{
		"no backlog":        {},
		"the same backlog":  {1 << 20, 1 << 20, true},
		"a smaller backlog": {1 << 20, 1, false},
		"no more backlog":   {1 << 20, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				anHourPasses := func() {
					time.Sleep(time.Hour)
					letCheckpointsRun()
				}
				db := mustOpen(t, dir, backlogOf(c.first))
				id := insertSecret(t, db.Store())
				anHourPasses()
				require.EqualValues(t, 1, db.dir.current().first, "nothing was removed")
				deleteRow(t, db.Store(), id)
				anHourPasses()
				require.Equal(t, c.first > 0, holdsSecret(t, dir))
				require.NoError(t, db.Close())

				db = mustOpen(t, dir, backlogOf(c.then))
				anHourPasses()
				require.Equal(t, c.stays, holdsSecret(t, dir))
				settled := db.dir.current()
				anHourPasses()
				require.Equal(t, settled, db.dir.current(), "a quiet store writes nothing")

				deleteRow(t, db.Store(), insertSecret(t, db.Store()))
				require.NoError(t, db.Close())
				mustOpen(t, dir)
				anHourPasses()
				require.False(t, holdsSecret(t, dir), "a removal in an earlier run counts")
			})
		})
	}
}

func TestTheHourlyCheckpointOutlastsAFailingOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		var failing atomic.Bool
		db := mustOpen(t, dir, failWhile(&failing, "create", "checkpoint", errDiskFull))
		failing.Store(true)
		require.ErrorIs(t, db.Checkpoint(), errDiskFull)
		deleteRow(t, db.Store(), insertSecret(t, db.Store())) // in the log that the retry keeps
		time.Sleep(time.Hour + time.Minute)
		failing.Store(false)
		time.Sleep(2 * time.Minute)
		require.False(t, holdsSecret(t, dir))
	})
}
