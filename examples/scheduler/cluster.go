package main

import (
	"cmp"
	"strconv"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

type path = rowstore.EntityPath

// A Pod asks for some CPUs. Node is empty until it has been placed.
type Pod struct {
	CPU  int
	Node path
}

// A usage is how many CPUs a node has given out, and how many it has.
type usage struct{ load, capacity int }

func (u usage) free() int { return u.capacity - u.load }

var (
	tick     = rowstore.SequenceTimeline("tick")
	podSpec  = rowstore.NewComponent[Pod]("pod")
	capacity = rowstore.NewComponent[int]("capacity")
)

// A cluster is a store of pods and nodes, and all that is derived from them.
type cluster struct {
	store *rowstore.Store
	ticks int64 // used only inside Update

	graph    *live.Graph
	pods     *live.Table[path, Pod]
	byNode   *live.Groups[path, path, Pod]
	nodes    *live.Table[path, usage]
	roomiest *live.Sorted[path, usage]
	homeless *live.Table[path, Pod] // not yet placed, or on a node that has gone
}

func newCluster() (*cluster, error) {
	// History is capped, but each pod's and node's latest row is spared.
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(10_000), ProtectLatest: 1}))
	if err != nil {
		return nil, err
	}
	g := live.New(store)
	c := &cluster{store: store, graph: g}
	nodeOf := func(_ path, p Pod) path { return p.Node }

	c.pods = live.Current(g, "pods", podSpec, tick)
	capacities := live.Current(g, "nodes", capacity, tick)
	c.byNode = live.Group(c.pods, func(_ path, p Pod) []path { return []path{p.Node} })
	load := live.Fold(c.pods, nodeOf, func(cpu int, p Pod, delta int) int { return cpu + delta*p.CPU })
	c.nodes = live.Join(capacities, load,
		func(node path, _ int) path { return node },
		func(_ path, cpus, load int, _ bool) (usage, bool) { return usage{load, cpus}, true }) // an idle node has no load
	c.roomiest = live.Sort(c.nodes, func(a, b live.Entry[path, usage]) int {
		return cmp.Or(cmp.Compare(b.Value.free(), a.Value.free()), cmp.Compare(a.Key, b.Key))
	})
	c.homeless = live.Join(c.pods, capacities, nodeOf, func(_ path, p Pod, _ int, found bool) (Pod, bool) { return p, !found })
	return c, g.Start()
}

// now returns the next tick. Taken inside Update, ticks rise with the commits, so no
// row is late.
func (c *cluster) now() rowstore.TimePoint {
	c.ticks++
	return rowstore.TimePoint{tick.At(c.ticks)}
}

// set gives n entities below root the same cell, in one commit.
func (c *cluster) set(root path, n int, cell rowstore.Cell) error {
	_, err := c.store.Update(func(rowstore.Reader) (diffs []rowstore.StoreDiff, _ error) {
		at := c.now()
		for i := range n {
			diffs = append(diffs, rowstore.Add(rowstore.NewRow(root.Child(strconv.Itoa(i+1)), at, cell)))
		}
		return diffs, nil
	})
	return err
}

// remove takes away the pods or nodes at and below root, and keeps their history.
func (c *cluster) remove(root path) error {
	_, err := c.store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
		return rowstore.ClearSubtree(r, root, c.now()), nil
	})
	return err
}

// place puts a homeless pod on the node with the most room, if it fits there. Inside
// Update no other write can come between the look at the tables and the new row. So
// however many schedulers race, no node is overcommitted and no pod is placed twice.
func (c *cluster) place(name path) error {
	_, err := c.store.Update(func(rowstore.Reader) (diffs []rowstore.StoreDiff, err error) {
		err = c.graph.Read(func(tx live.Tx) {
			p, homeless := c.homeless.Get(tx, name)
			best := c.roomiest.Page(tx, 0, 1)
			fits := len(best) > 0 && best[0].Value.free() >= p.CPU
			if homeless && fits {
				diffs = append(diffs, rowstore.Add(rowstore.NewRow(name, c.now(), podSpec.Cell(Pod{p.CPU, best[0].Key}))))
			}
		})
		return diffs, err
	})
	return err
}
