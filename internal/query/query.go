// Package query says which rows a query picks, and finds the queries that pick a row.
package query

import "github.com/rowstore-go/rowstore/internal/record"

// A Query picks rows. The zero Query picks all.
type Query struct {
	Entity    string // clean; "" is every entity
	Subtree   bool
	Component string
	// With a Timeline, only rows on it from Min to Max match. Bounds without one
	// match nothing.
	Timeline record.Timeline
	Min, Max int64
}

// ByTime reports whether the query has a timeline.
func (q *Query) ByTime() bool { return !q.Timeline.IsZero() }

// LacksTimeline reports whether the query has bounds but no timeline.
func (q *Query) LacksTimeline() bool { return !q.ByTime() && (q.Min != 0 || q.Max != 0) }

// PicksAll reports whether every row matches.
func (q *Query) PicksAll() bool { return *q == Query{Subtree: q.Subtree} }

// Contains reports whether q picks every row that other could.
func (q *Query) Contains(other *Query) bool {
	entities := q.Entity == "" || q.Entity == other.Entity && !other.Subtree || q.Subtree && record.InSubtree(q.Entity, other.Entity)
	times := !q.ByTime() || q.Timeline == other.Timeline && q.Min <= other.Min && other.Max <= q.Max
	return entities && times && (q.Component == "" || q.Component == other.Component)
}

// Narrowed returns a query that picks every row that both q and other do, and as few
// more as one query can.
func Narrowed(q, other Query) Query {
	if len(other.Entity) > len(q.Entity) || other.Entity == q.Entity && !other.Subtree {
		q.Entity, q.Subtree = other.Entity, other.Subtree
	}
	if q.Component == "" {
		q.Component = other.Component
	}
	switch {
	case !q.ByTime():
		q.Timeline, q.Min, q.Max = other.Timeline, other.Min, other.Max
	case q.Timeline == other.Timeline:
		q.Min, q.Max = max(q.Min, other.Min), min(q.Max, other.Max)
	}
	return q
}

// Matches reports whether the query picks a row.
func (q *Query) Matches(r *record.Record) bool {
	l := r.Layout()
	if q.Entity != "" && l.Entity != q.Entity && (!q.Subtree || !record.InSubtree(q.Entity, l.Entity)) {
		return false
	}
	if q.Component != "" && l.Shape.Slot(q.Component) == nil {
		return false
	}
	if !q.ByTime() {
		return !q.LacksTimeline()
	}
	t, ok := r.Time(q.Timeline)
	return ok && q.Min <= t && t <= q.Max
}
