package main

import (
	"context"
	"strconv"

	rs "github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// unrelatedWorkloads compare a change to a small graph with the same change beside
// many tables, feeds or deadlines that it does not concern.
func unrelatedWorkloads() []workload {
	return []workload{
		{[]string{"unrelated"}, sides([]string{ours}, unrelatedTables, unrelatedFeeds)},
		{[]string{"deadlines"}, sides([]string{ours}, deadlines)},
	}
}

const numUnrelated = 1000

// A podGraph is a store whose writes change one pod, with a table of the pods.
type podGraph struct {
	store *rs.Store
	graph *live.Graph
	pods  *live.Table[rs.EntityPath, pod]
}

func newPodGraph() podGraph {
	store := must(rs.New())
	g := live.New(store)
	return podGraph{store, g, live.Current(g, "pods", rsPod, rsTick)}
}

func (p podGraph) write(i int) {
	must(p.store.Insert(rs.NewRow("pods/0", rs.TimePoint{rsTick.At(int64(i))}, rsPod.Cell(pod{"nodes/0", i}))))
}

func unrelatedTables(t trial) {
	alone, components, subtrees := newPodGraph(), newPodGraph(), newPodGraph()
	for i := range numUnrelated {
		name := "other" + strconv.Itoa(i)
		live.Current(components.graph, "pods", rs.NewComponent[int](rs.ComponentName(name)), rsTick)
		live.Current(subtrees.graph, rs.EntityPath(name), rsPod, rsTick)
	}
	all := []podGraph{alone, components, subtrees}
	for _, p := range all {
		check(p.graph.Start())
	}
	costs := inTurns(t.n, alone.write, components.write, subtrees.write)
	for i, metric := range []string{"tableAlone", "otherComponents", "otherSubtrees"} {
		check(all[i].graph.Read(func(tx live.Tx) {
			last, _ := all[i].pods.Get(tx, "pods/0")
			expect(last.CPU == t.n-1, "the last pod written")
		}))
		t.report(metric, costs[i])
	}
}

func unrelatedFeeds(t trial) {
	alone, beside := newPodGraph(), newPodGraph()
	feeds := [][]*live.Feed[rs.EntityPath, pod]{alone.watchNodes(1), beside.watchNodes(1 + numUnrelated)}
	costs := inTurns(t.n, alone.write, beside.write)
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	for i, metric := range []string{"feedAlone", "otherFeeds"} {
		for node, feed := range feeds[i] {
			changes, _ := feed.Next(ended)
			expect((len(changes) == 1) == (node == 0), "which feeds have a change")
		}
		t.report(metric, costs[i])
	}
}

// watchNodes starts the graph, and returns a feed of the pods on each of n nodes.
func (p podGraph) watchNodes(n int) (feeds []*live.Feed[rs.EntityPath, pod]) {
	byNode := live.Group(p.pods, func(_ rs.EntityPath, p pod) []rs.EntityPath { return []rs.EntityPath{p.Node} })
	check(p.graph.Start())
	for i := range n {
		feed := byNode.Feed(rs.EntityPath("nodes/" + strconv.Itoa(i)))
		must(feed.Next(context.Background())) // A feed collects changes from its first Next on.
		feeds = append(feeds, feed)
	}
	return feeds
}

func deadlines(t trial) {
	costs := inTurns(t.n, sweepDeadlines(1000), sweepDeadlines(t.scaled(1_000_000)))
	t.report("deadlines1k", costs[0])
	t.report("deadlines1M", costs[1])
}

// sweepDeadlines gives n entities a deadline each, and returns a move of the clock
// past one. The clock turns back when it has passed them all.
func sweepDeadlines(n int) func(int) {
	store := must(rs.New())
	for i := range n {
		must(store.Insert(rs.NewRow(rs.EntityPath("leases/"+strconv.Itoa(i)), rs.TimePoint{rsTick.At(int64(i + 1))}, rsCapacity.Cell(1))))
	}
	g := live.New(store)
	clock := live.NewClock(g, rsTick.At(0))
	due := live.Derive(live.Latest(g, "leases", rsCapacity, rsTick), func(tx live.Tx, _ rs.EntityPath, s live.Sample[int]) (int64, bool) {
		return s.Time, clock.Reached(tx, s.Time)
	})
	check(g.Start())
	return func(i int) {
		step := (i + 1) % (2 * n)
		now := min(step, 2*n-step)
		check(clock.Set(int64(now)))
		if step%1000 == 0 {
			check(g.Read(func(tx live.Tx) { expect(due.Len(tx) == now, "the deadlines that have passed") }))
		}
	}
}
