// Package writelock is a mutex whose holder runs callbacks, and that fails
// rather than deadlocks when a callback asks for a lock that waits on it.
//
// A caller that finds the lock taken, and whose own stack holds a [Lock.Call], is
// inside some lock's callback. It waits only while this lock makes progress. Any
// other caller just waits.
package writelock

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowstore-go/rowstore/internal/callstack"
)

const (
	// Patience is how long a callback waits on one other callback.
	Patience = time.Second
	// Poll is how often it looks meanwhile.
	Poll = 2 * time.Millisecond
)

// A Lock must be made by [New].
type Lock struct {
	mu    sync.Mutex
	calls uint64        // callbacks begun; guarded by mu
	call  atomic.Uint64 // the number of the callback under way, or 0

	// A guest is a callback waiting for the lock. It cannot block on mu, and
	// polling alone would starve it, so every other release is handed to one.
	guests     atomic.Int32
	handoff    chan struct{}
	handedOver bool // guarded by mu
}

// New returns an unlocked Lock.
func New() *Lock { return &Lock{handoff: make(chan struct{})} }

// Acquire takes the lock. It gives up only when called from a callback, once
// the holder has sat in one callback for a second.
func (l *Lock) Acquire() bool {
	return l.mu.TryLock() || l.wait()
}

func (l *Lock) wait() bool {
	if calls.Depth() == 0 {
		l.mu.Lock()
		return true
	}
	l.guests.Add(1)
	defer l.guests.Add(-1)
	tick := time.NewTicker(Poll)
	defer tick.Stop()
	seen, since := l.call.Load(), time.Now()
	for !l.mu.TryLock() {
		if call := l.call.Load(); call != seen || call == 0 {
			seen, since = call, time.Now()
		} else if time.Since(since) >= Patience {
			return false
		}
		select {
		case <-l.handoff:
			return true
		case <-tick.C:
		}
	}
	return true
}

// Release gives up the lock.
func (l *Lock) Release() {
	if l.guests.Load() > 0 && !l.handedOver {
		l.handedOver = true
		select {
		case l.handoff <- struct{}{}:
			return
		default:
		}
	}
	l.handedOver = false
	l.mu.Unlock()
}

// Call runs f as a callback of the holder. It counts as under way until the
// next Call or [Lock.Idle], so that a series of them costs one atomic store each.
//
//go:noinline
func (l *Lock) Call(f func()) {
	l.calls++
	l.call.Store(l.calls)
	f()
}

// Idle ends a series of calls.
func (l *Lock) Idle() {
	if l.call.Load() != 0 {
		l.call.Store(0)
	}
}

var calls = callstack.NewMarker(New().Call)
