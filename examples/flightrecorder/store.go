package main

import (
	"math"
	"time"

	"github.com/rowstore-go/rowstore"
)

// Each metric's samples are at its own name, and its rollups at that below rollups.
const (
	rollups rowstore.EntityPath = "rollups"
	period                      = int64(50 * time.Millisecond)
)

// A spread is what a rollup keeps of one period's samples.
type spread struct{ Min, Mean, Max float64 }

var (
	uptime = rowstore.DurationTimeline("uptime")
	value  = rowstore.NewComponent[uint64]("value")
	rollup = rowstore.NewComponent[spread]("rollup")
)

// newStore returns a store that keeps samples for a span, and rollups for as long
// as they fit in some bytes. Neither kind can push out the other.
func newStore(sampleSpan time.Duration, rollupBytes int64) (*rowstore.Store, error) {
	return rowstore.New(
		rowstore.WithRule(rollUp),
		rowstore.WithRetention(rowstore.GCOptions{
			Target: rowstore.KeepLast(uptime, int64(sampleSpan)),
			Scope:  rowstore.Query{Component: value.Name()},
		}),
		rowstore.WithRetention(rowstore.GCOptions{
			Target: rowstore.KeepBytes(rollupBytes),
			Scope:  rowstore.Query{Entity: rollups, Subtree: true},
		}),
	)
}

// rollUp is a rule: the first sample of a period brings with it, in the same commit,
// the rollup of the last period that has any.
func rollUp(before rowstore.Reader, diffs []rowstore.StoreDiff) (more []rowstore.StoreDiff, _ error) {
	for _, d := range diffs {
		metric := d.Row.Entity()
		last, found := before.LatestAt(metric, value.Name(), uptime.At(math.MaxInt64))
		if !found || d.Kind != rowstore.Addition {
			continue
		}
		then, _ := last.Time(uptime)
		if now, _ := d.Row.Time(uptime); now/period <= then/period {
			continue
		}
		start := then / period * period
		windows, err := before.Windows(rowstore.Series{Entity: metric, Component: value.Name()}, uptime.Since(start), 0)
		if err != nil {
			return nil, err
		}
		w := windows[0]
		cell := rollup.Cell(spread{w.Min.Value, w.Sum / float64(w.Count), w.Max.Value})
		more = append(more, rowstore.Add(rowstore.NewRow(rollups+"/"+metric, rowstore.TimePoint{uptime.At(start)}, cell)))
	}
	return more, nil
}
