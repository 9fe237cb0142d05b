package index

import (
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Set is some rows by id, apart from any [Index]. The zero Set is empty.
type Set struct{ rows tree }

// Len returns the number of rows.
func (s *Set) Len() int { return s.rows.Len() }

// First returns the row with the lowest id, or nil.
func (s *Set) First() *record.Record {
	if s.rows.Len() == 0 {
		return nil
	}
	return s.rows.First()
}

// ByID returns the rows. It follows later changes.
func (s *Set) ByID() Order { return byID(&s.rows) }

// Add inserts a row, unless it is there.
func (s *Set) Add(r *record.Record) {
	if found, rank := s.ByID().find(r.ID); found == nil {
		s.rows.Insert(rank, r, nil, 0)
	}
}

// Remove deletes a row, and reports whether it was there.
func (s *Set) Remove(r *record.Record) bool {
	if s.First() == r { // most are, and this spares a look at the last
		s.rows.Remove(0)
		s.prefetch()
		return true
	}
	found, rank := s.ByID().find(r.ID)
	if found != nil {
		s.rows.Remove(rank)
	}
	return found != nil
}

// prefetch now and then touches the next few rows together, so that their cache misses
// overlap. A set's rows lie too far apart for the CPU to foresee them.
func (s *Set) prefetch() {
	const few = 14
	if items, _ := s.rows.Leaf(0); len(items)%few == 0 && s.Len() > 4*few {
		for _, r := range items[:few] {
			r.Layout() // an atomic load is never optimised away
		}
	}
}

// A TimeSet is the rows of any entities on one timeline, apart from any [Index].
type TimeSet struct {
	Order
	rows tree
}

// NewTimeSet returns an empty set.
func NewTimeSet(tl record.Timeline) *TimeSet {
	s := &TimeSet{rows: ranktree.New[record.Record](1)}
	s.Order = orderOf(&s.rows, tl)
	return s
}

// Add inserts a new row, if it is on the timeline.
func (s *TimeSet) Add(r *record.Record) {
	t, ok := r.Time(s.timeline)
	if !ok {
		return
	}
	rank := s.Len()
	if last := s.LastTime(); rank > 0 && (t < last || t == last && r.ID.Less(s.rows.Last().ID)) {
		rank = s.before(record.Place{Time: t, ID: r.ID})
	}
	s.rows.Insert(rank, r, []int64{t}, 0)
}

// Remove is the inverse of Add.
func (s *TimeSet) Remove(r *record.Record) {
	if _, ok := r.Time(s.timeline); ok {
		s.remove(r)
	}
}
