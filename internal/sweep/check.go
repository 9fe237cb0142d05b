package sweep

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowstore-go/rowstore/internal/record"
)

// Check verifies that the retentions have lost track of no row. It is for tests.
func (rs *Retentions) Check() error {
	var errs []error
	for _, w := range rs.all {
		w.check(len(rs.all) <= maxReweighed, func(holds bool, format string, args ...any) {
			if !holds {
				errs = append(errs, fmt.Errorf("retention %d: %s", w.retention.number, fmt.Sprintf(format, args...)))
			}
		})
	}
	return errors.Join(errs...)
}

func (w *Sweep) check(exact bool, that func(bool, string, ...any)) {
	rt, fresh := w.retention, newRetention(w.index, w.opts, 0, 0)
	same := func(p, want *part) {
		that(p.rows.Len() == want.rows.Len() && (!w.opts.Target.isSize() || p.len() == want.len()), "has lost track of its rows")
		that(!exact || !w.opts.Target.isSize() || w.size(p)+p.exempt == fresh.size(want)+want.exempt, "has lost track of its size")
	}
	same(&w.all, &fresh.all)
	if w.fair == nil {
		w.checkPart(&w.all, that)
		that(rt.static == fresh.retention.static, "counts %d of %d static rows", rt.static, fresh.retention.static)
	} else {
		that(w.fair.Len() == fresh.fair.Len(), "has %d of %d children", w.fair.Len(), fresh.fair.Len())
		for _, c := range w.fair.heap {
			if want := fresh.fair.children.Get(c.part.name); want != nil {
				same(c.part, want)
			}
			w.checkPart(c.part, that)
			now, _ := w.fair.rankOf(c.part)
			that(c.part == w.fair.risen || !now.precedes(c.rank), "child %q is too low in the heap", c.part.name)
		}
	}
	that(rt.timed == nil || rt.timed.Len() == fresh.retention.timed.Len(), "does not have the rows on its timeline")
	that(rt.awake || !w.hasWork(), "sleeps with work to do")

	held := slices.AppendSeq(slices.Collect(w.oversized.suspects.ByID().All()), w.oversized.exempt.ByID().All())
	for r := range w.waiting.byRow.All() {
		held = append(held, r)
	}
	for r := range w.witnesses.All() {
		held = append(held, r)
	}
	for _, r := range held {
		that(w.index.Get(r.ID) == r, "row %v is dead, but still held", r.ID)
	}
}

func (w *Sweep) checkPart(p *part, that func(bool, string, ...any)) {
	queued := map[*record.Record]bool{}
	for r := range p.queue.ByID().All() {
		queued[r] = true
	}
	behind := 0
	for r := range p.rows.All() {
		if p.frontier.Less(r.ID) {
			break
		}
		behind++
		if !queued[r] && w.covers(r) && !w.isEarly(r) {
			that(w.protects(r), "row %v is passed, unprotected and not queued", r.ID)
			that(!p.lastKept.Less(r.ID), "row %v is kept, but above the last kept", r.ID)
		}
		delete(queued, r)
	}
	that(behind == p.behind, "counts %d of %d rows behind", p.behind, behind)
	that(len(queued) == 0, "%d queued rows are dead or ahead of the frontier", len(queued))
}
