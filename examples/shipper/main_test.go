package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/journal"
)

// The test binary becomes a shipper that never ends if this names a directory.
const childDir = "SHIPPER_TEST_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(childDir); dir != "" {
		var err error
		for err == nil {
			err = run(dir, 2500, os.Stdout)
		}
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// killAfter kills a shipper once it has printed so many lines.
func killAfter(t *testing.T, dir string, lines int) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env, cmd.Stderr = append(os.Environ(), childDir+"="+dir), &stderr
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	for printed := bufio.NewScanner(out); lines > 0 && printed.Scan(); {
		lines--
	}
	_ = cmd.Process.Kill() // if it has ended by itself, it has said why
	require.Error(t, cmd.Wait())
	require.Empty(t, stderr.String())
}

// requireDelivered checks that the sink has each row that the store ever had, once and in order.
func requireDelivered(t *testing.T, dir string) (rows int) {
	t.Helper()
	store, err := journal.ReadSnapshot(filepath.Join(dir, "store"))
	require.NoError(t, err)
	require.LessOrEqual(t, store.Len(), keptRows)
	batches, _, err := readBatches(filepath.Join(dir, "sink.jsonl"))
	require.NoError(t, err)
	for _, b := range batches {
		for _, row := range b.Rows {
			require.Equal(t, rows, row.Number)
			rows++
		}
	}
	require.EqualValues(t, store.Generation().Inserts, rows)
	return rows
}

func TestEveryRowIsDeliveredOnceAndInOrderThroughKills(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(seeds.Get(t), 0))
	for range 15 {
		killAfter(t, dir, 1+random.IntN(6))
	}
	require.NoError(t, run(dir, 100, io.Discard))
	require.Greater(t, requireDelivered(t, dir), 100)
}

// outage adds rows that nothing ships, and drops the logs that had them.
func outage(t *testing.T, db *journal.DB, rows int) {
	t.Helper()
	require.NoError(t, produce(t.Context(), db.Store(), rows))
	require.NoError(t, db.Checkpoint())
	require.NoError(t, db.Close())
}

func TestRestartsDuringAnOutageLoseNoRow(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, run(dir, 10, io.Discard))
	for range 3 {
		db, err := openStore(dir)
		require.NoError(t, err)
		outage(t, db, 10*keptRows)
	}
	require.NoError(t, run(dir, 10, io.Discard))
	require.Equal(t, 30*keptRows+20, requireDelivered(t, dir))
}

func TestAnOutageThatOutlastsTheBacklogIsReported(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, run(dir, 10, io.Discard))
	db, err := journal.Open(filepath.Join(dir, "store"), journal.WithStoreOptions(rowstore.WithBacklog(1<<10)))
	require.NoError(t, err)
	outage(t, db, 20)
	require.ErrorIs(t, run(dir, 0, io.Discard), rowstore.ErrLagged)
}

func TestAStoreRestoredFromABackupIsNotShipped(t *testing.T) {
	dir, backup := t.TempDir(), t.TempDir()
	store := filepath.Join(dir, "store")
	require.NoError(t, run(dir, 10, io.Discard))
	require.NoError(t, os.CopyFS(backup, os.DirFS(store)))
	require.NoError(t, run(dir, 10, io.Discard))
	require.NoError(t, os.RemoveAll(store))
	require.NoError(t, os.CopyFS(store, os.DirFS(backup)))
	require.ErrorIs(t, run(dir, 100, io.Discard), rowstore.ErrDiverged)
}

func TestABatchThatWasCutShortIsSentAgain(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, run(dir, 10, io.Discard))
	path := filepath.Join(dir, "sink.jsonl")
	_, size, err := readBatches(path)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, size-5))
	require.NoError(t, run(dir, 0, io.Discard))
	require.Equal(t, 10, requireDelivered(t, dir))
}
