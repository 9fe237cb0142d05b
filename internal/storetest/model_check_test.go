package storetest_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

func requireSameRows(t *rapid.T, want []*modelRow, got []rowstore.Row, format string, args ...any) {
	if !slices.EqualFunc(want, got, func(w *modelRow, g rowstore.Row) bool { return w.row.Equal(g) }) {
		require.Equal(t, printEach(realRows(want)), printEach(got), append([]any{format}, args...)...)
		t.Fatalf("rows print alike but are not equal")
	}
}

func requireSameEvents(t *rapid.T, want, got []rowstore.StoreEvent) {
	if !slices.EqualFunc(want, got, func(w, g rowstore.StoreEvent) bool {
		return w.StoreID == g.StoreID && w.Generation == g.Generation && w.EventID == g.EventID && w.Kind == g.Kind && w.Row.Equal(g.Row)
	}) {
		describe := func(events []rowstore.StoreEvent) (lines []string) {
			for _, e := range events {
				lines = append(lines, fmt.Sprint(e.EventID, e.Generation, e.Kind, e.Row))
			}
			return lines
		}
		require.Equal(t, describe(want), describe(got))
		t.Fatalf("events differ in their store id or in a row's details")
	}
}

func printEach(rows []rowstore.Row) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = row.String()
	}
	return lines
}

// requireSameList treats nil and empty alike.
func requireSameList[T comparable](t *rapid.T, want, got []T, what string) {
	if !slices.Equal(want, got) {
		require.Equal(t, want, got, what)
	}
}

// checkReads compares every kind of read, with arguments drawn afresh.
func checkReads(t *rapid.T, r rowstore.Reader, want modelState, source *rowSource) {
	require.Equal(t, want.generation, r.Generation())
	require.Equal(t, want.lastEventID, r.LastEventID())
	require.Equal(t, len(want.rows), r.Len())
	require.Equal(t, want.overTarget, r.Stats().OverTarget, "OverTarget")
	checkListings(t, r, want.rows)
	checkQuery(t, r, want.rows, source.drawQuery(t))
	checkLatestAt(t, r, want.rows, source.drawStamp(t))
	checkTypedReads(t, r, want.rows, source.drawStamp(t), drawFrom(t, "entity", modelEntities...))
	source.drawWindows(t).check(t, r, want.rows)
}

func checkListings(t *rapid.T, r rowstore.Reader, rows modelRows) {
	components := map[rowstore.EntityPath][]rowstore.ComponentName{}
	var timelines []rowstore.Timeline
	for _, row := range rows {
		for _, c := range row.cells {
			if !slices.Contains(components[row.entity], c.name) {
				components[row.entity] = append(components[row.entity], c.name)
			}
		}
		for _, s := range row.stamps {
			if !slices.Contains(timelines, s.Timeline) {
				timelines = append(timelines, s.Timeline)
			}
		}
	}
	slices.SortFunc(timelines, func(a, b rowstore.Timeline) int { return cmp.Compare(a.Name(), b.Name()) })

	requireSameList(t, slices.Sorted(maps.Keys(components)), r.Entities(), "Entities")
	requireSameList(t, timelines, r.Timelines(), "Timelines")
	for _, entity := range modelEntities {
		slices.Sort(components[entity])
		requireSameList(t, components[entity], r.Components(entity), "Components of "+string(entity))
	}
	for _, name := range modelComponents {
		asText := &modelRow{cells: []modelCell{{name, ""}}}
		require.Equal(t, rows.clashes(asText), rowstore.NewComponent[string](name).CheckType(r) != nil, "CheckType of %s", name)
	}
	require.Equal(t, len(rows), r.Stats().Rows)
	require.Equal(t, len(components), r.Stats().Entities)
}

// checkQuery reads q whole, counts it, and pages through it from some offset.
func checkQuery(t *rapid.T, r rowstore.Reader, rows modelRows, q rowstore.Query) {
	want := rows.query(q)
	requireSameRows(t, want, slices.Collect(r.Rows(q)), "Rows(%+v)", q)
	require.Equal(t, len(want), r.Count(q), "Count(%+v)", q)

	opts := rowstore.PageOptions{
		Offset: rapid.IntRange(0, len(want)+1).Draw(t, "offset"),
		Limit:  drawFrom(t, "limit", 1, 3, 64, 100),
	}
	want = want[min(opts.Offset, len(want)):]
	for range 3 {
		next := checkPage(t, r, q, opts, want)
		if next == "" {
			break
		}
		want, opts = want[opts.Limit:], rowstore.PageOptions{After: next, Limit: opts.Limit}
	}
}

// checkPage compares one page with the start of rest, and returns its cursor.
func checkPage(t *rapid.T, r rowstore.Reader, q rowstore.Query, opts rowstore.PageOptions, rest []*modelRow) rowstore.Cursor {
	page, err := r.Page(q, opts)
	require.NoError(t, err)
	requireSameRows(t, rest[:min(opts.Limit, len(rest))], page.Rows, "Page(%+v, %+v)", q, opts)
	require.Equal(t, len(rest) > opts.Limit, page.Next != "", "whether Page(%+v, %+v) has a next", q, opts)
	return page.Next
}

func checkLatestAt(t *rapid.T, r rowstore.Reader, rows modelRows, at rowstore.Stamp) {
	for _, entity := range modelEntities {
		own := modelRows(rows.query(rowstore.Query{Entity: entity}))
		for _, name := range modelComponents {
			var want []*modelRow
			if row := own.latestAt(entity, name, at); row != nil {
				want = append(want, row)
			}
			var got []rowstore.Row
			if row, ok := r.LatestAt(entity, name, at); ok {
				got = append(got, row)
			}
			requireSameRows(t, want, got, "LatestAt(%q, %q, %v)", entity, name, at)
		}
	}
}

func checkTypedReads(t *rapid.T, r rowstore.Reader, rows modelRows, at rowstore.Stamp, entity rowstore.EntityPath) {
	type sample struct {
		Key   any
		Value any
	}
	var want, got []sample
	during := at.Timeline.Since(at.Time)
	for _, row := range rows.query(rowstore.Query{Entity: entity, During: during}) {
		if value, _ := row.cell("speed"); value != nil {
			when, _ := row.time(at.Timeline)
			want = append(want, sample{when, value})
		}
	}
	for when, value := range speed.Range(r, entity, during) {
		got = append(got, sample{when, value})
	}
	requireSameList(t, want, got, "Range")

	want, got = nil, nil
	subtree := modelRows(rows.query(rowstore.Query{Entity: entity, Subtree: true}))
	for _, below := range slices.Sorted(slices.Values(modelEntities)) {
		if row := subtree.latestAt(below, "speed", at); row != nil {
			value, _ := row.cell("speed")
			want = append(want, sample{below, value})
		}
	}
	for below, value := range speed.AllAt(r, entity, at) {
		got = append(got, sample{below, value})
	}
	requireSameList(t, want, got, "AllAt")
}

// checkEveryIndex reads every row by every route. It is too slow to run after each step.
func checkEveryIndex(t *rapid.T, r rowstore.Reader, rows modelRows) {
	stats := r.Stats()
	stats.OverTarget = false // the fresh store has no retention
	require.Equal(t, storeOf(t, realRows(rows)...).Stats(), stats, "a fresh store with the same rows")
	requireSameRows(t, rows, slices.Collect(r.Rows(rowstore.Query{})), "every row")
	for _, row := range rows {
		got, _ := r.Get(row.id)
		requireSameRows(t, []*modelRow{row}, []rowstore.Row{got}, "Get")
	}
	for _, entity := range r.Entities() {
		own := modelRows(rows.query(rowstore.Query{Entity: entity}))
		for _, during := range []rowstore.TimeRange{{}, frameLine.All(), wallLine.All()} {
			for _, name := range append(r.Components(entity), "") {
				q := rowstore.Query{Entity: entity, Component: name, During: during}
				requireSameRows(t, own.query(q), slices.Collect(r.Rows(q)), "Rows(%+v)", q)
				if name != "" && during != (rowstore.TimeRange{}) {
					windowsCall{rowstore.Series{Entity: entity, Component: name}, during, 100}.check(t, r, own)
				}
			}
		}
	}
}

// auditView records its calls, and is judged afterwards: a failure inside a
// callback would only detach it.
type auditView struct {
	store        *rowstore.Store
	filter       rowstore.Query
	registration *rowstore.Registration
	calls        []auditCall
	checked      int // how many of the model's commits have been judged
	rows         map[rowstore.RowID]rowstore.Row
}

// auditCall is one call, with what the store said of itself meanwhile.
type auditCall struct {
	events      []rowstore.StoreEvent
	lastEventID rowstore.EventID
	rows        int
}

// newAuditView registers a view and checks its replay.
func newAuditView(t *rapid.T, store *rowstore.Store, model *naiveStore, filter rowstore.Query) *auditView {
	v := &auditView{store: store, filter: filter, checked: len(model.commits), rows: map[rowstore.RowID]rowstore.Row{}}
	v.registration = registerView(t, store, v, rowstore.Matching(filter))

	want := modelCommit{diffsOf(rowstore.Addition, model.rows), model.modelState}.events(store.ID(), filter)
	for i := range want {
		want[i].EventID = 0
	}
	var got []rowstore.StoreEvent
	for _, call := range v.calls {
		require.NotEmpty(t, call.events)
		got = append(got, call.events...)
	}
	requireSameEvents(t, want, got)
	v.fold(t, got)
	v.calls = nil
	return v
}

func (v *auditView) OnEvents(events []rowstore.StoreEvent) {
	v.calls = append(v.calls, auditCall{slices.Clone(events), v.store.LastEventID(), v.store.Len()})
}

// fold keeps v.rows from events alone, as any view would.
func (v *auditView) fold(t *rapid.T, events []rowstore.StoreEvent) {
	for _, e := range events {
		held, ok := v.rows[e.Row.ID()]
		switch {
		case e.Kind == rowstore.Addition && !ok:
			v.rows[e.Row.ID()] = e.Row
		case e.Kind == rowstore.Deletion && ok && held.Equal(e.Row):
			delete(v.rows, e.Row.ID())
		default:
			t.Fatalf("%v of %v, while the view holds %v", e.Kind, e.Row, held)
		}
	}
}

// check compares the calls since the last check with the model's commits, and
// what they add up to with a recount.
func (v *auditView) check(t *rapid.T, model *naiveStore) {
	require.NoError(t, v.registration.Err())
	for _, commit := range model.commits[v.checked:] {
		want := commit.events(v.store.ID(), v.filter)
		if len(want) == 0 {
			continue
		}
		require.NotEmpty(t, v.calls, "a commit did not reach the view")
		call := v.calls[0]
		requireSameEvents(t, want, call.events)
		require.Equal(t, commit.after.lastEventID, call.lastEventID)
		require.Equal(t, len(commit.after.rows), call.rows)
		v.fold(t, call.events)
		v.calls = v.calls[1:]

		for _, d := range commit.diffs {
			_, live := model.rows.find(d.row.id)
			if _, found := v.store.Get(d.row.id); found != live || v.filter.Matches(d.row.row) != d.row.matches(v.filter) {
				t.Fatalf("%v: live is %t, Get says %t; Matches(%+v) should be %t", d.row.row, live, found, v.filter, d.row.matches(v.filter))
			}
		}
	}
	v.checked = len(model.commits)
	require.Empty(t, v.calls, "calls for no commit")
	require.Equal(t, v.store.Count(v.filter), len(v.rows), "a recount of %+v", v.filter)
}
