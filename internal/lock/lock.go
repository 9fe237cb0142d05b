// Package lock provides locks whose holders run callbacks, and that report a
// deadlock instead of hanging in it.
//
// A holder runs its callbacks through [Lock.Run], which labels its stack. A goroutine
// that finds a lock busy reads those labels to learn what it holds. If it holds
// nothing, it cannot be part of a deadlock, and simply waits. Otherwise it joins the
// wait-for graph in deadlock.go, where each cycle is broken as it forms. No timer is
// involved.
package lock

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/callstack"
)

// ErrHeld marks a refusal whose only cause is that the caller holds the lock already.
var ErrHeld = errors.New("the caller is one of its callbacks")

// A Mode says what the holder of a lock is doing.
type Mode uint8

// The modes.
const (
	NotHeld Mode = iota
	Reading
	Writing
)

// A Lock must be made by [New] or [NewShared].
type Lock struct {
	labels [Writing + 1]callstack.Label // by mode
	shared bool

	mu         sync.Mutex // the lock itself, unless it is shared
	handedOver bool       // the holder of mu got it directly from the last one

	readers atomic.Int32 // of a shared lock; plus closed, while a writer holds or wants it

	queued  atomic.Int32 // the length of queue
	queue   []*waiter    // guarded by graph.mu, as is asleep
	asleep  int          // how many goroutines are receiving from wakeups
	wakeups chan struct{}
}

const closed = -1 << 30

// A Holder is a value whose methods take a lock.
type Holder interface{ HeldLock() *Lock }

// New returns a lock for one holder at a time.
func New() *Lock {
	// Under testing/synctest a channel belongs to the bubble that made it. Waiters
	// share this one, so that a lock made outside a bubble works on both sides of it.
	l := &Lock{wakeups: make(chan struct{})}
	for _, mode := range []Mode{Writing, Reading} {
		l.labels[mode] = callstack.NewLabel()
		runtime.AddCleanup(l, callstack.Label.Free, l.labels[mode]) // whoever is under it has yet to unlock l
	}
	return l
}

// NewShared returns a lock that also has [Lock.RLock]. Its writers must take turns by
// some other Lock. Once a writer is waiting, new readers queue behind it.
func NewShared() *Lock {
	l := New()
	l.shared = true
	return l
}

// Run calls f on behalf of a goroutine that holds l. Whatever may take another lock,
// or this one again, must be called through it.
func (l *Lock) Run(mode Mode, f func()) { l.labels[mode].Run(f) }

// Held returns the mode of the caller's innermost [Lock.Run] on l.
func (l *Lock) Held() Mode { return l.modeIn(callstack.Labels()) }

func (l *Lock) modeIn(held []callstack.Label) Mode {
	for _, label := range held {
		if mode := slices.Index(l.labels[:], label); mode >= 0 {
			return Mode(mode)
		}
	}
	return NotHeld
}

// TryLock takes the lock exclusively if that needs no waiting.
func (l *Lock) TryLock() bool {
	if l.shared {
		return l.readers.CompareAndSwap(0, closed)
	}
	return l.mu.TryLock()
}

// Lock takes the lock exclusively. It returns false, without the lock, if waiting
// would deadlock and no other waiter in the cycle can give up at a lower cost.
func (l *Lock) Lock(cost Cost) bool {
	if l.TryLock() {
		return true
	}
	held := callstack.Labels()
	switch {
	case l.shared:
		l.readers.Add(closed)
	case held == nil:
		l.mu.Lock()
		return true
	}
	got := wait(&waiter{lock: l, held: held, cost: cost})
	if !got && l.shared {
		l.Unlock() // to let the readers in again
	}
	return got
}

// Unlock undoes [Lock.Lock].
func (l *Lock) Unlock() {
	if l.shared {
		l.readers.Add(-closed)
	} else {
		// Those who wait on mu and those in the queue take turns, so neither starves.
		if l.queued.Load() > 0 && !l.handedOver && l.handOver() {
			return
		}
		l.handedOver = false
		l.mu.Unlock()
	}
	if l.queued.Load() > 0 {
		l.serveQueue()
	}
}

// RLock takes a shared lock for reading. It fails as [Lock.Lock] does.
func (l *Lock) RLock() bool {
	return l.tryRLock() || wait(&waiter{lock: l, held: callstack.Labels(), cost: refuseRead})
}

func (l *Lock) tryRLock() bool {
	for n := l.readers.Load(); n >= 0; n = l.readers.Load() {
		if l.readers.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// RUnlock undoes [Lock.RLock].
func (l *Lock) RUnlock() {
	if l.readers.Add(-1) == closed {
		l.serveQueue()
	}
}

// Inside reports whether the caller holds one of the locks in a way that a write
// could not get past: it is reading, or it is the writer of a shared lock.
func Inside(locks []*Lock) bool {
	if !mayBeBusy(locks) {
		return false
	}
	held := callstack.Labels()
	return held != nil && slices.ContainsFunc(locks, func(l *Lock) bool {
		mode := l.modeIn(held)
		return mode == Reading || mode == Writing && l.shared
	})
}

// Await is for a writer that is under one [Lock.Run], and will need the locks after
// it has passed the point at which it could give up. If the writer holds anything
// else, Await waits until it has seen each lock free, and returns false if that would
// deadlock. A lock that the caller holds for Writing is left out.
//
// Whoever takes one of the locks later does so after the caller took its own. So
// writers that have passed Await cannot form a cycle among themselves.
func Await(locks []*Lock) bool {
	if !mayBeBusy(locks) {
		return true
	}
	held := callstack.Labels()
	if len(held) <= 1 {
		return true
	}
	for _, l := range locks {
		if l.modeIn(held) == Writing {
			continue
		}
		if !l.Lock(Refuse) {
			return false
		}
		l.Unlock()
	}
	return true
}

// maxProbes is about how many locks can be tried in the time that it takes to read a stack.
const maxProbes = 32

func mayBeBusy(locks []*Lock) bool {
	return len(locks) > maxProbes || slices.ContainsFunc(locks, (*Lock).isBusy)
}

func (l *Lock) isBusy() bool {
	if l.shared {
		return l.readers.Load() != 0
	}
	if !l.TryLock() {
		return true
	}
	l.Unlock()
	return false
}
