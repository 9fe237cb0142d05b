// Package locks tests, through the public API alone, that stores, guards and
// graphs never hang, and refuse a call only if waiting could deadlock.
package locks

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// slow is long enough that a lock which gave up after a second would do so.
const slow = 1300 * time.Millisecond

var number = rowstore.NewComponent[int64]("number")

// pause lets another goroutine reach a lock and wait for it, which synctest
// cannot see. If it is too short, a test proves less but still passes.
func pause() { time.Sleep(20 * time.Millisecond) }

// together runs each function on a goroutine of its own, and waits for them all.
// If they hang, it fails the test with every goroutine's stack.
func together(t *testing.T, fs ...func()) {
	t.Helper()
	var wg sync.WaitGroup
	for _, f := range fs {
		wg.Go(f)
	}
	done := make(chan struct{})
	go func() { wg.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(20 * time.Second):
		stacks := make([]byte, 1<<20)
		t.Fatalf("hung:\n%s", stacks[:runtime.Stack(stacks, true)])
	}
}

// run runs a parallel subtest that fails if it hangs.
func run(t *testing.T, name string, f func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		together(t, func() { f(t) })
	})
}

// meeting returns a function that waits until it has been called twice.
func meeting() func() {
	var wg sync.WaitGroup
	wg.Add(2)
	return func() { wg.Done(); wg.Wait() }
}

// recovered returns the error with which f panics, if it does.
func recovered(f func()) (err error) {
	defer func() {
		if p := recover(); p != nil {
			var ok bool
			if err, ok = p.(error); !ok {
				panic(p)
			}
		}
	}()
	f()
	return nil
}

func errorOf[T any](_ T, err error) error { return err }

func newRow(entity rowstore.EntityPath) rowstore.Row {
	return rowstore.NewRow(entity, nil, number.Cell(lastNumber.Add(1)))
}

var lastNumber atomic.Int64

func insert(s *rowstore.Store) error { return errorOf(s.Insert(newRow("in"))) }

// newStore returns a store whose error handler fails the test, unless opts has another.
func newStore(t *testing.T, opts ...rowstore.Option) *rowstore.Store {
	if opts == nil {
		opts = append(opts, rowstore.WithErrorHandler(func(err error) { assert.NoError(t, err) }))
	}
	s, err := rowstore.New(opts...)
	require.NoError(t, err)
	return s
}

func register(t *testing.T, s *rowstore.Store, v rowstore.StoreView, opts ...rowstore.ViewOption) {
	require.NoError(t, errorOf(s.RegisterView(v, opts...)))
}

// A counter is a view that counts events, and then calls a function if it has one.
type counter struct {
	heard atomic.Int64
	then  func()
}

func (c *counter) OnEvents(events []rowstore.StoreEvent) {
	c.heard.Add(int64(len(events)))
	if c.then != nil {
		c.then()
	}
}

// newGraph returns a graph, not yet started, whose table calls f for each change to "in".
func newGraph(s *rowstore.Store, f func()) (*live.Graph, *live.Table[rowstore.EntityPath, int64]) {
	g := live.New(s)
	return g, live.Map(live.Current(g, "in", number, rowstore.Timeline{}), func(_ rowstore.EntityPath, n int64) (int64, bool) {
		f()
		return n, true
	})
}

// A place prepares a kind of callback on a store, and returns a function that calls f in it.
type place func(t *testing.T, s *rowstore.Store) (inside func(f func()) error)

func inGraphRead(t *testing.T, s *rowstore.Store) func(func()) error {
	g, _ := newGraph(s, func() {})
	require.NoError(t, g.Start())
	return func(f func()) error { return g.Read(func(live.Tx) { f() }) }
}

func inGuardedRead(t *testing.T, s *rowstore.Store) func(func()) error {
	g := rowstore.Guard(&counter{})
	register(t, s, g, rowstore.Matching(rowstore.Query{Entity: "in"}))
	return func(f func()) error { g.Read(func(*counter) { f() }); return nil }
}

// onInsert makes a place of a callback that an insert reaches.
func onInsert(attach func(s *rowstore.Store, callback func()) error) place {
	return func(t *testing.T, s *rowstore.Store) func(func()) error {
		next := make(chan func(), 1)
		require.NoError(t, attach(s, func() {
			select {
			case f := <-next:
				f()
			default:
			}
		}))
		return func(f func()) error { next <- f; return insert(s) }
	}
}

var (
	inTableFunction = onInsert(func(s *rowstore.Store, f func()) error {
		g, _ := newGraph(s, f)
		return g.Start()
	})
	inView = onInsert(func(s *rowstore.Store, f func()) error {
		return errorOf(s.RegisterView(&counter{then: f}))
	})
	inTrigger = onInsert(func(s *rowstore.Store, f func()) error {
		return errorOf(s.RegisterTrigger(func([]rowstore.StoreEvent) []rowstore.StoreDiff { f(); return nil }))
	})
)

func inStartingTable(t *testing.T, s *rowstore.Store) func(func()) error {
	require.NoError(t, insert(s))
	return func(f func()) error {
		g, _ := newGraph(s, sync.OnceFunc(f))
		return g.Start()
	}
}

func inUpdate(_ *testing.T, s *rowstore.Store) func(func()) error {
	return func(f func()) error {
		return errorOf(s.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) { f(); return nil, nil }))
	}
}

func inHold(_ *testing.T, s *rowstore.Store) func(func()) error {
	return func(f func()) error { return s.Hold(func(rowstore.Reader) { f() }) }
}

func inViewStart(_ *testing.T, s *rowstore.Store) func(func()) error {
	return func(f func()) error {
		return errorOf(s.RegisterView(&counter{}, rowstore.WithoutReplay(func(rowstore.Reader) { f() })))
	}
}

var (
	readPlaces  = map[string]place{"Graph.Read": inGraphRead, "Guarded.Read": inGuardedRead}
	tablePlaces = map[string]place{"table function": inTableFunction, "table function in Start": inStartingTable}
	storePlaces = map[string]place{"view": inView, "trigger": inTrigger, "Update": inUpdate, "Hold": inHold, "WithoutReplay": inViewStart}
)

// runIn runs a subtest for each place.
func runIn(t *testing.T, f func(*testing.T, place), groups ...map[string]place) {
	t.Parallel()
	for _, places := range groups {
		for name, p := range places {
			run(t, name, func(t *testing.T) { f(t, p) })
		}
	}
}
