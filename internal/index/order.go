package index

import (
	"iter"
	"math"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// An Order is a tree of rows seen by (time, id) on a timeline, or by id if the
// timeline is zero. A row's rank is how many come before it.
type Order struct {
	tree     *tree
	timeline record.Timeline
	column   int // of the tree's keys, for the timeline
}

func byID(t *tree) Order { return Order{t, record.Timeline{}, ranktree.NoColumn} }

// orderOf is the order of a tree that has a column just for its timeline, if any.
func orderOf(t *tree, tl record.Timeline) Order {
	if tl.IsZero() {
		return byID(t)
	}
	return Order{t, tl, 0}
}

// Len returns the number of rows.
func (o Order) Len() int { return o.tree.Len() }

// At returns the row at a rank: the first in O(1), and any other in O(log n).
func (o Order) At(rank int) *record.Record {
	if rank == 0 {
		return o.tree.First()
	}
	return o.tree.At(rank)
}

// LastTime returns the greatest time, or the least int64 if there are no rows.
func (o Order) LastTime() int64 {
	if o.tree == nil || o.tree.Len() == 0 {
		return math.MinInt64
	}
	return o.tree.LastKeys()[o.column]
}

// FirstTimeAfter returns the least time that is greater than t, or the greatest int64.
func (o Order) FirstTimeAfter(t int64) int64 {
	if rank := o.throughTime(t); rank < o.Len() {
		return o.tree.KeysAt(rank)[o.column]
	}
	return math.MaxInt64
}

// All yields the rows. The tree must not change meanwhile.
func (o Order) All() iter.Seq[*record.Record] { return o.span(0, o.Len()).each(false) }

// Between yields the rows from one time to another, both included.
func (o Order) Between(from, to int64) iter.Seq[*record.Record] {
	return o.span(o.beforeTime(from), o.throughTime(to)).each(false)
}

// CountBetween returns how many rows [Order.Between] yields, given from <= to.
func (o Order) CountBetween(from, to int64) int { return o.throughTime(to) - o.beforeTime(from) }

func (o Order) span(lo, hi int) span {
	return span{Span: ranktree.Span[record.Record]{View: &o.tree.View, Lo: lo, Hi: hi}}
}

// before returns how many rows precede p.
func (o Order) before(p record.Place) int {
	return o.tree.Search(o.column, p.Time, func(r *record.Record) bool { return r.ID.Less(p.ID) })
}

// Through returns how many rows precede p or are at it.
func (o Order) Through(p record.Place) int {
	return o.tree.Search(o.column, p.Time, func(r *record.Record) bool { return !p.ID.Less(r.ID) })
}

// beforeTime returns how many rows are earlier than t.
func (o Order) beforeTime(t int64) int {
	if t == math.MinInt64 {
		return 0
	}
	return o.throughTime(t - 1)
}

// throughTime returns how many rows are at t or earlier.
func (o Order) throughTime(t int64) int { return o.tree.AtMost(o.column, t) }

// rank returns where a row is, or would be. Most rows asked about are the
// oldest or the newest, which need no search.
func (o Order) rank(r *record.Record) int {
	switch t := o.tree; {
	case t.Len() == 0 || t.First() == r:
		return 0
	case t.Last() == r:
		return t.Len() - 1
	}
	if o.timeline.IsZero() {
		if rank := o.rankOfSame(r); rank >= 0 {
			return rank
		}
	}
	return o.before(r.Place(o.timeline))
}

// rankOfSame returns the rank of this very record, or -1. The order must be by id.
func (o Order) rankOfSame(r *record.Record) int {
	return o.tree.RankOf(r, func(other *record.Record) bool { return other.ID.Less(r.ID) })
}

// add inserts a row into a tree whose one column, if it has any, is the time. The
// newest row is one whose id is above all in the store, so it goes last among
// equal times.
func (o Order) add(r *record.Record, time int64, mark uint64, newest bool) {
	rank := o.Len()
	if !newest {
		rank = o.before(record.Place{Time: time, ID: r.ID})
	} else if !o.timeline.IsZero() {
		rank = o.throughTime(time)
	}
	o.tree.Insert(rank, r, []int64{time}[:o.tree.Width()], mark)
}

func (o Order) remove(r *record.Record) { o.tree.Remove(o.rank(r)) }

// find returns the row with an id and its rank, or nil and where it would be.
// The order must be by id.
func (o Order) find(id record.ID) (*record.Record, int) {
	if n := o.tree.Len(); n == 0 || o.tree.Last().ID.Less(id) {
		return nil, n
	}
	return o.search(id)
}

func (o Order) search(id record.ID) (*record.Record, int) {
	switch first, last := o.tree.First(), o.tree.Last(); {
	case first.ID == id:
		return first, 0
	case last.ID == id:
		return last, o.Len() - 1
	case id.Less(first.ID):
		return nil, 0
	}
	rank := o.before(record.Place{ID: id})
	if r := o.tree.At(rank); r.ID == id {
		return r, rank
	}
	return nil, rank
}
