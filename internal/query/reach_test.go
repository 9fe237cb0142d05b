package query

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOneLongRangeDoesNotMakeASearchTryTheShortOnes(t *testing.T) {
	list := []route[int]{{max: math.MaxInt64}}
	for i := range int64(5000) {
		list = append(list, route[int]{min: i, max: i})
	}
	extendReach(list, 0)
	for i := range list { // From here on, a route that is tried matches.
		list[i].max = math.MaxInt64
	}

	require.Less(t, len(matchTime(nil, list, 1e6)), 20)
}
