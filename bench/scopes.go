package main

import (
	"strconv"

	rs "github.com/rowstore-go/rowstore"
)

// scopeWorkloads write to one host at its cap, alone and in a fleet with a cap each.
func scopeWorkloads() []workload {
	return []workload{{[]string{"scopes"}, sides([]string{ours},
		scopes("Rows", rs.KeepRows(1000)), scopes("Bytes", rs.KeepBytes(100_000)))}}
}

func scopes(suffix string, target rs.GCTarget) func(trial) {
	return func(t trial) {
		alone, fleet := cappedHosts(1, target, t.n/100), cappedHosts(100, target, t.n/100)
		costs := inTurns(t.n, alone, fleet)
		t.report("scope"+suffix, costs[0])
		t.report("scopes"+suffix, costs[1])
	}
}

// cappedHosts gives each host some rows, and returns a write to the first.
func cappedHosts(hosts int, target rs.GCTarget, rows int) func(int) {
	var opts []rs.Option
	var sensors []rs.EntityPath
	for h := range hosts {
		host := rs.EntityPath("hosts/" + strconv.Itoa(h))
		opts = append(opts, rs.WithRetention(rs.GCOptions{Target: target, Scope: rs.Query{Entity: host, Subtree: true}}))
		sensors = append(sensors, host+"/cpu", host+"/disk")
	}
	store, now := must(rs.New(opts...)), int64(0)
	write := func(sensor int) {
		now++
		must(store.Insert(rs.NewRow(sensors[sensor], rs.TimePoint{rsTimelines[frame].At(now)}, rsValue.Cell(1))))
	}
	for i := range hosts * rows {
		write(i % len(sensors))
	}
	return func(i int) { write(i % 2) }
}
