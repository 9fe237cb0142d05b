package exactsum

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTotalIsRoundedOnce(t *testing.T) {
	const tiny, huge = math.SmallestNonzeroFloat64, math.MaxFloat64
	for name, c := range map[string]struct {
		terms []float64
		want  float64
	}{
		"nothing":              {nil, 0},
		"cancelled":            {[]float64{-0.1, 0.1}, 0},
		"tie down to even":     {[]float64{1, 0x1p-53}, 1},
		"tie up to even":       {[]float64{1 + 0x1p-52, 0x1p-53}, 1 + 0x1p-51},
		"just over a tie":      {[]float64{1, 0x1p-53, tiny}, 1 + 0x1p-52},
		"subnormal":            {[]float64{0x1p-1022, -tiny}, 0x1p-1022 - tiny},
		"just under overflow":  {[]float64{huge, 0x1p970, -tiny}, huge},
		"overflow by a tie":    {[]float64{huge, 0x1p970}, math.Inf(1)},
		"negative overflow":    {[]float64{-huge, -huge, tiny}, math.Inf(-1)},
		"overflow that passes": {[]float64{huge, huge, tiny, -huge, -huge}, tiny},
	} {
		var s Sum
		for _, x := range c.terms {
			s.Add(x)
		}
		require.Equal(t, math.Float64bits(c.want), math.Float64bits(s.Float64()), name)
	}
}

func TestTotalMatchesRationalArithmetic(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		spread := []int{1, 12, 80, 2047}[seed%4]
		base := []int{0, 2047 - spread, rng.IntN(2048 - spread)}[seed%3]
		var s Sum
		var live []float64
		exact := new(big.Rat)
		for range 100 {
			x := math.Float64frombits(rng.Uint64()&^(0x7ff<<52) | uint64(base+rng.IntN(spread))<<52)
			if len(live) > 0 && rng.IntN(2) == 0 {
				i := rng.IntN(len(live))
				x = -live[i]
				live = slices.Delete(live, i, i+1)
			} else {
				live = append(live, x)
			}
			s.Add(x)
			want, _ := exact.Add(exact, new(big.Rat).SetFloat64(x)).Float64()
			require.Equal(t, math.Float64bits(want), math.Float64bits(s.Float64()), "seed %d", seed)
		}
	}
}
