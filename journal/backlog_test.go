package journal

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func backlogOf(bytes int64) Option { return WithStoreOptions(rowstore.WithBacklog(bytes)) }

func reportTo(reports chan<- error) Option {
	return WithErrorHandler(func(err error) {
		select {
		case reports <- err:
		default:
		}
	})
}

// commitsFrom returns what a watcher is given from a position, or nil if that has lagged.
func commitsFrom(t *testing.T, s *rowstore.Store, from rowstore.Position) [][]rowstore.StoreEvent {
	t.Helper()
	w, err := s.WatchFrom(from, rowstore.WatchOptions{})
	if err != nil {
		require.ErrorIs(t, err, rowstore.ErrLagged)
		return nil
	}
	defer w.Close()
	drained, cancel := context.WithCancel(t.Context())
	cancel()
	commits := [][]rowstore.StoreEvent{}
	for {
		events, err := w.Next(drained)
		if err != nil {
			require.ErrorIs(t, err, context.Canceled)
			return commits
		}
		commits = append(commits, slices.Clone(events))
	}
}

// requireSameBacklog checks that got gives the same events from each position that want accepts.
func requireSameBacklog(t *testing.T, want, got *rowstore.Store, positions []rowstore.Position) {
	t.Helper()
	same := func(a, b rowstore.StoreEvent) bool {
		return a.StoreID == b.StoreID && a.EventID == b.EventID && a.Generation == b.Generation && a.Kind == b.Kind && a.Row.Equal(b.Row)
	}
	for _, p := range positions {
		if commits := commitsFrom(t, want, p); commits != nil {
			require.True(t, slices.EqualFunc(commits, commitsFrom(t, got, p), func(a, b []rowstore.StoreEvent) bool {
				return slices.EqualFunc(a, b, same)
			}), "from %v", p)
		}
	}
}

// checkpointed returns a directory whose backlog, as of checkpoint 2, has removals in it.
func checkpointed(t *testing.T) (dir string, positions []rowstore.Position) {
	t.Helper()
	dir = t.TempDir()
	db := mustOpen(t, dir, withBacklog, WithStoreOptions(rowstore.WithID("sample")))
	positions = advanceNoting(t, db.Store(), liveSteps+2, nil)
	require.NoError(t, db.Checkpoint())
	positions = advanceNoting(t, db.Store(), 1, positions)
	require.NoError(t, db.Close())
	return dir, positions
}

func TestTheBacklogSurvivesCloseAndCrashes(t *testing.T) {
	for _, size := range []int64{40 << 10, 1 << 20} { // the first overflows
		dir, backlog := t.TempDir(), backlogOf(size)
		db := mustOpen(t, dir, backlog)
		positions := []rowstore.Position{db.Store().Snapshot().Position()}
		for term := range 4 {
			s := db.Store()
			for range term {
				positions = advanceNoting(t, s, 3, positions)
				require.NoError(t, db.Checkpoint())
			}
			positions = advanceNoting(t, s, 2*(term%2), positions)
			requireSameBacklog(t, s, mustOpen(t, readFiles(t, dir).write(t), backlog).Store(), positions)
			require.NoError(t, db.Close())
			db = mustOpen(t, dir, backlog)
			requireSameBacklog(t, s, db.Store(), positions)
		}
		require.Equal(t, size == 1<<20, commitsFrom(t, db.Store(), positions[0]) != nil)
		requireResumes(t, db.Store(), positions[len(positions)-4:])
	}
}

func TestASmallerBacklogKeepsTheLatestCommits(t *testing.T) {
	dir, positions := checkpointed(t)
	s := mustOpen(t, dir, backlogOf(30<<10)).Store()
	require.Nil(t, commitsFrom(t, s, positions[0]))
	requireResumes(t, s, positions[len(positions)-3:])
}

func TestOpeningWithNoBacklogRemovesTheSavedOne(t *testing.T) {
	dir, positions := checkpointed(t)
	require.FileExists(t, filepath.Join(dir, backlogName(2)))
	require.Nil(t, commitsFrom(t, mustOpen(t, dir).Store(), positions[0]))
	require.NoFileExists(t, filepath.Join(dir, backlogName(2)))
}

func TestADamagedBacklogIsReportedAndCostsNoRow(t *testing.T) {
	dir, positions := checkpointed(t)
	other, _ := checkpointed(t)
	files, name := readFiles(t, dir), backlogName(2)
	for what, data := range map[string][]byte{
		"cut":             files[name][:len(files[name])-1],
		"altered":         flipped(files[name], 4*len(files[name])),
		"another history": readFiles(t, other)[name],
		"emptied":         {},
	} {
		t.Run(what, func(t *testing.T) {
			dir, reports := files.with(name, data).write(t), make(chan error, 1)
			s := mustOpen(t, dir, withBacklog, reportTo(reports)).Store()
			require.NoFileExists(t, filepath.Join(dir, name))
			err := <-reports
			require.ErrorIs(t, err, rowstore.ErrCorrupt)
			require.ErrorIs(t, err, rowstore.ErrLagged)
			requireSteps(t, s, len(positions))
			require.Nil(t, commitsFrom(t, s, positions[0]))
			requireResumes(t, s, positions[len(positions)-2:])
		})
	}
}

func TestACheckpointDoesWithoutABacklogThatFindsNoRoom(t *testing.T) {
	dir, positions := checkpointed(t)
	var full atomic.Bool
	reports := make(chan error, 1)
	db := mustOpen(t, dir, withBacklog, reportTo(reports), failWhile(&full, "create", "backlog", errDiskFull))
	full.Store(true)
	require.NoError(t, db.Checkpoint())
	require.ErrorIs(t, <-reports, rowstore.ErrLagged)
	require.Nil(t, commitsFrom(t, mustOpen(t, readFiles(t, dir).write(t), withBacklog).Store(), positions[0]))

	full.Store(false)
	require.NoError(t, db.Checkpoint())
	requireResumes(t, mustOpen(t, readFiles(t, dir).write(t), withBacklog).Store(), positions)
}

func TestABacklogAddsAtMostThreeTimesItsSizeToTheDirectory(t *testing.T) {
	const backlog = 256 << 10
	peak := func(opts ...Option) int64 {
		dir := t.TempDir()
		var most atomic.Int64
		measure := withFaults(func(string, string) error {
			for n, was := int64(diskUse(dir)), most.Load(); n > was && !most.CompareAndSwap(was, n); {
				was = most.Load()
			}
			return nil
		})
		db := mustOpen(t, dir, append(opts, eager, measure)...)
		for i := range 100 {
			advance(t, db.Store(), 3)
			db.checkpoints.waitUntilIdle()
			require.LessOrEqual(t, len(readFiles(t, dir)), 4, i)
		}
		return most.Load()
	}
	require.Less(t, peak(backlogOf(backlog)), peak()+3*backlog)
}

func TestTheSavedBacklogOfVersion2StillOpens(t *testing.T) {
	golden := filepath.Join("testdata", "v2-backlog")
	dir, _ := checkpointed(t)
	if _, err := os.Stat(golden); *writeGolden && err != nil {
		require.NoError(t, os.CopyFS(golden, os.DirFS(readFiles(t, dir).write(t))))
	}
	// Positions differ from one history to the next, but for the one before any event.
	empty := mustOpen(t, t.TempDir(), WithStoreOptions(rowstore.WithID("sample"))).Store().Snapshot().Position()
	want := mustOpen(t, dir, withBacklog).Store()
	require.Len(t, commitsFrom(t, want, empty), liveSteps+3)
	requireSameBacklog(t, want, mustOpen(t, readFiles(t, golden).write(t), withBacklog).Store(), []rowstore.Position{empty})
}
