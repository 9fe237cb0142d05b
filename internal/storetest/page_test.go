package storetest_test

import (
	"math"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// pagedQueries each match every row of frameRows("a", …), in the same order.
var pagedQueries = map[string]rowstore.Query{
	"the store by id":   {},
	"the store by time": {During: frameLine.All()},
	"an entity by id":   {Entity: "a"},
	"an entity by time": {Entity: "a", During: frameLine.All()},
	"a subtree":         {Entity: "a", Subtree: true},
	"a component":       {Component: "speed"},
}

// readPage returns a page's row numbers and its cursor.
func readPage(t *testing.T, r rowstore.Reader, q rowstore.Query, opts rowstore.PageOptions) ([]uint64, rowstore.Cursor) {
	t.Helper()
	page, err := r.Page(q, opts)
	require.NoError(t, err)
	return rowNumbers(slices.Values(page.Rows)), page.Next
}

func TestPageByOffsetIsExactAfterDeletions(t *testing.T) {
	store := storeOf(t, frameRows("a", 1, 10)...)
	deleteRows(t, store, 2, 3, 8, 9)
	for name, q := range pagedQueries {
		t.Run(name, func(t *testing.T) {
			for _, tc := range []struct {
				descending    bool
				offset, limit int
				want          []uint64
				more          bool
			}{
				{true, 2, 2, []uint64{6, 5}, true},
				{true, 0, 1, []uint64{10}, true},
				{true, 4, 2, []uint64{4, 1}, false},
				{true, 6, 2, nil, false},
				{true, math.MaxInt, math.MaxInt, nil, false},
				{false, 0, 2, []uint64{1, 4}, true},
				{false, 4, 2, []uint64{7, 10}, false},
				{false, 5, math.MaxInt, []uint64{10}, false},
				{false, math.MaxInt, 1, nil, false},
			} {
				q.Descending = tc.descending
				got, next := readPage(t, store, q, rowstore.PageOptions{Offset: tc.offset, Limit: tc.limit})
				require.Equal(t, tc.want, got, "%+v", tc)
				require.Equal(t, tc.more, next != "", "%+v", tc)
			}
		})
	}
}

func TestCursorsVisitEveryRowOnce(t *testing.T) {
	store := storeOf(t)
	for n := range uint64(1000) {
		insertRows(t, store, frameRow(n+1, "a", int64(n*7%13)))
	}
	for n := uint64(1); n <= 1000; n += 3 {
		deleteRows(t, store, n)
	}
	for name, q := range pagedQueries {
		t.Run(name, func(t *testing.T) {
			for _, q.Descending = range []bool{false, true} {
				var next rowstore.Cursor
				for want := range slices.Chunk(rowNumbers(store.Rows(q)), 37) {
					var got []uint64
					got, next = readPage(t, store, q, rowstore.PageOptions{After: next, Limit: 37})
					require.Equal(t, want, got)
					require.Equal(t, string(next), url.QueryEscape(string(next)), "a cursor is URL-safe")
				}
				require.Empty(t, next)
			}
		})
	}
}

func TestCursorKeepsItsPlaceWhileRowsComeAndGo(t *testing.T) {
	for name, q := range pagedQueries {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, frameRow(10, "a", 10), frameRow(20, "a", 20), frameRow(30, "a", 30))
			back := q
			back.Descending = true
			_, up := readPage(t, store, q, rowstore.PageOptions{Limit: 2})
			_, down := readPage(t, store, back, rowstore.PageOptions{Limit: 2})

			deleteRows(t, store, 20)
			insertRows(t, store, frameRow(19, "a", 20), frameRow(21, "a", 20))

			got, _ := readPage(t, store, q, rowstore.PageOptions{After: up, Limit: 9})
			require.Equal(t, []uint64{21, 30}, got)
			got, _ = readPage(t, store, back, rowstore.PageOptions{After: down, Limit: 9})
			require.Equal(t, []uint64{19, 10}, got)

			deleteRows(t, store, 10, 19, 21, 30)
			got, next := readPage(t, store, q, rowstore.PageOptions{After: up, Limit: 9})
			require.Empty(t, got)
			require.Empty(t, next)
		})
	}
}

func TestPageRefusesBadArguments(t *testing.T) {
	type query = rowstore.Query
	type options = rowstore.PageOptions
	store := storeOf(t, frameRows("a", 1, 5)...)
	byFrame := query{During: frameLine.All()}
	_, idCursor := readPage(t, store, query{}, options{Limit: 1})
	_, frameCursor := readPage(t, store, byFrame, options{Limit: 1})
	after := func(c rowstore.Cursor) options { return options{After: c, Limit: 1} }

	for name, tc := range map[string]struct {
		q     query
		opts  options
		cause string
	}{
		"no limit":                {query{}, options{}, "limit"},
		"negative limit":          {query{}, options{Limit: -1}, "limit"},
		"negative offset":         {query{}, options{Offset: -1, Limit: 1}, "offset"},
		"offset and cursor":       {query{}, options{Offset: 1, After: idCursor, Limit: 1}, "offset"},
		"bounds with no timeline": {query{During: rowstore.TimeRange{Min: 1, Max: 2}}, options{Limit: 1}, "timeline"},
		"not a cursor":            {query{}, after("page 2!"), "cursor"},
		"cut short":               {query{}, after(idCursor[:len(idCursor)-4]), "cursor"},
		"too long":                {query{}, after(idCursor + "AAAA"), "cursor"},
		"other direction":         {query{Descending: true}, after(idCursor), "cursor"},
		"by id, used by time":     {byFrame, after(idCursor), "cursor"},
		"by time, used by id":     {query{}, after(frameCursor), "cursor"},
		"other timeline":          {query{During: rowstore.SequenceTimeline("tick").All()}, after(frameCursor), "cursor"},
		"other timeline kind":     {query{During: rowstore.DurationTimeline("frame").All()}, after(frameCursor), "cursor"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, r := range []rowstore.Reader{store, store.Snapshot()} {
				page, err := r.Page(tc.q, tc.opts)
				requireCause(t, err, rowstore.ErrInvalidArgument)
				require.Regexp(t, "(?i)"+tc.cause, err.Error())
				require.Zero(t, page)
			}
		})
	}
}
