package main

import (
	"encoding/binary"

	"github.com/cilium/statedb"
	"github.com/cilium/statedb/index"

	rs "github.com/rowstore-go/rowstore"
)

// A statedbCluster has a table of pods indexed by node, and one of nodes indexed by
// share. statedb has no aggregates, so a pod's write updates its nodes' loads in the
// same transaction.
type statedbCluster struct {
	db    *statedb.DB
	pods  statedb.RWTable[*statedbPod]
	nodes statedb.RWTable[*statedbNode]
}

type statedbPod struct {
	name rs.EntityPath
	pod
}

type statedbNode struct {
	name           rs.EntityPath
	load, capacity int
}

// uniqueIndex is unique, as every key ends in the name: see [statedbIndex].
func uniqueIndex[T any](name string, key func(T) index.Key) statedb.Index[T, index.Key] {
	return statedb.Index[T, index.Key]{
		Name:       name,
		Unique:     true,
		FromObject: func(obj T) index.KeySet { return index.NewKeySet(key(obj)) },
		FromKey:    func(k index.Key) index.Key { return k },
	}
}

func pathKey(p rs.EntityPath) index.Key { return index.String(string(p)) }

var (
	podsByName  = uniqueIndex("name", func(p *statedbPod) index.Key { return pathKey(p.name) })
	podsByNode  = uniqueIndex("node", func(p *statedbPod) index.Key { return pathKey(p.Node + "\x00" + p.name) })
	nodesByName = uniqueIndex("name", func(n *statedbNode) index.Key { return pathKey(n.name) })
	nodesByUse  = uniqueIndex("share", func(n *statedbNode) index.Key {
		key := binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(n.name)), ^uint64(shareOf(n.load, n.capacity)))
		return append(key, n.name...)
	})
)

// openStatedbCluster does not start the database: with no change iterator, it keeps
// no deleted objects to purge.
func openStatedbCluster() cluster {
	db, header := statedb.New(), func() []string { return nil }
	return &statedbCluster{
		db,
		must(statedb.NewTableAny(db, "pods", header, func(*statedbPod) []string { return nil }, podsByName, podsByNode)),
		must(statedb.NewTableAny(db, "nodes", header, func(*statedbNode) []string { return nil }, nodesByName, nodesByUse)),
	}
}

func (c *statedbCluster) setCapacity(node rs.EntityPath, cpu int) {
	txn := c.db.WriteTxn(c.nodes)
	c.changeNode(txn, node, func(n *statedbNode) { n.capacity = cpu })
	txn.Commit()
}

func (c *statedbCluster) put(name rs.EntityPath, p pod) {
	txn := c.db.WriteTxn(c.pods, c.nodes)
	old, had, err := c.pods.Insert(txn, &statedbPod{name, p})
	check(err)
	if had {
		c.changeNode(txn, old.Node, func(n *statedbNode) { n.load -= old.CPU })
	}
	c.changeNode(txn, p.Node, func(n *statedbNode) { n.load += p.CPU })
	txn.Commit()
}

func (c *statedbCluster) remove(name rs.EntityPath) {
	txn := c.db.WriteTxn(c.pods, c.nodes)
	old, _, err := c.pods.Delete(txn, &statedbPod{name: name})
	check(err)
	c.changeNode(txn, old.Node, func(n *statedbNode) { n.load -= old.CPU })
	txn.Commit()
}

func (c *statedbCluster) changeNode(txn statedb.WriteTxn, name rs.EntityPath, change func(*statedbNode)) {
	n := statedbNode{name: name}
	if old, _, ok := c.nodes.Get(txn, nodesByName.Query(pathKey(name))); ok {
		n = *old
	}
	change(&n)
	_, _, err := c.nodes.Insert(txn, &n)
	check(err)
}

func (c *statedbCluster) read(node rs.EntityPath, visit func(rs.EntityPath, pod)) []nodeUse {
	txn, busiest := c.db.ReadTxn(), make([]nodeUse, 0, 10)
	for n := range c.nodes.LowerBound(txn, nodesByUse.Query(index.Key{})) {
		busiest = append(busiest, nodeUse{n.name, n.load, shareOf(n.load, n.capacity)})
		if len(busiest) == 10 {
			break
		}
	}
	for p := range c.pods.Prefix(txn, podsByNode.Query(pathKey(node+"\x00"))) {
		visit(p.name, p.pod)
	}
	return busiest
}
