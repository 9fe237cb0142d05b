package main

import (
	"fmt"
	"io"
	"maps"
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
		_, err := fmt.Sscanf(out.String(), "Recorded for 2s: %d rows added, %d collected, %d kept in %d bytes.",
			&added, &collected, &kept, &size)
		require.NoError(t, err, out.String())
		require.Equal(t, 4*(400+39), added)
		require.Positive(t, collected)
		require.Equal(t, added-collected, kept)
		require.LessOrEqual(t, size, 64<<10)
		require.Regexp(t, `Samples kept.*\n(  \S+ +101 +\d+ +\d+\n){4}\nHeap.* 101 samples since 1.495s.*\n  [▁-█]{50,51}\n\nHeap.* 39 rollups since 0s.*\n  [▁-█]{39}\n$`, out.String())
	})
}

func TestViewEqualsARecountAfterGC(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := newStore(sampleSpan, rollupBytes)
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

func TestRollupsOutliveTheirSamplesAndKeepToTheirCap(t *testing.T) {
	store, err := newStore(sampleSpan, rollupBytes)
	require.NoError(t, err)
	write := func(ms int64, v uint64) {
		_, err := store.Insert(rowstore.NewRow("m", rowstore.TimePoint{uptime.At(ms * 1e6)}, value.Cell(v)))
		require.NoError(t, err)
	}
	for _, s := range [][2]int64{{0, 4}, {10, 9}, {49, 2}, {50, 7}, {2000, 1}, {3000, 1}} {
		write(s[0], uint64(s[1]))
	}
	require.Equal(t, map[int64]spread{0: {2, 5, 9}, 50e6: {7, 7, 7}, 2000e6: {1, 1, 1}}, maps.Collect(rollup.Range(store, "rollups/m", uptime.All())))
	require.Equal(t, 2, store.Count(rowstore.Query{Entity: "m"}))

	for ms := int64(3000); ms < 100_000; ms += 50 {
		write(ms, 1)
	}
	require.InDelta(t, rollupBytes, store.Stats().Bytes, 4<<10)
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
