package live

import (
	"math"

	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A signal stands for something that a table's function can read: a key, a group, a
// count, a deadline or a whole table. Firing it makes the calls that read it run again.
type signal struct {
	first *edge
	owner owner // may be nil

	// These let a call that reads the signal twice skip the second time.
	lastCall   *call
	lastNumber uint64 // or fired
}

// fired marks a signal that no call has read since it was fired. Its calls are all stale
// already, so a pass that changes a group many times visits them once.
const fired = math.MaxUint64

// An owner is told when its signal loses its last edge.
type owner interface{ release() }

// An edge says that a call read a signal.
type edge struct {
	call       *call
	signal     *signal
	prev, next *edge // among the signal's
	sibling    *edge // the call's next
}

// A call is the latest call of a function for one entry, if that read anything.
type call struct {
	first   edge
	tracker *tracker
	slot    *int // the entry's, in its cell
	stale   bool
}

func (s *signal) fire() {
	if s.lastNumber == fired {
		return
	}
	s.lastNumber = fired
	for e := s.first; e != nil; e = e.next {
		if c := e.call; !c.stale {
			c.stale = true
			c.tracker.stale = append(c.tracker.stale, c)
			c.tracker.node.schedule()
		}
	}
}

func (e *edge) link(s *signal) {
	e.signal, e.prev, e.next = s, nil, s.first
	if e.next != nil {
		e.next.prev = e
	}
	s.first = e
}

func (e *edge) unlink() {
	s := e.signal
	if s == nil {
		return
	}
	if e.next != nil {
		e.next.prev = e.prev
	}
	if e.prev != nil {
		e.prev.next = e.next
	} else {
		s.first = e.next
	}
	e.signal, e.prev, e.next = nil, nil, nil
	if s.lastCall == e.call && s.lastNumber != e.call.tracker.read.call {
		s.lastCall = nil // so that it keeps no entry alive
	}
	if s.first == nil && s.owner != nil {
		s.owner.release()
	}
}

// A tracker records what the calls of one table's function read.
type tracker struct {
	node  *node
	read  read
	used  []bool  // by index, the nodes that it has read
	stale []*call // some may have run again since

	// These are of the call under way. It reuses the edges of the entry's last call in
	// order, since it will probably read the same things.
	call *call
	slot *int
	last *edge // the last one in use
}

func (tr *tracker) init(n *node) { tr.node, tr.read.graph, tr.read.tracker = n, n.graph, tr }

// begin starts a call for an entry, whose last call may be nil.
func (tr *tracker) begin(last *call, slot *int) Tx {
	tr.call, tr.slot = last, slot
	return Tx{&tr.read, tr.read.call}
}

// end forgets what the last call read and this one did not. It returns nil if this
// one read nothing.
func (tr *tracker) end() *call {
	tr.read.call++
	c, last := tr.call, tr.last
	tr.slot = nil
	if c == nil {
		return nil
	}
	tr.call, tr.last = nil, nil
	if last == nil {
		c.forget()
		return nil
	}
	for e := last.sibling; e != nil; e = e.sibling {
		e.unlink()
	}
	last.sibling, c.stale = nil, false
	return c
}

func (c *call) forget() {
	if c != nil {
		c.stale = false
		for e := &c.first; e != nil; e = e.sibling {
			e.unlink()
		}
	}
}

func (tr *tracker) use(n *node) {
	if n.index < len(tr.used) && tr.used[n.index] {
		return
	}
	if n.index >= tr.node.index {
		panic(misuse("%s reads %s, which was not declared before it; a table's function can read only what was declared earlier", tr.node.name, n.name))
	}
	if tr.used == nil {
		tr.used = make([]bool, tr.node.index)
	}
	tr.used[n.index] = true
	tr.node.addInput(n)
}

// nextEdge returns the edge that the call's next read will reuse, or nil.
func (tr *tracker) nextEdge() *edge {
	switch {
	case tr.last != nil:
		return tr.last.sibling
	case tr.call != nil:
		return &tr.call.first
	}
	return nil
}

// likelyOwner returns the owner of the signal that the entry's last call read at this
// point, or nil. Trying that first usually saves a look-up.
func (tr *tracker) likelyOwner() owner {
	if e := tr.nextEdge(); e != nil && e.signal != nil {
		return e.signal.owner
	}
	return nil
}

func (tr *tracker) dependOn(s *signal) {
	if tr.call == nil {
		tr.call = &call{tracker: tr, slot: tr.slot}
		tr.call.first.call = tr.call
	}
	if s.lastCall == tr.call && s.lastNumber == tr.read.call {
		return
	}
	s.lastCall, s.lastNumber = tr.call, tr.read.call
	e := tr.nextEdge()
	if e == nil {
		e = &edge{call: tr.call}
		tr.last.sibling = e
	}
	if e.signal != s {
		e.unlink()
		e.link(s)
	}
	tr.last = e
}

// signals has a signal for each key that some call has read, and for no other. It keeps
// what was found under the key, which spares the next call a look-up.
type signals[K comparable, X any] struct {
	byKey shrinkmap.Map[K, *keySignal[K, X]]
}

type keySignal[K comparable, X any] struct {
	signal
	set   *signals[K, X]
	key   K
	found X // the owner of the set keeps it up to date
}

func (s *keySignal[K, X]) release() { s.set.byKey.Delete(s.key) }

// read returns what find does. It makes the tracker's call, if there is one, depend on the key.
func (set *signals[K, X]) read(tr *tracker, key K, find func(K) X) X {
	if tr == nil || hasNaN(key) { // which can never be present
		return find(key)
	}
	s, _ := tr.likelyOwner().(*keySignal[K, X])
	if s == nil || s.set != set || s.key != key {
		s = set.byKey.Get(key)
	}
	if s == nil {
		s = &keySignal[K, X]{set: set, key: key, found: find(key)}
		s.owner = s
		set.byKey.Set(key, s)
	}
	tr.dependOn(&s.signal)
	return s.found
}

// groupSignals are those of a [Groups] or a [SortedGroups].
type groupSignals[G comparable] struct {
	members signals[G, struct{}]
	counts  signals[G, int]
	recount []*keySignal[G, int]
}

func (gs *groupSignals[G]) readMembers(tr *tracker, group G) {
	gs.members.read(tr, group, func(G) struct{} { return struct{}{} })
}

// changed is told of each change to a group.
func (gs *groupSignals[G]) changed(group G) {
	if s := gs.members.byKey.Get(group); s != nil {
		s.fire()
	}
	if s := gs.counts.byKey.Get(group); s != nil {
		gs.recount = append(gs.recount, s)
	}
}

// fireCounts comes after all of a pass's changes, since one may undo another.
func (gs *groupSignals[G]) fireCounts(count func(G) int) {
	for _, s := range gs.recount {
		if n := count(s.key); n != s.found {
			s.found = n
			s.fire()
		}
	}
	gs.recount = recycle(gs.recount, 0)
}
