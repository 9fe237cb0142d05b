package views

import (
	"iter"
	"slices"
	"sync"

	"github.com/google/btree"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// An EntityTree arranges entities by path, and counts the rows at and below
// each. A node appears with the first row at or below it, and goes with the
// last; only the root, "", is always there. It is safe for concurrent use.
//
// It keeps no rows, so its memory grows only with nodes and their components.
// Paths that it is given need not be clean, and those that it returns are.
type EntityTree struct {
	mu    sync.Mutex
	root  treeNode
	nodes shrinkmap.Map[rowstore.EntityPath, *treeNode] // all but the root
}

// A Node is one path in an [EntityTree], with all of its children.
type Node struct {
	Children    []rowstore.EntityPath // full paths, sorted; the caller's to keep
	Rows        int                   // at this very path
	SubtreeRows int                   // at this path or below it
}

// A NodeInfo is one path in an [EntityTree], without the list of its children.
type NodeInfo struct {
	Path        rowstore.EntityPath
	NumChildren int
	Rows        int // at this very path
	SubtreeRows int // at this path or below it
}

type treeNode struct {
	parent      *treeNode
	subtreeRows int
	rows        int
	components  componentTally
	room        [2]componentRows // holds the first components, which saves a cache miss
	path        rowstore.EntityPath
	children    *btree.BTreeG[*treeNode] // by path; nil if there are none
}

const treeDegree = 16

// treeFreeList keeps nothing, and spares each set of children a list of its own.
var treeFreeList = btree.NewFreeListG[*treeNode](0)

// NewEntityTree returns a tree that has only its root.
func NewEntityTree() *EntityTree { return &EntityTree{} }

// OnEvents implements [rowstore.StoreView]. An event costs O(depth), plus a
// look-up for each of its row's components. A node that comes or goes adds
// O(log siblings), and a component that does, O(components at that node).
func (t *EntityTree) OnEvents(events []rowstore.StoreEvent) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range events {
		switch e := &events[i]; e.Kind {
		case rowstore.Addition:
			t.add(e.Row)
		case rowstore.Deletion:
			t.remove(e.Row)
		}
	}
}

func (t *EntityTree) add(row rowstore.Row) {
	n := t.ensure(row.Entity())
	n.rows++
	n.components.add(row)
	for ; n != nil; n = n.parent {
		n.subtreeRows++
	}
}

func (t *EntityTree) remove(row rowstore.Row) {
	n := t.find(row.Entity())
	if n == nil || n.rows == 0 {
		return
	}
	n.rows--
	n.components.remove(row)
	for ; n != nil; n = n.parent {
		if n.subtreeRows--; n.subtreeRows == 0 && n.parent != nil {
			t.unlink(n)
		}
	}
}

// find returns the node at a clean path, or nil.
func (t *EntityTree) find(path rowstore.EntityPath) *treeNode {
	if path == "" {
		return &t.root
	}
	return t.nodes.Get(path)
}

// ensure returns the node at a clean path, making it and its ancestors if need be.
func (t *EntityTree) ensure(path rowstore.EntityPath) *treeNode {
	if n := t.find(path); n != nil {
		return n
	}
	parent := t.ensure(path.Parent())
	if parent.children == nil {
		parent.children = btree.NewWithFreeListG(treeDegree, (*treeNode).less, treeFreeList)
	}
	n := &treeNode{parent: parent, path: path}
	n.components = n.room[:0]
	parent.children.ReplaceOrInsert(n)
	t.nodes.Set(path, n)
	return n
}

func (t *EntityTree) unlink(n *treeNode) {
	t.nodes.Delete(n.path)
	if n.parent.children.Delete(n); n.parent.children.Len() == 0 {
		n.parent.children = nil
	}
}

// Node returns the node at a path, and whether there is one. It costs
// O(children); where they may be many, use [EntityTree.Info] and
// [EntityTree.Children].
func (t *EntityTree) Node(path rowstore.EntityPath) (Node, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.find(path.Clean())
	if n == nil {
		return Node{}, false
	}
	node := Node{Rows: n.rows, SubtreeRows: n.subtreeRows}
	if n.children != nil {
		node.Children = make([]rowstore.EntityPath, 0, n.children.Len())
		n.children.Ascend(func(child *treeNode) bool {
			node.Children = append(node.Children, child.path)
			return true
		})
	}
	return node, true
}

// Info returns the counts at a path, and whether there is a node there, in O(1).
func (t *EntityTree) Info(path rowstore.EntityPath) (NodeInfo, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.find(path.Clean())
	if n == nil {
		return NodeInfo{}, false
	}
	return n.info(), true
}

// Children returns a page of a node's children: the first limit of those whose
// full paths sort after after. Pass "" for the first page, and then the last
// Path of the page before, which keeps its place even if that child has gone.
// It returns none if limit <= 0, and costs O(log children) plus O(1) a result.
func (t *EntityTree) Children(parent, after rowstore.EntityPath, limit int) []NodeInfo {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.find(parent.Clean())
	if n == nil || n.children == nil || limit <= 0 {
		return nil
	}
	var page []NodeInfo
	from := &treeNode{path: after.Clean()}
	n.children.AscendGreaterOrEqual(from, func(child *treeNode) bool {
		if child.path != from.path {
			page = append(page, child.info())
		}
		return len(page) < limit
	})
	return page
}

// Components returns the components in the rows at a path, cleared ones too,
// sorted. Rows below the path play no part. It costs O(1) a result.
func (t *EntityTree) Components(path rowstore.EntityPath) []rowstore.ComponentName {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.find(path.Clean())
	if n == nil {
		return nil
	}
	return n.components.names()
}

// Walk yields the node at root and all those below it, each before its children
// and those in order. Paths are thus compared part by part: "cam1/x" comes
// before "cam1-old", though as a string it sorts after.
//
// The loop sees the tree as it was when it began, and its body may write to the
// store. For that it first copies the subtree, in O(nodes), however soon it stops.
func (t *EntityTree) Walk(root rowstore.EntityPath) iter.Seq[NodeInfo] {
	return func(yield func(NodeInfo) bool) {
		slices.Values(t.subtree(root))(yield)
	}
}

func (t *EntityTree) subtree(root rowstore.EntityPath) []NodeInfo {
	t.mu.Lock()
	defer t.mu.Unlock()
	var nodes []NodeInfo
	var visit func(*treeNode) bool
	visit = func(n *treeNode) bool {
		nodes = append(nodes, n.info())
		if n.children != nil {
			n.children.Ascend(visit)
		}
		return true
	}
	if n := t.find(root.Clean()); n != nil {
		visit(n)
	}
	return nodes
}

func (n *treeNode) less(other *treeNode) bool { return n.path < other.path }

func (n *treeNode) info() NodeInfo {
	info := NodeInfo{Path: n.path, Rows: n.rows, SubtreeRows: n.subtreeRows}
	if n.children != nil {
		info.NumChildren = n.children.Len()
	}
	return info
}
