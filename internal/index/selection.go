package index

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Request asks for a query's rows: by (time, id) if it has a timeline, and
// otherwise by id.
type Request struct {
	query.Query
	Descending bool
	After      *record.Place // if set, only the rows that come after it
	// ByEntity looks for the whole store's rows in each entity, which is quicker for a rare component.
	ByEntity bool
}

// IsLocal reports whether the rows are in one entity's trees or in the tree of
// all rows, so that finding them costs O(log n).
func (q *Request) IsLocal() bool {
	if q.Entity == "" {
		return !q.ByTime() && !q.ByEntity
	}
	return !q.Subtree
}

// IsRanked reports whether counting the rows costs O(log n) too.
func (q *Request) IsRanked() bool { return q.IsLocal() && (q.Component == "" || q.ByTime()) }

// A Selection is a request's rows: stretches of trees, to be merged in order.
type Selection struct {
	spans      []span
	timeline   record.Timeline
	descending bool
}

// A span is a stretch of one tree.
type span struct {
	ranktree.Span[record.Record]
	sieve string // if set, only the rows with this component, which takes a look at each
}

// Select finds a request's rows. The selection lasts until the index changes.
func (v *View) Select(q *Request) Selection { return v.selection(q, false) }

// Borrow is Select for a selection that later changes leave alone. It costs the
// next write to each of its trees a copy of the nodes that it changes, and any
// number of readers may call it at once.
func (v *View) Borrow(q *Request) Selection { return v.selection(q, !v.isFrozen()) }

func (v *View) selection(q *Request, borrow bool) Selection {
	sel := Selection{timeline: q.Timeline, descending: q.Descending}
	add := func(s Series, sieve string) {
		if !s.Exists() {
			return
		}
		sp := s.spanOf(q)
		if sp.Lo >= sp.Hi {
			return
		}
		sp.sieve = sieve
		if borrow {
			sp.View = new(s.order.tree.Lend())
		}
		sel.spans = append(sel.spans, sp)
	}
	addTable := func(t *table) {
		switch {
		case t == nil, q.Component != "" && !t.has(q.Component):
		case t.isMixed():
			// The marks in the table's own tree are kept while it has columns, or is static.
			if f, _ := t.more.flags.Get(q.Component); q.Component != "" && f.bank == 0 && (t.rows.Width() > 0 || t.base.Shape.IsStatic()) {
				add(Series{order: byID(&t.rows), has: f.has()}, "")
			} else {
				add(Series{order: byID(&t.rows)}, q.Component)
			}
		default:
			add(Series{order: byID(&t.rows)}, "")
		}
	}
	addEntity := func(e *Entity) {
		if q.ByTime() {
			add(e.Series(q.Timeline, q.Component), "")
			return
		}
		e = e.tabled()
		addTable(&e.table)
		addTable(e.static)
	}

	switch {
	case q.LacksTimeline():
	case !q.IsLocal():
		for _, e := range v.Subtree(q.Entity) {
			addEntity(e)
		}
	case q.Entity == "":
		add(Series{order: v.ByID()}, q.Component)
	default:
		if e := v.Entity(q.Entity); e != nil {
			addEntity(e)
		}
	}
	return sel
}

func (s Series) spanOf(q *Request) span {
	sp := s.span(0, s.order.Len())
	if q.ByTime() {
		sp.Lo, sp.Hi = s.order.beforeTime(q.Min), s.order.throughTime(q.Max)
	}
	switch {
	case q.After == nil:
	case q.Descending:
		sp.Hi = min(sp.Hi, s.order.before(*q.After))
	default:
		sp.Lo = max(sp.Lo, s.order.Through(*q.After))
	}
	return sp
}

// Count returns the number of rows.
func (sel Selection) Count() (n int) {
	for _, sp := range sel.spans {
		if sp.sieve == "" {
			n += sp.Len()
			continue
		}
		for range sp.each(false) {
			n++
		}
	}
	return n
}

// All yields the rows in order.
func (sel Selection) All(yield func(*record.Record) bool) {
	if len(sel.spans) == 1 {
		sel.spans[0].each(sel.descending)(yield)
	} else {
		sel.merge(yield)
	}
}

// Unordered yields the rows in no order, which spares merging them.
func (sel Selection) Unordered(yield func(*record.Record) bool) {
	for _, sp := range sel.spans {
		for r := range sp.each(false) {
			if !yield(r) {
				return
			}
		}
	}
}

// batches yields the span a leaf at a time, each in ascending order and unsieved.
func (sp span) batches(descending bool) iter.Seq[[]*record.Record] {
	return func(yield func([]*record.Record) bool) {
		for rest := sp; ; {
			batch := rest.Take(descending)
			Prefetch(batch)
			if len(batch) == 0 || !yield(batch) {
				return
			}
		}
	}
}

func (sp span) each(descending bool) iter.Seq[*record.Record] {
	return func(yield func(*record.Record) bool) {
		for batch := range sp.batches(descending) {
			for i, r := range batch {
				if descending {
					r = batch[len(batch)-1-i]
				}
				if sp.passes(r) && !yield(r) {
					return
				}
			}
		}
	}
}

func (sp *span) passes(r *record.Record) bool {
	return sp.sieve == "" || r.Shape().Slot(sp.sieve) != nil
}
