package storetest_test

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
)

// TestStoreAgreesWithANaiveModel uses seed 1 in CI, and a fresh one elsewhere. To
// repeat a run, pass its -rapid.seed; to search further, -rapid.checks.
func TestStoreAgreesWithANaiveModel(t *testing.T) {
	seeds.SetRapid(t)

	rapid.Check(t, func(t *rapid.T) {
		m := newStoreMachine(t)
		t.Repeat(rapid.StateMachineActions(m))
		m.finish(t)
	})
}

// storeMachine holds a store and its model. Each exported method is an
// operation that rapid may pick, except Check, which runs after each.
type storeMachine struct {
	store  *rowstore.Store
	model  naiveStore
	source rowSource
	views  []*auditView // the first sees everything, from the start

	opts       []rowstore.Option
	journal    *auditJournal // or nil
	retentions []gcRule
	over       map[int]bool // which of them are over their targets
	triggers   []*auditTrigger
	rules      []*auditRule
	hasBacklog bool // with room for every commit
	watchers   []*auditWatcher
	heard      []error // by the error handler, since the last write was judged

	// pending finishes reads that began before later writes.
	pending []func(*rapid.T)
}

// checkInvariants looks inside a store, if the build tag invariants is set.
var checkInvariants = func(*rowstore.Store) error { return nil }

func newStoreMachine(t *rapid.T) *storeMachine {
	m := &storeMachine{model: naiveStore{used: map[rowstore.RowID]bool{}}, over: map[int]bool{}}
	m.opts = []rowstore.Option{rowstore.WithErrorHandler(func(err error) { m.heard = append(m.heard, err) })}
	for range drawFrom(t, "retentions", 0, 1, 2, 3) {
		rule := m.source.drawRetention(t)
		m.retentions, m.opts = append(m.retentions, rule), append(m.opts, rowstore.WithRetention(rule.opts))
	}
	if m.hasBacklog = rapid.Bool().Draw(t, "backlog"); m.hasBacklog {
		m.opts = append(m.opts, rowstore.WithBacklog(1<<40))
	}
	for range drawFrom(t, "rules", 0, 0, 1, 2) {
		rule := m.source.drawRule(t)
		m.rules, m.opts = append(m.rules, rule), append(m.opts, rowstore.WithRule(rule.run))
	}
	if oneIn(t, 3, "journaled") {
		m.addJournal(t)
	} else {
		var err error
		m.store, err = rowstore.New(m.opts...)
		require.NoError(t, err)
	}
	m.addView(t, rowstore.Query{})
	return m
}

func requireOneOf(t *rapid.T, err error, causes []error) {
	if !slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) }) {
		t.Fatalf("got error %v, want one of %v", err, causes)
	}
}

// expect gives the model the diffs of a write that the store has answered with
// events and err.
func (m *storeMachine) expect(t *rapid.T, diffs []modelDiff, events []rowstore.StoreEvent, err error) {
	commit, causes := m.applyUnderRules(t, diffs)
	m.expectCommit(t, commit, causes, len(commit.diffs), events, err)
}

// expectGC is expect for a write that the rules do not hear.
func (m *storeMachine) expectGC(t *rapid.T, garbage []*modelRow, events []rowstore.StoreEvent, err error) {
	commit, causes := m.model.apply(diffsOf(rowstore.Deletion, garbage))
	m.expectCommit(t, commit, causes, len(commit.diffs), events, err)
}

// expectCommit judges a write that should have returned so many of a commit's
// events, or an error with one of some causes. Every write ends here.
func (m *storeMachine) expectCommit(t *rapid.T, commit modelCommit, causes []error, returned int, events []rowstore.StoreEvent, err error) {
	first := len(m.model.commits) - min(len(commit.diffs), 1)
	if len(causes) == 0 {
		require.NoError(t, err)
	} else {
		requireOneOf(t, err, causes)
	}
	requireSameEvents(t, commit.events(m.store.ID(), rowstore.Query{})[:returned], events)

	var reports [][]error
	if len(commit.diffs) > 0 {
		reports = m.settle(t, settling{written: commit})
	} else if errors.Is(err, errVeto) || errors.Is(err, errDiskFull) {
		reports = m.settle(t, settling{agesOnly: true})
	}
	m.expectFollowUps(t, first, reports)
}

// expectFollowUps judges what the error handler and the watchers have had, from a commit on.
func (m *storeMachine) expectFollowUps(t *rapid.T, first int, reports [][]error) {
	require.Len(t, m.heard, len(reports), "the error handler should have heard %v", reports)
	for i, err := range m.heard {
		requireOneOf(t, err, reports[i])
	}
	m.heard = nil
	for _, w := range m.watchers {
		w.expect(m.store.ID(), m.model.commits[first:])
	}
}

func (m *storeMachine) insertBatch(t *rapid.T, rows []*modelRow) {
	events, err := m.store.InsertBatch(realRows(rows))
	m.expect(t, diffsOf(rowstore.Addition, rows), events, err)
}

func (m *storeMachine) insertEach(t *rapid.T, rows []*modelRow) {
	for _, r := range rows {
		t.Logf("Insert(%v)", r.row)
		event, err := m.store.Insert(r.row)
		var events []rowstore.StoreEvent
		if err == nil {
			events = append(events, event)
		}
		commit, causes := m.applyUnderRules(t, []modelDiff{{rowstore.Addition, r}})
		m.expectCommit(t, commit, causes, min(len(commit.diffs), 1), events, err)
	}
}

func (m *storeMachine) deleteRows(t *rapid.T, rows []*modelRow) {
	var ids []rowstore.RowID
	var live []*modelRow
	for _, r := range rows {
		if _, ok := m.model.rows.find(r.id); ok && !slices.Contains(ids, r.id) {
			live = append(live, r)
		}
		ids = append(ids, r.id)
	}
	events, err := m.store.Delete(ids...)
	m.expect(t, diffsOf(rowstore.Deletion, live), events, err)
}

// drawKnownRow returns a row that is live or once was, if there is any.
func (m *storeMachine) drawKnownRow(t *rapid.T) *modelRow {
	if len(m.model.commits) == 0 {
		return m.source.drawRow(t)
	}
	if rows := m.model.rows; len(rows) > 0 && !oneIn(t, 4, "from history") {
		return rows[rapid.IntRange(0, len(rows)-1).Draw(t, "row")]
	}
	commit := m.model.commits[rapid.IntRange(0, len(m.model.commits)-1).Draw(t, "commit")]
	return commit.diffs[rapid.IntRange(0, len(commit.diffs)-1).Draw(t, "diff")].row
}

func (m *storeMachine) drawRows(t *rapid.T, draw func(*rapid.T) *modelRow) []*modelRow {
	rows := make([]*modelRow, rapid.IntRange(1, 8).Draw(t, "rows"))
	for i := range rows {
		rows[i] = draw(t)
	}
	return rows
}

func (m *storeMachine) Insert(t *rapid.T) { m.insertEach(t, m.drawRows(t, m.source.drawRow)) }

func (m *storeMachine) InsertBatch(t *rapid.T) { m.insertBatch(t, m.drawRows(t, m.source.drawRow)) }

func (m *storeMachine) InsertOdd(t *rapid.T) {
	m.insertBatch(t, m.drawRows(t, m.source.drawOddRow))
}

func (m *storeMachine) AppendSeries(t *rapid.T) {
	rows := m.source.drawSeries(t)
	if len(rows) < 100 && oneIn(t, 3, "one by one") {
		m.insertEach(t, rows)
	} else {
		m.insertBatch(t, rows)
	}
}

// SpoiledSeries fails at its last row, after much that must leave no trace.
func (m *storeMachine) SpoiledSeries(t *rapid.T) {
	rows := m.source.drawSeries(t)
	m.insertBatch(t, append(rows, rows[0]))
}

// SpoiledRemoval takes out many rows, and then must put them back.
func (m *storeMachine) SpoiledRemoval(t *rapid.T) {
	diffs := diffsOf(rowstore.Deletion, m.model.rows.query(m.source.drawQuery(t)))
	diffs = append(diffs, modelDiff{rowstore.Deletion, m.source.drawRow(t)})
	events, err := m.store.Apply(realDiffs(diffs)...)
	m.expect(t, diffs, events, err)
}

func (m *storeMachine) Apply(t *rapid.T) {
	diffs := m.drawDiffs(t)
	events, err := m.store.Apply(realDiffs(diffs)...)
	m.expect(t, diffs, events, err)
}

func (m *storeMachine) Update(t *rapid.T) {
	diffs, vetoed := m.drawDiffs(t), oneIn(t, 5, "vetoed")
	events, err := m.store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
		checkReads(t, r, m.model.modelState, &m.source)
		if vetoed {
			return realDiffs(diffs), errVeto
		}
		return realDiffs(diffs), nil
	})
	if vetoed {
		m.expectCommit(t, modelCommit{}, []error{errVeto}, 0, events, err)
	} else {
		m.expect(t, diffs, events, err)
	}
}

// Despawn checks ClearSubtree's rows, and writes the like under the model's own ids.
func (m *storeMachine) Despawn(t *rapid.T) {
	root, at := drawFrom(t, "root", modelEntities...), drawFrom(t, "at", []rowstore.Stamp{m.source.drawStamp(t)}, nil)
	var want []*modelRow
	for _, entity := range slices.Sorted(slices.Values(modelEntities)) {
		if cells := m.model.rows.toClear(entity, at); root.Contains(entity) && len(cells) > 0 {
			want = append(want, newModelRow(m.source.nextID(), entity, at, cells))
		}
	}
	var got []rowstore.Row
	for i, d := range rowstore.ClearSubtree(m.store, root, at) {
		require.Less(t, i, len(want), "%v", d.Row)
		got = append(got, rowstore.NewRowWithID(want[i].id, d.Row.Entity(), slices.Collect(d.Row.Stamps()), slices.Collect(d.Row.Cells())...))
	}
	requireSameRows(t, want, got, "ClearSubtree(%q, %v)", root, at)
	m.insertBatch(t, want)
}

func (m *storeMachine) drawDiffs(t *rapid.T) (diffs []modelDiff) {
	for range rapid.IntRange(0, 6).Draw(t, "diffs") {
		d := modelDiff{kind: rowstore.Addition}
		switch what := drawFrom(t, "diff", "add", "remove", "add", "undo", "remove", "add", "reuse", "malformed"); {
		case what == "remove":
			d = modelDiff{rowstore.Deletion, m.drawKnownRow(t)}
		case what == "undo" && len(diffs) > 0 && !diffs[0].row.malformed:
			d = modelDiff{rowstore.Deletion, diffs[0].row}
		case what == "reuse":
			d.row = m.drawKnownRow(t)
		case what == "malformed":
			d.row = newModelRow(m.source.nextID(), "cam1", nil, nil)
		default:
			d.row = m.source.drawRow(t)
		}
		diffs = append(diffs, d)
	}
	return diffs
}

func (m *storeMachine) Delete(t *rapid.T) { m.deleteRows(t, m.drawRows(t, m.drawKnownRow)) }

// Thin deletes a share of some rows in no order, so that index nodes must merge.
func (m *storeMachine) Thin(t *rapid.T) {
	rows := m.model.rows.query(m.source.drawQuery(t))
	drawNoise(t).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	m.deleteRows(t, rows[:len(rows)*drawFrom(t, "tenths", 5, 9, 1)/10])
}

func (m *storeMachine) DeleteWhere(t *rapid.T) {
	q := m.source.drawQuery(t)
	events, err := m.store.DeleteWhere(q)
	if strings.Trim(string(q.Entity), "/") == "" && q.Component == "" && q.During == (rowstore.TimeRange{}) {
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		return
	}
	m.expect(t, diffsOf(rowstore.Deletion, m.model.rows.query(q)), events, err)
}

func (m *storeMachine) Collect(t *rapid.T) {
	before, commits := m.model.rows, len(m.model.commits)
	rule := m.source.drawGC(t, before)
	events, err := m.store.GC(rule.opts)
	gc := m.plan(rule)
	m.expectGC(t, before.garbage(gc), events, err)

	// The promise that a horizon's rules exist to keep, if nothing followed the GC.
	if gc.horizon != nil && len(m.model.commits) <= commits+1 {
		for _, at := range []int64{gc.horizon.Time, max(gc.horizon.Time, m.source.drawTime(t))} {
			checkLatestAt(t, m.store, before, gc.horizon.Timeline.At(at))
		}
	}
}

func (m *storeMachine) addView(t *rapid.T, q rowstore.Query) {
	m.views = append(m.views, newAuditView(t, m.store, &m.model, q))
}

// RegisterView adds a late view, or replaces one.
func (m *storeMachine) RegisterView(t *rapid.T) {
	if len(m.views) > 2 {
		gone := m.views[1]
		gone.registration.Unregister()
		m.views = slices.Delete(m.views, 1, 2)
		m.pending = append(m.pending, func(t *rapid.T) { require.Empty(t, gone.calls) })
	}
	m.addView(t, m.source.drawQuery(t))
}

func (m *storeMachine) HoldSnapshot(*rapid.T) {
	snapshot, state := m.store.Snapshot(), m.model.modelState
	m.pending = append(m.pending, func(t *rapid.T) {
		checkReads(t, snapshot, state, &m.source)
		checkEveryIndex(t, snapshot, state.rows)
	})
}

func (m *storeMachine) HoldIterator(t *rapid.T) {
	q := m.source.drawQuery(t)
	want := m.model.rows.query(q)
	next, stop := iter.Pull(m.store.Rows(q))
	t.Cleanup(stop)
	var got []rowstore.Row
	read := func() bool {
		row, ok := next()
		if ok {
			got = append(got, row)
		}
		return ok
	}
	read()
	m.pending = append(m.pending, func(t *rapid.T) {
		for more := true; more; {
			more = read()
		}
		requireSameRows(t, want, got, "a held Rows(%+v)", q)
	})
}

func (m *storeMachine) HoldCursor(t *rapid.T) {
	q := m.source.drawQuery(t)
	rows := m.model.rows.query(q)
	if len(rows) < 2 {
		t.Skip("no second page")
	}
	offset := rapid.IntRange(0, len(rows)-2).Draw(t, "offset")
	cursor := checkPage(t, m.store, q, rowstore.PageOptions{Offset: offset, Limit: 1}, rows[offset:])
	m.pending = append(m.pending, func(t *rapid.T) {
		rest := slices.DeleteFunc(m.model.rows.query(q), func(r *modelRow) bool { return compareFor(q, r, rows[offset]) <= 0 })
		checkPage(t, m.store, q, rowstore.PageOptions{After: cursor, Limit: 70}, rest)
	})
}

// Resume finishes the oldest pending read.
func (m *storeMachine) Resume(t *rapid.T) {
	if len(m.pending) == 0 {
		t.Skip("nothing pending")
	}
	m.pending[0](t)
	m.pending = m.pending[1:]
}

func (m *storeMachine) Check(t *rapid.T) {
	for _, v := range m.views {
		v.check(t, &m.model)
	}
	for _, tr := range m.triggers {
		tr.check(t)
	}
	for _, rule := range m.rules {
		require.Empty(t, rule.calls, "calls to a rule for no write")
	}
	m.checkReplica(t)
	checkReads(t, m.store, m.model.modelState, &m.source)
	require.NoError(t, checkInvariants(m.store))
}

// finish empties the store, which must leave nothing behind and disturb no pending read.
func (m *storeMachine) finish(t *rapid.T) {
	checkEveryIndex(t, m.store, m.model.rows)
	m.setFaults(0)
	for len(m.triggers) > 0 {
		m.dropTrigger()
	}
	events, err := m.store.GC(rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true})
	m.expectGC(t, m.model.rows, events, err)
	m.Check(t)
	require.Zero(t, m.store.Stats())
	for _, w := range m.watchers {
		w.read(t, len(w.queue)+1)
	}
	for _, resume := range m.pending {
		resume(t)
	}
}
