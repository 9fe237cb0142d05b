package inspect

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// AddGraph shows a graph's tables under a name, whether or not it has started. It adds
// nothing to the cost of a write. A nil graph, and a name that is empty, not UTF-8 or
// already added, get [rowstore.ErrInvalidArgument].
func (in *Inspector) AddGraph(name string, g *live.Graph) error {
	switch {
	case name == "" || !utf8.ValidString(name):
		return fmt.Errorf("inspect: graph name %q is empty or not UTF-8: %w", name, rowstore.ErrInvalidArgument)
	case g == nil:
		return fmt.Errorf("inspect: graph %q is nil: %w", name, rowstore.ErrInvalidArgument)
	case !in.added.add(name, g):
		return fmt.Errorf("inspect: graph name %q is taken: %w", name, rowstore.ErrInvalidArgument)
	}
	return nil
}

type namedGraph struct {
	name string
	*live.Graph
}

// A graphList holds graphs in the order in which they were added.
type graphList struct {
	mu     sync.Mutex
	graphs []namedGraph
}

func (l *graphList) add(name string, g *live.Graph) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.graphs, func(g namedGraph) bool { return g.name == name }) {
		return false
	}
	l.graphs = append(l.graphs, namedGraph{name, g})
	return true
}

func (l *graphList) all() []namedGraph {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.graphs
}

type graphsJSON struct {
	Graphs []graphJSON `json:"graphs"`
}

type graphJSON struct {
	Name   string          `json:"name"`
	Error  string          `json:"error"`
	Tables []tableInfoJSON `json:"tables"`
}

type tableInfoJSON struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	Source  string   `json:"source"`
	Inputs  []string `json:"inputs"`
	Len     int      `json:"len"`
	Changes uint64   `json:"changes"`
	Seconds float64  `json:"seconds"`
}

func (in *Inspector) graphs(*params) any {
	out := graphsJSON{[]graphJSON{}}
	for _, g := range in.added.all() {
		graph := graphJSON{Name: g.name, Error: errorText(whyStopped(g.Graph)), Tables: []tableInfoJSON{}}
		for _, t := range g.Tables() {
			inputs := make([]string, len(t.Inputs))
			for i, name := range t.Inputs {
				inputs[i] = tableName(name)
			}
			graph.Tables = append(graph.Tables, tableInfoJSON{tableName(t.Name), t.Kind, t.Source, inputs, t.Len, t.Changes, t.Time.Seconds()})
		}
		out.Graphs = append(out.Graphs, graph)
	}
	return out
}

// whyStopped returns nil if g is running.
func whyStopped(g *live.Graph) error {
	if err := g.Err(); err != nil {
		return err
	}
	return g.Read(func(live.Tx) {})
}

// tableName is a table's name as JSON can carry it, and as api/table takes it.
func tableName(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return keyOf(name)
}

// errorText has room for the stack of a panic.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	text := err.Error()
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
