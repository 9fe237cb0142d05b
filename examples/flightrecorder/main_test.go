package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(&out, 2*time.Second))

		var added, collected, kept, size int
		_, err := fmt.Sscanf(out.String(), "Recorded for 2s: %d rows added, %d collected, %d kept in %d of 65536 bytes.",
			&added, &collected, &kept, &size)
		require.NoError(t, err, out.String())
		require.Equal(t, 1600, added)
		require.Positive(t, collected)
		require.Equal(t, added-collected, kept)
		require.LessOrEqual(t, size, maxBytes)
		require.Regexp(t, `The view.*\n(  \S+ +\d+ +\d+\n){4}\nLatest values.*\n(  \S+ +\d+\n){4}\nHeap.*\n  [▁-█]+\n$`, out.String())
	})
}

func TestViewEqualsARecountAfterGC(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := newStore(maxBytes)
		require.NoError(t, err)
		view := &summary{series: map[rowstore.EntityPath]series{}}
		_, err = store.RegisterView(view)
		require.NoError(t, err)
		require.NoError(t, record(t.Context(), store, 2*time.Second))

		want := map[rowstore.EntityPath]series{}
		for row := range store.Rows(rowstore.Query{}) {
			v, _ := value.Get(row)
			s := want[row.Entity()]
			want[row.Entity()] = series{s.rows + 1, s.sum + int64(v)}
		}
		require.Positive(t, view.collected)
		require.Equal(t, want, view.series)
	})
}

func TestShortestRecording(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, time.Nanosecond))
	require.Contains(t, out.String(), "4 rows added, 0 collected")
	require.ErrorContains(t, run(io.Discard, 0), "-for must be positive")
}

func TestSparkline(t *testing.T) {
	require.Equal(t, "▁▄█", sparkline([]uint64{10, 13, 17}, 10))
	require.Equal(t, "▁█", sparkline([]uint64{1, 1, 9, 9}, 2))
	require.Equal(t, "▁▁", sparkline([]uint64{5, 5}, 10))
}
