package rowstore

import (
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
)

// A Query picks rows and orders them. The zero Query is every row, by id.
//
// Finding the first row, an offset or a count costs:
//
//	the whole store by id          O(log n)
//	one entity by id or by time    O(log n); by time, with a Component too
//	several entities otherwise     O(log n) an entity, and O(log n) a row of offset
//	a Component by id              as above, plus O(1) for each row passed over
//
// A cursor finds its place at the cost of a first row.
type Query struct {
	// Entity is the one entity to look at; "" means every entity.
	Entity EntityPath
	// Subtree adds the entities below Entity.
	Subtree bool
	// Component, unless it is "", picks the rows that have it, even cleared.
	Component ComponentName
	// During, if set, picks the rows in that range and orders them by
	// (time, id). If zero, all rows match, static ones too, and go by id.
	// Min > Max matches nothing. So do bounds without a timeline, which calls
	// that can return an error refuse.
	During TimeRange
	// Descending reverses the order.
	Descending bool
}

// Matches reports whether q picks a row. A malformed row matches nothing.
func (q Query) Matches(row Row) bool {
	filter := q.filter()
	return row.Err() == nil && filter.Matches(row.rec)
}

// filter returns what picks q's rows.
func (q Query) filter() query.Query {
	return query.Query{
		Entity: string(q.Entity.Clean()), Subtree: q.Subtree, Component: string(q.Component),
		Timeline: q.During.Timeline.tl, Min: q.During.Min, Max: q.During.Max,
	}
}

// request returns what picks and orders q's rows.
func (q Query) request() index.Request {
	return index.Request{Query: q.filter(), Descending: q.Descending}
}

func (q Query) check() error {
	if q.During.Timeline.tl.IsZero() && q.During != (TimeRange{}) {
		return errorf(ErrInvalidArgument, "the query's time range [%d, %d] has no timeline", q.During.Min, q.During.Max)
	}
	return nil
}
