package live

import (
	"math"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// Rows declares the table of every value of c on tl, for the entities at or below root,
// under the ids of their rows. It holds what [rowstore.Component.Range] yields, so static
// rows and clears are left out. A row that is deleted or collected leaves the table.
//
// A row costs O(log n), or O(1) if its time is the latest so far.
func Rows[T any](g *Graph, root rowstore.EntityPath, c rowstore.Component[T], tl rowstore.Timeline) *Table[rowstore.RowID, Sample[T]] {
	out := newTable[rowstore.RowID, Sample[T]](g, declaring("Rows"))
	return rowsInto(out, root, c, tl, func() span { return span{math.MinInt64, math.MaxInt64} })
}

// Around is [Rows] in a window that moves with a clock. If the clock's time is t, the window
// runs from t-before to t+after, with both ends included. [math.MaxInt64] means no bound,
// and a negative bound panics. For the last five minutes, pass no bound for after, so that a
// row that is newer than the clock's last tick counts at once.
//
// Moving the clock costs O(log n), and as much for each row that enters or leaves. The
// table keeps four words for each row outside its window, so that the clock can go back.
func Around[T any](g *Graph, root rowstore.EntityPath, c rowstore.Component[T], clock *Clock, before, after int64) *Table[rowstore.RowID, Sample[T]] {
	d := declaring("Around")
	clock.checkArgument(d, g)
	d.require(before >= 0 && after >= 0, "a negative bound")
	out := newTable[rowstore.RowID, Sample[T]](g, d, &clock.node)
	return rowsInto(out, root, c, clock.timeline, func() span {
		window := span{clock.now - before, clock.now + after}
		if before == math.MaxInt64 || window.min > clock.now {
			window.min = math.MinInt64
		}
		if after == math.MaxInt64 || window.max < clock.now {
			window.max = math.MaxInt64
		}
		return window
	})
}

// A span is the times from min to max, both included.
type span struct{ min, max int64 }

func (s span) contains(t int64) bool { return s.min <= t && t <= s.max }

// A rowSource keeps a table of the rows in a window.
type rowSource[T any] struct {
	source[T]
	out     *Table[rowstore.RowID, Sample[T]]
	window  span
	inside  timeLog[cell[rowstore.RowID, Sample[T]]]
	outside timeLog[rowstore.RowID]

	// Few such tables are ever read by key, so the index waits until one is.
	indexing sync.Once
	byID     *shrinkmap.Map[rowstore.RowID, *cell[rowstore.RowID, Sample[T]]]
}

func rowsInto[T any](out *Table[rowstore.RowID, Sample[T]], root rowstore.EntityPath, c rowstore.Component[T], tl rowstore.Timeline, window func() span) *Table[rowstore.RowID, Sample[T]] {
	s := &rowSource[T]{
		out:     out,
		inside:  newTimeLog(func(c *cell[rowstore.RowID, Sample[T]]) rowstore.RowID { return c.Key }),
		outside: newTimeLog(func(id *rowstore.RowID) rowstore.RowID { return *id }),
	}
	s.attach(&out.node, root, c, tl)
	out.find = s.find
	out.update = func() {
		s.slide(window())
		if out.graph.pass.filling {
			s.fill()
		}
		s.applyEvents()
	}
	return out
}

func (s *rowSource[T]) fill() {
	s.checkType()
	for _, entity := range s.entities() {
		for row := range s.out.graph.store.Rows(rowstore.Query{Entity: entity, Component: s.component.Name(), During: s.timeline.All()}) {
			s.add(row)
		}
	}
}

func (s *rowSource[T]) applyEvents() {
	// A row that one commit adds and then removes must not be seen at all.
	lastRemoval := -1
	for i, e := range slices.Backward(s.events) {
		if e.Kind == rowstore.Deletion {
			lastRemoval = i
			break
		}
	}
	for i, e := range s.events {
		if e.Kind == rowstore.Deletion {
			s.remove(e.Row)
		} else if i > lastRemoval || s.isLive(e.Row) {
			s.add(e.Row)
		}
	}
	s.events = recycle(s.events, len(s.out.cells))
}

func (s *rowSource[T]) isLive(row rowstore.Row) bool {
	_, live := s.out.graph.store.Get(row.ID())
	return live
}

func (s *rowSource[T]) add(row rowstore.Row) {
	t, timed := row.Time(s.timeline)
	switch cell, _ := row.Cell(s.component.Name()); {
	case !timed || cell.Len() == 0:
	case s.window.contains(t):
		s.enter(row, t)
	default:
		s.outside.add(t, new(row.ID()))
	}
}

func (s *rowSource[T]) remove(row rowstore.Row) {
	switch t, timed := row.Time(s.timeline); {
	case !timed:
	case s.window.contains(t):
		s.leave(s.inside.remove(t, row.ID()))
	default:
		s.outside.remove(t, row.ID())
	}
}

func (s *rowSource[T]) enter(row rowstore.Row, t int64) {
	c := s.out.insert(row.ID(), Sample[T]{row.Entity(), t, s.valueOf(row)})
	s.inside.add(t, c)
	if s.byID != nil {
		s.byID.Set(c.Key, c)
	}
}

// leave takes a cell out of the table, unless it is nil.
func (s *rowSource[T]) leave(c *cell[rowstore.RowID, Sample[T]]) {
	if c != nil && s.byID != nil {
		s.byID.Delete(c.Key)
	}
	s.out.remove(c)
}

// slide moves the window.
func (s *rowSource[T]) slide(to span) {
	if s.window == to {
		return
	}
	s.window = to
	leave := func(t int64, c *cell[rowstore.RowID, Sample[T]]) {
		s.leave(c)
		s.outside.add(t, new(c.Key))
	}
	if to.min > math.MinInt64 {
		s.inside.take(span{math.MinInt64, to.min - 1}, leave)
	}
	if to.max < math.MaxInt64 {
		s.inside.take(span{to.max + 1, math.MaxInt64}, leave)
	}
	s.outside.take(to, func(t int64, id *rowstore.RowID) {
		row, _ := s.out.graph.store.Get(*id)
		s.enter(row, t)
	})
}

func (s *rowSource[T]) find(id rowstore.RowID) *cell[rowstore.RowID, Sample[T]] {
	s.indexing.Do(func() { // several readers may be here at once, but no writer with them
		s.byID = new(shrinkmap.Map[rowstore.RowID, *cell[rowstore.RowID, Sample[T]]])
		for _, c := range s.out.cells {
			s.byID.Set(c.Key, c)
		}
	})
	return s.byID.Get(id)
}

// A timeLog holds an item for each of some rows, by time and then by id.
type timeLog[T any] struct {
	tree ranktree.Tree[T]
	id   func(*T) rowstore.RowID
}

func newTimeLog[T any](id func(*T) rowstore.RowID) timeLog[T] {
	return timeLog[T]{ranktree.New[T](1), id}
}

func (l *timeLog[T]) rankOf(t int64, id rowstore.RowID) int {
	if n := l.tree.Len(); n == 0 || l.tree.LastKeys()[0] < t {
		return n
	}
	return l.tree.Search(0, t, func(item *T) bool { return l.id(item).Compare(id) < 0 })
}

func (l *timeLog[T]) add(t int64, item *T) {
	l.tree.Insert(l.rankOf(t, l.id(item)), item, []int64{t}, 0)
}

// remove returns a row's item, or nil if it has none.
func (l *timeLog[T]) remove(t int64, id rowstore.RowID) *T {
	rank := l.rankOf(t, id)
	if rank == l.tree.Len() || l.id(l.tree.At(rank)) != id {
		return nil
	}
	item := l.tree.At(rank)
	l.tree.Remove(rank)
	return item
}

// take removes the items in a span, and calls f with each.
func (l *timeLog[T]) take(times span, f func(int64, *T)) {
	for rank := l.rankOf(times.min, rowstore.RowID{}); rank < l.tree.Len(); {
		t, item := l.tree.KeysAt(rank)[0], l.tree.At(rank)
		if t > times.max {
			return
		}
		l.tree.Remove(rank)
		f(t, item)
	}
}
