package views_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

func histogramRecount(rows []rowstore.Row, r rowstore.TimeRange) (count int) {
	for _, row := range rows {
		if at, ok := row.Time(r.Timeline); ok && r.Min <= at && at <= r.Max {
			count++
		}
	}
	return count
}

func histogramCheckBuckets(t *testing.T, h *views.TimeHistogram, live []rowstore.Row, r rowstore.TimeRange, n int) {
	buckets := h.Buckets(r, n)
	if n <= 0 || r.Min > r.Max {
		require.Empty(t, buckets)
		return
	}
	if span := uint64(r.Max - r.Min); span < uint64(n) {
		n = int(span) + 1
	}
	require.Len(t, buckets, n)
	next, widest := r.Min, uint64(buckets[0].Max-buckets[0].Min)
	for _, b := range buckets {
		require.Equal(t, views.Bucket{Min: next, Max: b.Max, Count: histogramRecount(live, r.Timeline.Between(b.Min, b.Max))}, b)
		require.True(t, b.Min <= b.Max && widest-uint64(b.Max-b.Min) <= 1, "uneven: %v", b)
		next = b.Max + 1
	}
	require.Equal(t, r.Max, buckets[n-1].Max)
}

func TestHistogramMatchesARecount(t *testing.T) {
	for seed := range uint64(4) {
		t.Log("seed", seed)
		rng, h := rand.New(rand.NewPCG(seed, 0)), views.NewTimeHistogram()
		countsChurn(t, rng, h, func(live []rowstore.Row) {
			var timelines []rowstore.Timeline
			for _, tl := range countsTimelines {
				want, used := tl.Between(math.MaxInt64, math.MinInt64), false
				for _, row := range live {
					if at, ok := row.Time(tl); ok {
						want, used = tl.Between(min(want.Min, at), max(want.Max, at)), true
					}
				}
				bounds, ok := h.Bounds(tl)
				require.Equal(t, used, ok)
				if used {
					require.Equal(t, want, bounds)
					timelines = append(timelines, tl)
				}
				for _, r := range []rowstore.TimeRange{tl.All(), want, tl.Between(countsTime(rng), countsTime(rng))} {
					require.Equal(t, histogramRecount(live, r), h.Count(r))
					histogramCheckBuckets(t, h, live, r, rng.IntN(12)-1)
				}
			}
			require.Equal(t, timelines, h.Timelines())
			static := 0
			for _, row := range live {
				if row.IsStatic() {
					static++
				}
			}
			require.Equal(t, static, h.StaticCount())
		})
		require.Equal(t, views.NewTimeHistogram(), h, "an emptied histogram holds nothing")
	}
}

func TestBucketsAtTheLimits(t *testing.T) {
	h := views.NewTimeHistogram()
	store, tl := countsStore(t, h), countsFrame
	live := []rowstore.Row{countsInsert(t, store, "static")}
	for _, at := range []int64{math.MinInt64, -1, 0, 0, math.MaxInt64} {
		live = append(live, countsInsert(t, store, "a", tl.At(at)))
	}
	for _, r := range []rowstore.TimeRange{tl.Between(0, 0), tl.Between(-3, 3), tl.Between(1, 0), tl.Since(math.MaxInt64 - 2), tl.Until(math.MinInt64)} {
		for _, n := range []int{math.MinInt, 0, 1, 2, 7, 8, math.MaxInt} {
			histogramCheckBuckets(t, h, live, r, n)
		}
	}
	require.Equal(t, []views.Bucket{{Min: math.MinInt64, Max: math.MaxInt64, Count: 5}}, h.Buckets(tl.All(), 1))
	require.Equal(t, []views.Bucket{{Min: math.MinInt64, Max: -1, Count: 2}, {Min: 0, Max: math.MaxInt64, Count: 3}}, h.Buckets(tl.All(), 2))

	most := h.Buckets(tl.All(), math.MaxInt)
	require.Equal(t, 1<<20, len(most))
	require.Equal(t, views.Bucket{Min: math.MaxInt64 - 1<<44 + 1, Max: math.MaxInt64, Count: 1}, most[len(most)-1])

	require.Empty(t, h.Buckets(rowstore.TimeRange{}, 3))
	require.Zero(t, h.Count(rowstore.TimeRange{}))
}
