package rowstore

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowstore-go/rowstore/internal/callstack"
	"github.com/rowstore-go/rowstore/internal/writelock"
)

// Guarded is a view behind a mutex; see [Guard].
type Guarded[V StoreView] struct {
	mu   sync.Mutex
	view V

	// nests is set once the view has been found to feed itself. Commits that it
	// causes wait in postponed until the call that caused them is over.
	nests       atomic.Bool
	postponedMu sync.Mutex
	postponed   [][]StoreEvent
}

// Guard wraps a view so that several stores may feed it and any goroutine may
// read it. Register the result, and reach v only through [Guarded.Read].
//
// While it hears one store, the view may write to another that feeds it. It then
// hears that commit as soon as its present call returns, by when the other store
// may have moved on. The first such write takes about a second.
func Guard[V StoreView](v V) *Guarded[V] { return &Guarded[V]{view: v} }

// OnEvents passes a commit to the view.
func (g *Guarded[V]) OnEvents(events []StoreEvent) {
	if !g.mu.TryLock() && !g.lockUnlessNested() {
		g.postponedMu.Lock()
		defer g.postponedMu.Unlock()
		g.postponed = append(g.postponed, slices.Clone(events))
		return
	}
	defer g.mu.Unlock()
	g.call(func() { g.view.OnEvents(events) })
}

// Read calls f with the view, between commits. Writes to the stores that feed
// the view wait meanwhile, so f should be quick, and must not write to them.
func (g *Guarded[V]) Read(f func(V)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.call(func() { f(g.view) })
}

//go:noinline
func inGuard(f func()) { f() }

var guardCalls = callstack.NewMarker(inGuard)

// lockUnlessNested waits for mu, unless this goroutine seems to be its holder: it
// is inside some guard, and this one stays taken.
func (g *Guarded[V]) lockUnlessNested() bool {
	if guardCalls.Depth() == 0 {
		g.mu.Lock()
		return true
	}
	for start := time.Now(); !g.nests.Load(); time.Sleep(writelock.Poll) {
		if g.mu.TryLock() {
			return true
		}
		if time.Since(start) >= writelock.Patience {
			g.nests.Store(true)
		}
	}
	return false
}

// call runs f with mu held, and with no commit left waiting before or after.
func (g *Guarded[V]) call(f func()) {
	g.catchUp()
	inGuard(f)
	g.catchUp()
}

// catchUp gives up on a view that answers its own commits for ever. What is left
// waits for the next call.
func (g *Guarded[V]) catchUp() {
	for round := 0; round < maxCascadeDepth && g.nests.Load(); round++ {
		g.postponedMu.Lock()
		commits := g.postponed
		g.postponed = nil
		g.postponedMu.Unlock()
		if commits == nil {
			return
		}
		for _, events := range commits {
			inGuard(func() { g.view.OnEvents(events) })
		}
	}
}

func (g *Guarded[V]) guardsNil() bool { return g == nil || isNil(g.view) }
