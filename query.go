package rowstore

import (
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/wire"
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

// PageOptions says which page to return. Give Offset or After, not both.
type PageOptions struct {
	Offset int    // rows to skip
	Limit  int    // the most rows to return; must be positive
	After  Cursor // the Next of the page before
}

// A Page is some of a query's rows, in its order.
type Page struct {
	Rows []Row
	Next Cursor // "" on the last page
}

// A Cursor is a place in a query's order, just past the last row of a page. It
// is opaque and URL-safe. It keeps its place while rows come and go, its own
// row included. One from another timeline or direction is refused.
type Cursor string

func (o PageOptions) check() error {
	switch {
	case o.Limit <= 0:
		return errorf(ErrInvalidArgument, "page limit %d is not positive", o.Limit)
	case o.Offset < 0:
		return errorf(ErrInvalidArgument, "page offset %d is negative", o.Offset)
	case o.Offset > 0 && o.After != "":
		return errorf(ErrInvalidArgument, "a page takes an offset or a cursor, not both")
	}
	return nil
}

func pageOf(r Reader, q Query, opts PageOptions) (Page, error) {
	if err := q.check(); err != nil {
		return Page{}, err
	}
	if err := opts.check(); err != nil {
		return Page{}, err
	}
	request := q.request()
	if opts.After != "" {
		after, err := wire.DecodeCursor(request.Timeline, q.Descending, string(opts.After))
		if err != nil {
			return Page{}, errorf(ErrInvalidArgument, "%w", err)
		}
		request.After = &after
	}

	rows, more := r.borrow(request).Page(opts.Offset, opts.Limit)
	page := Page{Rows: outerRows(rows)}
	if more {
		last := rows[len(rows)-1]
		page.Next = Cursor(wire.EncodeCursor(request.Timeline, q.Descending, last.Place(request.Timeline)))
	}
	return page, nil
}
