package rowstore

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// These tests bound the rows that an operation visits, without timing it: they
// rig the rows that it has no business with, so that a visit shows.

func riggedRow(n int, entity EntityPath, at TimePoint) Row {
	return NewRowWithID(RowIDFrom(0, uint64(n)), entity, at, NewComponent[int]("n").Cell(n))
}

func TestRetentionDoesNotRescanProtectedRows(t *testing.T) {
	const protected = 500
	frame := SequenceTimeline("frame")
	for name, tc := range map[string]struct {
		opts GCOptions
		at   TimePoint
	}{
		"static": {GCOptions{}, nil},
		"latest": {GCOptions{ProtectLatest: 1}, TimePoint{frame.At(0)}},
		"query":  {GCOptions{Protect: []Query{{Entity: "kept", Subtree: true}}}, TimePoint{frame.At(0)}},
	} {
		for _, spare := range []int{10, -10} {
			t.Run(fmt.Sprint(name, " with room for ", spare), func(t *testing.T) {
				tc.opts.Target = KeepRows(protected + spare)
				s, err := New(WithRetention(tc.opts), WithErrorHandler(func(error) {}))
				require.NoError(t, err)
				n := 0
				write := func(entity EntityPath, at TimePoint) {
					n++
					_, err := s.Insert(riggedRow(n, entity, at))
					require.NoError(t, err)
				}
				for i := range protected {
					write(EntityPath(fmt.Sprint("kept/", i)), tc.at)
				}
				for i := range 100 {
					if i == 50 { // From here on, a protected row that is looked at again is removed.
						s.retentions[0].opts = GCOptions{Target: tc.opts.Target, IncludeStatic: true}
					}
					write("stream", TimePoint{frame.At(int64(i))})
				}

				require.Equal(t, protected, s.Count(Query{Entity: "kept", Subtree: true}))
				require.LessOrEqual(t, s.Count(Query{Entity: "stream"}), 10)
			})
		}
	}
}

func TestSmallPageVisitsOnlyTheRowsNearIt(t *testing.T) {
	const rows, margin = 10_000, 1000
	frame := SequenceTimeline("frame")
	for name, q := range map[string]Query{
		"the store by id":   {},
		"the store by time": {During: frame.All()},
		"an entity by id":   {Entity: "e0"},
		"an entity by time": {Entity: "e0", During: frame.All()},
		"a component":       {Component: "n"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := New()
			require.NoError(t, err)
			for n := 1; n <= rows; n++ {
				_, err := s.Insert(riggedRow(n, EntityPath(fmt.Sprint("e", n%2)), TimePoint{frame.At(int64(n))}))
				require.NoError(t, err)
			}
			pages := []PageOptions{{Limit: 10}, {Offset: 20, Limit: 10}}
			if q.isRanked() {
				pages = append(pages, PageOptions{Offset: s.Count(q) - 10, Limit: 10})
			}
			// A walk panics on reaching the middle of any tree.
			for _, sp := range s.index.selection(q, nil, false).spans {
				for i := sp.lo + margin; i < sp.hi-margin; i++ {
					leaf, start := sp.rows.Leaf(i)
					leaf[i-start] = nil
				}
			}

			for _, q.Descending = range []bool{false, true} {
				for _, opts := range pages {
					page, err := s.Page(q, opts)
					require.NoError(t, err)
					require.Len(t, page.Rows, opts.Limit)
				}
			}
			require.Panics(t, func() { _, _ = s.Page(q, PageOptions{Limit: rows}) })
		})
	}
}
