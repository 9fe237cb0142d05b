package main

import (
	"math"

	rs "github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

var (
	rsPod      = rs.NewComponent[pod]("pod")
	rsCapacity = rs.NewComponent[int]("capacity")
	rsTick     = rs.SequenceTimeline("tick")
	rsNow      = rsTick.At(math.MaxInt64)
)

// A clusterStore is the writing half of a cluster on a rowstore. Each write replaces
// its entity's row.
type clusterStore struct {
	store *rs.Store
	ticks int64
}

func (s *clusterStore) setCapacity(node rs.EntityPath, cpu int) {
	s.replace(node, rsCapacity.Cell(cpu))
}

func (s *clusterStore) put(name rs.EntityPath, p pod) { s.replace(name, rsPod.Cell(p)) }

func (s *clusterStore) replace(entity rs.EntityPath, cell rs.Cell) {
	s.ticks++
	row := rs.NewRow(entity, rs.TimePoint{rsTick.At(s.ticks)}, cell)
	if old, ok := s.store.LatestAt(entity, cell.Component(), rsNow); ok {
		must(s.store.Apply(rs.Add(row), rs.Remove(old)))
	} else {
		must(s.store.Insert(row))
	}
}

func (s *clusterStore) remove(name rs.EntityPath) {
	old, _ := s.store.LatestAt(name, rsPod.Name(), rsNow)
	must(s.store.Apply(rs.Remove(old)))
}

type liveCluster struct {
	clusterStore
	graph   *live.Graph
	byNode  *live.Groups[rs.EntityPath, rs.EntityPath, pod]
	busiest *live.Sorted[rs.EntityPath, nodeUse]
}

func openLiveCluster() cluster {
	store := must(rs.New())
	g := live.New(store)
	pods := live.Current(g, "pods", rsPod, rsTick)
	capacity := live.Current(g, "nodes", rsCapacity, rsTick)
	byNode := live.Group(pods, func(_ rs.EntityPath, p pod) []rs.EntityPath { return []rs.EntityPath{p.Node} })
	load := live.Fold(pods,
		func(_ rs.EntityPath, p pod) rs.EntityPath { return p.Node },
		func(cpu int, p pod, delta int) int { return cpu + delta*p.CPU })
	use := live.Join(load, capacity,
		func(node rs.EntityPath, _ int) rs.EntityPath { return node },
		func(node rs.EntityPath, load, capacity int, found bool) (nodeUse, bool) {
			return nodeUse{node, load, shareOf(load, max(capacity, 1))}, found
		})
	busiest := live.Sort(use, func(a, b live.Entry[rs.EntityPath, nodeUse]) int { return busierFirst(a.Value, b.Value) })
	check(g.Start())
	return &liveCluster{clusterStore{store: store}, g, byNode, busiest}
}

func (c *liveCluster) read(node rs.EntityPath, visit func(rs.EntityPath, pod)) []nodeUse {
	busiest := make([]nodeUse, 0, 10)
	check(c.graph.Read(func(tx live.Tx) {
		for _, e := range c.busiest.Page(tx, 0, 10) {
			busiest = append(busiest, e.Value)
		}
		for name, p := range c.byNode.Get(tx, node) {
			visit(name, p)
		}
	}))
	return busiest
}

func (c *liveCluster) dropViews() *rs.Store {
	c.graph.Close()
	return c.store
}
