package packed

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

type header struct {
	size   Pointer[int]
	hi, lo uint64
}

func TestSettersTouchOnlyTheirBytes(t *testing.T) {
	src := [24]byte([]byte("abcdefghijklmnopqrstuvwx"))
	for n := 8; n <= 16; n++ {
		h := New[header](32)
		SetWord(h, 0, -1)
		SetSmall(h, 9, &src, n)
		want := bytes.Repeat([]byte{0xff}, 8)
		want = append(append(append(want, 0), src[:n]...), make([]byte, 23-n)...)
		require.Equal(t, want, Bytes(h, 0, 32))
	}
}

// Under -race, checkptr also fails any access outside the allocation.
func TestHeaderAndDataSurviveCollection(t *testing.T) {
	var all []*header
	for size := 0; size < 1<<20; size += 1 + size/30 {
		h := New[header](size)
		h.size.Init(new(size), 0)
		h.hi, h.lo = 1, 2
		copy(Bytes(h, 0, size), bytes.Repeat([]byte{0xff}, size))
		require.GreaterOrEqual(t, Footprint[header](size), 24+size)
		all = append(all, h)
	}
	runtime.GC()
	for _, h := range all {
		size := *h.size.Load()
		require.Equal(t, size, bytes.Count(Bytes(h, 0, size), []byte{0xff}))
		require.Equal(t, [2]uint64{1, 2}, [2]uint64{h.hi, h.lo})
		if size >= 8 {
			require.Equal(t, []int64{-1}, Words(h, 1))
		}
	}
}
