package rowstore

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
	q = q.clean()
	if err := q.check(); err != nil {
		return Page{}, err
	}
	if err := opts.check(); err != nil {
		return Page{}, err
	}
	after, err := opts.After.position(&q)
	if err != nil {
		return Page{}, err
	}
	var (
		page Page
		more bool
	)
	if sel := r.selection(q, after); len(sel.spans) == 1 && sel.spans[0].filter == "" {
		page.Rows, more = sel.spans[0].cut(opts, q.Descending)
	} else {
		page.Rows, more = sel.scan(opts)
	}
	if more {
		page.Next = newCursor(&q, page.Rows[len(page.Rows)-1].rec)
	}
	return page, nil
}

// cut returns a page of an unfiltered span by rank, and whether rows follow.
func (sp span) cut(opts PageOptions, descending bool) (rows []Row, more bool) {
	left := sp.hi - sp.lo - opts.Offset
	if left <= 0 {
		return nil, false
	}
	n := min(left, opts.Limit)
	if descending {
		sp.hi -= opts.Offset
		sp.lo = sp.hi - n
	} else {
		sp.lo += opts.Offset
		sp.hi = sp.lo + n
	}
	rows = make([]Row, 0, n)
	for r := range sp.each(descending) {
		rows = append(rows, r.row())
	}
	return rows, n < left
}

// scan returns a page by counting rows off, and whether rows follow.
func (sel selection) scan(opts PageOptions) (rows []Row, more bool) {
	skip := opts.Offset
	for r := range sel.each {
		switch {
		case skip > 0:
			skip--
		case len(rows) == opts.Limit:
			return rows, true
		default:
			rows = append(rows, r.row())
		}
	}
	return rows, false
}
