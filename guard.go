package rowstore

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/lock"
)

// Guarded is a view behind a lock; see [Guard].
type Guarded[V StoreView] struct {
	lock *lock.Lock
	view V

	// Commits that could not wait for the lock are left here for its holder.
	hasPostponed atomic.Bool
	postponedMu  sync.Mutex
	postponed    [][]StoreEvent
}

// A guard is a [Guarded] of any type.
type guard interface {
	heldLock() *lock.Lock
	guardsNil() bool
}

// Guard wraps a view so that several stores may feed it and any goroutine may
// read it. Register the result, and reach v only through [Guarded.Read].
//
// While it handles one store's commit, the view may write to another store that feeds
// it. It then receives that commit as soon as its present call returns. By then the other
// store may have made further commits.
func Guard[V StoreView](v V) *Guarded[V] { return &Guarded[V]{lock: lock.New(), view: v} }

// OnEvents passes a commit to the view.
func (g *Guarded[V]) OnEvents(events []StoreEvent) {
	if !g.lock.Lock(lock.Postpone) {
		g.postponedMu.Lock()
		defer g.postponedMu.Unlock()
		g.postponed = append(g.postponed, slices.Clone(events))
		g.hasPostponed.Store(true)
		return
	}
	g.runAndUnlock(lock.Writing, func() { g.view.OnEvents(events) })
}

// Read calls f with the view, between commits and with no other goroutine inside.
// Writes to the stores that feed the view wait meanwhile, so f should be quick, and a
// write from f to one of them gets [ErrReentrantWrite].
//
// f may call Read again, on any guard or live graph. If that would deadlock and no
// other call can be refused instead, as when two goroutines nest two guards in opposite
// orders, Read panics with an error that wraps [ErrReentrantWrite]. Read also panics if the
// guarded view itself calls it.
func (g *Guarded[V]) Read(f func(V)) {
	switch {
	case g.lock.TryLock():
	case g.lock.Held() == lock.Reading:
		f(g.view)
		return
	case !g.lock.Lock(lock.Panic):
		panic(errorf(ErrReentrantWrite, "Read of a guarded %T would deadlock, because the guard's holder is the caller or is waiting for it", g.view))
	}
	g.runAndUnlock(lock.Reading, func() { f(g.view) })
}

// runAndUnlock leaves no commit waiting before f or after it.
func (g *Guarded[V]) runAndUnlock(mode lock.Mode, f func()) {
	defer g.lock.Unlock()
	g.catchUp()
	g.lock.Run(mode, f)
	g.catchUp()
}

// catchUp gives up on a view that answers its own commits for ever. What is left
// waits for the next call.
func (g *Guarded[V]) catchUp() {
	for round := 0; round < maxCascadeDepth && g.hasPostponed.Load(); round++ {
		g.postponedMu.Lock()
		commits := g.postponed
		g.postponed = nil
		g.hasPostponed.Store(false)
		g.postponedMu.Unlock()
		for _, events := range commits {
			g.lock.Run(lock.Writing, func() { g.view.OnEvents(events) })
		}
	}
}

func (g *Guarded[V]) heldLock() *lock.Lock { return g.lock }

func (g *Guarded[V]) guardsNil() bool { return g == nil || g.lock == nil || isNil(g.view) }
