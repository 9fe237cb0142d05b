package live

import (
	"fmt"
	"math"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// Current declares the table of each entity at or below root that has a value of c,
// and that value: what [rowstore.Component.LatestAt] gives at the end of tl. The
// root "" is the whole store, and the zero Timeline gives static values only.
//
// So a late row changes nothing, a clear takes its entity out, a static value wins
// over every timed one, and removing the latest row brings back the one before.
//
// A commit costs O(1) an event, and O(log n) for each entity whose c it touches.
func Current[T any](g *Graph, root rowstore.EntityPath, c rowstore.Component[T], tl rowstore.Timeline) *Table[rowstore.EntityPath, T] {
	name := nameAtCaller("Current")
	if g == nil {
		panic(misuse("%s is given a nil Graph", name))
	}
	s := &source[T]{root: string(root.Clean()), component: c, timeline: tl, out: newTable[rowstore.EntityPath, T](g)}
	g.declare(step{name, s.run}, s.out)
	return s.out
}

// A source keeps a table of current values. It holds no history: the store says
// which row is an entity's latest.
type source[T any] struct {
	root      string // clean
	component rowstore.Component[T]
	timeline  rowstore.Timeline
	out       *Table[rowstore.EntityPath, T]

	readable rowstore.DataType // the last type that component was found to read
	touched  touched
}

func (s *source[T]) run(c *commit) error {
	if c.events == nil {
		return s.fill(c.store, c.entities)
	}
	for i := range c.events {
		if err := s.note(c.store, &c.events[i]); err != nil {
			return err
		}
	}
	for _, t := range s.touched.list {
		row, ok := s.latest(c.store, t.entity)
		if ok && t.highest.isBelow(s.precedenceOf(row)) {
			continue // that row neither came nor was uncovered, so it was the latest already
		}
		if err := s.put(t.entity, row, ok); err != nil {
			return err
		}
	}
	s.touched.reset()
	return nil
}

func (s *source[T]) fill(store rowstore.Reader, entities []rowstore.EntityPath) error {
	if err := s.component.CheckType(store); err != nil {
		return err
	}
	for _, entity := range entities {
		if !s.covers(entity) {
			continue
		}
		row, ok := s.latest(store, entity)
		if err := s.put(entity, row, ok); err != nil {
			return err
		}
	}
	return nil
}

// note checks an event's type, and lists its entity if the value there may have changed.
func (s *source[T]) note(store rowstore.Reader, e *rowstore.StoreEvent) error {
	cell, ok := e.Row.Cell(s.component.Name())
	if !ok {
		return nil
	}
	if e.Kind == rowstore.Addition && cell.Len() > 0 && !cell.Type().Equal(s.readable) {
		if err := s.checkType(store, cell); err != nil {
			return err
		}
	}
	entity := e.Row.Entity()
	if p := s.precedenceOf(e.Row); p.tier != offTimeline && s.covers(entity) {
		s.touched.add(entity, p)
	}
	return nil
}

func (s *source[T]) checkType(store rowstore.Reader, cell rowstore.Cell) error {
	if _, err := s.component.Decode(cell); err != nil {
		// The store has the last word, since the row may have left in the same commit.
		return s.component.CheckType(store)
	}
	s.readable = cell.Type()
	return nil
}

// covers is EntityPath.Contains for paths that are known to be clean.
func (s *source[T]) covers(entity rowstore.EntityPath) bool {
	below, ok := strings.CutPrefix(string(entity), s.root)
	return ok && (s.root == "" || below == "" || below[0] == '/')
}

func (s *source[T]) latest(store rowstore.Reader, entity rowstore.EntityPath) (rowstore.Row, bool) {
	return store.LatestAt(entity, s.component.Name(), s.timeline.At(math.MaxInt64))
}

// put gives an entity the value in its latest row, if it has one.
func (s *source[T]) put(entity rowstore.EntityPath, latest rowstore.Row, has bool) error {
	c := s.out.byKey.Get(entity)
	if !has {
		s.out.remove(c)
		return nil
	}
	value, ok := s.component.Get(latest)
	if !ok { // the type is right, so its UnmarshalBinary has failed
		cell, _ := latest.Cell(s.component.Name())
		_, err := s.component.Decode(cell)
		return fmt.Errorf("row %v at %.200q: %w", latest.ID(), string(entity), err)
	}
	s.out.put(c, entity, value, true)
	return nil
}

func (s *source[T]) precedenceOf(row rowstore.Row) precedence {
	if time, ok := row.Time(s.timeline); ok {
		return precedence{timed, time, row.ID()}
	}
	if row.IsStatic() {
		return precedence{tier: static, id: row.ID()}
	}
	return precedence{tier: offTimeline}
}
