//go:build invariants

package rowstore

import (
	"errors"
	"slices"
)

// CheckInvariants recomputes all that an idle store keeps about its rows, and
// returns what differs.
func CheckInvariants(s *Store) error {
	errs := []error{s.txn.index.Check()}
	if s.txn.retentions != nil {
		errs = append(errs, s.txn.retentions.Check())
	}
	that := func(holds bool, complaint string) {
		if !holds {
			errs = append(errs, errors.New(complaint))
		}
	}
	w, c := &s.write, &s.write.cascade
	that(s.state.rows == &s.txn.index.View, "readers still have a frozen view")
	that(w.events == nil && w.recipients == nil && w.calling == nil && w.errs == nil && !w.pending && w.turn == turn{} && s.ahead == nil, "a delivery is unfinished")
	that(c.answers == nil && c.depth == 0 && c.commits == 0 && !c.stopped, "a cascade is unfinished")
	that(s.txn.events == nil && s.txn.gone == nil, "a commit is unfinished")
	for _, room := range [][]StoreEvent{w.followUps, w.picked, w.one[:]} {
		that(!slices.ContainsFunc(room[:cap(room)], func(e StoreEvent) bool { return e.Row.rec != nil }), "scratch space holds a row")
	}
	that(c.inRules == nil && w.rules.added == nil && !slices.ContainsFunc(w.rules.diffs[:cap(w.rules.diffs)], func(d StoreDiff) bool { return d.Row.rec != nil }), "the rules are unfinished")
	for _, room := range [][]*Registration{w.gathered, w.matched} {
		that(!slices.ContainsFunc(room[:cap(room)], func(r *Registration) bool { return r != nil }), "scratch space holds a registration")
	}
	return errors.Join(errs...)
}
