package index

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Series is the rows of one entity, on one timeline or static, that have one
// component. Each method costs O(log n). One that takes a row goes by the row's
// place, so the row need not be in the series. The zero Series has no rows.
type Series struct {
	order Order
	// The tree may have other rows too.
	has    ranktree.Filter // passes those with the component,
	valued ranktree.Filter // and this those that do not clear it
}

// Exists reports whether there may be any rows.
func (s Series) Exists() bool { return s.order.tree != nil }

// Last returns the last row, or nil.
func (s Series) Last() *record.Record {
	if !s.Exists() {
		return nil
	}
	return s.order.tree.LastBefore(s.order.Len(), s.has)
}

// Floor returns the last row that is not after a time, or nil.
func (s Series) Floor(time int64) *record.Record {
	if !s.Exists() {
		return nil
	}
	return s.order.tree.Floor(s.order.column, time, s.has)
}

// Previous returns the last row before r, or nil.
func (s Series) Previous(r *record.Record) *record.Record {
	return s.order.tree.LastBefore(s.order.rank(r), s.has)
}

// Next returns the row after one of the series, or nil.
func (s Series) Next(r *record.Record) *record.Record {
	if after := s.span(s.order.rank(r)+1, s.order.Len()); after.Len() > 0 {
		return after.At(0)
	}
	return nil
}

// Valued yields the rows that do not clear the component.
func (s Series) Valued() iter.Seq[*record.Record] {
	all := s.order.span(0, s.order.Len())
	all.Filter = s.valued
	return all.each(false)
}

// HasValueBefore reports whether any row before r does not clear the component.
func (s Series) HasValueBefore(r *record.Record) bool {
	return s.order.tree.CountBefore(s.order.rank(r), s.valued) > 0
}

// IsAmongLast reports whether a row of the series is one of its last n.
func (s Series) IsAmongLast(r *record.Record, n int) bool {
	fromHere := s.span(s.order.rank(r), s.order.Len())
	return fromHere.Hi-fromHere.Lo <= n || fromHere.Len() <= n
}

// BeforeLast returns the row just before the last n, or nil.
func (s Series) BeforeLast(n int) *record.Record {
	all := s.span(0, s.order.Len())
	if rows := all.Len(); rows > n {
		return all.At(rows - 1 - n)
	}
	return nil
}

// BareClears yields those of the last n rows that come after r, and that have no
// value before them and none of their own.
func (s Series) BareClears(r *record.Record, n int) iter.Seq[*record.Record] {
	t := s.order.tree
	bare := s.span(s.order.rank(r), t.Len())
	if t.CountBefore(t.Len(), s.valued) > 0 {
		bare.Hi = t.Nth(0, s.valued)
	}
	if earlier := t.CountBefore(t.Len(), s.has) - n; earlier > 0 {
		bare.Lo = max(bare.Lo, t.Nth(earlier-1, s.has)+1)
	}
	return bare.each(false)
}

func (s Series) span(lo, hi int) span {
	sp := s.order.span(lo, hi)
	sp.Filter = s.has
	return sp
}
