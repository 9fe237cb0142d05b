package journal

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var withBacklog = WithStoreOptions(rowstore.WithBacklog(1 << 20))

// advanceNoting takes steps, and appends the position after each.
func advanceNoting(t *testing.T, s *rowstore.Store, steps int, positions []rowstore.Position) []rowstore.Position {
	t.Helper()
	for range steps {
		advance(t, s, 1)
		positions = append(positions, s.Snapshot().Position())
	}
	return positions
}

// requireResumes checks that from each position, a watcher goes through just the later ones.
func requireResumes(t *testing.T, s *rowstore.Store, positions []rowstore.Position) {
	t.Helper()
	drained, cancel := context.WithCancel(t.Context())
	cancel()
	for i, from := range positions {
		w, err := s.WatchFrom(from, rowstore.WatchOptions{})
		require.NoError(t, err)
		for _, next := range positions[i+1:] {
			before := w.Position()
			events, err := w.Next(drained)
			require.NoError(t, err)
			require.Equal(t, before.EventID()+1, events[0].EventID)
			require.Equal(t, next, w.Position())
		}
		_, err = w.Next(drained)
		require.ErrorIs(t, err, context.Canceled)
		w.Close()
	}
}

func TestPositionsAreGoodAfterReopening(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		db := mustOpen(t, dir)
		positions := []rowstore.Position{db.Store().Snapshot().Position()}
		for range 3 {
			positions = advanceNoting(t, db.Store(), 3, positions)
			requireResumes(t, mustOpen(t, readFiles(t, dir).write(t), withBacklog).Store(), positions)
			require.NoError(t, db.Close())
			require.Equal(t, positions[len(positions)-1], mustRead(t, dir).Position())
			db = mustOpen(t, dir, withBacklog)
			requireResumes(t, db.Store(), positions)
		}
	})
}

func TestAPositionReadFromVersion1IsGoodAfterTheUpgrade(t *testing.T) {
	crashed, _ := version1Sample(t)
	dir := crashed.write(t)
	positions := []rowstore.Position{mustRead(t, dir).Position()}
	db := mustOpen(t, dir)
	positions = advanceNoting(t, db.Store(), 2, positions)
	require.NoError(t, db.Close())
	requireResumes(t, mustOpen(t, dir, withBacklog).Store(), positions)
}

func TestTheBacklogStartsAtACheckpointThatOverlapsItsLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		var failing atomic.Bool
		db := mustOpen(t, dir, tuned(func(c *config) { c.slack = 30 << 10 }), failWhile(&failing, "write", "checkpoint", errDiskFull))
		failing.Store(true)
		insert(t, db.Store(), filler(0, 40<<10), filler(0, 1), filler(0, 1))
		letCheckpointsRun()
		// These go to the checkpoint's log, and then into the checkpoint too.
		overlap := advanceNoting(t, db.Store(), 3, nil)
		failing.Store(false)
		time.Sleep(time.Minute)
		positions := advanceNoting(t, db.Store(), 3, overlap[2:])
		letCheckpointsRun()
		files := readFiles(t, dir)
		require.Len(t, recordsOf(files[logName(2)]), 1+6)
		require.Equal(t, overlap[2].EventID(), manifestOf(t, files).event)

		again := mustOpen(t, files.write(t), withBacklog).Store()
		requireResumes(t, again, advanceNoting(t, again, 1, positions))
		_, err := again.WatchFrom(overlap[1], rowstore.WatchOptions{})
		require.ErrorIs(t, err, rowstore.ErrLagged)
	})
}

func TestAPositionLostInACrashDivergesEvenOnceItsIDsAreUsedAgain(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir, WithGroupCommit(time.Hour))
	kept := advanceNoting(t, db.Store(), 2, nil)
	require.NoError(t, db.Sync())
	lost := advanceNoting(t, db.Store(), 2, nil)

	crashed := readFiles(t, dir).write(t)
	for range 4 {
		db = mustOpen(t, crashed, withBacklog)
		kept = advanceNoting(t, db.Store(), 1, kept) // with the very rows that were lost
		for _, p := range lost {
			_, err := db.Store().WatchFrom(p, rowstore.WatchOptions{})
			require.ErrorIs(t, err, rowstore.ErrDiverged)
		}
		requireResumes(t, db.Store(), kept)
		require.NoError(t, db.Close())
	}
	require.Equal(t, lost[1].EventID(), kept[3].EventID())
}

func TestARestartWithTheClockBehindKeepsIDsRising(t *testing.T) {
	// The first runs are in a child, whose clock is ahead of this process's.
	const ahead = "JOURNAL_TEST_AHEAD"
	if top := os.Getenv(ahead); top != "" {
		synctest.Test(t, func(t *testing.T) {
			for _, name := range []string{"log", "checkpoint"} {
				time.Sleep(100 * 365 * 24 * time.Hour)
				db := mustOpen(t, filepath.Join(top, name), eager)
				insert(t, db.Store(), rowstore.NewRow("a", nil, text.Cell("old")))
				if name == "checkpoint" {
					insert(t, db.Store(), filler(0, 16<<10))
				}
				require.NoError(t, db.Close())
			}
		})
		return
	}
	if !inOwnProcess(t, nil) { // since it moves NewRowID for good
		return
	}
	top := t.TempDir()
	first := child(t, "", ahead+"="+top)
	first.Args = append(first.Args, "-test.run=^"+t.Name()+"$")
	out, err := first.CombinedOutput()
	require.NoError(t, err, "%s", out)

	for _, name := range []string{"log", "checkpoint"} {
		dir := filepath.Join(top, name)
		old, _ := mustRead(t, dir).LatestAt("a", text.Name(), rowstore.Stamp{})
		require.Negative(t, rowstore.NewRowID().Compare(old.ID()), "ReadSnapshot moves nothing")

		store := mustOpen(t, dir).Store()
		insert(t, store, rowstore.NewRow("a", nil, text.Cell("new")))
		got, _ := text.LatestAt(store, "a", rowstore.Stamp{})
		require.Equal(t, "new", got, name)
	}
}
