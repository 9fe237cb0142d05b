package main

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// These are short, so that the example is soon over.
const beatEvery, staleAfter = 100 * time.Millisecond, 500 * time.Millisecond

type path = rowstore.EntityPath

// A Pod asks for some CPUs. Node is empty until it has been placed.
type Pod struct {
	CPU    int
	Labels map[string]string
	Node   path
}

// A Service selects the pods that have all of some labels. With none, it selects nothing.
type Service struct{ Selector map[string]string }

// Current values are static rows, of which the newest wins. A timeline of ticks counted
// in memory would start again after a restart, and every new row would then be late.
// Only heartbeats have a time.
var (
	podSpec     = rowstore.NewComponent[Pod]("pod")
	serviceSpec = rowstore.NewComponent[Service]("service")
	capacity    = rowstore.NewComponent[int]("capacity") // a node's CPUs
	quota       = rowstore.NewComponent[int]("quota")    // the CPUs that an entity's children may ask for
	heartbeat   = rowstore.NewComponent[bool]("heartbeat")
	wall        = rowstore.TimestampTimeline("wall")
	static      rowstore.Timeline
)

// A cluster is a store of pods, nodes and services, and all that is derived from them.
type cluster struct {
	store *rowstore.Store
	graph *live.Graph
	now   *live.Clock

	pods      *live.Table[path, Pod]
	byNode    *live.Groups[path, path, Pod]
	requested *live.Table[path, int]  // CPUs, by the pods' parent
	roomiest  *live.Sorted[path, int] // the ready nodes, by free CPUs
	homeless  *live.Table[path, Pod]  // not yet placed, or on a node that is not ready
	placeable *live.Table[path, Pod]  // homeless, and there is room for it
	endpoints *live.Table[path, int]  // how many running pods each service selects
}

// options are what the cluster's store must be opened with. The retention caps history,
// and spares current values and each node's last heartbeat.
func (c *cluster) options() []rowstore.Option {
	return []rowstore.Option{
		rowstore.WithRule(c.enforceQuotas),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(10_000), ProtectLatest: 1}),
	}
}

// start declares the tables, and fills them from whatever the store holds.
func (c *cluster) start(store *rowstore.Store) error {
	g, started := live.New(store), time.Now()
	c.store, c.graph, c.now = store, g, live.NewClock(g, wall.AtTime(started))
	nodeOf := func(_ path, p Pod) path { return p.Node }
	sumCPU := func(sum int, p Pod, delta int) int { return sum + delta*p.CPU }

	c.pods = live.Current(g, "pods", podSpec, static).Named("pods")
	c.byNode = live.Group(c.pods, func(_ path, p Pod) []path { return []path{p.Node} }).Named("pods by node")
	c.requested = live.Fold(c.pods, func(name path, _ Pod) path { return name.Parent() }, sumCPU).Named("requested")

	// After a restart every heartbeat is old, so each node gets time to send a new one.
	beats := live.Latest(g, "nodes", heartbeat, wall).Named("heartbeats")
	ready := live.Derive(live.Current(g, "nodes", capacity, static).Named("capacity"), func(tx live.Tx, node path, cpus int) (int, bool) {
		beat, ok := beats.Get(tx, node)
		return cpus, ok && !c.now.Reached(tx, max(beat.Time, started.UnixNano())+int64(staleAfter))
	}).Named("ready")
	load := live.Fold(c.pods, nodeOf, sumCPU).Named("load")
	free := live.Derive(ready, func(tx live.Tx, node path, cpus int) (int, bool) {
		used, _ := load.Get(tx, node)
		return cpus - used, true
	}).Named("free")
	c.roomiest = live.Sort(free, func(a, b live.Entry[path, int]) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Key, b.Key))
	}).Named("roomiest")

	// Whatever reads roomiest runs again when any node changes, so ask once for each
	// size of pod, and not for each pod.
	c.homeless = live.Join(c.pods, ready, nodeOf, func(_ path, p Pod, _ int, found bool) (Pod, bool) { return p, !found }).Named("homeless")
	size := func(_ path, p Pod) int { return p.CPU }
	fits := live.Derive(live.Fold(c.homeless, size, count).Named("sizes"), func(tx live.Tx, cpus, _ int) (bool, bool) {
		best := c.roomiest.Page(tx, 0, 1)
		return len(best) > 0 && best[0].Value >= cpus, true
	}).Named("fits")
	c.placeable = live.Join(c.homeless, fits, size, func(_ path, p Pod, fits, _ bool) (Pod, bool) { return p, fits }).Named("placeable")

	running := live.Join(c.pods, ready, nodeOf, func(_ path, p Pod, _ int, found bool) (Pod, bool) { return p, found }).Named("running")
	selected := selectPods(live.Current(g, "services", serviceSpec, static).Named("services"), running)
	c.endpoints = live.Fold(selected, func(k live.Pair[path, path], _ path) path { return k.Right }, count).Named("endpoints")
	return g.Start()
}

func count[V any](n int, _ V, delta int) int { return n + delta }

// selectPods pairs each pod with each service that selects it, and gives the pod's node.
// A service is filed under one of its labels, so a change to it concerns only the pods
// that have that label.
func selectPods(services *live.Table[path, Service], pods *live.Table[path, Pod]) *live.Table[live.Pair[path, path], path] {
	type label struct{ key, value string }
	byLabel := live.Group(services, func(_ path, s Service) []label {
		if len(s.Selector) == 0 {
			return nil
		}
		key := slices.Min(slices.Collect(maps.Keys(s.Selector)))
		return []label{{key, s.Selector[key]}}
	}).Named("services by label")
	return live.Expand(pods, func(tx live.Tx, _ path, p Pod, emit func(service, node path)) {
		for key, value := range p.Labels {
			for name, s := range byLabel.Get(tx, label{key, value}) {
				if s.selects(p) {
					emit(name, p.Node)
				}
			}
		}
	}).Named("selected")
}

func (s Service) selects(p Pod) bool {
	for key, want := range s.Selector {
		if got, ok := p.Labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}
