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
