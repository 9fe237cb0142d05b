package rowstore

import "github.com/rowstore-go/rowstore/internal/wire"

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
