package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
)

// Check compares the index with one built afresh from its rows, and each of its
// series with a search of them all. It is for tests.
func (ix *Index) Check() error {
	var a audit
	rows := slices.Collect(ix.ByID().All())
	a.order("all rows", Series{order: ix.ByID()}, rows)

	fresh, byEntity := New(), map[string][]*record.Record{}
	for _, r := range rows {
		l := r.Layout()
		_, err := fresh.Add(r)
		a.that(err == nil, "row %v cannot be added afresh: %w", r.ID, err)
		r.Share(l)
		byEntity[l.Entity] = append(byEntity[l.Entity], r)
	}
	fresh.Tidy()
	a.that(ix.bytes == fresh.bytes, "%d bytes counted, but %d afresh", ix.bytes, fresh.bytes)
	a.that(ix.shapes.Bytes() == fresh.shapes.Bytes(), "shapes have outlived their rows")
	a.that(slices.Equal(ix.Timelines(), fresh.Timelines()), "the schema's timelines differ")
	a.that(ix.schema.components.Len() == fresh.schema.components.Len(), "the schema's components differ")
	a.that(ix.byPath.Len() == len(byEntity) && ix.entities.Len() == len(byEntity), "the maps do not have %d entities", len(byEntity))

	for path, own := range byEntity {
		e := ix.byPath.Get(path)
		if !a.that(e != nil && e == ix.entities.At(ix.rankOf(path)) && e.epoch <= ix.epoch, "%q: the maps disagree", path) {
			continue
		}
		a.that(ix.IsUntidy() || (e.tables == nil) == (len(own) == 1), "%q: has the wrong form for %d rows", path, len(own))
		a.that(slices.Equal(e.Components(), fresh.Entity(path).Components()), "%q: has components %q", path, e.Components())
		for _, static := range []bool{false, true} {
			a.table(path, e.tableOf(static), keep(own, func(r *record.Record) bool { return r.Shape().IsStatic() == static }))
		}
	}
	return errors.Join(a.errs...)
}

type audit struct{ errs []error }

func (a *audit) that(holds bool, format string, args ...any) bool {
	if !holds {
		a.errs = append(a.errs, fmt.Errorf(format, args...))
	}
	return holds
}

func keep(rows []*record.Record, want func(*record.Record) bool) []*record.Record {
	return slices.DeleteFunc(slices.Clone(rows), func(r *record.Record) bool { return !want(r) })
}

func (a *audit) table(path string, t *table, rows []*record.Record) {
	if !a.that((t == nil) == (len(rows) == 0), "%q: a table exists just while it has rows", path) || t == nil {
		return
	}
	a.order(path, Series{order: byID(&t.rows)}, rows)
	a.that(t.hasClears() == slices.ContainsFunc(rows, func(r *record.Record) bool { return r.Shape().Clears() }), "%q: wrong about clears", path)

	timelines, entries := map[record.Timeline]bool{}, 0
	for _, r := range rows {
		a.that(t.hasShape(r.Shape()), "%q: lacks the shape of row %v", path, r.ID)
		for _, tl := range laneTimelines(r.Shape()) {
			timelines[tl] = true
			if t.isMixed() {
				entries += len(t.more.variants.byShape.Get(r.Shape()).marks.others)
			}
		}
	}
	for _, name := range append(t.appendComponents(nil), "") {
		has := keep(rows, func(r *record.Record) bool { return name == "" || r.Shape().Slot(name) != nil })
		valued := keep(has, func(r *record.Record) bool { return name == "" || !r.Clears(name) })
		a.that(name == "" || t.hasValue(name) == (len(valued) > 0), "%q: wrong about values of %q", path, name)
		for tl := range timelines {
			onIt := func(r *record.Record) bool { return tl.IsZero() || r.Shape().Timeline(tl) >= 0 }
			what, s := fmt.Sprintf("%q on %q, %q", path, tl.Name(), name), t.series(tl, name)
			a.order(what, s, keep(has, onIt))
			if number := t.base.Shape.Number; number != nil && number.Name == name && s.order.tree == &t.rows {
				a.numbers(what, t, number)
			}
			a.order(what+", valued", Series{order: s.order, has: s.valued}, keep(valued, onIt))
		}
	}
	if t.more == nil {
		return
	}
	for key, l := range t.more.lanes.All() {
		a.that(l.rows.Len() > 0, "%q: keeps an empty lane", path)
		if key.bank > 0 {
			entries -= l.rows.Len()
		}
	}
	a.that(entries == 0, "%q: its banks are %d rows short", path, entries)
}

// numbers checks the column of values.
func (a *audit) numbers(what string, t *table, number *record.Slot) {
	bytesOf := func(word int64) string {
		return string(binary.NativeEndian.AppendUint64(nil, uint64(word))[:number.Type.FixedSize()])
	}
	for rank := range t.rows.Len() {
		got, want := t.rows.KeysAt(rank)[t.rows.Width()-1], t.rows.At(rank).Word(number.Component)
		a.that(bytesOf(got) == bytesOf(want), "%s: row %d has the wrong value in its column", what, rank)
	}
}

// order checks that a sound tree holds just the wanted rows, in order and under
// their times.
func (a *audit) order(what string, s Series, want []*record.Record) {
	o := s.order
	if !s.Exists() {
		a.that(len(want) == 0, "%s: no tree for %d rows", what, len(want))
		return
	}
	if err := o.tree.Check(); !a.that(err == nil, "%s: %w", what, err) {
		return
	}
	want = slices.SortedFunc(slices.Values(want), func(a, b *record.Record) int { return a.Place(o.timeline).Compare(b.Place(o.timeline)) })
	got := slices.Collect(s.span(0, o.Len()).each(false))
	a.that(slices.Equal(got, want), "%s: %d rows are not the %d wanted, in order", what, len(got), len(want))
	for rank := 0; o.column != ranktree.NoColumn && rank < o.Len(); rank++ {
		a.that(o.tree.KeysAt(rank)[o.column] == o.At(rank).Place(o.timeline).Time, "%s: row %d is not under its time", what, rank)
	}
}
