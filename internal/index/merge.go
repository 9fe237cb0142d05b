package index

import (
	"container/heap"

	"github.com/rowstore-go/rowstore/internal/record"
)

// merge yields the rows of all the spans in order, in O(log spans) each.
func (sel Selection) merge(yield func(*record.Record) bool) {
	m := merger{Selection: sel, heads: make([]*mergeHead, 0, len(sel.spans))}
	heads := make([]mergeHead, len(sel.spans))
	for i := range heads {
		heads[i].rest = sel.spans[i]
		if m.advance(&heads[i]) {
			m.heads = append(m.heads, &heads[i])
		}
	}
	heap.Init(&m)
	for len(m.heads) > 0 && yield(m.heads[0].row) {
		if m.advance(m.heads[0]) {
			heap.Fix(&m, 0)
		} else {
			heap.Pop(&m)
		}
	}
}

// A merger is a heap of spans, by the next row of each.
type merger struct {
	Selection
	heads []*mergeHead
}

type mergeHead struct {
	row   *record.Record
	at    record.Place
	batch []*record.Record // taken from rest, and not yet seen
	rest  span
}

// advance moves h to its next row, if it has one.
func (m *merger) advance(h *mergeHead) bool {
	for {
		if len(h.batch) == 0 {
			h.batch = h.rest.Take(m.descending)
		}
		switch last := len(h.batch) - 1; {
		case last < 0:
			return false
		case m.descending:
			h.row, h.batch = h.batch[last], h.batch[:last]
		default:
			h.row, h.batch = h.batch[0], h.batch[1:]
		}
		if h.rest.passes(h.row) {
			h.at = h.row.Place(m.timeline)
			return true
		}
	}
}

func (m *merger) Len() int           { return len(m.heads) }
func (m *merger) Less(i, j int) bool { return m.precedes(m.heads[i].at, m.heads[j].at) }
func (m *merger) Swap(i, j int)      { m.heads[i], m.heads[j] = m.heads[j], m.heads[i] }
func (m *merger) Push(h any)         { m.heads = append(m.heads, h.(*mergeHead)) }

func (m *merger) Pop() any {
	last := m.heads[len(m.heads)-1]
	m.heads = m.heads[:len(m.heads)-1]
	return last
}

func (sel Selection) precedes(a, b record.Place) bool { return (a.Compare(b) < 0) != sel.descending }
