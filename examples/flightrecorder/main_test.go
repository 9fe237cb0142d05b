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

		var added, removed, kept, size int
		_, err := fmt.Sscanf(out.String(), "Recorded for 2s: %d rows added, %d removed, %d kept in %d bytes.",
			&added, &removed, &kept, &size)
		require.NoError(t, err, out.String())
		require.Equal(t, 4*(400+400), added)
		require.Positive(t, removed)
		require.Equal(t, added-removed, kept)
		require.LessOrEqual(t, size, 64<<10)
		require.Regexp(t, `Samples kept.*\n(  \S+ +101 +\d+ +\d+\n){4}\nHeap.* 101 samples since 1.495s.*\n  [▁-█]{50,51}\n\nHeap.* 40 rollups since 0s.*\n  [▁-█]{40}\n$`, out.String())
	})
}

func TestViewEqualsARecountAfterGC(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := rowstore.New(thinning(sampleSpan, rollupSpan)...)
		require.NoError(t, err)
		view := &summary{series: map[rowstore.EntityPath]series{}}
		_, err = store.RegisterView(view)
		require.NoError(t, err)
		require.NoError(t, record(t.Context(), store, 2*time.Second))

		want := map[rowstore.EntityPath]series{}
		for row := range store.Rows(rowstore.Query{Component: value.Name()}) {
			v, _ := value.Get(row)
			s := want[row.Entity()]
			want[row.Entity()] = series{s.rows + 1, s.sum + int64(v)}
		}
		require.Positive(t, view.removed)
		require.Equal(t, want, view.series)
	})
}

func TestShortestRecording(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, time.Nanosecond))
	require.Contains(t, out.String(), "8 rows added, 0 removed")
	require.ErrorContains(t, run(io.Discard, 0), "-for must be positive")
}

func TestSparklineShowsEachPeak(t *testing.T) {
	draw := func(peaks ...float64) string {
		windows := make([]rowstore.Window, len(peaks))
		for i, v := range peaks {
			windows[i].Max.Value = v
		}
		return sparkline(windows)
	}
	require.Equal(t, "▁▄█", draw(10, 13, 17))
	require.Equal(t, "▁▁", draw(5, 5))
}
