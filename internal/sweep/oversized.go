package sweep

import (
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/record"
)

// oversized has the rows that exceed KeepBytes alone. Removing other rows cannot make room
// for one. So it goes first or, while it is protected, is not counted against the rest.
type oversized struct {
	suspects index.Set // not known to be protected
	exempt   index.Set
}

func (o *oversized) isEmpty() bool { return o.suspects.Len() == 0 && o.exempt.Len() == 0 }

func (w *Sweep) isOversized(r *record.Record) bool {
	return w.opts.Target.Kind == KeepBytes && index.SoleBytes(r) > w.limit
}

func (w *Sweep) findOversized() {
	if w.opts.Target.Kind != KeepBytes || !w.index.MayExceed(w.limit) {
		return
	}
	for r := range w.index.Select(&index.Request{Query: w.opts.Scope}).Unordered {
		if w.isOversized(r) {
			w.oversized.suspects.Add(r)
		}
	}
}

// firstOversized returns the lowest oversized row that may go, or nil. It exempts any before that.
func (w *Sweep) firstOversized() *record.Record {
	o := &w.oversized
	for o.suspects.Len() > 0 {
		r := o.suspects.First()
		if !w.protects(r) {
			return r
		}
		o.suspects.Remove(r)
		o.exempt.Add(r)
		w.countExempt(w.partOf(r), r.Footprint(r.Shape()))
	}
	return nil
}

// endExemption makes a row a suspect again, if it was exempt.
func (w *Sweep) endExemption(p *part, r *record.Record) {
	if o := &w.oversized; o.exempt.Len() > 0 && o.exempt.Remove(r) {
		o.suspects.Add(r)
		w.countExempt(p, -r.Footprint(r.Shape()))
	}
}

func (w *Sweep) countExempt(p *part, bytes int64) {
	p.exempt += bytes
	if p != &w.all {
		w.all.exempt += bytes
	}
}
