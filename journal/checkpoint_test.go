package journal

import (
	"bytes"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestDiskUseDoesNotFollowHistory(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir, eager)
	advance(t, db.Store(), 250) // 750 kB of commits
	require.NoError(t, db.Close())
	require.Len(t, readFiles(t, dir), 3)
	require.Less(t, diskUse(dir), 300<<10)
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
	require.Less(t, diskUse(dir), 13<<20, "the huge commit's log is gone")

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
	require.Less(t, diskUse(dir), 100<<10)
	requireSame(t, db.Store(), mustOpen(t, dir).Store())
}

func TestAHugeCommitIsReadBack(t *testing.T) {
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

func TestTheDirectoryStaysWithinItsBoundWhenWritersOutrunCheckpoints(t *testing.T) {
	const limit = 4 << 20
	for name, opts := range map[string][]Option{"synced": nil, "grouped": {WithGroupCommit(time.Hour)}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				var checkpoints atomic.Int64
				db := mustOpen(t, dir, append(opts,
					WithStoreOptions(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepBytes(limit)})),
					tuned(func(c *config) { c.slack, c.maxPending = 64<<10, 64<<10 }),
					withFaults(func(op, name string) error {
						if (op == "write" || op == "rename") && strings.HasPrefix(name, "checkpoint") {
							time.Sleep(time.Second) // until the writer waits, or has finished
							assert.Less(t, diskUse(dir), 3*limit+3<<20)
							checkpoints.Add(1)
						}
						return nil
					}))...)
				for n := range 160 {
					rows := make([]rowstore.Row, 25)
					for i := range rows {
						rows[i] = filler(n, 3900)
					}
					insert(t, db.Store(), rows...)
				}
				require.NoError(t, db.Close())
				require.Greater(t, checkpoints.Load(), int64(10))
				requireSame(t, db.Store(), mustRead(t, dir))
			})
		})
	}
}

func TestWritersDoNotWaitForCheckpointsThatFail(t *testing.T) {
	var failing atomic.Bool
	db := mustOpen(t, t.TempDir(), tuned(func(c *config) { c.slack, c.maxPending, c.retry = 1, 1, time.Hour }),
		failWhile(&failing, "sync", "checkpoint", errSyncFailed))
	failing.Store(true)
	advance(t, db.Store(), 20)
	requireSteps(t, db.Store(), 20)
}

func TestTheHandlerHearsOfAFailedCheckpointAndMayWriteAndClose(t *testing.T) {
	dir := t.TempDir()
	var (
		db      *DB
		failing atomic.Bool
	)
	heard := make(chan error)
	db = mustOpen(t, dir, eager, failWhile(&failing, "sync", "checkpoint", errSyncFailed), WithErrorHandler(func(err error) {
		_, writeErr := db.Store().Insert(filler(1, 1))
		assert.NoError(t, writeErr)
		assert.ErrorIs(t, db.Close(), syscall.EIO)
		heard <- err
	}))
	failing.Store(true)
	insert(t, db.Store(), filler(0, 16<<10))

	err := <-heard
	require.ErrorIs(t, err, syscall.EIO)
	require.ErrorContains(t, err, "checkpoint")
	require.Equal(t, 2, mustRead(t, dir).Len())
}

func TestARemovedRowsBytesGoWithTheNextCheckpoint(t *testing.T) {
	dir := t.TempDir()
	onDisk := func() (found bool) {
		for _, data := range readFiles(t, dir) {
			found = found || bytes.Contains(data, []byte("a secret"))
		}
		return found
	}
	db := mustOpen(t, dir, eager)
	secret := rowstore.NewRow("a", nil, text.Cell("a secret"))
	insert(t, db.Store(), secret)
	_, err := db.Store().Delete(secret.ID())
	require.NoError(t, err)
	require.True(t, onDisk())

	insert(t, db.Store(), filler(0, 16<<10))
	require.NoError(t, db.Close())
	require.False(t, onDisk())
}
