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

// Around is [Rows] in a window that moves with a clock: from before behind the clock's
// time to after ahead of it, both ends included. [math.MaxInt64] means no bound, and a
// negative bound panics. For the last five minutes, pass no bound for after, so that a row
// that is newer than the clock's last tick counts at once.
//
// Moving the clock costs O(log n), and O(1) more for each row that enters or leaves. The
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

// A rowSource keeps a table of the rows in a window.
type rowSource[T any] struct {
	source[T]
	out    *Table[rowstore.RowID, Sample[T]]
	window span
	log    ranktree.Tree[logged[T]] // every row, in the window or not, by time and then id

	// Few such tables are ever read by key, so the index waits until one is.
	indexing sync.Once
	byID     *shrinkmap.Map[rowstore.RowID, *cell[rowstore.RowID, Sample[T]]]
}

type logged[T any] struct {
	row  rowstore.Row
	cell *cell[rowstore.RowID, Sample[T]] // nil outside the window
}

func rowsInto[T any](out *Table[rowstore.RowID, Sample[T]], root rowstore.EntityPath, c rowstore.Component[T], tl rowstore.Timeline, window func() span) *Table[rowstore.RowID, Sample[T]] {
	s := &rowSource[T]{out: out, log: ranktree.New[logged[T]](1)}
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
	q := rowstore.Query{Entity: rowstore.EntityPath(s.root), Subtree: true, Component: s.component.Name(), During: s.timeline.All()}
	for row := range s.out.graph.store.Rows(q) {
		s.add(row)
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
	s.events = recycle(s.events, s.log.Len())
}

func (s *rowSource[T]) isLive(row rowstore.Row) bool {
	_, live := s.out.graph.store.Get(row.ID())
	return live
}

// rankOf returns the place in the log of a row with a time.
func (s *rowSource[T]) rankOf(row rowstore.Row, t int64) int {
	return s.log.Search(0, t, func(l *logged[T]) bool { return l.row.ID().Compare(row.ID()) < 0 })
}

func (s *rowSource[T]) add(row rowstore.Row) {
	t, timed := row.Time(s.timeline)
	if cell, _ := row.Cell(s.component.Name()); !timed || cell.Len() == 0 {
		return
	}
	l, rank := &logged[T]{row: row}, s.log.Len()
	if rank > 0 && t <= s.log.LastKeys()[0] {
		rank = s.rankOf(row, t)
	}
	s.log.Insert(rank, l, []int64{t}, 0)
	if s.window.min <= t && t <= s.window.max {
		s.enter(l, t)
	}
}

func (s *rowSource[T]) remove(row rowstore.Row) {
	t, timed := row.Time(s.timeline)
	if !timed || s.log.Len() == 0 {
		return
	}
	if rank := s.rankOf(row, t); rank < s.log.Len() {
		if l := s.log.At(rank); l.row.ID() == row.ID() {
			s.leave(l)
			s.log.Remove(rank)
		}
	}
}

func (s *rowSource[T]) enter(l *logged[T], t int64) {
	l.cell = s.out.insert(l.row.ID(), Sample[T]{l.row.Entity(), t, s.valueOf(l.row)})
	if s.byID != nil {
		s.byID.Set(l.cell.Key, l.cell)
	}
}

func (s *rowSource[T]) leave(l *logged[T]) {
	if l.cell != nil && s.byID != nil {
		s.byID.Delete(l.cell.Key)
	}
	s.out.remove(l.cell)
	l.cell = nil
}

// slide moves the window.
func (s *rowSource[T]) slide(to span) {
	from := s.window
	s.window = to
	if from == to || s.log.Len() == 0 {
		return
	}
	s.forEachOutside(from, to, s.leave)
	s.forEachOutside(to, from, func(l *logged[T]) {
		t, _ := l.row.Time(s.timeline)
		s.enter(l, t)
	})
}

// forEachOutside calls f with the rows that are in one span and not in another.
func (s *rowSource[T]) forEachOutside(in, notIn span, f func(*logged[T])) {
	if in.min < notIn.min {
		s.forEachIn(span{in.min, min(in.max, notIn.min-1)}, f)
	}
	if in.max > notIn.max {
		s.forEachIn(span{max(in.min, notIn.max+1), in.max}, f)
	}
}

func (s *rowSource[T]) forEachIn(times span, f func(*logged[T])) {
	rank := s.log.Search(0, times.min, func(*logged[T]) bool { return false })
	end := s.log.Search(0, times.max, func(*logged[T]) bool { return true })
	for rank < end {
		leaf, start := s.log.Leaf(rank)
		for _, l := range leaf[rank-start : min(len(leaf), end-start)] {
			f(l)
		}
		rank = start + len(leaf)
	}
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
