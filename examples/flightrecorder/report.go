package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore"
)

// sparkWidth is about how many bars a sparkline has.
const sparkWidth = 50

func report(store *rowstore.Store, view *summary, length time.Duration) (string, error) {
	var b strings.Builder
	stats := store.Stats()
	fmt.Fprintf(&b, "Recorded for %v: %d rows added, %d removed, %d kept in %d bytes.\n",
		length, view.added, view.removed, stats.Rows, stats.Bytes)

	fmt.Fprintf(&b, "\n%-37s %5s %12s %12s\n", "Samples kept, from a view", "rows", "mean", "latest")
	for metric, latest := range value.AllAt(store, "", uptime.At(int64(length))) {
		s := view.series[metric]
		fmt.Fprintf(&b, "  %-35s %5d %12d %12d\n", metric, s.rows, s.sum/int64(s.rows), latest)
	}

	for _, chart := range []struct {
		title  string
		series rowstore.Series
	}{
		{"samples", rowstore.Series{Entity: heap, Component: value.Name()}},
		{"rollups", rowstore.Series{Entity: rollups + heap, Component: rollup.Name(), Field: "Max"}},
	} {
		whole, err := store.Windows(chart.series, uptime.All(), 0)
		if err != nil {
			return "", err
		}
		for _, w := range whole {
			bars, err := store.Windows(chart.series, uptime.All(), (w.Last.Time-w.First.Time)/sparkWidth+1)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&b, "\nHeap in use, from %d %s since %v: peak %.0f KiB at %v\n  %s\n",
				w.Count, chart.title, rounded(w.First.Time), w.Max.Value/1024, rounded(w.Max.Time), sparkline(bars))
		}
	}
	return b.String(), nil
}

func rounded(nanos int64) time.Duration { return time.Duration(nanos).Round(time.Millisecond) }

// sparkline draws each window's maximum, so it misses no peak.
func sparkline(windows []rowstore.Window) string {
	var peaks []float64
	for _, w := range windows {
		peaks = append(peaks, w.Max.Value)
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	lo, hi := slices.Min(peaks), slices.Max(peaks)
	var line []rune
	for _, v := range peaks {
		line = append(line, bars[int((v-lo)*float64(len(bars)-1)/max(hi-lo, 1))])
	}
	return string(line)
}
