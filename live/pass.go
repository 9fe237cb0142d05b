package live

import (
	"math"
	"math/bits"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// A pass brings the tables up to date: when the graph is first filled, after a commit,
// or after a clock has moved. It runs in a writer's turn, with Graph.lock keeping readers out.
//
//  1. Schedule. A fill schedules every node, a commit the sources that its events reach
//     (route.go), and a move its clock.
//  2. Compute. The scheduled nodes run in order of declaration, so each runs once, after
//     all that it reads. It lists what has changed, each key at most once. If anything
//     has, that schedules the nodes that are computed from it, and those whose functions
//     read what changed (signal.go).
//  3. Publish. Each node gives its list to its feeds, and empties it. This waits for
//     every node, so no feed receives part of a pass that stops the graph.
//
// A node that fails leaves the tables half done. The graph stops before the lock is
// released, so they are never read again.
type pass struct {
	filling bool
	census  *census // if filling

	scheduled []uint64 // a bit for each node
	waiting   int      // how many are set
	changed   []*node
	draw      uint32 // decides whether it is timed

	// These say where a failure happened.
	node *node
	at   interface{ key() any }
	row  rowstore.Row // the one being decoded
}

// A subscriber is a graph as its store sees it.
type subscriber struct{ graph *Graph }

func (s subscriber) HeldLock() *lock.Lock { return s.graph.lock }

func (s subscriber) OnEvents(events []rowstore.StoreEvent) {
	g := s.graph
	g.lock.Lock(lock.Never)
	defer g.lock.Unlock()
	if !g.running.Load() {
		return
	}
	defer func() {
		if g.pass.node != nil {
			panic(g.Err()) // this is how a view tells the store's error handler
		}
	}()
	g.lastEvent = events[len(events)-1].EventID
	g.runPass(len(events), func() { g.route(events) })
}

// fill computes the tables from the store's rows.
func (g *Graph) fill(r rowstore.Reader) {
	g.lock.Lock(lock.Never)
	defer g.lock.Unlock()
	p := &g.pass
	p.filling, p.census, p.scheduled = true, newCensus(r), make([]uint64, len(g.nodes)/64+1)
	g.runPass(0, func() {
		for _, n := range g.nodes {
			n.schedule()
		}
	})
	p.filling, p.census, g.lastEvent = false, nil, r.LastEventID()
	g.open()
}

func (n *node) schedule() {
	p := &n.graph.pass
	if word, bit := &p.scheduled[n.index>>6], uint64(1)<<(n.index&63); *word&bit == 0 {
		*word |= bit
		p.waiting++
	}
}

// runPass needs the graph's lock. It leaves the pass's node set if that has failed.
func (g *Graph) runPass(events int, schedule func()) {
	p := &g.pass
	g.lock.Run(lock.Writing, func() {
		defer func() {
			if p.node != nil {
				g.fail(p.describe(recover()))
			}
		}()
		var weight int64
		if p.draw += goldenStep; events >= timedOneIn {
			weight = 1
		} else if p.draw <= math.MaxUint32/timedOneIn {
			weight = timedOneIn
		}
		schedule()
		for word := 0; p.waiting > 0; {
			if p.scheduled[word] == 0 {
				word++
				continue
			}
			bit := bits.TrailingZeros64(p.scheduled[word])
			p.scheduled[word] &^= 1 << bit
			p.waiting--
			p.run(g.nodes[word*64+bit], weight)
		}
		p.node, p.at = nil, nil
		for _, n := range p.changed {
			n.step.publish()
		}
		p.changed = p.changed[:0]
	})
}

// Reading the time costs as much as a small change does. So after a node's first runs,
// only one small pass in timedOneIn is timed, and counts for them all.
const timedOneIn = 32

// goldenStep spreads the timed passes evenly, whatever the rhythm of the writes.
const goldenStep = 0x9e3779b9

func (p *pass) run(n *node, weight int64) {
	p.node, p.at = n, nil
	if n.runs < timedOneIn {
		n.runs, weight = n.runs+1, 1
	}
	var began time.Time
	if weight > 0 {
		began = time.Now()
	}
	changes, size := n.step.compute()
	if weight > 0 {
		n.spent += time.Duration(weight) * time.Since(began)
	}
	if changes == 0 {
		return
	}

	p.changed = append(p.changed, n)
	if !p.filling {
		n.changes += uint64(changes)
	}
	n.anyChange.fire()
	if size != n.size {
		n.size = size
		n.sizeChange.fire()
	}
	for _, d := range n.dependents {
		d.schedule()
	}
}

// A list keeps room between passes for smallScratch elements, and for maxScratch while
// its node has entries.
const smallScratch, maxScratch = 16, 1024

// recycle empties a list, so that it keeps nothing alive.
func recycle[T any](list []T, entries int) []T {
	if cap(list) > maxScratch || cap(list) > smallScratch && entries == 0 {
		return nil
	}
	clear(list)
	return list[:0]
}
