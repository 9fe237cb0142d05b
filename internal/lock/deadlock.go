package lock

import (
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore/internal/callstack"
)

// A Cost says how much harm is done if a waiter has to give up. A deadlock is
// broken at its cheapest waiter.
type Cost uint8

// The costs, lowest first.
const (
	overtake   Cost = iota // a reader goes ahead of a writer that is only waiting
	Refuse                 // a call that has changed nothing returns an error
	refuseRead             // so does a reader, which is spared if possible
	Postpone               // a delivery is left to the holder of the lock
	Panic                  // a call that has no error to return panics
	Never                  // the waiter has passed [Await], so some other can give up
)

// A waiter is a goroutine in a lock's queue.
type waiter struct {
	lock *Lock
	held []callstack.Label
	cost Cost

	done, got bool
}

// graph is the wait-for graph. Only a goroutine that holds a lock and waits for one
// can be part of a cycle, and a cycle can form only when one starts to wait.
var graph struct {
	mu      sync.Mutex
	waiters []*waiter
}

// wait queues w until it has the lock or must give up.
func wait(w *waiter) bool {
	l := w.lock
	graph.mu.Lock()
	defer graph.mu.Unlock()
	l.queue = append(l.queue, w)
	l.queued.Add(1)
	if w.held != nil {
		graph.waiters = append(graph.waiters, w)
	}
	// The lock may have been released before its holder could see the queue.
	if w.try() {
		w.finish(true)
	}
	for inCycle := w.held != nil; inCycle && !w.done; {
		inCycle = breakCycle(w)
	}
	for !w.done {
		l.asleep++
		graph.mu.Unlock()
		<-l.wakeups
		graph.mu.Lock()
	}
	return w.got
}

func (w *waiter) isReader() bool { return w.cost == refuseRead }

// try takes the lock for w if it is available.
func (w *waiter) try() bool {
	switch l := w.lock; {
	case w.isReader():
		return l.tryRLock()
	case l.shared:
		return l.readers.Load() == closed
	default:
		return l.mu.TryLock()
	}
}

// finish ends w's wait. The lock's other waiters wake too, and go back to sleep.
func (w *waiter) finish(got bool) {
	l := w.lock
	w.done, w.got = true, got
	l.queue = without(l.queue, w)
	l.queued.Add(-1)
	if w.held != nil {
		graph.waiters = without(graph.waiters, w)
	}
	for ; l.asleep > 0; l.asleep-- {
		l.wakeups <- struct{}{}
	}
}

func without(waiters []*waiter, w *waiter) []*waiter {
	i := slices.Index(waiters, w)
	return slices.Delete(waiters, i, i+1)
}

// serveQueue gives the lock to every waiter that can have it now.
func (l *Lock) serveQueue() {
	graph.mu.Lock()
	defer graph.mu.Unlock()
	for i := 0; i < len(l.queue); {
		if w := l.queue[i]; w.try() {
			w.finish(true)
		} else {
			i++
		}
	}
}

// handOver passes mu, still locked, to the first waiter if there is one.
func (l *Lock) handOver() bool {
	graph.mu.Lock()
	defer graph.mu.Unlock()
	if len(l.queue) == 0 {
		return false
	}
	l.handedOver = true
	l.queue[0].finish(true)
	return true
}

// waitsFor reports whether v is in w's way, and what it would cost w to stop waiting.
func (w *waiter) waitsFor(v *waiter) (Cost, bool) {
	if w.isReader() && v.lock == w.lock && !v.isReader() {
		return overtake, true
	}
	mode := w.lock.modeIn(v.held)
	return w.cost, mode == Writing || mode == Reading && !w.isReader()
}

// breakCycle finds a cycle through start, if there is one, and ends the wait of its
// cheapest member. Among equals that is the first, counting from start.
func breakCycle(start *waiter) bool {
	var victim *waiter
	lowest := Never
	seen := map[*waiter]bool{}
	var leadsBack func(w *waiter) bool
	leadsBack = func(w *waiter) bool {
		seen[w] = true
		for _, v := range graph.waiters {
			if cost, ok := w.waitsFor(v); ok && (v == start || !seen[v] && leadsBack(v)) {
				if cost <= lowest {
					victim, lowest = w, cost
				}
				return true
			}
		}
		return false
	}
	if !leadsBack(start) {
		return false
	}
	switch lowest {
	case overtake:
		victim.lock.readers.Add(1)
	case Never:
		panic("lock: a deadlock has no waiter that can give up")
	}
	victim.finish(lowest == overtake)
	return true
}
