package rowstore

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/query"
)

// subscribers are a store's registrations. The roster is replaced and never
// modified, so that a commit reads it without a lock.
type subscribers struct {
	mu      sync.Mutex
	current atomic.Pointer[roster]
	joined  uint64
}

type roster struct {
	unfiltered  []*Registration             // in order
	filtered    query.Router[*Registration] // each under the first of its filters
	hasFiltered bool
}

func (s *subscribers) roster() *roster { return s.current.Load() }

func (s *subscribers) add(reg *Registration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.joined++
	reg.number = s.joined
	r := *s.roster()
	if reg.filters == nil {
		r.unfiltered = append(slices.Clip(r.unfiltered), reg)
	} else {
		r.filtered, r.hasFiltered = r.filtered.With(reg.filters[0], reg), true
	}
	s.current.Store(&r)
}

func (s *subscribers) remove(reg *Registration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := *s.roster()
	if reg.filters == nil {
		r.unfiltered = slices.DeleteFunc(slices.Clone(r.unfiltered), func(o *Registration) bool { return o == reg })
	} else {
		r.filtered = r.filtered.Without(reg.filters[0], reg)
		r.hasFiltered = !r.filtered.IsEmpty()
	}
	s.current.Store(&r)
}

// A pick is the events of a commit from one index up to another.
type pick struct{ from, to int }

// start readies the delivery of a commit to those who want any of it. The others
// cost nothing.
func (d *delivery) start(events []StoreEvent, r *roster) {
	d.events, d.audience = events, r.unfiltered
	if r.hasFiltered {
		d.gather(r)
	}
}

func (d *delivery) gather(r *roster) {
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
		d.audience = d.gathered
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

// takePicks returns the part of the commit that a filtered member of the audience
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
	d.events, d.audience = nil, nil
	if len(d.gathered) > 0 {
		d.gathered = recycle(d.gathered)
	}
}
