package shrinkmap

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShrinkingKeepsTheEntries(t *testing.T) {
	var m Map[int, int]
	for i := range 1000 {
		m.Set(i, -i)
	}
	for i := 2; i < 1000; i++ {
		m.Delete(i)
	}
	require.Equal(t, map[int]int{0: 0, 1: -1}, maps.Collect(m.All()))
	require.Equal(t, -1, m.Get(1))
	require.Less(t, m.peak, 10)
	m.Delete(0)
	m.Delete(1)
	require.Zero(t, m.Len())
	require.Nil(t, m.m)
}

func TestMapEqualsABuiltInOneWhileItMoves(t *testing.T) {
	var m Map[int, int]
	want := map[int]int{}
	rng := rand.New(rand.NewPCG(1, 2))
	moving := 0
	for step := range 60_000 {
		key := rng.IntN(3000)
		if growing := step/10_000%2 == 0; growing == (rng.IntN(10) > 0) {
			m.Set(key, step)
			want[key] = step
		} else {
			m.Delete(key)
			delete(want, key)
		}
		require.Equal(t, len(want), m.Len())
		if m.old != nil {
			moving++
			require.Equal(t, want, maps.Collect(m.All()))
			for k, v := range want {
				require.Equal(t, v, m.Get(k))
			}
		}
	}
	require.Greater(t, moving, 10)
}
