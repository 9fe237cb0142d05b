package rowstore

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRowIDsIncreaseWhenTheClockStallsOrStepsBack(t *testing.T) {
	var last atomic.Uint64
	var got []uint64
	var prev RowID
	for _, now := range []int64{-5, 100, 100, 40, -1, 200} {
		id := nextRowID(&last, now)
		require.True(t, prev.less(id))
		require.False(t, id.less(prev) || id.less(id))
		got, prev = append(got, id.hi), id
	}
	require.Equal(t, []uint64{1, 100, 101, 102, 103, 200}, got)
}

func TestOnlyThisProcessMakesLocalRowIDs(t *testing.T) {
	id := NewRowID()
	require.True(t, id.isLocal())
	for bit := range 64 {
		require.False(t, RowIDFrom(id.hi+1<<bit, id.lo).isLocal())
		require.False(t, RowIDFrom(id.hi, id.lo^1<<bit).isLocal())
		require.False(t, RowIDFrom(0, uint64(bit)).isLocal())
	}
}
