package locks

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/live"
)

const (
	sites    = 3
	maxDepth = 4
)

// Locks are ranked by site, and within a site in this order.
const (
	storeLock = iota
	graphLock
	guardLock
	locksPerSite
)

// A plan decides a call, and all that is nested in it. A row carries one to its callbacks.
type plan struct {
	Seed  uint64
	Depth int
}

var plans = rowstore.NewComponent[plan]("plan")

// A site is a store with a view, a trigger and a graph. It feeds its own guard and the next site's.
type site struct {
	store           *rowstore.Store
	graph           *live.Graph
	guard           *rowstore.Guarded[*listener]
	view, guarded   *listener
	written, mapped atomic.Int64
}

type world struct {
	t *testing.T
	// If ordered is set, a callback calls only locks of a higher rank, so no wait can deadlock.
	ordered        bool
	sites          [sites]site
	rows           atomic.Int64
	calls, refused atomic.Int64
}

// A listener is a view that checks the order of its events, and that it runs alone.
type listener struct {
	w     *world
	rank  int
	heard [sites]atomic.Uint64
	owner atomic.Uint64 // the goroutine that is inside
}

func goroutineID() uint64 {
	var buf [40]byte
	id, _ := strconv.ParseUint(string(bytes.Fields(buf[:runtime.Stack(buf[:], false)])[1]), 10, 64)
	return id
}

// enter calls f as the listener's only user. A read may be nested in its own goroutine's call.
func (l *listener) enter(isRead bool, f func()) {
	id := goroutineID()
	if l.owner.CompareAndSwap(0, id) {
		defer l.owner.Store(0)
	} else if !isRead || l.owner.Load() != id {
		l.w.t.Errorf("the view of rank %d was entered twice at once", l.rank)
	}
	f()
}

func (l *listener) OnEvents(events []rowstore.StoreEvent) {
	l.enter(false, func() {
		for _, e := range events {
			from, _ := strconv.Atoi(string(e.StoreID))
			assert.EqualValues(l.w.t, l.heard[from].Add(1), e.EventID, "the order of events")
			p, _ := plans.Get(e.Row)
			l.w.maybeCall(p, l.rank, 1)
		}
	})
}

func newWorld(t *testing.T, ordered bool) *world {
	w := &world{t: t, ordered: ordered}
	for i := range w.sites {
		s, rank := &w.sites[i], i*locksPerSite
		s.store = newStore(t, rowstore.WithID(rowstore.StoreID(strconv.Itoa(i))),
			rowstore.WithErrorHandler(func(err error) { assert.NoError(t, err) }))
		s.view, s.guarded = &listener{w: w, rank: rank}, &listener{w: w, rank: rank + guardLock}
		s.guard, s.graph = rowstore.Guard(s.guarded), live.New(s.store)
		live.Map(live.Current(s.graph, "", plans, rowstore.Timeline{}), func(_ rowstore.EntityPath, p plan) (plan, bool) {
			s.mapped.Add(1)
			w.maybeCall(p, rank+graphLock, 2)
			return p, true
		})
		register(t, s.store, s.guard)
		require.NoError(t, s.graph.Start())
		register(t, s.store, s.view)
		require.NoError(t, errorOf(s.store.RegisterTrigger(func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
			p, _ := plans.Get(events[0].Row)
			w.maybeCall(p, rank, 3)
			if p.Depth >= maxDepth || p.Seed%8 != 0 {
				return nil
			}
			s.written.Add(1)
			return []rowstore.StoreDiff{rowstore.Add(w.newRow(plan{p.Seed / 8, p.Depth + 1}))}
		})))
	}
	for i := range w.sites {
		if next := i + 1; next < sites || !ordered {
			register(t, w.sites[i].store, w.sites[next%sites].guard)
		}
	}
	return w
}

// listeners returns the plain view of a site's store, and then its guarded ones.
func (w *world) listeners(i int) []*listener {
	all := []*listener{w.sites[i].view, w.sites[i].guarded}
	if next := i + 1; next < sites || !w.ordered {
		all = append(all, w.sites[next%sites].guarded)
	}
	return all
}

func (w *world) newRow(p plan) rowstore.Row {
	return rowstore.NewRow(rowstore.EntityPath(fmt.Sprint(w.rows.Add(1))), nil, plans.Cell(p))
}

// maybeCall is what a callback does with a row. The salt sets callbacks of one rank apart.
func (w *world) maybeCall(p plan, rank int, salt uint64) {
	if rng := rand.New(rand.NewPCG(p.Seed, uint64(rank)<<8|salt)); rng.IntN(4) == 0 {
		w.call(plan{rng.Uint64(), p.Depth}, rank)
	}
}

// call makes a random call from inside the lock of rank held, or from outside all if that is -1.
func (w *world) call(p plan, held int) {
	rng := rand.New(rand.NewPCG(p.Seed, 0))
	if rng.IntN(3) == 0 {
		runtime.Gosched()
	}
	lowest := 0
	if w.ordered {
		lowest = held + 1
	}
	if p.Depth >= maxDepth || lowest == sites*locksPerSite {
		return
	}
	rank := lowest + rng.IntN(sites*locksPerSite-lowest)
	i := rank / locksPerSite
	s := &w.sites[i]
	next := func() plan { return plan{rng.Uint64(), p.Depth + 1} }
	entered := false
	nest := func() {
		entered = true
		for range rng.IntN(3) {
			w.call(next(), rank)
		}
	}

	var err error
	switch kind, how := rank%locksPerSite, rng.IntN(4); {
	case kind == graphLock:
		err = s.graph.Read(func(live.Tx) { nest() })
	case kind == guardLock:
		err = recovered(func() { s.guard.Read(func(l *listener) { l.enter(true, nest) }) })
	case how == 0:
		err = s.store.Hold(func(r rowstore.Reader) {
			nest()
			w.checkHeard(i, r.LastEventID())
		})
	case how == 1:
		row := w.newRow(next())
		err = errorOf(s.store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
			nest()
			entered = false // The commit may yet be refused.
			return []rowstore.StoreDiff{rowstore.Add(row)}, nil
		}))
		w.checkWrite(i, row, 0, err)
	default:
		row := w.newRow(next())
		var e rowstore.StoreEvent
		e, err = s.store.Insert(row)
		w.checkWrite(i, row, e.EventID, err)
	}

	w.calls.Add(1)
	if err != nil {
		w.refused.Add(1)
		assert.ErrorIs(w.t, err, rowstore.ErrReentrantWrite)
		assert.False(w.t, entered, "a refused call ran its function")
		assert.False(w.t, held < 0 || w.ordered, "a call that could not deadlock was refused: rank %d from %d: %v", rank, held, err)
	}
}

func (w *world) checkWrite(i int, row rowstore.Row, id rowstore.EventID, err error) {
	_, stored := w.sites[i].store.Get(row.ID())
	assert.Equal(w.t, err == nil, stored, "whether the row was stored, after the error %v", err)
	if err == nil {
		w.sites[i].written.Add(1)
		w.checkHeard(i, id)
	}
}

// checkHeard checks that a site's views have heard an event. In a cycle, a guard may hear it later.
func (w *world) checkHeard(i int, id rowstore.EventID) {
	listeners := w.listeners(i)
	if !w.ordered {
		listeners = listeners[:1]
	}
	for _, l := range listeners {
		assert.GreaterOrEqual(w.t, l.heard[i].Load(), uint64(id), "the view of rank %d is behind", l.rank)
	}
	assert.GreaterOrEqual(w.t, w.sites[i].mapped.Load(), int64(id), "the graph is behind")
}

func (w *world) checkSettled() {
	for i := range w.sites {
		s := &w.sites[i]
		assert.NoError(w.t, s.graph.Err())
		assert.EqualValues(w.t, s.written.Load(), s.store.Len())
		assert.EqualValues(w.t, s.written.Load(), s.mapped.Load())
		for _, l := range w.listeners(i) {
			assert.EqualValues(w.t, s.written.Load(), l.heard[i].Load(), "what the view of rank %d heard of store %d", l.rank, i)
		}
	}
}

func TestRandomCallsNeverHangAndAreRefusedOnlyInACycle(t *testing.T) {
	for name, ordered := range map[string]bool{"in any order": false, "in one order": true} {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seeds.Get(t), 0))
			var calls, refused int64
			for start := time.Now(); time.Since(start) < time.Second && !t.Failed(); {
				w := newWorld(t, ordered)
				workers := make([]func(), 1+rng.IntN(6))
				for i := range workers {
					own := rand.New(rand.NewPCG(rng.Uint64(), 0))
					workers[i] = func() {
						for n := 0; n < 50 && !t.Failed(); n++ {
							w.call(plan{Seed: own.Uint64()}, -1)
						}
					}
				}
				together(t, workers...)
				w.checkSettled()
				calls, refused = calls+w.calls.Load(), refused+w.refused.Load()
			}
			t.Logf("%d calls, of which %d were refused", calls, refused)
		})
	}
}
