package live

import (
	"fmt"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// A node is what tables, groups, sorted lists and clocks have in common: a place in
// their graph.
type node struct {
	graph        *Graph
	index        int // in order of declaration, so that its inputs come before it
	kind, source string
	step         step
	dependents   []*node // those that run whenever it has changed

	name   string  // guarded by the graph's life, as is inputs
	inputs []*node // with those that its function has read

	anyChange, sizeChange signal

	runs, size int
	changes    uint64
	spent      time.Duration
}

// A step keeps one node up to date; see pass.go.
type step interface {
	// compute catches up with the node's inputs, fires the signals of the keys and
	// groups that it has changed, and returns the number of changes and of entries.
	compute() (changes, size int)
	// publish gives the changes to the node's feeds, and forgets them.
	publish()
	entries(Tx) iter.Seq2[any, any]
}

// A declaration is a call that declares a node: "Fold at main.go:42".
type declaration struct{ kind, source string }

// declaring must be called by the exported function that declares the node.
func declaring(kind string) declaration {
	_, file, line, _ := runtime.Caller(2)
	return declaration{kind, fmt.Sprintf("%s:%d", filepath.Base(file), line)}
}

func (d declaration) String() string { return d.kind + " at " + d.source }

// require panics if the declaration was given something that it cannot use.
func (d declaration) require(ok bool, given string) {
	if !ok {
		panic(misuse("%v is given %s", d, given))
	}
}

func (d declaration) requireOf(g *Graph, in *node) {
	d.require(in.graph == g, "a table or clock of another graph; nothing is shared across graphs")
}

// declare adds a node to the graph.
func (g *Graph) declare(n *node, d declaration, s step, inputs ...*node) {
	d.require(g != nil, "a nil Graph")
	for _, in := range inputs {
		d.requireOf(g, in)
	}
	g.life.Lock()
	defer g.life.Unlock()
	if g.started {
		panic(misuse("%v is declared after Start; declare every table before it", d))
	}
	n.graph, n.index, n.kind, n.source, n.step = g, len(g.nodes), d.kind, d.source, s
	g.nodes = append(g.nodes, n)
	for _, in := range inputs {
		if !slices.Contains(n.inputs, in) {
			n.inputs, in.dependents = append(n.inputs, in), append(in.dependents, n)
		}
	}
	if g.byName == nil {
		g.byName = map[string]*node{}
	}
	n.name = d.String()
	if g.byName[n.name] != nil { // it is declared in a loop or a helper
		n.name = fmt.Sprintf("%v #%d", d, n.index+1)
	}
	g.byName[n.name] = n
}

// addInput lists a node that n reads, though not all of its changes concern n.
func (n *node) addInput(in *node) {
	n.graph.life.Lock()
	defer n.graph.life.Unlock()
	if !slices.Contains(n.inputs, in) {
		n.inputs = append(n.inputs, in)
	}
}

func (n *node) rename(name string) {
	g := n.graph
	g.life.Lock()
	defer g.life.Unlock()
	switch other := g.byName[name]; {
	case g.started:
		panic(misuse("Named(%q) is called after Start", name))
	case name == "":
		panic(misuse("%s is given an empty name", n.name))
	case other != nil && other != n:
		panic(misuse("the name %q is taken by the %s at %s", name, other.kind, other.source))
	}
	delete(g.byName, n.name)
	n.name, g.byName[name] = name, n
}

// TableInfo describes a table, a [Groups], a [Sorted], a [SortedGroups] or a [Clock].
type TableInfo struct {
	// Name is the one given to Named. The default is unique, and made of Kind, such
	// as "Fold", and Source, the place of the declaration, such as "main.go:12".
	Name, Kind, Source string
	// Inputs names what it is computed from, including what its function has read so far.
	Inputs []string
	// Len is the number of entries that [Graph.Entries] yields for it.
	Len int
	// Changes counts the changes to its entries since [Graph.Start] filled it.
	Changes uint64
	// Time is the time spent computing it, estimated from samples.
	Time time.Duration
}

// Tables describes the graph's tables and clocks, in order of declaration and as of one
// commit. It may be called anywhere, and works on a graph that has failed too.
func (g *Graph) Tables() []TableInfo {
	// If the lock is refused, then a pass is the caller or is waiting for it, and so stands still.
	if g.lock != nil && g.lock.RLock() {
		defer g.lock.RUnlock()
	}
	g.life.Lock()
	defer g.life.Unlock()
	infos := make([]TableInfo, len(g.nodes))
	for i, n := range g.nodes {
		infos[i] = TableInfo{
			Name: n.name, Kind: n.kind, Source: n.source,
			Len: n.size, Changes: n.changes, Time: n.spent,
		}
		for _, in := range n.inputs {
			infos[i].Inputs = append(infos[i].Inputs, in.name)
		}
	}
	return infos
}

// Entries yields the keys and values of the table with a name, or nothing if there is no
// such table. It is for tools, which do not know the types. A [Sorted] yields its
// entries in order. A [Groups] or [SortedGroups] yields each under a [Pair] of its group
// and its key, and a [Clock] yields its timeline and its time.
func (g *Graph) Entries(tx Tx, name string) iter.Seq2[any, any] {
	tx.check(g)
	n := g.byName[name] // which no longer changes, since the graph has started
	if n == nil {
		return func(func(any, any) bool) {}
	}
	tx.readAll(n)
	return n.step.entries(tx)
}

// untyped is for a step's entries.
func untyped[K, V any](entries iter.Seq2[K, V]) iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for k, v := range entries {
			if !yield(k, v) {
				return
			}
		}
	}
}
