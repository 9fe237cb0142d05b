package query_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/rowtest"
)

func TestARouterFindsJustTheQueriesThatMatch(t *testing.T) {
	paths := []string{"", "a", "a/b", "a/b/c", "ab", "a-b", "b"}
	names := []string{"", "u", "v", "w", "x", "y", "z"}
	timelines := []record.Timeline{{}, rowtest.Frame, rowtest.Wall}
	rng := rand.New(rand.NewPCG(1, 2))

	var router query.Router[int]
	held := map[int]query.Query{}
	check := func(router query.Router[int], held map[int]query.Query) {
		var at []record.Stamp
		for _, tl := range timelines[1 : 1+rng.IntN(3)] {
			at = append(at, record.Stamp{Timeline: tl, Time: rng.Int64N(20)})
		}
		r := rowtest.Row(1, paths[1+rng.IntN(len(paths)-1)], at, names[1+rng.IntN(3):][:1+rng.IntN(3)]...)
		var want []int
		for item, q := range held {
			if q.Matches(r) {
				want = append(want, item)
			}
		}
		require.ElementsMatch(t, want, router.Match(nil, r))
	}

	const items = 600
	for item := range items {
		q := query.Query{Entity: paths[rng.IntN(len(paths))], Subtree: rng.IntN(2) == 0, Component: names[rng.IntN(len(names))], Timeline: timelines[rng.IntN(3)]}
		if q.ByTime() {
			q.Min = rng.Int64N(20)
			q.Max = q.Min + rng.Int64N(8) - 1
		}
		next := router.With(q, item)
		check(router, held) // the old version is as it was
		router, held[item] = next, q
		check(router, held)
	}
	for _, item := range rng.Perm(items) {
		next := router.Without(held[item], item)
		check(router, held)
		router = next
		delete(held, item)
	}
	require.True(t, router.IsEmpty())
}

func TestANarrowedQueryPicksWhatBothDo(t *testing.T) {
	paths := []string{"", "a", "a/b", "ab"}
	names := []string{"", "u", "v"}
	timelines := []record.Timeline{{}, rowtest.Frame, rowtest.Wall}
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func() query.Query {
		q := query.Query{Entity: paths[rng.IntN(4)], Subtree: rng.IntN(2) == 0, Component: names[rng.IntN(3)], Timeline: timelines[rng.IntN(3)]}
		if q.ByTime() {
			q.Min, q.Max = rng.Int64N(3), 1+rng.Int64N(3)
		}
		return q
	}
	for range 5000 {
		a, b := draw(), draw()
		at := []record.Stamp{{Timeline: rowtest.Frame, Time: rng.Int64N(4)}, {Timeline: rowtest.Wall, Time: rng.Int64N(4)}}
		r := rowtest.Row(1, paths[1+rng.IntN(3)], at, names[1:2+rng.IntN(2)]...)
		if both := query.Narrowed(a, b); a.Matches(r) && b.Matches(r) {
			require.True(t, both.Matches(r), "%v and %v", a, b)
		}
	}
}
