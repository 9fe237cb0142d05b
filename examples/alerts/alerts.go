package main

import (
	"cmp"
	"math"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

type (
	path   = rowstore.EntityPath
	sample = live.Sample[float64]
	window = live.Table[rowstore.RowID, sample]
	gauge  = live.Table[path, float64] // one number for each host
	alert  = live.Pair[path, string]   // a host, and the name of what is wrong with it
)

var (
	wall     = rowstore.TimestampTimeline("wall")
	cpu      = rowstore.NewComponent[float64]("cpu")      // in percent
	latency  = rowstore.NewComponent[float64]("latency")  // in milliseconds
	failures = rowstore.NewComponent[float64]("failures") // a count since the host started
)

// declareAlerts returns the table of the alerts that are firing, with their values.
func declareAlerts(g *live.Graph, now *live.Clock) *live.Table[alert, float64] {
	last := func(d time.Duration, c rowstore.Component[float64]) *window {
		return live.Around(g, "hosts", c, now, int64(d), math.MaxInt64).Named("recent " + string(c.Name()))
	}
	return live.Union(
		above(80, "mean CPU over 5 minutes", mean("mean cpu", last(5*time.Minute, cpu))),
		above(500, "p99 latency over 10 minutes", percentile("p99 latency", 99, last(10*time.Minute, latency))),
		above(1, "failures a second", rate("failure rate", last(time.Minute, failures))),
		silent(2*time.Minute, "silent for 2 minutes", live.Latest(g, "hosts", cpu, wall).Named("latest cpu"), now),
	).Named("firing")
}

func above(limit float64, name string, values *gauge) *live.Table[alert, float64] {
	return live.Expand(values, func(_ live.Tx, _ path, v float64, emit func(string, float64)) {
		if v > limit {
			emit(name, v)
		}
	}).Named(name)
}

// silent needs no timer for each host: the clock runs the function again when the
// deadline that it asked about is reached.
func silent(d time.Duration, name string, latest *live.Table[path, sample], now *live.Clock) *live.Table[alert, float64] {
	return live.Expand(latest, func(tx live.Tx, _ path, s sample, emit func(string, float64)) {
		if now.Reached(tx, s.Time+int64(d)) {
			emit(name, s.Value)
		}
	}).Named(name)
}

func host(_ rowstore.RowID, s sample) path { return s.Entity }

// mean uses Reduce, because a sum of floats would drift as Fold subtracted from it.
func mean(name string, w *window) *gauge {
	type total struct{ sum, n float64 }
	totals := live.Reduce(w, host,
		func(_ rowstore.RowID, s sample) total { return total{s.Value, 1} },
		func(a, b total) total { return total{a.sum + b.sum, a.n + b.n} }).Named(name + " totals")
	return live.Map(totals, func(_ path, t total) (float64, bool) { return t.sum / t.n, true }).Named(name)
}

func counts(name string, w *window) *live.Table[path, int] {
	return live.Fold(w, host, func(n int, _ sample, delta int) int { return n + delta }).Named(name + " samples")
}

// percentile is the least value that p percent of a host's samples do not exceed.
func percentile(name string, p int, w *window) *gauge {
	byValue := live.SortEach(w, host, func(a, b live.Entry[rowstore.RowID, sample]) int {
		return cmp.Compare(a.Value.Value, b.Value.Value)
	}).Named(name + " order")
	return live.Derive(counts(name, w), func(tx live.Tx, h path, n int) (float64, bool) {
		return byValue.Page(tx, h, (n*p-1)/100, 1)[0].Value.Value, true
	}).Named(name)
}

// rate is a counter's increase per second. To notice restarts it reads all of a host's
// samples whenever one changes, so it suits short windows.
func rate(name string, w *window) *gauge {
	byTime := live.SortEach(w, host, func(a, b live.Entry[rowstore.RowID, sample]) int {
		return cmp.Or(cmp.Compare(a.Value.Time, b.Value.Time), a.Key.Compare(b.Key))
	}).Named(name + " order")
	return live.Derive(counts(name, w), func(tx live.Tx, h path, n int) (float64, bool) {
		samples, increase := byTime.Page(tx, h, 0, n), 0.0
		for i := 1; i < n; i++ {
			before, after := samples[i-1].Value.Value, samples[i].Value.Value
			if after < before {
				before = 0 // The host restarted.
			}
			increase += after - before
		}
		elapsed := time.Duration(samples[n-1].Value.Time - samples[0].Value.Time)
		return increase / elapsed.Seconds(), elapsed > 0
	}).Named(name)
}
