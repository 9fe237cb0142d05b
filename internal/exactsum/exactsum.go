// Package exactsum adds floats without rounding, so that adding -x undoes
// adding x whatever came between.
package exactsum

import (
	"math"
	"math/big"
)

// A Sum is the exact total of some finite floats. It takes a bit for each
// binary place that its terms have spanned: a few words for terms of like size,
// and about 300 bytes at worst. The zero Sum is 0. A Sum must not be copied.
type Sum struct {
	// The total is mant · 2^exp, with mant odd or zero.
	mant big.Int
	exp  int
}

// Add adds x, which must be finite.
func (s *Sum) Add(x float64) {
	if x == 0 {
		return
	}
	const precision = 53
	frac, exp := math.Frexp(x)
	exp -= precision
	var term big.Int
	term.SetInt64(int64(frac * (1 << precision)))

	switch {
	case s.mant.Sign() == 0:
		s.exp = exp
	case exp < s.exp:
		s.mant.Lsh(&s.mant, uint(s.exp-exp))
		s.exp = exp
	default:
		term.Lsh(&term, uint(exp-s.exp))
	}
	s.mant.Add(&s.mant, &term)

	zeros := s.mant.TrailingZeroBits()
	s.mant.Rsh(&s.mant, zeros)
	s.exp += int(zeros)
}

// Float64 returns the nearest float to the total, ties going to even: ±Inf if
// it is too large, and +0 if it is zero. It does not change s.
func (s *Sum) Float64() float64 {
	if s.mant.IsInt64() {
		// Only the conversion rounds: a total small enough to be subnormal is
		// a sum of multiples of the least subnormal, so it is exact.
		return math.Ldexp(float64(s.mant.Int64()), s.exp)
	}
	var f big.Float
	x, _ := f.SetMantExp(f.SetInt(&s.mant), s.exp).Float64()
	return x
}
