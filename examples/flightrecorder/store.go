package main

import (
	"time"

	"github.com/rowstore-go/rowstore"
)

// Each metric's samples are at its own name, and its rollups at that below rollups.
const (
	rollups rowstore.EntityPath = "rollups"
	period                      = int64(50 * time.Millisecond)
)

// A spread is what a rollup keeps of one period's samples. Their mean is Sum / Count.
type spread struct{ Min, Max, Sum, Count float64 }

func (s spread) with(v float64) spread {
	if s.Count == 0 {
		return spread{v, v, v, 1}
	}
	return spread{min(s.Min, v), max(s.Max, v), s.Sum + v, s.Count + 1}
}

var (
	uptime = rowstore.DurationTimeline("uptime")
	value  = rowstore.NewComponent[uint64]("value")
	rollup = rowstore.NewComponent[spread]("rollup")
)

// thinning keeps samples for one span, and their rollups for a longer one.
//
// Rollups go by time rather than by size. So when a sample is too late even for its
// rollup, the partial one that it starts is collected before the write returns.
func thinning(sampleSpan, rollupSpan time.Duration) []rowstore.Option {
	keep := func(c rowstore.ComponentName, span time.Duration) rowstore.Option {
		return rowstore.WithRetention(rowstore.GCOptions{
			Target: rowstore.KeepLast(uptime, int64(span)),
			Scope:  rowstore.Query{Component: c},
		})
	}
	return []rowstore.Option{rowstore.WithRule(rollUp), keep(value.Name(), sampleSpan), keep(rollup.Name(), rollupSpan)}
}

// rollUp is a rule that folds each new sample into the rollup of its period, in the same
// commit. It reads no earlier samples, so they may come in any order and may have gone.
func rollUp(before rowstore.Reader, diffs []rowstore.StoreDiff) (more []rowstore.StoreDiff, _ error) {
	type key struct {
		path  rowstore.EntityPath
		start int64
	}
	spreads := map[key]spread{}
	for _, d := range diffs {
		v, isSample := value.Get(d.Row)
		t, isTimed := d.Row.Time(uptime)
		if !isSample || !isTimed || d.Kind != rowstore.Addition {
			continue
		}
		k := key{rollups + "/" + d.Row.Entity(), t - (t%period+period)%period}
		if _, seen := spreads[k]; !seen {
			old, found := before.LatestAt(k.path, rollup.Name(), uptime.At(k.start))
			if start, _ := old.Time(uptime); found && start == k.start {
				spreads[k], _ = rollup.Get(old)
				more = append(more, rowstore.Remove(old))
			}
		}
		spreads[k] = spreads[k].with(float64(v))
	}
	for k, s := range spreads {
		more = append(more, rowstore.Add(rowstore.NewRow(k.path, rowstore.TimePoint{uptime.At(k.start)}, rollup.Cell(s))))
	}
	return more, nil
}
