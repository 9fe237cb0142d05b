package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// mayMount is inOwnProcess, with the right to mount file systems that only it can see.
func mayMount(t *testing.T) bool {
	t.Helper()
	alone := inOwnProcess(t, &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	})
	if alone {
		newDisk(t) // or skip
	}
	return alone
}

// A disk is a small file system in memory, with a directory for a store.
type disk struct{ top, dir string }

const diskBytes = 1280 << 10

func newDisk(t *testing.T) disk {
	t.Helper()
	top := t.TempDir()
	if err := syscall.Mount("tmpfs", top, "tmpfs", 0, fmt.Sprint("size=", diskBytes)); err != nil {
		t.Skip("cannot mount a tmpfs:", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(top, syscall.MNT_DETACH)) })
	d := disk{top, filepath.Join(top, "store")}
	require.NoError(t, os.Mkdir(d.dir, 0o700))
	return d
}

// fillUp has another program take whatever is free.
func (d disk) fillUp(t *testing.T) {
	t.Helper()
	f, err := os.CreateTemp(d.top, "other")
	require.NoError(t, err)
	defer f.Close()
	require.ErrorIs(t, writeZeros(f, 0, diskBytes+1), syscall.ENOSPC)
}

func batchOf(rows, bytes int) (batch []rowstore.Row) {
	for i := range rows {
		batch = append(batch, filler(i, bytes))
	}
	return batch
}

func insertUntilFull(t *testing.T, s *rowstore.Store, rows, bytes int) {
	t.Helper()
	var err error
	for err == nil {
		_, err = s.InsertBatch(batchOf(rows, bytes))
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.NotErrorIs(t, err, rowstore.ErrOutcomeUnknown)
}

func collect(s *rowstore.Store, keep int) error {
	_, err := s.GC(rowstore.GCOptions{Target: rowstore.KeepRows(keep)})
	return err
}

func deleteSingly(s *rowstore.Store, keep int) error {
	for _, row := range slices.Collect(s.Rows(rowstore.Query{}))[keep:] {
		if _, err := s.Delete(row.ID()); err != nil {
			return err
		}
	}
	return nil
}

func keepRows(n int) Option {
	return WithStoreOptions(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(n)}))
}

func TestAStoreThatFillsItsDiskDeletesItsWayOut(t *testing.T) {
	if !mayMount(t) {
		return
	}
	inEachVersion(t, func(t *testing.T, from origin) {
		for name, c := range map[string]struct {
			rows, bytes     int // of a batch
			remove          func(s *rowstore.Store, keep int) error
			grouped, reopen bool
		}{
			"a large GC":                    {rows: 200, bytes: 20, remove: collect},
			"a large GC, reopened":          {rows: 200, bytes: 20, remove: collect, reopen: true},
			"a GC in a group":               {rows: 1, bytes: 3900, remove: collect, grouped: true},
			"Delete":                        {rows: 1, bytes: 3900, remove: deleteSingly},
			"Delete, reopened":              {rows: 1, bytes: 3900, remove: deleteSingly, reopen: true},
			"Delete of small rows, grouped": {rows: 200, bytes: 20, remove: deleteSingly, grouped: true},
		} {
			t.Run(name, func(t *testing.T) {
				var opts []Option
				if c.grouped {
					opts = append(opts, WithGroupCommit(time.Hour))
				}
				d := newDisk(t)
				from.files.writeTo(t, d.dir)
				db := mustOpen(t, d.dir, opts...)
				insertUntilFull(t, db.Store(), c.rows, c.bytes)
				full := db.Store().Len()
				d.fillUp(t)
				if c.reopen {
					require.NoError(t, db.Close())
					d.fillUp(t)
					db = mustOpen(t, d.dir, opts...)
					require.Equal(t, full, db.Store().Len())
				}

				require.NoError(t, c.remove(db.Store(), full/2))
				insertUntilFull(t, db.Store(), c.rows, c.bytes)
				require.Greater(t, db.Store().Len(), full*2/3, "the space came back")
				require.NoError(t, db.Close())
				requireSame(t, db.Store(), mustRead(t, d.dir))
			})
		}
	})
}

func TestARemovalOnAFullDiskReturnsSpaceWithNoFurtherWrite(t *testing.T) {
	if !mayMount(t) {
		return
	}
	d := newDisk(t)
	db := mustOpen(t, d.dir)
	insertUntilFull(t, db.Store(), 1, 3900)
	d.fillUp(t)
	before := diskUse(d.dir)
	require.NoError(t, collect(db.Store(), db.Store().Len()*2/3))
	db.checkpoints.waitUntilIdle()
	require.Less(t, diskUse(d.dir), before*9/10)
}

func TestAStoreAtItsCapKeepsGoingOnADiskThatOthersFill(t *testing.T) {
	if !mayMount(t) {
		return
	}
	for _, opts := range [][]Option{nil, {WithGroupCommit(time.Millisecond)}} {
		d := newDisk(t)
		db := mustOpen(t, d.dir, append(opts, keepRows(30), WithStoreOptions(rowstore.WithErrorHandler(func(err error) { t.Error(err) })))...)
		for n := range 500 {
			if n == 50 {
				d.fillUp(t)
			}
			insert(t, db.Store(), filler(n, 3900))
		}
		require.NoError(t, db.Close())
		require.Equal(t, 30, db.Store().Len())
		requireSame(t, db.Store(), mustRead(t, d.dir))
	}
}

func TestAStoreThatFillsItsDiskAgesItsWayOut(t *testing.T) {
	if !mayMount(t) {
		return
	}
	d := newDisk(t)
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, d.dir, WithStoreOptions(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.MaxAge(time.Hour)})))
		store := db.Store()
		insertUntilFull(t, store, 1, 3900)
		d.fillUp(t)
		<-time.After(2 * time.Hour)

		if _, err := store.Insert(filler(0, 3900)); err != nil {
			require.ErrorIs(t, err, syscall.ENOSPC)
		}
		insert(t, store, filler(1, 3900))
		require.LessOrEqual(t, store.Len(), 2)
		require.NoError(t, db.Close())
		requireSame(t, store, mustRead(t, d.dir))
	})
}

func TestReopeningWithALowerCapGetsOutOfAFullDisk(t *testing.T) {
	if !mayMount(t) {
		return
	}
	d := newDisk(t)
	db := mustOpen(t, d.dir)
	insertUntilFull(t, db.Store(), 1, 3900)
	require.NoError(t, db.Close())
	d.fillUp(t)

	store := mustOpen(t, d.dir, keepRows(20)).Store()
	for n := range 200 {
		insert(t, store, filler(n, 3900))
	}
	require.Equal(t, 20, store.Len())
}

func TestADiskThatFillsWhileTheStoreIsClosedAlwaysLeavesAWayOut(t *testing.T) {
	if !mayMount(t) {
		return
	}
	// The store is closed on a disk with room, and so with only a small reserve.
	roomy := t.TempDir()
	db := mustOpen(t, roomy)
	insert(t, db.Store(), batchOf(2000, 350)...)
	require.NoError(t, db.Close())
	d := newDisk(t)
	require.NoError(t, os.CopyFS(d.dir, os.DirFS(roomy)))
	d.fillUp(t)

	db = mustOpen(t, d.dir)
	store := db.Store()
	insertUntilFull(t, store, 1, 60)
	err := deleteSingly(store, 0)
	require.ErrorIs(t, err, syscall.ENOSPC, "small commits stop while there is room for a large one")
	require.ErrorContains(t, err, "remove more rows in one commit")
	require.Less(t, store.Len(), 1900)

	require.NoError(t, collect(store, 100))
	insert(t, store, batchOf(400, 350)...)
	require.NoError(t, db.Close())
	requireSame(t, store, mustRead(t, d.dir))
}

func TestReadSnapshotReadsAReadOnlyFileSystem(t *testing.T) {
	if !mayMount(t) {
		return
	}
	inEachSample(t, func(t *testing.T, crashed, _ contents) {
		d := newDisk(t)
		crashed.writeTo(t, d.dir)
		require.NoError(t, syscall.Mount("", d.top, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
		requireSteps(t, mustRead(t, d.dir), sampleSteps)
		_, err := Open(d.dir)
		require.ErrorIs(t, err, syscall.EROFS)
	})
}

func TestASavedBacklogNeverLocksWritersOut(t *testing.T) {
	if !mayMount(t) {
		return
	}
	d, reports := newDisk(t), make(chan error, 1)
	db := mustOpen(t, d.dir, keepRows(10), backlogOf(4*diskBytes), reportTo(reports))
	from := db.Store().Snapshot().Position()
	for i := range 1000 {
		insert(t, db.Store(), filler(i, 3900))
		if i == 50 {
			require.NoError(t, db.Checkpoint())
			d.fillUp(t)
		}
	}
	require.ErrorIs(t, <-reports, rowstore.ErrLagged)
	require.NoError(t, db.Close())
	reopened := mustOpen(t, d.dir, backlogOf(4*diskBytes)).Store()
	requireSame(t, db.Store(), reopened)
	require.Nil(t, commitsFrom(t, reopened, from))
}
