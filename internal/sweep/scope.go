package sweep

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A scope is the rows that a sweep may remove, and that its target counts, when
// those are not all the store's.
type scope struct {
	rows  index.Set
	share *index.Share // nil unless the target is in bytes
}

// reach returns the query of all rows in the scope's entities. A change to any of
// those may affect the sweep, since protections are judged over whole entities.
func (o *Options) reach() query.Query {
	return query.Query{Entity: o.Scope.Entity, Subtree: o.Scope.Subtree}
}

func (w *Sweep) gatherScope() {
	w.scope = new(scope)
	w.rows = w.scope.rows.ByID()
	if kind := w.opts.Target.Kind; kind == KeepBytes || kind == DropFraction {
		w.scope.share = new(index.Share)
	}
	rows := slices.Collect(w.index.Select(&index.Request{Query: w.opts.Scope}).Unordered)
	slices.SortFunc(rows, func(a, b *record.Record) int { return a.ID.Compare(b.ID) })
	for _, r := range rows {
		w.countInScope(w.index.EntityOf(r.Layout()), r, +1)
	}
}

func (w *Sweep) inScope(r *record.Record) bool { return w.scope == nil || w.opts.Scope.Matches(r) }

// countInScope follows a row's coming, for +1, or going, for -1, and reports whether
// it is in the scope. There must be one.
func (w *Sweep) countInScope(e *index.Entity, r *record.Record, delta int) bool {
	switch {
	case !w.opts.Scope.Matches(r):
		delta = 0
	case delta > 0:
		w.scope.rows.Add(r)
	default:
		w.scope.rows.Remove(r)
	}
	if w.scope.share != nil {
		w.scope.share.Count(e, r, delta)
	}
	return delta != 0
}

// bytes returns what a target in bytes counts.
func (w *Sweep) bytes() int64 {
	if w.scope != nil && w.scope.share != nil {
		return w.scope.share.Bytes()
	}
	return w.index.Bytes()
}
