package live

import (
	"math"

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
	return latest(declaring("Current"), g, root, c, tl, func(s Sample[T]) T { return s.Value })
}

// A Sample is a component's value, with the entity and the time that it was written for.
type Sample[T any] struct {
	Entity rowstore.EntityPath
	Time   int64
	Value  T
}

// Latest is [Current] with each value's time. A static value has the time [math.MinInt64].
func Latest[T any](g *Graph, root rowstore.EntityPath, c rowstore.Component[T], tl rowstore.Timeline) *Table[rowstore.EntityPath, Sample[T]] {
	return latest(declaring("Latest"), g, root, c, tl, func(s Sample[T]) Sample[T] { return s })
}

// latest keeps no history: the store says which row is an entity's latest.
func latest[T, V any](d declaration, g *Graph, root rowstore.EntityPath, c rowstore.Component[T], tl rowstore.Timeline, view func(Sample[T]) V) *Table[rowstore.EntityPath, V] {
	out := newKeyed(newTable[rowstore.EntityPath, V](g, d))
	s := new(entitySource[T])
	s.attach(&out.node, root, c, tl)
	out.update = func() {
		s.forEachTouched(func(t touch) {
			var value V
			row, has := g.store.LatestAt(t.entity, c.Name(), tl.At(math.MaxInt64))
			if has {
				p := precedenceOf(row, tl)
				if t.highest.isBelow(p) {
					return // that row neither came nor was uncovered, so it was the latest already
				}
				value = view(Sample[T]{t.entity, p.time, s.valueOf(row)})
			}
			out.set(t.entity, value, has)
		})
	}
	return out.Table
}

// At is [Latest] at the time of a clock, on the clock's timeline. It shows the past, or
// holds back values that were written for the future.
//
// A commit costs O(log n) for each entity whose c it touches. Moving the clock costs as
// much for each entity that has a row of c between the two times.
func At[T any](g *Graph, root rowstore.EntityPath, c rowstore.Component[T], clock *Clock) *Table[rowstore.EntityPath, Sample[T]] {
	d := declaring("At")
	clock.checkArgument(d, g)
	out, tl := newTable[rowstore.EntityPath, Sample[T]](g, d), clock.timeline
	s := new(entitySource[T])
	s.attach(&out.node, root, c, tl)

	// This is a Derive over a private table of the entities that have rows, in which an
	// entity changes whenever its rows do.
	entities := newKeyed(&Table[rowstore.EntityPath, struct{}]{node: node{graph: g}, equal: func(_, _ *struct{}) bool { return false }})
	deriveInto(out, entities.Table, func(tx Tx, entity rowstore.EntityPath, _ struct{}) (Sample[T], bool) {
		q := rowstore.Query{Entity: entity, Component: c.Name()}
		// The value stands until the clock passes the nearest row on either side.
		wakeAtFirst := func(during rowstore.TimeRange, descending bool) {
			q.During, q.Descending = during, descending
			for row := range g.store.Rows(q) {
				t, _ := row.Time(tl)
				clock.Reached(tx, t)
				return
			}
		}
		wakeAtFirst(tl.Until(clock.now), true)
		if clock.now < math.MaxInt64 {
			wakeAtFirst(tl.Since(clock.now+1), false)
		}
		row, has := g.store.LatestAt(entity, c.Name(), tl.At(clock.now))
		if !has {
			return Sample[T]{}, false
		}
		return Sample[T]{entity, precedenceOf(row, tl).time, s.valueOf(row)}, true
	})
	out.addInput(&clock.node)
	derive := out.update
	out.update = func() {
		s.forEachTouched(func(t touch) {
			_, has := g.store.LatestAt(t.entity, c.Name(), tl.At(math.MaxInt64))
			has = has || g.store.Count(rowstore.Query{Entity: t.entity, Component: c.Name(), During: tl.All()}) > 0
			entities.set(t.entity, struct{}{}, has)
		})
		derive()
		entities.publish()
	}
	return out
}

// An entitySource is a source with one entry for each entity.
type entitySource[T any] struct {
	source[T]
	touched touched
}

// forEachTouched calls f once for each entity whose value may have changed.
func (s *entitySource[T]) forEachTouched(f func(touch)) {
	if s.node.graph.pass.filling {
		s.checkType()
		for _, entity := range s.entities() {
			f(touch{entity, precedence{tier: static + 1}})
		}
	}
	for _, e := range s.events {
		if p := precedenceOf(e.Row, s.timeline); p.tier != offTimeline {
			s.touched.add(e.Row.Entity(), p)
		}
	}
	for _, t := range s.touched.list {
		f(t)
	}
	s.events = recycle(s.events, s.node.size)
	s.touched.reset(s.node.size)
}
