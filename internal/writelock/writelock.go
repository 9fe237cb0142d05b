// Package writelock is a mutex whose holder runs callbacks, and that fails
// rather than deadlocks when a callback asks for a lock that waits on it.
//
// Recording the holder's goroutine would cost more than a write, so nothing is
// looked at until the lock is found taken. Then a caller whose own stack holds
// a [Lock.Call] is inside some lock's callback, and waits only while this lock
// makes progress. Any other caller just waits.
package writelock

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	patience = time.Second // how long a callback waits on one other callback
	poll     = 2 * time.Millisecond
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
	if !inCallback() {
		l.mu.Lock()
		return true
	}
	l.guests.Add(1)
	defer l.guests.Add(-1)
	tick := time.NewTicker(poll)
	defer tick.Stop()
	seen, since := l.call.Load(), time.Now()
	for !l.mu.TryLock() {
		if call := l.call.Load(); call != seen || call == 0 {
			seen, since = call, time.Now()
		} else if time.Since(since) >= patience {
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
func (l *Lock) Idle() { l.call.Store(0) }

// callPC is the return address that Call leaves on the stack.
var callPC = func() uintptr {
	var pc [1]uintptr
	New().Call(func() { runtime.Callers(2, pc[:]) })
	return pc[0]
}()

func inCallback() bool {
	for pcs := make([]uintptr, 32); ; pcs = make([]uintptr, 4*len(pcs)) {
		n := runtime.Callers(2, pcs)
		if found := slices.Contains(pcs[:n], callPC); found || n < len(pcs) {
			return found
		}
	}
}
