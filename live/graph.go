package live

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// A Graph is a set of tables that follow one store, and change together. Make one
// with [New]. It is safe for concurrent use, and starts no goroutine.
type Graph struct {
	// Locks are taken in this order, and only the first two are held while a user's
	// function runs. So whatever does without them is safe inside such a function.
	//
	//	the store's writer lock → lock → queue.mu → life, feeds.mu

	store *rowstore.Store

	lock      *lock.Lock // guards the tables' contents, and these:
	lastEvent rowstore.EventID
	pass      pass
	lastRoute *route // likely to be the next event's too

	life    sync.Mutex // guards the rest
	started bool
	nodes   []*node // in order of declaration; fixed once started, as are the two maps
	byName  map[string]*node
	routes  map[rowstore.ComponentName]*route
	reg     *rowstore.Registration
	failure error
	closed  bool
	running atomic.Bool   // filled, and neither failed nor closed; read without the lock
	stopped chan struct{} // closed on failure or Close
}

// New returns a graph of no tables. Declare them, then call [Graph.Start].
func New(store *rowstore.Store) *Graph {
	return &Graph{store: store, lock: lock.NewShared(), stopped: make(chan struct{})}
}

// Start fills the tables from the store's rows, as one change, and has them follow
// every later commit. It costs O(log n) an entity, and writes wait meanwhile. It
// works on a replica, but not from inside one of the store's callbacks.
//
// If it fails, the graph has stopped; see [Graph.Err]. A second call, a nil store
// and a zero Component get [rowstore.ErrInvalidArgument], and a closed graph
// [rowstore.ErrClosed].
func (g *Graph) Start() error {
	if err := g.begin(); err != nil {
		return err
	}
	if err := g.attach(); err != nil {
		g.fail(err)
	}
	return g.refusal()
}

func (g *Graph) begin() error {
	g.life.Lock()
	defer g.life.Unlock()
	if g.started {
		return errorf(rowstore.ErrInvalidArgument, "Start was already called")
	}
	g.started = true
	if g.closed {
		return errGraphClosed
	}
	return nil
}

func (g *Graph) attach() error {
	if g.store == nil {
		return errNilStore
	}
	reg, err := g.store.RegisterView(subscriber{g}, rowstore.Named("live graph"), rowstore.WithoutReplay(g.fill))
	if err != nil {
		return fmt.Errorf("live: Start: %w", err)
	}
	g.keep(reg)
	return nil
}

func (g *Graph) keep(reg *rowstore.Registration) {
	g.life.Lock()
	defer g.life.Unlock()
	g.reg = reg
	if g.closed || g.failure != nil {
		reg.Unregister()
	}
}

// open lets readers in, unless the graph has stopped.
func (g *Graph) open() {
	g.life.Lock()
	defer g.life.Unlock()
	g.running.Store(g.failure == nil && !g.closed)
}

// Close detaches the graph from its store, which until then keeps the graph in memory.
// [Graph.Read] and [Feed.Next] then return [rowstore.ErrClosed]. Close never waits, and may
// be called from anywhere and more than once. A Read or a commit that is under way may
// finish.
func (g *Graph) Close() {
	g.life.Lock()
	defer g.life.Unlock()
	g.stop()
	g.closed = true
}

// Err returns why the graph failed, or nil if it has not. Closing a graph does not count as
// a failure. It never waits, and is safe anywhere. The error names the table and the key
// that it was working on, and wraps:
//
//   - [rowstore.ErrViewPanic], with the stack, if a table's function panicked or
//     exited its goroutine;
//   - [rowstore.ErrTypeMismatch] if any row of the store, current or not, holds a
//     component as a type that the handle of a source, such as [Current], cannot
//     read, or if a value's UnmarshalBinary fails;
//   - [rowstore.ErrInvalidArgument] if a key or group held a NaN;
//   - or whatever else made [Graph.Start] fail.
//
// The write that stopped the graph stands, and does not return the error. The store's
// error handler receives it, and [Graph.Read] and [Feed.Next] return it from then on. To
// recover, make a new graph.
func (g *Graph) Err() error {
	g.life.Lock()
	defer g.life.Unlock()
	return g.failure
}

func (g *Graph) fail(err error) {
	g.life.Lock()
	defer g.life.Unlock()
	g.stop()
	g.failure = err
}

// stop needs life, and must come before its cause is recorded.
func (g *Graph) stop() {
	if g.failure != nil || g.closed {
		return
	}
	g.running.Store(false)
	if g.stopped != nil { // it is nil in a Graph that New did not make
		close(g.stopped)
	}
	if g.reg != nil {
		g.reg.Unregister()
	}
}

// refusal returns why the tables cannot be read, or nil if they can.
func (g *Graph) refusal() error {
	if g.running.Load() {
		return nil
	}
	g.life.Lock()
	defer g.life.Unlock()
	switch {
	case g.closed && g.failure != nil:
		return fmt.Errorf("%w, after %w", errGraphClosed, g.failure)
	case g.closed:
		return errGraphClosed
	case g.failure != nil:
		return g.failure
	case !g.running.Load():
		return errNotStarted
	}
	return nil
}
