//go:build invariants

package rowstore

import (
	"errors"
	"slices"
)

// CheckInvariants recomputes all that an idle store keeps about its rows, and
// returns what differs.
func CheckInvariants(s *Store) error {
	errs := []error{s.index.Check()}
	if s.retentions != nil {
		errs = append(errs, s.retentions.Check())
	}
	that := func(holds bool, complaint string) {
		if !holds {
			errs = append(errs, errors.New(complaint))
		}
	}
	d, c := &s.delivery, &s.delivery.cascade
	that(s.state.rows == &s.index.View, "readers still have a frozen view")
	that(d.events == nil && d.audience == nil && d.calling == nil && d.errs == nil && !d.settling && d.retention == 0, "a delivery is unfinished")
	that(c.answers == nil && c.depth == 0 && c.commits == 0 && !c.stopped, "a cascade is unfinished")
	that(s.txn.events == nil && s.txn.gone == nil, "a commit is unfinished")
	for _, room := range [][]StoreEvent{d.followUps, d.picked, s.one[:]} {
		that(!slices.ContainsFunc(room[:cap(room)], func(e StoreEvent) bool { return e.Row.rec != nil }), "scratch space holds a row")
	}
	that(d.ruledTrigger == nil && s.hearing.added == nil && !slices.ContainsFunc(s.hearing.diffs[:cap(s.hearing.diffs)], func(d StoreDiff) bool { return d.Row.rec != nil }), "a hearing is unfinished")
	for _, room := range [][]*Registration{d.gathered, d.matched} {
		that(!slices.ContainsFunc(room[:cap(room)], func(r *Registration) bool { return r != nil }), "scratch space holds a registration")
	}
	return errors.Join(errs...)
}
