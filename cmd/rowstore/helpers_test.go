package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var (
	frame = rowstore.SequenceTimeline("frame")
	clock = rowstore.DurationTimeline("clock")
	wall  = rowstore.TimestampTimeline("wall")
	x     = rowstore.NewComponent[int]("x")
)

// sampleRows returns three timed rows, the latest first, and a static one.
func sampleRows() []rowstore.Row {
	at := func(n int64) rowstore.TimePoint {
		return rowstore.TimePoint{frame.At(n), clock.At(n * int64(time.Second)), wall.AtTime(time.Unix(n, 0))}
	}
	return []rowstore.Row{
		rowstore.NewRow("robot", at(3), x.Cell(0)),
		rowstore.NewRow("robot/arm", at(2), x.Cell(1)),
		rowstore.NewRow("robots", at(-1), x.Cell(2)),
		rowstore.NewRow("robot", nil, x.Cell(3)),
	}
}

func saved(t *testing.T, id rowstore.StoreID, rows ...rowstore.Row) []byte {
	t.Helper()
	store, err := rowstore.New(rowstore.WithID(id))
	require.NoError(t, err)
	_, err = store.InsertBatch(rows)
	require.NoError(t, err)
	var buf bytes.Buffer
	_, err = store.Snapshot().WriteTo(&buf)
	require.NoError(t, err)
	return buf.Bytes()
}

func fileOf(t *testing.T, data []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "store")
	require.NoError(t, os.WriteFile(file, data, 0o600))
	return file
}

func sampleFile(t *testing.T) string {
	t.Helper()
	return fileOf(t, saved(t, "sample", sampleRows()...))
}

func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	require.Zero(t, run(t.Context(), args, &stdout, &stderr), "%q: %s", args, &stderr)
	require.Empty(t, stderr.String())
	return stdout.String()
}

func fails(t *testing.T, status int, message string, args ...string) {
	t.Helper()
	var stdout, stderr strings.Builder
	require.Equal(t, status, run(t.Context(), args, &stdout, &stderr), "%q: %s", args, &stderr)
	require.Contains(t, stderr.String(), message)
	require.Empty(t, stdout.String())
}
