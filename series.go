package rowstore

import (
	"math"

	"github.com/rowstore-go/rowstore/internal/ranktree"
)

type (
	rowTree = ranktree.Tree[record]
	rowView = ranktree.View[record]
)

// A series is a tree of rows seen in one order: by (time, id) on a timeline, or
// by id if the timeline is zero. A series with no tree has no rows.
type series struct {
	*rowTree
	timeline Timeline
	column   int // of the tree's keys, for the timeline
}

func byID(t *rowTree) series { return series{t, Timeline{}, ranktree.NoColumn} }

// before returns how many rows precede p.
func (s series) before(p position) int {
	return s.Search(s.column, p.time, func(r *record) bool { return r.id.less(p.id) })
}

// through returns how many rows precede p or are at it.
func (s series) through(p position) int {
	return s.Search(s.column, p.time, func(r *record) bool { return !p.id.less(r.id) })
}

// beforeTime returns how many rows are earlier than t.
func (s series) beforeTime(t int64) int {
	if t == math.MinInt64 {
		return 0
	}
	return s.throughTime(t - 1)
}

// throughTime returns how many rows are at t or earlier.
func (s series) throughTime(t int64) int { return s.AtMost(s.column, t) }

// rank returns where a row is, or would be. Most rows asked about are the
// oldest or the newest, which need no search.
func (s series) rank(r *record) int {
	switch {
	case s.Len() == 0 || s.First() == r:
		return 0
	case s.Last() == r:
		return s.Len() - 1
	}
	return s.before(r.position(s.timeline))
}

// add inserts a row into a tree that has one column of keys, or none. The
// newest row is one whose id is above all in the store.
func (s series) add(r *record, key []int64, newest bool) {
	switch {
	case len(key) == 0 && newest:
		s.Append(r, key)
	case len(key) == 0:
		s.Insert(s.before(position{id: r.id}), r, key)
	case newest:
		s.Insert(s.throughTime(key[0]), r, key)
	default:
		s.Insert(s.before(position{key[0], r.id}), r, key)
	}
}

func (s series) remove(r *record) { s.Remove(s.rank(r)) }

// find returns the row with an id and its rank, or nil and where it would be.
// The series must be in id order.
func (s series) find(id RowID) (*record, int) {
	switch n := s.Len(); {
	case n == 0 || s.Last().id.less(id):
		return nil, n
	case s.First().id == id:
		return s.First(), 0
	case s.Last().id == id:
		return s.Last(), n - 1
	case id.less(s.First().id):
		return nil, 0
	}
	rank := s.before(position{id: id})
	if rank < s.Len() {
		if r := s.At(rank); r.id == id {
			return r, rank
		}
	}
	return nil, rank
}

// hasValueBefore reports whether a component's cell is other than cleared in
// any row before rank. Every row must have the component.
func (s series) hasValueBefore(rank int, name ComponentName) bool {
	for r := range (span{rows: &s.View, hi: rank}).each(true) {
		if !r.clears(name) {
			return true
		}
	}
	return false
}
