package main

import (
	"strings"
	"sync"

	"github.com/google/btree"

	rs "github.com/rowstore-go/rowstore"
)

// A handCluster keeps everything in one view under one lock, with one struct a node.
// Like live tables, it is right through late rows, clears, deletions and GC, since
// it asks the store for the latest value of each entity that it hears of.
type handCluster struct {
	clusterStore
	reg *rs.Registration

	mu      sync.RWMutex
	pods    map[rs.EntityPath]pod
	nodes   map[rs.EntityPath]*handNode
	busiest *btree.BTreeG[nodeUse] // the nodes that have pods and a capacity
}

type handNode struct {
	pods           map[rs.EntityPath]struct{}
	load, capacity int
}

func openHandCluster() cluster {
	c := &handCluster{
		clusterStore: clusterStore{store: must(rs.New())},
		pods:         map[rs.EntityPath]pod{},
		nodes:        map[rs.EntityPath]*handNode{},
		busiest:      btree.NewG(16, func(a, b nodeUse) bool { return busierFirst(a, b) < 0 }),
	}
	c.reg = must(c.store.RegisterView(c))
	return c
}

func (c *handCluster) OnEvents(events []rs.StoreEvent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var last rs.EntityPath
	for i := range events {
		entity := events[i].Row.Entity()
		switch {
		case entity == last: // the other half of a replacement
		case strings.HasPrefix(string(entity), "pods/"):
			c.refreshPod(entity)
		case strings.HasPrefix(string(entity), "nodes/"):
			capacity, _ := rsCapacity.LatestAt(c.store, entity, rsNow)
			c.changeNode(entity, func(n *handNode) { n.capacity = capacity })
		}
		last = entity
	}
}

func (c *handCluster) refreshPod(name rs.EntityPath) {
	old, had := c.pods[name]
	p, has := rsPod.LatestAt(c.store, name, rsNow)
	if had == has && old == p {
		return
	}
	if had {
		c.changeNode(old.Node, func(n *handNode) {
			delete(n.pods, name)
			n.load -= old.CPU
		})
	}
	if !has {
		delete(c.pods, name)
		return
	}
	c.pods[name] = p
	c.changeNode(p.Node, func(n *handNode) {
		n.pods[name] = struct{}{}
		n.load += p.CPU
	})
}

func (c *handCluster) changeNode(name rs.EntityPath, change func(*handNode)) {
	n := c.nodes[name]
	if n == nil {
		n = &handNode{pods: map[rs.EntityPath]struct{}{}}
		c.nodes[name] = n
	}
	if len(n.pods) > 0 && n.capacity > 0 {
		c.busiest.Delete(nodeUse{name, n.load, shareOf(n.load, n.capacity)})
	}
	change(n)
	switch {
	case len(n.pods) > 0 && n.capacity > 0:
		c.busiest.ReplaceOrInsert(nodeUse{name, n.load, shareOf(n.load, n.capacity)})
	case len(n.pods) == 0 && n.capacity == 0:
		delete(c.nodes, name)
	}
}

func (c *handCluster) read(node rs.EntityPath, visit func(rs.EntityPath, pod)) []nodeUse {
	c.mu.RLock()
	defer c.mu.RUnlock()
	busiest := make([]nodeUse, 0, 10)
	c.busiest.Ascend(func(u nodeUse) bool {
		busiest = append(busiest, u)
		return len(busiest) < 10
	})
	if n := c.nodes[node]; n != nil {
		for name := range n.pods {
			visit(name, c.pods[name])
		}
	}
	return busiest
}

func (c *handCluster) dropViews() *rs.Store {
	c.reg.Unregister()
	return c.store
}
