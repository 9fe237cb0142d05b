package rowstore

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/lock"
	"github.com/rowstore-go/rowstore/internal/query"
)

// A delivery is one commit on its way to the subscribers.
type delivery struct {
	events     []StoreEvent
	recipients []*Registration // those who have yet to receive it
	calling    *Registration   // the one whose callback is running

	// Room that is reused, and is empty between deliveries.
	picked   []StoreEvent // for what a filter lets through
	gathered []*Registration
	matched  []*Registration
}

// conclude gives a write's commit to every subscriber, and then makes and delivers the
// commits that follow from it. If the write was turned down, perhaps for lack of room, it
// expires what it can instead: otherwise a full store would never take a write again.
func (s *Store) conclude(events []StoreEvent, err error) {
	if events == nil {
		if _, ok := errors.AsType[turnedDown](err); ok && s.txn.retentions != nil && s.refusal == nil {
			s.retainWithoutCommit(true)
		}
		return
	}
	s.write.number++
	s.write.pending = s.txn.retentions != nil
	s.startDelivery(events)
	s.resume()
}

func (s *Store) startDelivery(events []StoreEvent) {
	s.write.start(events, s.subscribers.load())
	if s.backlog.limit > 0 {
		s.backlog.add(s.commitInHand(events))
	}
}

// resume carries on with the write, whatever the callbacks do.
func (s *Store) resume() {
	w := &s.write
	defer func() {
		switch {
		case w.calling != nil:
			w.report(w.detachCaller(recover()))
		case w.cascade.inRules != nil:
			w.followUpFailed(callbackFailed("a rule", recover(), fmt.Sprintf("the diffs of trigger %q were dropped", *w.cascade.inRules)))
			w.cascade.inRules = nil
		default:
			return
		}
		s.resume()
	}()
	for {
		for len(w.recipients) > 0 {
			// Cross the callback off first, so that a panic does not repeat it.
			reg := w.recipients[0]
			w.recipients = w.recipients[1:]
			w.call(reg)
		}
		w.end()
		if s.watched {
			s.delivered.Store(uint64(s.state.lastEvent))
		}

		// Everyone has received this commit. Only now may triggers and retention make the
		// next, so that no view sees the store ahead of its own events.
		if !w.pending {
			return
		}
		next := s.followUp()
		if next == nil {
			return
		}
		s.startDelivery(next)
	}
}

// followUp makes the write's next commit and returns its events, or nil if there
// is none: first triggers' answers, then each retention in turn, starting over
// after any answer.
func (s *Store) followUp() (events []StoreEvent) {
	w := &s.write
	for w.pending && events == nil {
		w.followUps = recycle(w.followUps)
		if len(w.cascade.answers) > 0 {
			events = s.applyAnswer()
			continue
		}
		var ran bool
		events, ran = s.retain()
		if !ran {
			s.settleRetentions()
			w.endFollowUps()
		}
	}
	if events != nil {
		w.followUps = events
	}
	return events
}

func (d *delivery) call(reg *Registration) {
	events := d.events
	if len(reg.picks) > 0 {
		events = d.takePicks(reg)
	}
	if !reg.detached.Load() {
		d.calling = reg
		// Without spare capacity, an append to the lent slice harms no one.
		reg.view.OnEvents(events[:len(events):len(events)])
	}
	d.endCall()
}

func (d *delivery) endCall() {
	d.calling = nil
	if len(d.picked) > 0 {
		d.picked = recycle(d.picked)
	}
}

// detachCaller gives up on the running callback, which panicked with a value
// or, if that is nil, exited its goroutine.
func (d *delivery) detachCaller(panicked any) error {
	err := callbackFailed(fmt.Sprintf("%q", d.calling.name), panicked, "was detached")
	d.calling.err.Store(&err)
	d.calling.Unregister()
	d.endCall()
	return err
}

// callbackFailed must be called from a deferred function, while the stack still
// shows where the callback was.
func callbackFailed(who string, panicked any, outcome string) error {
	var cause error
	switch v := panicked.(type) {
	case nil:
		cause = fmt.Errorf("%s exited its goroutine", who)
	case error:
		cause = fmt.Errorf("%s panicked: %w", who, v)
	default:
		cause = fmt.Errorf("%s panicked: %v", who, v)
	}
	return fmt.Errorf("%w\n%s", errorf(ErrViewPanic, "%w, and %s", cause, outcome), debug.Stack())
}

// subscribers are a store's registrations. The list is replaced and never
// modified, so that a commit reads it without a lock.
type subscribers struct {
	mu      sync.Mutex
	current atomic.Pointer[subscriberList]
	joined  uint64
	routed  int                    // how many are in the router
	ended   map[*Registration]bool // feeds that are detached, but still in the router
}

// endedShare is how many routed registrations there are for each ended feed that may stay.
const endedShare = 32

type subscriberList struct {
	unfiltered  []*Registration             // in order
	filtered    query.Router[*Registration] // each under the first of its filters
	hasFiltered bool
	locks       []*lock.Lock // those that the views are known to take
}

func (l *subscriberList) isEmpty() bool { return len(l.unfiltered) == 0 && !l.hasFiltered }

// hasTriggerFor reports whether any trigger would receive a commit.
func (l *subscriberList) hasTriggerFor(events []StoreEvent) bool {
	var matched []*Registration
	for i := 0; i < len(events) && l.hasFiltered; i++ {
		matched = l.filtered.Match(matched[:0], events[i].Row.rec)
		if slices.ContainsFunc(matched, func(reg *Registration) bool { return reg.isTrigger && matchesAll(reg.filters, events[i].Row.rec) }) {
			return true
		}
	}
	return slices.ContainsFunc(l.unfiltered, func(reg *Registration) bool { return reg.isTrigger })
}

func (s *subscribers) load() *subscriberList { return s.current.Load() }

func (s *subscribers) add(reg *Registration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined++
	reg.number = s.joined
	r := *s.load()
	if reg.filters == nil {
		r.unfiltered = append(slices.Clip(r.unfiltered), reg)
	} else {
		r.filtered, r.hasFiltered = r.filtered.With(reg.filters[0], reg), true
		s.routed++
	}
	if reg.lock != nil {
		r.locks = append(slices.Clip(r.locks), reg.lock)
	}
	s.current.Store(&r)
}

func (s *subscribers) remove(reg *Registration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := *s.load()
	if reg.filters == nil {
		r.unfiltered = slices.DeleteFunc(slices.Clone(r.unfiltered), func(o *Registration) bool { return o == reg })
	} else {
		r.filtered = s.unroute(r.filtered, reg)
		r.hasFiltered = !r.filtered.IsEmpty()
	}
	if i := slices.Index(r.locks, reg.lock); i >= 0 {
		r.locks = slices.Concat(r.locks[:i], r.locks[i+1:])
	}
	s.current.Store(&r)
}

// unroute takes a registration out of the router. That copies the list of all with a like
// filter, so feeds, which hold nothing once they have ended, wait and leave in batches.
func (s *subscribers) unroute(router query.Router[*Registration], reg *Registration) query.Router[*Registration] {
	if reg.isFeed {
		if s.ended == nil {
			s.ended = map[*Registration]bool{}
		}
		s.ended[reg] = true
	} else {
		router = router.Without(reg.filters[0], reg)
		s.routed--
	}
	if len(s.ended)*endedShare < s.routed {
		return router
	}
	s.routed -= len(s.ended)
	for first := range s.ended {
		router = router.WithoutFunc(first.filters[0], func(o *Registration) bool {
			ended := s.ended[o]
			delete(s.ended, o)
			return ended
		})
	}
	s.ended = nil
	return router
}

// A pick is the events of a commit from one index up to another.
type pick struct{ from, to int }

// start readies the delivery of a commit to those who want any of it. The others
// cost nothing.
func (d *delivery) start(events []StoreEvent, r *subscriberList) {
	d.events, d.recipients = events, r.unfiltered
	if r.hasFiltered {
		d.gather(r)
	}
}

func (d *delivery) gather(r *subscriberList) {
	events := d.events
	for i := range events {
		d.matched = r.filtered.Match(d.matched, events[i].Row.rec)
		for _, reg := range d.matched {
			if matchesAll(reg.filters[1:], events[i].Row.rec) {
				d.pick(reg, i)
			}
		}
		clear(d.matched)
		d.matched = d.matched[:0]
	}
	if len(d.gathered) > 0 {
		d.gathered = append(d.gathered, r.unfiltered...)
		slices.SortFunc(d.gathered, func(a, b *Registration) int { return cmp.Compare(a.number, b.number) })
		d.recipients = d.gathered
	}
}

func (d *delivery) pick(reg *Registration, event int) {
	n := len(reg.picks)
	if n == 0 {
		d.gathered = append(d.gathered, reg)
	}
	if n > 0 && reg.picks[n-1].to == event {
		reg.picks[n-1].to++
	} else {
		reg.picks = append(reg.picks, pick{event, event + 1})
	}
}

// takePicks returns the part of the commit that a filtered recipient
// wants, and forgets its picks.
func (d *delivery) takePicks(reg *Registration) (events []StoreEvent) {
	if len(reg.picks) == 1 {
		events = d.events[reg.picks[0].from:reg.picks[0].to]
		reg.picks = reg.picks[:0]
		return events
	}
	for _, p := range reg.picks {
		d.picked = append(d.picked, d.events[p.from:p.to]...)
	}
	reg.picks = nil
	return d.picked
}

// end is the inverse of start.
func (d *delivery) end() {
	d.events, d.recipients = nil, nil
	if len(d.gathered) > 0 {
		d.gathered = recycle(d.gathered)
	}
}
