package live_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/live"
)

func TestAValueThatHasGoneLeavesNoTraceInAReduce(t *testing.T) {
	f, values := newFixture(t), []float64{1, 1e300, math.Inf(1), math.NaN()}
	total := live.Reduce(f.sizes, together, func(_ path, n int) float64 { return values[n] }, func(a, b float64) float64 { return a + b })
	f.start().setMany(len(values))
	f.write(cleared(numbered(1), 0), cleared(numbered(2), 0), sized(numbered(3), 0, 0))
	require.Equal(t, map[path]float64{"all": 2}, contents(f, total))
}

func TestReduceFillsInLinearAndChangesInLogarithmicMerges(t *testing.T) {
	const n, depth = 1 << 12, 12
	for _, startFirst := range []bool{false, true} {
		f, merges := newFixture(t), 0
		peak := live.Reduce(f.sizes, together, value, func(a, b int) int { merges++; return max(a, b) })
		if startFirst {
			f.start().setMany(n)
		} else {
			f.setMany(n)
			f.start()
		}
		require.Less(t, merges, 3*n)
		for i := range 50 {
			merges = 0
			f.set("new", i)
			f.write(cleared(numbered(n-1-i), 0))
			f.write(cleared(numbered(i), 0))
			f.write(cleared("new", 0))
			require.Less(t, merges, 4*8*depth)
			require.Equal(t, ints{"all": n - 2 - i}, contents(f, peak))
		}
	}
}
