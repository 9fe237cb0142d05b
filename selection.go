package rowstore

import (
	"container/heap"
	"iter"
	"slices"
)

// A selection is a query's rows: stretches of trees, to be merged in order.
type selection struct {
	spans      []span // none is empty
	timeline   Timeline
	descending bool
}

// A span is the rows of a tree from rank lo up to hi.
type span struct {
	rows   *rowView
	lo, hi int
	filter ComponentName // if set, only the rows that have it
}

// selection finds the rows of a clean query that come after a position, if one
// is given. Unless its trees are lent, it lasts only as long as the state does.
func (st *state) selection(q Query, after *position, lend bool) selection {
	sel := selection{timeline: q.During.Timeline, descending: q.Descending}
	add := func(s series, filter ComponentName) {
		if s.rowTree == nil {
			return
		}
		sp := s.span(&q, after)
		if sp.lo >= sp.hi {
			return
		}
		if sp.filter = filter; lend {
			sp.rows = new(s.Lend())
		}
		sel.spans = append(sel.spans, sp)
	}
	addEntity := func(e *entityIndex) {
		switch {
		case q.byTime():
			add(e.series(q.During.Timeline, q.Component), "")
		case q.Component != "" && !e.has(q.Component):
		case e.layout != nil:
			add(byID(&e.rows), "")
		default:
			add(byID(&e.rows), q.Component)
		}
	}
	switch {
	case q.lacksTimeline():
	case !q.isOneTree():
		for _, e := range st.subtree(q.Entity) {
			addEntity(e)
		}
	case q.Entity == "":
		add(byID(&st.rows), q.Component)
	default:
		if e := st.entity(q.Entity); e != nil {
			addEntity(e)
		}
	}
	return sel
}

func (s series) span(q *Query, after *position) span {
	sp := span{rows: &s.View, hi: s.Len()}
	if q.byTime() {
		sp.lo, sp.hi = s.beforeTime(q.During.Min), s.throughTime(q.During.Max)
	}
	switch {
	case after == nil:
	case q.Descending:
		sp.hi = min(sp.hi, s.before(*after))
	default:
		sp.lo = max(sp.lo, s.through(*after))
	}
	return sp
}

func (sel selection) count() (n int) {
	for _, sp := range sel.spans {
		if sp.filter == "" {
			n += sp.hi - sp.lo
			continue
		}
		for range sp.each(false) {
			n++
		}
	}
	return n
}

// each yields the rows in order.
func (sel selection) each(yield func(*record) bool) {
	if len(sel.spans) == 1 {
		sel.spans[0].each(sel.descending)(yield)
		return
	}
	m := merger{selection: sel, heads: make([]mergeHead, 0, len(sel.spans))}
	for i := range sel.spans {
		if h := (mergeHead{rest: sel.spans[i]}); m.advance(&h) {
			m.heads = append(m.heads, h)
		}
	}
	heap.Init(&m)
	for len(m.heads) > 0 && yield(m.heads[0].row) {
		if m.advance(&m.heads[0]) {
			heap.Fix(&m, 0)
		} else {
			heap.Pop(&m)
		}
	}
}

// next cuts one leaf's rows off an end of the span, and returns them ascending.
func (sp *span) next(descending bool) []*record {
	if descending {
		leaf, start := sp.rows.Leaf(sp.hi - 1)
		leaf = leaf[max(sp.lo-start, 0) : sp.hi-start]
		sp.hi -= len(leaf)
		return leaf
	}
	leaf, start := sp.rows.Leaf(sp.lo)
	leaf = leaf[sp.lo-start : min(sp.hi-start, len(leaf))]
	sp.lo += len(leaf)
	return leaf
}

// leaves yields the span a leaf at a time, unfiltered.
func (sp span) leaves(descending bool) iter.Seq[[]*record] {
	return func(yield func([]*record) bool) {
		for rest := sp; rest.lo < rest.hi; {
			leaf := rest.next(descending)
			// Touching every row first lets the cache misses overlap.
			for _, r := range leaf {
				r.layout()
			}
			if !yield(leaf) {
				return
			}
		}
	}
}

func (sp span) each(descending bool) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for leaf := range sp.leaves(descending) {
			for i, r := range leaf {
				if descending {
					r = leaf[len(leaf)-1-i]
				}
				if sp.passes(r) && !yield(r) {
					return
				}
			}
		}
	}
}

func (sp *span) passes(r *record) bool { return sp.filter == "" || r.shape().slot(sp.filter) != nil }

// A merger is a heap of spans, by the next row of each.
type merger struct {
	selection
	heads []mergeHead
}

type mergeHead struct {
	row  *record
	at   position
	leaf []*record // taken from rest, and not yet seen
	rest span
}

// advance moves h to its next row, if it has one.
func (m *merger) advance(h *mergeHead) bool {
	for {
		if len(h.leaf) == 0 {
			if h.rest.lo >= h.rest.hi {
				return false
			}
			h.leaf = h.rest.next(m.descending)
		}
		if last := len(h.leaf) - 1; m.descending {
			h.row, h.leaf = h.leaf[last], h.leaf[:last]
		} else {
			h.row, h.leaf = h.leaf[0], h.leaf[1:]
		}
		if h.rest.passes(h.row) {
			h.at = h.row.position(m.timeline)
			return true
		}
	}
}

func (m *merger) Len() int { return len(m.heads) }
func (m *merger) Less(i, j int) bool {
	return (m.heads[i].at.compare(m.heads[j].at) < 0) != m.descending
}
func (m *merger) Swap(i, j int) { m.heads[i], m.heads[j] = m.heads[j], m.heads[i] }
func (m *merger) Push(h any)    { m.heads = append(m.heads, h.(mergeHead)) }

func (m *merger) Pop() any {
	m.heads = slices.Delete(m.heads, len(m.heads)-1, len(m.heads))
	return nil // no caller wants it, and boxing it would allocate
}
