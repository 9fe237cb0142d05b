package writelock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCallbackCannotTakeItsOwnLockAtAnyDepth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New()
		require.True(t, l.Acquire())
		var nest func(depth int) bool
		nest = func(depth int) bool {
			if depth == 0 {
				return l.Acquire()
			}
			return nest(depth - 1)
		}
		l.Call(func() {
			require.False(t, nest(0))
			require.False(t, nest(1000))
		})
	})
}

func TestCallbackWaitsWhileTheHolderMakesProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := New()
		require.True(t, busy.Acquire())
		go func() {
			for range 5 {
				busy.Call(func() { time.Sleep(Patience / 2) })
			}
			busy.Idle()
			time.Sleep(5 * Patience)
			busy.Release()
		}()
		New().Call(func() { require.True(t, busy.Acquire()) })
		busy.Release()
		require.True(t, busy.Acquire())
	})
}
