package live

import (
	"fmt"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// One commit, on the writer's goroutine and with Graph.lock keeping readers out:
//
//  1. Compute. Each step runs once, in order of declaration. It reads the changes
//     of its inputs, which have already run, brings its own table up to date, and
//     lists what changed there, each key at most once.
//  2. Publish. Each table gives its list to its feeds, and empties it. This waits
//     for every step, so no feed hears of a commit that stops the graph.
//
// A step that fails leaves the tables half done. The graph stops before the lock is
// released, so they are never read again.

// A commit is what the tables have to catch up with.
type commit struct {
	store  rowstore.Reader // exactly as of the commit
	events []rowstore.StoreEvent

	// The first commit, in which everything is new, has these and no events.
	entities []rowstore.EntityPath
}

// A step keeps one table, Groups or Sorted up to date.
type step struct {
	name string
	run  func(*commit) error
}

// An output is a Table of any type.
type output interface{ publish() }

// A subscriber is a graph as its store sees it.
type subscriber struct{ graph *Graph }

func (s subscriber) HeldLock() *lock.Lock { return s.graph.lock }

func (s subscriber) OnEvents(events []rowstore.StoreEvent) {
	g := s.graph
	g.lock.Lock(lock.Never)
	defer g.lock.Unlock()
	if g.running.Load() {
		g.lock.Run(lock.Writing, func() { g.apply(commit{store: g.store, events: events}) })
		g.lastEvent = events[len(events)-1].EventID
	}
}

// fill computes the tables from the store's rows.
func (g *Graph) fill(r rowstore.Reader) {
	g.lock.Lock(lock.Never)
	defer g.lock.Unlock()
	g.lock.Run(lock.Writing, func() { g.apply(commit{store: r, entities: r.Entities()}) })
	g.lastEvent = r.LastEventID()
	g.open()
}

func (g *Graph) apply(c commit) {
	g.commit = c
	var running *step
	defer func() {
		g.commit = commit{} // the events are only lent
		if running != nil {
			g.fail(functionFailed(running.name, recover()))
		}
	}()
	for i := range g.steps {
		running = &g.steps[i]
		err := running.run(&g.commit)
		running = nil
		if err != nil {
			g.fail(fmt.Errorf("live: %s: %w", g.steps[i].name, err))
			return
		}
	}
	for _, out := range g.outputs {
		out.publish()
	}
}

// maxScratch is the most elements that a list keeps room for between commits.
const maxScratch = 64

// recycle empties a list, so that it keeps nothing alive.
func recycle[T any](list []T) []T {
	if cap(list) > maxScratch {
		return nil
	}
	clear(list)
	return list[:0]
}
