package callstack

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This fails if a compiler ever merges the call sites of spell.
func TestEveryDigitIsReadBack(t *testing.T) {
	for _, l := range []Label{1, 7, 8, 0o1234567, 0o76543210, 1<<64 - 1} {
		l.Run(func() { require.Equal(t, []Label{l}, Labels()) })
	}
	require.Empty(t, Labels())
}

func TestLabelsAreFoundAtAnyDepthInnermostFirst(t *testing.T) {
	var want []Label
	var nest func()
	nest = func() {
		if len(want) == 300 {
			require.Equal(t, want, Labels())
			return
		}
		want = append([]Label{NewLabel()}, want...)
		want[0].Run(nest)
	}
	nest()
}

func TestADeferredCallSeesOnlyTheLabelsAroundIt(t *testing.T) {
	outer, inner := NewLabel(), NewLabel()
	leave := func(exit func()) {
		defer func() { assert.Empty(t, Labels()) }()
		outer.Run(func() {
			defer inner.Run(func() { assert.Equal(t, []Label{inner, outer}, Labels()) })
			inner.Run(func() { inner.Run(exit) })
		})
		t.Error("the exit was swallowed")
	}

	require.PanicsWithValue(t, "oops", func() { leave(func() { panic("oops") }) })
	var wg sync.WaitGroup
	wg.Go(func() { leave(runtime.Goexit) })
	wg.Wait()
}
