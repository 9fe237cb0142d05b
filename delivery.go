package rowstore

import (
	"fmt"
	"runtime/debug"
)

// A delivery is what a write has still to do once its commit is visible. It is
// kept here rather than on the stack, so that a deferred call can finish it
// when a callback panics or exits its goroutine.
type delivery struct {
	events   []StoreEvent // the commit being delivered
	audience []*Registration
	told     int           // how many of the audience have had their turn
	calling  *Registration // the one whose callback is running
	filtered []StoreEvent  // room for what a filter lets through
	scratch  []StoreEvent  // room for the commits of triggers and retention
	errs     []error       // to report once the lock is released

	write     uint64 // counts the writes that changed something
	settling  bool   // followUp has yet to say that the write is over
	cascade   cascade
	retention int // the next to run
}

func (d *delivery) report(err error) { d.errs = append(d.errs, err) }

// endWrite leaves no trigger's answer or retention waiting.
func (d *delivery) endWrite() { d.settling, d.cascade, d.retention = false, cascade{}, 0 }

// maxScratch is the most events that a store keeps room for between writes.
const maxScratch = 1024

func (s *Store) lock() error {
	if !s.writer.Acquire() {
		return errorf(ErrReentrantWrite, "a callback cannot write to or register on store %q, which is waiting for a callback", string(s.ID()))
	}
	return nil
}

// unlock ends a write, and then reports what went wrong in its callbacks.
func (s *Store) unlock() {
	s.one[0].Row = Row{}
	errs := s.delivery.errs
	if errs != nil {
		s.delivery.errs = nil
	}
	s.writer.Release()
	for _, err := range errs {
		s.onError(err)
	}
}

// announce gives a write's commit to every subscriber, and then makes and
// delivers the commits that follow from it.
func (s *Store) announce(events []StoreEvent) {
	d := &s.delivery
	d.write++
	d.settling = len(s.retentions) > 0
	s.deliver(events, s.subscribers.all())
}

func (s *Store) deliver(events []StoreEvent, to []*Registration) {
	s.delivery.events, s.delivery.audience = events, to
	s.resume()
}

// followUp makes the write's next commit and returns its events, or nil if there
// is none: first triggers' answers, then each retention in turn, starting over
// after any answer.
func (s *Store) followUp() (events []StoreEvent) {
	d := &s.delivery
	d.settling = true
	if len(d.scratch) > 0 {
		d.scratch = recycle(d.scratch)
	}
	for events == nil {
		switch {
		case len(d.cascade.answers) > 0:
			if events = s.applyAnswer(); events != nil {
				d.retention = 0
			}
		case d.retention < len(s.retentions):
			d.retention++
			events = s.retain(s.retentions[d.retention-1])
		default:
			s.noteOverTarget()
			d.endWrite()
			return nil
		}
	}
	d.scratch = events
	return events
}

// resume carries on with the delivery, whatever the callbacks do.
func (s *Store) resume() {
	d := &s.delivery
	defer func() {
		if d.calling != nil {
			d.detachCaller(recover())
			s.resume()
		}
	}()
	for d.events != nil {
		for d.told < len(d.audience) {
			reg := d.audience[d.told]
			if d.told++; !reg.detached.Load() {
				s.call(reg)
			}
		}
		if d.told > 0 {
			s.writer.Idle()
		}
		if d.events, d.audience, d.told = nil, nil, 0; d.settling || len(d.cascade.answers) > 0 {
			if d.events = s.followUp(); d.events != nil {
				d.audience = s.subscribers.all()
			}
		}
	}
}

func (s *Store) call(reg *Registration) {
	d := &s.delivery
	events := d.events
	if reg.filters != nil {
		if d.filtered = reg.matching(d.filtered, events); len(d.filtered) == 0 {
			return
		}
		events = d.filtered
	}
	d.calling = reg
	// Without spare capacity, an append to the lent slice harms no one.
	s.writer.Call(func() { reg.view.OnEvents(events[:len(events):len(events)]) })
	d.endCall()
}

func (d *delivery) endCall() {
	d.calling = nil
	if len(d.filtered) > 0 {
		d.filtered = recycle(d.filtered)
	}
}

// recycle empties a scratch slice, so that it keeps no row alive.
func recycle(events []StoreEvent) []StoreEvent {
	if cap(events) > maxScratch {
		return nil
	}
	clear(events)
	return events[:0]
}

// detachCaller gives up on the running callback, which panicked with a value
// or, if that is nil, exited its goroutine.
func (d *delivery) detachCaller(panicked any) {
	var cause error
	switch v := panicked.(type) {
	case nil:
		cause = fmt.Errorf("%q exited its goroutine", d.calling.name)
	case error:
		cause = fmt.Errorf("%q panicked: %w", d.calling.name, v)
	default:
		cause = fmt.Errorf("%q panicked: %v", d.calling.name, v)
	}
	err := fmt.Errorf("%w\n%s", errorf(ErrViewPanic, "%w, and was detached", cause), debug.Stack())
	d.calling.err.Store(&err)
	d.calling.Unregister()
	d.report(err)
	d.endCall()
}
