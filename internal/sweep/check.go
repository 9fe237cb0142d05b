package sweep

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowstore-go/rowstore/internal/record"
)

// Check verifies that the retentions have lost track of no row. It is for tests.
func (rs *Retentions) Check() (err error) {
	for n, w := range rs.all {
		if problem := w.check(); problem != nil {
			err = errors.Join(err, fmt.Errorf("retention %d: %w", n, problem))
		}
	}
	return err
}

func (w *Sweep) check() error {
	var errs []error
	that := func(holds bool, format string, args ...any) {
		if !holds {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	waiting := map[*record.Record]bool{}
	for _, r := range slices.AppendSeq(slices.Collect(w.queue.ByID().All()), w.postponed.ByID().All()) {
		waiting[r] = true
	}
	behind, static, timed := 0, 0, 0
	for r := range w.rows.All() {
		if r.Shape().IsStatic() {
			static++
		}
		if _, ok := r.Time(w.horizon.Timeline); ok {
			timed++
		}
		if w.frontier.Less(r.ID) {
			continue
		}
		behind++
		if !waiting[r] && w.covers(r) {
			that(w.protects(r), "row %v is passed, unprotected and not queued", r.ID)
			that(!w.lastKept.Less(r.ID), "row %v is kept, but above the last kept", r.ID)
		}
		delete(waiting, r)
	}
	rt := w.retention
	that(behind == w.behind, "counts %d of %d rows behind", w.behind, behind)
	that(static == rt.static, "counts %d of %d static rows", rt.static, static)
	that(len(waiting) == 0, "%d queued rows are dead or ahead of the frontier", len(waiting))
	that(w.opts.Target.Kind != KeepLast || rt.scoped.Len() == timed, "does not have the %d rows on its timeline", timed)
	that(rt.awake || !w.hasWork(), "sleeps with work to do")
	if fresh := newSweep(w.index, w.opts); w.scope != nil {
		that(fresh.rows.Len() == w.rows.Len() && fresh.bytes() == w.bytes(), "has lost track of its scope")
	}
	for r := range rt.oversized.ByID().All() {
		that(w.index.Get(r.ID) == r, "row %v is dead, but held as oversized", r.ID)
	}
	return errors.Join(errs...)
}
