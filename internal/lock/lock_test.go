package lock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/callstack"
)

func hold(l *Lock, cost Cost, f func()) bool {
	if !l.Lock(cost) {
		return false
	}
	defer l.Unlock()
	l.Run(Writing, f)
	return true
}

func TestTheCheapestWaiterOfACycleGivesUpWhoeverClosesIt(t *testing.T) {
	for _, costs := range [][]Cost{{Refuse, Panic, Postpone}, {Never, Refuse, Panic}, {Postpone, Never, Refuse}} {
		synctest.Test(t, func(t *testing.T) {
			locks, turn := []*Lock{New(), New(), New()}, make([]chan struct{}, 3)
			for i, l := range locks {
				turn[i] = make(chan struct{})
				go hold(l, Refuse, func() {
					<-turn[i]
					assert.Equal(t, costs[i] != Refuse, hold(locks[(i+1)%3], costs[i], func() {}))
				})
			}
			for i := range turn {
				synctest.Wait()
				close(turn[i])
			}
		})
	}
}

func TestOnlyAReaderInACycleOvertakesAWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, store := NewShared(), New()
		var order []string
		require.True(t, l.RLock())
		l.Run(Reading, func() {
			go hold(store, Refuse, func() { hold(l, Never, func() { order = append(order, "writer") }) })
			synctest.Wait()
			go func() {
				l.RLock()
				order = append(order, "later reader")
				l.RUnlock()
			}()
			synctest.Wait()
			require.True(t, l.RLock())
			order = append(order, "nested reader")
			l.RUnlock()
		})
		l.RUnlock()
		synctest.Wait()
		require.Equal(t, []string{"nested reader", "writer", "later reader"}, order)
	})
}

func TestWaitersWithAndWithoutOtherLocksAllGetTheirTurns(t *testing.T) {
	l, inside := New(), 0
	var wg sync.WaitGroup
	var satisfied atomic.Int32
	contend := func() {
		for turns := 1; satisfied.Load() < 6; turns++ {
			assert.True(t, hold(l, Refuse, func() {
				inside++
				runtime.Gosched()
				inside--
				assert.Zero(t, inside)
			}))
			if turns == 100 {
				satisfied.Add(1)
			}
		}
	}
	for range 3 {
		wg.Go(contend)
		wg.Go(func() { hold(New(), Refuse, contend) })
	}
	wg.Wait()
}

func TestLabelsStayShortWhileLocksComeAndGo(t *testing.T) {
	const rounds, locks = 100, 100
	kept := New()
	labels := map[callstack.Label]bool{}
	for range rounds {
		for range locks {
			labels[New().labels[Writing]] = true
		}
		runtime.GC()
	}
	require.Less(t, len(labels), rounds*locks/2)
	require.NotContains(t, labels, kept.labels[Writing])
	runtime.KeepAlive(kept)
}
