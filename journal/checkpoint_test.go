package journal

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestDiskUseDoesNotFollowHistory(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir, eager)
	advance(t, db.Store(), 250) // 750 kB of commits
	require.NoError(t, db.Close())
	files := readFiles(t, dir)
	require.Len(t, files, 3)
	require.Less(t, files.size(), 300<<10)
	requireSteps(t, mustOpen(t, dir).Store(), 250)
}

func TestDiskUseFallsWhenTheStoreShrinks(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	rows := make([]rowstore.Row, 12)
	for i := range rows {
		rows[i] = rowstore.NewRow("a", rowstore.TimePoint{frame.At(int64(i))}, text.Cell(strings.Repeat("x", 1<<20)))
	}
	_, err := db.Store().InsertBatch(rows)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	require.Less(t, readFiles(t, dir).size(), 13<<20, "the huge commit's log is gone")

	// Neither another write nor Close is needed.
	swept := make(chan struct{})
	once := sync.OnceFunc(func() { close(swept) })
	db = mustOpen(t, dir, withFaults(func(op, _ string) error {
		if op == "remove" {
			once()
		}
		return nil
	}))
	require.Equal(t, len(rows), db.Store().Len())
	_, err = db.Store().GC(rowstore.GCOptions{Target: rowstore.Everything()})
	require.NoError(t, err)
	<-swept
	require.NoError(t, db.Close())
	require.Less(t, readFiles(t, dir).size(), 100<<10)
	requireSame(t, db.Store(), mustOpen(t, dir).Store())
}

func TestAHugeCommitIsReadBackFromItsPieces(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir, tuned(func(c *config) { c.slack = 1 << 30 }))
	for _, size := range []int{6 << 20, 1} {
		_, err := db.Store().Insert(rowstore.NewRow("a", nil, text.Cell(strings.Repeat("x", size))))
		require.NoError(t, err)
	}
	requireSame(t, db.Store(), afterCrash(t, dir))
}

func TestShortRunsDoNotGatherFiles(t *testing.T) {
	dir := t.TempDir()
	for range 2 * maxLogs {
		db := mustOpen(t, dir)
		advance(t, db.Store(), 1)
		require.NoError(t, db.Close())
	}
	files := readFiles(t, dir)
	require.LessOrEqual(t, len(files), 2+maxLogs)

	db := mustOpen(t, dir)
	requireSteps(t, db.Store(), 2*maxLogs)
	require.NoError(t, db.Close())
	require.Equal(t, files, readFiles(t, dir), "a run that only reads changes nothing")
}

func TestACheckpointDoesNotStallWriters(t *testing.T) {
	for _, held := range []string{"create " + logName(2), "write " + checkpointName(2), "remove " + logName(1)} {
		t.Run(held, func(t *testing.T) {
			dir := t.TempDir()
			reached, release := make(chan struct{}), make(chan struct{})
			db := mustOpen(t, dir, eager, withFaults(func(op, name string) error {
				if op+" "+name == held {
					close(reached)
					<-release
				}
				return nil
			}))
			defer close(release)
			advance(t, db.Store(), 10)
			<-reached
			advance(t, db.Store(), 10)
			requireSteps(t, afterCrash(t, dir), 20)
		})
	}
}
