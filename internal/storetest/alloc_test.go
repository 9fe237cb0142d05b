package storetest_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuildingAndInsertingASmallRowAllocatesAtMostTwice(t *testing.T) {
	const rows = 5000
	store, f := storeWith(t), newFeed("site", 10)
	// AllocsPerRun rounds down, so one run of many rows counts the indexes' growth too.
	total := testing.AllocsPerRun(1, func() { fillStore(t, store, rows, f.regular) })
	require.LessOrEqual(t, total/rows, 2.0)
}

func TestTypedLatestAtOfAFixedSizeValueDoesNotAllocate(t *testing.T) {
	store, f := storeWith(t), newFeed("site", 10)
	fillStore(t, store, 5000, f.regular)
	var (
		got point
		ok  bool
	)
	require.Zero(t, testing.AllocsPerRun(100, func() {
		got, ok = feedPosition.LatestAt(store, f.anyPath(), feedFrame.At(f.rng.Int64N(f.frame())))
	}))
	require.True(t, ok)
	require.Equal(t, point{X: 1}, got)
}
