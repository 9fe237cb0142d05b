package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

func TestWritesParquet(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.parquet")
	var out strings.Builder
	require.NoError(t, run(&out, path))
	require.Equal(t, "wrote 201 rows to "+path+"\n", out.String())
	r, err := file.OpenParquetFile(path, false)
	require.NoError(t, err)
	defer r.Close()
	require.EqualValues(t, 201, r.NumRows())
}

func TestWritesIPC(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.arrow")
	require.NoError(t, run(t.Output(), path))
	f, err := os.Open(path)
	require.NoError(t, err)
	defer f.Close()
	r, err := ipc.NewFileReader(f)
	require.NoError(t, err)
	defer r.Close()
	batch, err := r.Read()
	require.NoError(t, err)
	require.EqualValues(t, 201, batch.NumRows())
}

func TestFailureKeepsTheExistingFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.parquet")
	require.NoError(t, os.WriteFile(path, []byte("before"), 0o600))
	store, err := record()
	require.NoError(t, err)
	_, err = store.Insert(rowstore.NewRow("robot", nil, model.Cell("\xff")))
	require.NoError(t, err)

	require.ErrorIs(t, export(path, store), rowstorearrow.ErrUnrepresentable)
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "before", string(got))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}
