//go:build invariants

package rowstore

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/ranktree"
)

// CheckInvariants recomputes all that an idle store keeps about its rows, and
// returns what differs.
func CheckInvariants(s *Store) error {
	var a invariantAudit
	ix := &s.index
	rows := a.contents(&ix.rows)
	a.series("all rows", byID(&ix.rows), rows)
	a.entities(ix, rows)
	a.schema(ix, rows)
	a.that(slices.Equal(ix.sweeps, s.retentions), "%d sweeps for %d retentions", len(ix.sweeps), len(s.retentions))
	for _, w := range ix.sweeps {
		a.sweep(w, rows)
	}
	a.idle(s)
	return errors.Join(a.errs...)
}

type invariantAudit struct{ errs []error }

func (a *invariantAudit) that(holds bool, format string, args ...any) bool {
	if !holds {
		a.errs = append(a.errs, fmt.Errorf(format, args...))
	}
	return holds
}

func (*invariantAudit) contents(tree *rowTree) []*record {
	rows := make([]*record, tree.Len())
	for i := range rows {
		rows[i] = tree.At(i)
	}
	return rows
}

// having returns the rows on a timeline, or the static ones if it is zero, that
// have a component, or all of them if it is "".
func (*invariantAudit) having(rows []*record, tl Timeline, name ComponentName) []*record {
	return slices.DeleteFunc(slices.Clone(rows), func(r *record) bool {
		sh := r.shape()
		onIt := slices.Contains(sh.timelines, tl) || tl.isZero() && sh.isStatic()
		return !onIt || name != "" && sh.slot(name) == nil
	})
}

// shapes counts rows by the key of their shape, and returns each such shape.
func (*invariantAudit) shapes(rows []*record) map[string]counted[*shape] {
	found := map[string]counted[*shape]{}
	for _, r := range rows {
		sh := r.shape()
		found[sh.key] = counted[*shape]{sh, found[sh.key].uses + 1}
	}
	return found
}

// series checks that a sound tree holds just the wanted rows, in order and
// under their times.
func (a *invariantAudit) series(what string, s series, want []*record) {
	if err := s.Check(); !a.that(err == nil, "%s: %w", what, err) {
		return
	}
	got := a.contents(s.rowTree)
	if !a.that(len(got) == len(want), "%s: %d rows, not %d", what, len(got), len(want)) {
		return
	}
	wanted := make(map[*record]bool, len(want))
	for _, r := range want {
		wanted[r] = true
	}
	for i, r := range got {
		p := r.position(s.timeline)
		ordered := i == 0 || got[i-1].position(s.timeline).compare(p) < 0
		keyed := s.column == ranktree.NoColumn || s.KeysAt(i)[s.column] == p.time
		if !wanted[r] || !ordered || !keyed {
			a.that(false, "%s: %v: belongs %t, in order %t, under its time %t", what, r.row(), wanted[r], ordered, keyed)
		}
	}
}

func (*invariantAudit) byEntity(rows []*record) map[EntityPath][]*record {
	own := map[EntityPath][]*record{}
	for _, r := range rows {
		own[r.layout().entity] = append(own[r.layout().entity], r)
	}
	return own
}

func (a *invariantAudit) entities(ix *index, rows []*record) {
	own := a.byEntity(rows)
	a.that(ix.byPath.Len() == len(own) && ix.entities.Len() == len(own),
		"tables of %d and %d for %d entities", ix.byPath.Len(), ix.entities.Len(), len(own))
	bytes := ix.schema.bytes
	for path, rows := range own {
		e := ix.byPath.Get(path)
		named, _ := ix.entities.Get(namedEntity{path: path})
		if !a.that(e != nil && e == named.index && e.epoch <= ix.epoch, "%q: the tables disagree", path) {
			continue
		}
		a.entity(string(path), e, rows)
		bytes += int64(len(path)) + e.footprint()
		for _, r := range rows {
			bytes += r.footprint(r.shape()) + idEntryBytes
		}
	}
	a.that(bytes == ix.bytes, "%d bytes counted, %d recomputed", ix.bytes, bytes)
}

func (a *invariantAudit) entity(path string, e *entityIndex, rows []*record) {
	a.series(path, byID(&e.rows), rows)
	shapes := a.shapes(rows)
	if !a.that((len(shapes) == 1) == (e.layout != nil) && (e.layout != nil || e.forked()), "%s: wrong form for %d shapes", path, len(shapes)) {
		return
	}
	timelines := map[Timeline]bool{}
	variants, clearing := 0, 0
	for key, sh := range shapes {
		l := e.layoutFor(sh.value)
		a.that(l != nil && string(l.entity) == path && l.shape.key == key, "%s: wrong layout for shape %q", path, key)
		for _, tl := range sh.value.timelines {
			timelines[tl] = true
		}
		if sh.value.isStatic() {
			timelines[Timeline{}] = true
		}
		if e.layout == nil {
			a.that(e.variants.Get(key).rows == sh.uses, "%s: variant %q should count %d rows", path, key, sh.uses)
			if variants++; sh.value.clears {
				clearing++
			}
		}
	}
	if e.layout != nil {
		for column, tl := range laneNames(e.layout.shape) {
			if e.lane(tl) != nil {
				continue
			}
			if delete(timelines, tl); !tl.isZero() {
				a.series(path+" on "+tl.Name(), series{&e.rows, tl, column}, rows)
			}
		}
	}
	a.that((e.variants == nil) == (variants == 0), "%s: variants are kept only for several shapes", path)
	a.that(e.variants == nil || e.variants.Len() == variants && e.variants.clearing == clearing, "%s: should have %d variants, %d clearing", path, variants, clearing)
	a.that(len(e.lanes) == len(timelines), "%s: %d lanes for %d timelines", path, len(e.lanes), len(timelines))
	for tl := range timelines {
		if l := e.lane(tl); a.that(l != nil, "%s: no lane for %q", path, tl.Name()) {
			a.lane(path+" on "+tl.Name(), l, a.having(rows, tl, ""))
		}
	}
}

func (a *invariantAudit) lane(what string, l *lane, rows []*record) {
	want := []ComponentName{""}
	for _, sh := range a.shapes(rows) {
		for _, s := range sh.value.slots {
			want = append(want, s.name)
		}
	}
	slices.Sort(want)
	var got []ComponentName
	members := make([]int32, len(l.groups))
	for _, m := range l.members {
		got = append(got, m.name)
		members[m.group]++
		own := a.having(rows, l.timeline, m.name)
		a.series(what+", "+string(m.name), l.groupSeries(m.group), own)
		var signature uint64
		for _, sh := range a.shapes(own) {
			signature += sh.value.digest
		}
		a.that(signature == l.groups[m.group].signature, "%s, %s: wrong signature", what, m.name)
	}
	a.that(slices.Equal(got, slices.Compact(want)), "%s: members %q", what, got)
	entries := 0
	for i := range l.groups {
		g := &l.groups[i]
		entries += g.rows.Len()
		a.that(g.members == members[i] && g.members > 0 && g.hits == 0, "%s: group %d counts %d of %d members, and %d hits", what, i, g.members, members[i], g.hits)
		a.that(l.twin(i) < 0, "%s: group %d has a twin", what, i)
	}
	a.that(entries == l.entries, "%s: counts %d of %d entries", what, l.entries, entries)
}

func (a *invariantAudit) schema(ix *index, rows []*record) {
	type usage struct{ table, name, detail string }
	want, got := map[usage]int{}, map[usage]int{}
	for _, own := range a.byEntity(rows) {
		for key := range a.shapes(own) {
			want[usage{"shape", key, key}]++
		}
	}
	var bytes int64
	var sorted []Timeline
	for _, sh := range a.shapes(rows) {
		bytes += shapeBytes(sh.value)
		sorted = append(sorted, sh.value.timelines...)
		for _, tl := range sh.value.timelines {
			want[usage{"timeline", tl.Name(), fmt.Sprint(tl.Kind())}]++
		}
		for _, s := range sh.value.slots {
			if !s.cleared() {
				want[usage{"type", string(s.name), s.typ.Descriptor()}]++
			}
		}
	}
	s := &ix.schema
	for key, sh := range s.shapes.All() {
		got[usage{"shape", key, sh.value.key}] += sh.uses
	}
	for name, tl := range s.timelines.All() {
		got[usage{"timeline", name, fmt.Sprint(tl.value.Kind())}] += tl.uses
	}
	for name, types := range s.types.All() {
		a.that(len(types) > 0, "schema: component %q outlived its types", name)
		for _, typ := range types {
			got[usage{"type", string(name), typ.value.Descriptor()}] += typ.uses
		}
	}
	a.that(maps.Equal(want, got), "schema: counts %#v, not %#v", got, want)
	a.that(bytes == s.bytes, "schema: counts %d of %d bytes", s.bytes, bytes)
	slices.SortFunc(sorted, func(a, b Timeline) int { return strings.Compare(a.Name(), b.Name()) })
	sorted = slices.Compact(sorted)
	a.that(slices.Equal(sorted, s.sorted) && slices.Equal(sorted, ix.timelines), "schema: timelines should be %v", sorted)
}

func (a *invariantAudit) sweep(w *sweep, rows []*record) {
	what := "retention " + w.opts.Target.String()
	queued := map[*record]bool{}
	a.that(w.queue.Check() == nil, "%s: the queue is malformed", what)
	for rank := range w.queue.Len() {
		r := w.queue.At(rank)
		a.that(rank == 0 || w.queue.At(rank-1).id.less(r.id), "%s: the queue is out of order", what)
		queued[r] = true
	}
	behind := 0
	for _, r := range rows {
		if w.passed.less(r.id) {
			break
		}
		if behind++; !queued[r] && w.covers(r) && !w.protects(r) {
			a.that(false, "%s: %v is passed, unprotected and not queued", what, r.row())
		}
		a.that(queued[r] || !w.covers(r) || !w.lastKept.less(r.id), "%s: a kept row is above the last kept", what)
		delete(queued, r)
	}
	a.that(behind == w.behind, "%s: counts %d of %d rows behind", what, w.behind, behind)
	a.that(len(queued) == 0, "%s: %d queued rows are dead or ahead of the cursor", what, len(queued))
	isKeepLast := w.opts.Target.kind == keepLast
	if a.that(isKeepLast == (w.byTime.rowTree != nil), "%s: only KeepLast has rows by time", what) && isKeepLast {
		a.series(what, w.byTime, a.having(rows, w.opts.Target.timeline, ""))
	}
}

// idle checks that the last write left no work undone, and keeps no row alive.
func (a *invariantAudit) idle(s *Store) {
	d := &s.delivery
	a.that(d.events == nil && d.audience == nil && d.calling == nil && d.errs == nil && !d.settling && d.retention == 0, "a delivery is unfinished")
	c := &d.cascade
	a.that(c.answers == nil && c.depth == 0 && c.commits == 0 && !c.stopped, "a cascade is unfinished")
	a.that(s.txn.events == nil && s.txn.gone == nil, "a commit is unfinished")
	for _, room := range [][]StoreEvent{d.scratch, d.filtered, s.one[:]} {
		a.that(!slices.ContainsFunc(room[:cap(room)], func(e StoreEvent) bool { return e.Row.rec != nil }), "scratch space holds a row")
	}
}
