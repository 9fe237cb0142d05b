package rowstore

import (
	"fmt"
	"runtime/debug"
)

// A delivery is what a write has still to do once its commit is visible. It is
// kept here rather than on the stack, so that a deferred call can finish it
// when a callback panics or exits its goroutine.
type delivery struct {
	events   []StoreEvent    // the commit being delivered
	audience []*Registration // those who have yet to hear it
	calling  *Registration   // the one whose callback is running
	errs     []error         // to report once the lock is released

	write        uint64 // counts the writes that changed something
	settling     bool   // triggers and retention may yet make commits
	cascade      cascade
	retention    int     // the next to run
	ruledTrigger *string // the one whose diffs the rules are hearing

	// Room that is reused, and is empty between writes.
	followUps []StoreEvent // for the commits of triggers and retention
	picked    []StoreEvent // for what a filter lets through
	gathered  []*Registration
	matched   []*Registration
}

// maxScratch is the most elements that a store keeps room for between writes.
const maxScratch = 1024

// recycle empties a scratch slice, so that it keeps nothing alive.
func recycle[T any](s []T) []T {
	if cap(s) > maxScratch {
		return nil
	}
	clear(s)
	return s[:0]
}

func (d *delivery) report(err error) { d.errs = append(d.errs, err) }

// finish returns the write's errors. It also drops any work that a journal's
// panic has left undone.
func (d *delivery) finish() (errs []error) {
	if d.settling {
		d.followUps = nil
		d.stopSettling()
	}
	errs, d.errs = d.errs, nil
	return errs
}

func (d *delivery) stopSettling() {
	d.settling, d.cascade, d.retention = false, cascade{}, 0
	d.followUps = recycle(d.followUps)
}

// followUpFailed reports the failure of a trigger's or a retention's commit.
func (d *delivery) followUpFailed(err error) {
	d.followUps = nil // it may have left rows anywhere in the array
	d.report(err)
}

// announce gives a write's commit, if it made one, to every subscriber, and then
// makes and delivers the commits that follow from it.
func (s *Store) announce(events []StoreEvent) {
	if events == nil {
		return
	}
	d := &s.delivery
	d.write++
	d.settling = s.retentions != nil
	s.startDelivery(events)
	s.resume()
}

func (s *Store) startDelivery(events []StoreEvent) {
	s.delivery.start(events, s.subscribers.roster())
	if s.backlog.limit > 0 {
		s.backlog.add(s.commitInHand(events))
	}
}

// resume carries on with the delivery, whatever the callbacks do.
func (s *Store) resume() {
	d := &s.delivery
	defer func() {
		switch {
		case d.calling != nil:
			d.detachCaller(recover())
		case d.ruledTrigger != nil:
			d.followUpFailed(callbackFailed("a rule", recover(), fmt.Sprintf("the diffs of trigger %q were dropped", *d.ruledTrigger)))
			d.ruledTrigger = nil
		default:
			return
		}
		s.resume()
	}()
	for {
		for len(d.audience) > 0 {
			// Cross the callback off first, so that a panic does not repeat it.
			reg := d.audience[0]
			d.audience = d.audience[1:]
			s.call(reg)
		}
		d.end()
		s.writer.Idle()
		if s.watched {
			s.delivered.Store(uint64(s.state.lastEvent))
		}

		// Everyone has heard this commit. Only now may triggers and retention make the
		// next, so that no view sees the store ahead of its own events.
		if !d.settling {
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
	d := &s.delivery
	for d.settling && events == nil {
		d.followUps = recycle(d.followUps)
		if len(d.cascade.answers) > 0 {
			events = s.applyAnswer()
			if events != nil {
				d.retention = 0
			}
			continue
		}
		var ran bool
		events, ran = s.retain()
		if !ran {
			s.noteOverTarget()
			d.stopSettling()
		}
	}
	if events != nil {
		d.followUps = events
	}
	return events
}

func (s *Store) call(reg *Registration) {
	d := &s.delivery
	events := d.events
	if len(reg.picks) > 0 {
		events = d.takePicks(reg)
	}
	if !reg.detached.Load() {
		d.calling = reg
		// Without spare capacity, an append to the lent slice harms no one.
		s.writer.Call(func() { reg.view.OnEvents(events[:len(events):len(events)]) })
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
func (d *delivery) detachCaller(panicked any) {
	err := callbackFailed(fmt.Sprintf("%q", d.calling.name), panicked, "was detached")
	d.calling.err.Store(&err)
	d.calling.Unregister()
	d.report(err)
	d.endCall()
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
