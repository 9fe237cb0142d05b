package index

import (
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// Values is the rows of a [Series] that give its component a value during some
// time. Later changes leave it alone. The zero Values has no rows.
type Values struct {
	// Number, if it is not nil, is the component of every row. Their first values
	// are then in the Value column of each block; see [record.Record.Word].
	Number *record.Component

	query         query.Query
	types         []*record.Component // all that the store has of the component
	view          ranktree.View[record.Record]
	rest          ranktree.Span[record.Record]
	time, numbers int // columns
}

// A Block is some rows by (time, id). Its Key column has their times.
type Block = ranktree.Block[record.Record]

// Values returns the values of a query that has an entity, a component and a
// timeline. Any number of readers may call it at once.
func (v *View) Values(q *query.Query) (values Values) {
	e := v.Entity(q.Entity)
	if e == nil {
		return Values{}
	}
	e = e.tabled()
	s := e.Series(q.Timeline, q.Component)
	if !s.Exists() {
		return Values{}
	}
	t := s.order.tree
	values.query, values.types, values.view = *q, v.Types(q.Component), t.View
	if !v.isFrozen() {
		values.view = t.Lend()
	}
	values.rest = ranktree.Span[record.Record]{Lo: s.order.beforeTime(q.Min), Hi: s.order.throughTime(q.Max), Filter: s.valued}
	values.time, values.numbers = s.order.column, s.order.column

	// A mixed table may have rows of other types than the one that it began with.
	number := e.base.Shape.Number
	if t == &e.rows && number != nil && number.Name == q.Component && (!e.isMixed() || len(values.types) == 1 && values.types[0] == number.Component) {
		values.Number, values.numbers = number.Component, t.Width()-1
	}
	return values
}

// Next cuts some rows off the front. It returns none only at the end.
func (vs *Values) Next() Block {
	vs.rest.View = &vs.view
	return vs.rest.TakeBlock(vs.time, vs.numbers)
}

// Prefetch touches rows that are about to be read, so that the cache misses overlap.
func Prefetch(rows []*record.Record) {
	for _, r := range rows {
		r.Layout()
	}
}
