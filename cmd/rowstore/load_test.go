package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/journal"
)

// openJournal returns a directory whose rows are all in its log.
func openJournal(t *testing.T, rows ...rowstore.Row) (string, *journal.DB) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	db, err := journal.Open(dir, journal.WithStoreOptions(rowstore.WithID("sample")))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	_, err = db.Store().InsertBatch(rows)
	require.NoError(t, err)
	return dir, db
}

func TestAJournalReadsAsItsSavedStoreWouldOpenOrClosed(t *testing.T) {
	rows := sampleRows()
	file := fileOf(t, saved(t, "sample", rows...))
	dir, db := openJournal(t, rows...)
	t.Chdir(dir)
	for range 2 {
		for _, path := range []string{dir, dir + string(filepath.Separator), "."} {
			require.Equal(t, succeeds(t, "info", file), succeeds(t, "info", path))
			require.Equal(t, succeeds(t, "dump", file, "-timeline", "frame"), succeeds(t, "dump", path, "-timeline", "frame"))
		}
		served, err := loadStore(dir, t.Output())
		require.NoError(t, err)
		require.Equal(t, db.Store().Snapshot().Position(), served.Snapshot().Position())
		require.Equal(t, len(rows), served.Len())
		require.NoError(t, db.Close())
	}
}

func TestAVersion1JournalIsRead(t *testing.T) {
	require.Contains(t, succeeds(t, "info", filepath.Join("..", "..", "journal", "testdata", "v1")), "24 (54 added, 30 removed)")
}

func TestAJournalsCheckpointComesWithAWarning(t *testing.T) {
	dir, _ := openJournal(t, sampleRows()...)
	checkpoint := filepath.Join(dir, "checkpoint-00000001")
	var stdout, stderr strings.Builder
	require.Zero(t, run(t.Context(), []string{"info", checkpoint}, &stdout, &stderr))
	require.Contains(t, stdout.String(), "0 (0 added")
	require.Contains(t, stderr.String(), "lacks any later commits; for the whole store, name the directory "+dir+"\n")

	backup := filepath.Join(dir, "backup")
	require.NoError(t, os.WriteFile(backup, saved(t, "s"), 0o600))
	succeeds(t, "info", backup)
}

func TestAJournalsOtherFilesPointToTheDirectory(t *testing.T) {
	dir, db := openJournal(t, sampleRows()...)
	require.NoError(t, db.Close())
	for name := range commands {
		for _, part := range []string{"log-00000001", "manifest", "lock", "journal-reserve"} {
			fails(t, 1, "name the directory "+dir+"\n", name, filepath.Join(dir, part))
		}
	}
	for _, part := range []string{"log-00000001", "manifest"} {
		data, err := os.ReadFile(filepath.Join(dir, part))
		require.NoError(t, err)
		fails(t, 1, "name the directory that it came from", "info", fileOf(t, data))
	}
}

func TestADamagedJournalIsExplained(t *testing.T) {
	dir, db := openJournal(t, sampleRows()...)
	require.NoError(t, db.Close())
	require.NoError(t, os.Remove(filepath.Join(dir, "log-00000001")))
	for name := range commands {
		fails(t, 1, "log-00000001 is missing", name, dir)
	}
}
