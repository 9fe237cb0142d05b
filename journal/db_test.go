package journal

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestReopeningResumesTheStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	db := mustOpen(t, dir)
	id := db.Store().ID()
	for run := 1; run <= 3; run++ {
		advance(t, db.Store(), 7)
		require.NoError(t, db.Close())
		db = mustOpen(t, dir, eager)
		require.Equal(t, id, db.Store().ID())
		requireSteps(t, db.Store(), 7*run)
	}
	_, err := db.Store().Insert(stepRow(0, 0))
	require.ErrorIs(t, err, rowstore.ErrRowIDReused, "a removed id stays refused")
}

func TestACommitIsStoredBeforeItIsVisible(t *testing.T) {
	dir := t.TempDir()
	var db *DB
	checked := false
	db = mustOpen(t, dir, withFaults(func(op, _ string) error {
		if op == "appended" {
			requireSteps(t, db.Store(), 0)
			requireSteps(t, afterCrash(t, dir), 1)
			checked = true
		}
		return nil
	}))
	advance(t, db.Store(), 1)
	require.True(t, checked)
}

func TestStoreOptionsPassThrough(t *testing.T) {
	dir := t.TempDir()
	keep := rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(4)})
	db := mustOpen(t, dir, WithStoreOptions(rowstore.WithID("robot")), WithStoreOptions(keep))
	advance(t, db.Store(), 5)
	require.Equal(t, 4, db.Store().Len())
	require.NoError(t, db.Close())

	_, err := Open(dir, WithStoreOptions(rowstore.WithID("other")))
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)

	again := mustOpen(t, dir).Store()
	require.Equal(t, rowstore.StoreID("robot"), again.ID())
	requireSame(t, db.Store(), again)
}

func TestBadArgumentsCreateNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	for _, opt := range []Option{nil, WithGroupCommit(0), WithGroupCommit(-1), WithErrorHandler(nil), WithStoreOptions(nil), WithStoreOptions(rowstore.WithID(""))} {
		_, err := Open(dir, opt)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.NoDirExists(t, dir)
	}
	_, err := Open("")
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
}

func TestASecondOpenerIsRefused(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	for range 2 { // a refusal must not release the first opener's lock
		_, err := Open(dir)
		require.ErrorIs(t, err, ErrLocked)
	}
	out, err := child(t, dir).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(out), ErrLocked.Error())

	advance(t, db.Store(), 1)
	require.NoError(t, db.Close())
	requireSteps(t, mustOpen(t, dir).Store(), 1)
}

func TestCloseRacingWritersKeepsExactlyWhatWasAcknowledged(t *testing.T) {
	for name, opts := range map[string][]Option{"synced": {eager}, "grouped": {eager, WithGroupCommit(1)}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			db := mustOpen(t, dir, opts...)
			var acknowledged atomic.Int64
			var writers sync.WaitGroup
			errs := make([]error, 4)
			for i := range errs {
				writers.Go(func() {
					for errs[i] == nil {
						_, errs[i] = db.Store().Insert(rowstore.NewRow("a", nil, text.Cell(strings.Repeat("x", 500))))
						if errs[i] == nil && acknowledged.Add(1) == 100 {
							_ = db.Close() // its error is kept
						}
					}
				})
			}
			writers.Wait()
			require.NoError(t, db.Close())
			for _, err := range errs {
				require.ErrorIs(t, err, rowstore.ErrClosed)
			}
			require.EqualValues(t, acknowledged.Load(), db.Store().Len())
			requireSame(t, db.Store(), mustOpen(t, dir).Store())
		})
	}
}

func TestAViewMayClose(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir, tuned(func(c *config) { c.slack = 0 }))
	_, err := db.Store().RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { _ = db.Close() }))
	require.NoError(t, err)
	advance(t, db.Store(), 1)
	require.ErrorIs(t, step(db.Store()), rowstore.ErrClosed)
	requireSteps(t, mustOpen(t, dir).Store(), 1)
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	others := contents{"notes.tmp": {1}, "log-1": {2}, "checkpoint-00000001.bak": {3}}
	dir := others.write(t)
	db := mustOpen(t, dir, eager)
	advance(t, db.Store(), 30)
	require.NoError(t, db.Close())
	require.Subset(t, readFiles(t, dir), others)

	_, err := Open(filepath.Join(dir, "notes.tmp"))
	require.ErrorAs(t, err, new(*os.PathError))
}
