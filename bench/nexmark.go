package main

import (
	"math"
	"slices"

	"github.com/rowstore-go/rowstore/bench/nexmark"
)

// nexmarkWorkloads are chosen together as "nexmark", or one by one as "q1" and so on.
func nexmarkWorkloads() []workload {
	names := []string{"nexmark"}
	for _, q := range nexmark.Queries {
		names = append(names, q.Name)
	}
	return []workload{{names, sides([]string{ours}, nexmarkQueries)}}
}

// nexmarkQueries times the bare store before each query, so that drift in the
// machine's speed hits both. Only one store is alive at a time.
func nexmarkQueries(t trial) {
	events := nexmark.Generate(t.scaled(500_000), 1, 1)
	perEvent := func(r *nexmark.Run) float64 {
		return timed(func() { check(r.Insert(events)) }) / float64(len(events))
	}
	var bare, costs []float64
	for _, q := range nexmark.Queries {
		if !slices.Contains(t.work, "nexmark") && !slices.Contains(t.work, q.Name) {
			continue
		}
		bare = append(bare, perEvent(must(nexmark.Query{}.Start())))
		run := must(q.Start())
		cost := perEvent(run)
		check(run.Verify(events))
		t.report(q.Name, cost)
		costs = append(costs, cost)
	}
	t.report("nexmarkStore", geometricMean(bare))
	if len(costs) == len(nexmark.Queries) {
		t.report("nexmarkMean", geometricMean(costs))
	}
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
