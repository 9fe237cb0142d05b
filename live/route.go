package live

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// A source is what the tables that read the store have in common.
type source[T any] struct {
	inbox
	component rowstore.Component[T]
	timeline  rowstore.Timeline
}

// An inbox collects the events of a commit that concern one source.
type inbox struct {
	node   *node
	root   string // clean
	events []*rowstore.StoreEvent
}

// A route leads from a component's name to its sources.
type route struct {
	name    rowstore.ComponentName
	byRoot  map[string][]*inbox
	lengths []int // of the roots, in order

	checks   map[reflect.Type]func(rowstore.Cell) bool // one for each Go type that it is read as
	readable rowstore.DataType                         // the last type that passed them all
}

// attach has the events at or below root sent to a source whose node has been declared.
func (s *source[T]) attach(n *node, root rowstore.EntityPath, c rowstore.Component[T], tl rowstore.Timeline) {
	s.node, s.root, s.component, s.timeline = n, string(root.Clean()), c, tl
	g := n.graph
	g.life.Lock()
	defer g.life.Unlock()
	if g.routes == nil {
		g.routes = map[rowstore.ComponentName]*route{}
	}
	r := g.routes[c.Name()]
	if r == nil {
		r = &route{name: c.Name(), byRoot: map[string][]*inbox{}, checks: map[reflect.Type]func(rowstore.Cell) bool{}}
		g.routes[c.Name()] = r
	}
	r.byRoot[s.root] = append(r.byRoot[s.root], &s.inbox)
	if i, found := slices.BinarySearch(r.lengths, len(s.root)); !found {
		r.lengths = slices.Insert(r.lengths, i, len(s.root))
	}
	if t := reflect.TypeFor[T](); r.checks[t] == nil {
		r.checks[t] = func(cell rowstore.Cell) bool {
			g.pass.node = n
			_, err := c.Decode(cell)
			if err != nil {
				s.checkType() // the store has the last word, since the row may have left in the same commit
			}
			return err == nil
		}
	}
}

// route gives each event to the sources that it concerns, and schedules them.
func (g *Graph) route(events []rowstore.StoreEvent) {
	r := g.lastRoute
	for i := range events {
		e := &events[i]
		for cell := range e.Row.Cells() {
			if name := cell.Component(); r == nil || r.name != name {
				r = g.routes[name]
			}
			if r != nil {
				if e.Kind == rowstore.Addition && cell.Len() > 0 && !cell.Type().Equal(r.readable) {
					g.pass.row = e.Row
					r.check(cell)
					g.pass.row = rowstore.Row{}
				}
				r.deliver(e)
			}
		}
	}
	g.lastRoute = r
}

func (r *route) check(cell rowstore.Cell) {
	readable := true
	for _, check := range r.checks {
		readable = check(cell) && readable
	}
	if readable {
		r.readable = cell.Type()
	}
}

func (r *route) deliver(e *rowstore.StoreEvent) {
	path := string(e.Row.Entity())
	for _, n := range r.lengths {
		if n > len(path) {
			return
		}
		if isAncestor(path, n) {
			for _, in := range r.byRoot[path[:n]] {
				in.events = append(in.events, e)
				in.node.schedule()
			}
		}
	}
}

// isAncestor reports whether the first n bytes of a clean path are the path itself or one above it.
func isAncestor(path string, n int) bool { return n == 0 || n == len(path) || path[n] == '/' }

// checkType stops the graph if any row of the store holds a type that the source cannot read.
func (s *source[T]) checkType() {
	if err := s.component.CheckType(s.node.graph.store); err != nil {
		panic(failure{err})
	}
}

// A census lists a store's entities for a fill. It walks each subtree once, however many
// sources share it.
type census struct {
	store  rowstore.Reader
	all    []rowstore.EntityPath // in order
	byRoot map[string]map[rowstore.ComponentName][]rowstore.EntityPath
}

func newCensus(r rowstore.Reader) *census {
	return &census{r, r.Entities(), map[string]map[rowstore.ComponentName][]rowstore.EntityPath{}}
}

// below returns the entities at or below root, by the components that they have.
func (c *census) below(root string) map[rowstore.ComponentName][]rowstore.EntityPath {
	if found := c.byRoot[root]; found != nil {
		return found
	}
	found := map[rowstore.ComponentName][]rowstore.EntityPath{}
	first, _ := slices.BinarySearch(c.all, rowstore.EntityPath(root))
	for _, entity := range c.all[first:] {
		if !strings.HasPrefix(string(entity), root) {
			break
		}
		if isAncestor(string(entity), len(root)) {
			for _, name := range c.store.Components(entity) {
				found[name] = append(found[name], entity)
			}
		}
	}
	c.byRoot[root] = found
	return found
}

// entities returns those that may have a value for the source, when the graph is being filled.
func (s *source[T]) entities() []rowstore.EntityPath {
	return s.node.graph.pass.census.below(s.root)[s.component.Name()]
}

// valueOf returns the value in a row that is known to have one.
func (s *source[T]) valueOf(row rowstore.Row) T {
	p := &s.node.graph.pass
	p.row = row
	value, ok := s.component.Get(row)
	if !ok { // the type is right, so its UnmarshalBinary has failed
		cell, _ := row.Cell(s.component.Name())
		_, err := s.component.Decode(cell)
		panic(failure{err})
	}
	p.row = rowstore.Row{}
	return value
}
