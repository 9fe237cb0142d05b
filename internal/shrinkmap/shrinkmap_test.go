package shrinkmap

import (
	"maps"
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
