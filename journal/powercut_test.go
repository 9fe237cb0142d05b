//go:build unix

package journal

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
)

// imagesPerCut is how many random images are tried, besides those that cache.images always gives.
const imagesPerCut = 3

// cappedSample is a store in which most writes are followed by a retention's commit.
var cappedSample = WithStoreOptions(
	rowstore.WithID("sample"),
	rowstore.WithBacklog(1<<20),
	rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(2)}),
)

// A powerRun uses a store on a cachedDisk, and notes what each power cut must leave.
type powerRun struct {
	t      *testing.T
	random *rand.Rand
	disk   *cachedDisk
	db     *DB

	states       []*rowstore.Snapshot // at the start, and after each write
	acknowledged int                  // the last of them that was promised to be durable
	cuts         []powerCut
}

type powerCut struct {
	cache
	acknowledged int
}

func newPowerRun(t *testing.T, from cache) *powerRun {
	t.Helper()
	r := &powerRun{t: t, random: rand.New(rand.NewPCG(seeds.Get(t), 0))}
	r.disk = newCachedDisk(t, from, func(c cache) { r.cuts = append(r.cuts, powerCut{c, r.acknowledged}) })
	return r
}

func (r *powerRun) record(f func()) {
	withSyncs(r.disk.sync, f)
	r.disk.cut()
}

// open promises whatever the store then shows.
func (r *powerRun) open(opts ...Option) {
	r.db = mustOpen(r.t, r.disk.dir, append(opts, cappedSample)...)
	now := r.db.Store().Snapshot()
	r.states = slices.DeleteFunc(r.states, func(s *rowstore.Snapshot) bool { return s.LastEventID() >= now.LastEventID() })
	r.states = append(r.states, now)
	r.acknowledge(nil)
}

// acknowledge follows a call that makes all the writes so far durable.
func (r *powerRun) acknowledge(err error) {
	assert.NoError(r.t, err)
	r.acknowledged = len(r.states) - 1
	r.disk.cut()
}

// write inserts a row of each size, one by one.
func (r *powerRun) write(sizes ...int) {
	for _, size := range sizes {
		_, err := r.db.Store().Insert(filler(len(r.states), size))
		assert.NoError(r.t, err)
		r.states = append(r.states, r.db.Store().Snapshot())
		if !r.db.writer.grouped {
			r.acknowledge(nil)
		}
	}
}

func (r *powerRun) eachImage(check func(cut powerCut, dir string)) {
	require.NotEmpty(r.t, r.cuts)
	dir := r.t.TempDir()
	withSyncs(func(*os.File) error { return nil }, func() {
		for _, cut := range r.cuts {
			for _, image := range cut.images(r.random, imagesPerCut) {
				require.NoError(r.t, errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)))
				image.writeTo(r.t, dir)
				check(cut, dir)
			}
		}
	})
}

// requireNothingLost checks that each image holds the store as some whole write left it,
// no earlier than the last that was acknowledged, and that earlier positions resume.
func (r *powerRun) requireNothingLost(states []*rowstore.Snapshot) {
	t := r.t
	drained, cancel := context.WithCancel(t.Context())
	cancel()
	r.eachImage(func(cut powerCut, dir string) {
		db, err := Open(dir, cappedSample)
		require.NoError(t, err)
		defer func() { require.NoError(t, db.Close()) }()
		s := db.Store()
		reached := slices.IndexFunc(states, func(state *rowstore.Snapshot) bool { return state.LastEventID() == s.LastEventID() })
		require.NotEqual(t, -1, reached, "no write ends at event %d", s.LastEventID())
		require.GreaterOrEqual(t, reached, cut.acknowledged, "an acknowledged write was lost")
		requireSame(t, states[reached], s)

		for _, from := range states[:reached+1] {
			w, err := s.WatchFrom(from.Position(), rowstore.WatchOptions{})
			require.NoError(t, err)
			for err == nil {
				_, err = w.Next(drained)
			}
			require.ErrorIs(t, err, context.Canceled)
			require.Equal(t, states[reached].Position(), w.Position())
			w.Close()
		}
	})
}

func syncedAndGrouped(t *testing.T, use func(r *powerRun, mode Option)) {
	for name, mode := range map[string]Option{"synced": WithStoreOptions(), "grouped": WithGroupCommit(time.Hour)} {
		t.Run(name, func(t *testing.T) {
			r := newPowerRun(t, cacheOf(nil))
			r.record(func() {
				use(r, mode)
				r.acknowledge(r.db.Close())
			})
			r.requireNothingLost(r.states)
		})
	}
}

func TestAPowerCutDuringCommitsOrCloseLosesNothing(t *testing.T) {
	syncedAndGrouped(t, func(r *powerRun, mode Option) {
		r.open(mode)
		r.write(1, 700, 5000)
		r.acknowledge(r.db.Sync())
		r.write(60<<10, 1) // more than the log has room for
		r.acknowledge(r.db.Sync())
		r.write(3000, 1)
	})
}

func TestAPowerCutDuringACheckpointLosesNothing(t *testing.T) {
	skipIfShort(t)
	syncedAndGrouped(t, func(r *powerRun, mode Option) {
		r.open(mode, withFaults(func(op, name string) error {
			if r.db != nil && op == "write" && (strings.HasPrefix(name, "checkpoint") || strings.HasPrefix(name, "backlog")) {
				r.write(900)
			}
			return nil
		}))
		for range 2 { // the second replaces a saved backlog
			r.write(1, 700, 2000)
			require.NoError(r.t, r.db.Checkpoint())
		}
	})
}

func TestAPowerCutDuringACheckpointInsideAWriteLosesNothing(t *testing.T) {
	syncedAndGrouped(t, func(r *powerRun, mode Option) {
		r.open(mode)
		r.write(1, 700, 2000)
		calls := 0
		_, err := r.db.Store().RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) {
			if calls++; calls == 1 { // the retention's commit is logged, but not yet shown
				assert.NoError(r.t, r.db.Checkpoint())
			}
		}), rowstore.WithoutReplay(nil))
		require.NoError(r.t, err)
		r.write(900)
		require.Equal(r.t, 2, calls)
		r.write(1)
	})
}

func TestAPowerCutAfterTheFirstOpenKeepsTheDirectory(t *testing.T) {
	for name, prepare := range map[string]func(dir string) error{
		"made by Open":        os.Remove,
		"made by the program": func(string) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			unlinked := cacheOf(nil)
			unlinked.linked = false
			r := newPowerRun(t, unlinked)
			require.NoError(t, prepare(r.disk.dir))
			r.record(func() {
				r.open()
				r.write(1)
				r.acknowledge(r.db.Close())
			})
			r.requireNothingLost(r.states)
		})
	}
}

func TestAPowerCutDuringAnUpgradeLosesNothing(t *testing.T) {
	skipIfShort(t)
	crashed, closed := version1Sample(t)
	for _, old := range []contents{crashed, closed} {
		r := newPowerRun(t, cacheOf(old))
		r.record(func() {
			r.open()
			requireSteps(t, r.db.Store(), sampleSteps)
			r.write(700)
			r.acknowledge(r.db.Close())
		})
		r.requireNothingLost(r.states)
		for _, cut := range r.cuts {
			for _, image := range cut.images(r.random, imagesPerCut) {
				requireOlderReleasesReadOrRefuse(t, image)
			}
		}
	}
}

// The first run ends in a power cut, or is killed and leaves the cache as it was.
func TestAPowerCutDuringRecoveryLosesNothing(t *testing.T) {
	skipIfShort(t)
	first := newPowerRun(t, cacheOf(nil))
	first.record(func() {
		first.open()
		first.write(1, 700, 5000)
		require.NoError(t, first.db.Checkpoint())
		first.acknowledge(first.db.Close())
	})
	for _, cut := range first.cuts {
		for _, left := range []cache{cacheOf(cut.image(first.random.IntN)), cut.cache} {
			r := newPowerRun(t, left)
			r.states, r.acknowledged = slices.Clone(first.states), cut.acknowledged
			r.record(func() {
				r.open()
				require.GreaterOrEqual(t, r.acknowledged, cut.acknowledged)
				r.acknowledge(r.db.Close())
			})
			r.requireNothingLost(first.states)
		}
	}
}

func TestAPowerCutLeavesAllOfARestoreOrNothing(t *testing.T) {
	source, err := rowstore.New()
	require.NoError(t, err)
	advance(t, source, liveSteps+2)
	want := source.Snapshot()
	backup := savedBytes(t, want)

	unlinked := cacheOf(nil)
	unlinked.linked = false
	r := newPowerRun(t, unlinked)
	require.NoError(t, os.Remove(r.disk.dir))
	r.record(func() {
		require.NoError(t, Restore(r.disk.dir, bytes.NewReader(backup)))
		r.acknowledged = 1
	})
	r.eachImage(func(cut powerCut, dir string) {
		if _, err := ReadSnapshot(dir); err != nil {
			require.ErrorIs(t, err, fs.ErrNotExist)
			require.Zero(t, cut.acknowledged, "a finished restore was lost")
			require.NoError(t, Restore(dir, bytes.NewReader(backup)))
		}
		db := mustOpen(t, dir)
		requireSame(t, want, db.Store())
		require.Equal(t, want.Position(), db.Store().Snapshot().Position())
		require.NoError(t, db.Close())
	})
}
