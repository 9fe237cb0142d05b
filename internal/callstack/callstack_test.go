package callstack_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/callstack"
)

//go:noinline
func marked(f func()) { f() }

func TestDepthCountsOnlyThisGoroutinesCalls(t *testing.T) {
	marker := callstack.NewMarker(marked)
	var nest func(depth int)
	nest = func(depth int) {
		require.Equal(t, depth, marker.Depth())
		if depth < 100 {
			marked(func() { nest(depth + 1) })
		}
	}
	nest(0)

	elsewhere := -1
	marked(func() {
		var wg sync.WaitGroup
		wg.Go(func() { elsewhere = marker.Depth() })
		wg.Wait()
	})
	require.Zero(t, elsewhere)
}
