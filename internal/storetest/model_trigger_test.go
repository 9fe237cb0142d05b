package storetest_test

import (
	"slices"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

// auditTrigger records its calls and its answers. The model works out which
// calls there should have been, and applies the answers to those.
type auditTrigger struct {
	filter       rowstore.Query
	registration *rowstore.Registration
	respond      func(events []rowstore.StoreEvent) []modelDiff
	fuel         int  // answers left to give
	panics       bool // once the fuel is spent

	calls    []triggerCall
	want     [][]rowstore.StoreEvent // the model's calls
	detached bool                    // in the model
}

type triggerCall struct {
	events   []rowstore.StoreEvent
	answer   []modelDiff
	panicked bool
}

func (tr *auditTrigger) run(events []rowstore.StoreEvent) []rowstore.StoreDiff {
	call := triggerCall{events: slices.Clone(events), panicked: tr.panics && tr.fuel == 0}
	if tr.fuel > 0 {
		tr.fuel--
		call.answer = tr.respond(events)
	}
	if tr.calls = append(tr.calls, call); call.panicked {
		panic("out of fuel")
	}
	return realDiffs(call.answer)
}

// expect notes a commit of the model's, and returns how the trigger took it.
func (tr *auditTrigger) expect(store rowstore.StoreID, commit modelCommit) (answer []modelDiff, panicked bool) {
	events := commit.events(store, tr.filter)
	if len(events) == 0 || tr.detached {
		return nil, false
	}
	if tr.want = append(tr.want, events); len(tr.want) > len(tr.calls) {
		return nil, false // check will object
	}
	call := tr.calls[len(tr.want)-1]
	tr.detached = call.panicked
	return call.answer, call.panicked
}

func (tr *auditTrigger) check(t *rapid.T) {
	require.Equal(t, len(tr.want), len(tr.calls), "calls to a trigger")
	for i, call := range tr.calls {
		requireSameEvents(t, tr.want[i], call.events)
	}
	tr.want, tr.calls = nil, nil
	if tr.detached {
		require.ErrorIs(t, tr.registration.Err(), rowstore.ErrViewPanic)
	} else {
		require.NoError(t, tr.registration.Err())
	}
}

// removalOf needs no more than a row's id, since that is all a removal matches.
func removalOf(row rowstore.Row) modelDiff {
	return modelDiff{rowstore.Deletion, &modelRow{row: row, id: row.ID()}}
}

// drawResponse returns a way to answer commits. Any of them may fail.
func (s *rowSource) drawResponse(t *rapid.T) func([]rowstore.StoreEvent) []modelDiff {
	like := s.drawRow(t)
	addition := func() modelDiff {
		return modelDiff{rowstore.Addition, newModelRow(s.nextID(), like.entity, like.stamps, like.cells)}
	}
	response := drawFrom(t, "response", "add", "mourn", "swap", "veto", "spoil")
	return func(events []rowstore.StoreEvent) []modelDiff {
		last := events[len(events)-1]
		switch {
		case response == "add", response == "mourn" && last.Kind == rowstore.Deletion:
			return []modelDiff{addition()}
		case response == "swap":
			return []modelDiff{addition(), removalOf(last.Row)}
		case response == "veto" && last.Kind == rowstore.Addition:
			return []modelDiff{removalOf(last.Row)}
		case response == "spoil":
			twice := addition()
			return []modelDiff{twice, twice}
		}
		return nil
	}
}

func (m *storeMachine) addTrigger(t *rapid.T, tr *auditTrigger) {
	var err error
	tr.registration, err = m.store.RegisterTrigger(tr.run, rowstore.Matching(tr.filter))
	require.NoError(t, err)
	m.triggers = append(m.triggers, tr)
}

// dropTrigger unregisters the oldest trigger.
func (m *storeMachine) dropTrigger() {
	gone := m.triggers[0]
	gone.registration.Unregister()
	m.triggers = m.triggers[1:]
	m.pending = append(m.pending, gone.check)
}

// RegisterTrigger adds a trigger, or replaces one.
func (m *storeMachine) RegisterTrigger(t *rapid.T) {
	for len(m.triggers) > 2 {
		m.dropTrigger()
	}
	if oneIn(t, 30, "storm") {
		m.addStorm(t)
		return
	}
	tr := &auditTrigger{
		respond: m.source.drawResponse(t),
		fuel:    drawFrom(t, "fuel", 3, 12, modelCascadeDepth+6),
		panics:  oneIn(t, 3, "panics"),
	}
	if rapid.Bool().Draw(t, "filtered") {
		tr.filter = m.source.drawQuery(t)
	}
	m.addTrigger(t, tr)
}

// addStorm adds two triggers that answer every commit, so that a cascade grows
// too wide before it is too deep. Their answers leave no row behind.
func (m *storeMachine) addStorm(t *rapid.T) {
	for range 2 {
		m.addTrigger(t, &auditTrigger{fuel: modelCascadeCommits, respond: func([]rowstore.StoreEvent) []modelDiff {
			r := newModelRow(m.source.nextID(), "imu", nil, []modelCell{{"speed", nil}})
			return []modelDiff{{rowstore.Addition, r}, {rowstore.Deletion, r}}
		}})
	}
}

// auditRule answers some writes as a trigger would, and refuses some. It records
// its calls for the model.
type auditRule struct {
	respond func([]rowstore.StoreEvent) []modelDiff
	plan    faultPlan // which calls it answers
	vetoes  faultPlan
	fuel    int
	calls   []ruleCall
}

type ruleCall struct {
	heard     []rowstore.StoreEvent // with only their diffs
	lastEvent rowstore.EventID
	more      []modelDiff
	vetoed    bool
}

func (s *rowSource) drawRule(t *rapid.T) *auditRule {
	noise := drawNoise(t)
	return &auditRule{
		respond: s.drawResponse(t), fuel: 30,
		plan: faultPlan{failing: noise.Uint64() & noise.Uint64()}, vetoes: faultPlan{failing: noise.Uint64() & noise.Uint64() & noise.Uint64()},
	}
}

func (r *auditRule) run(before rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
	call := ruleCall{lastEvent: before.LastEventID(), vetoed: r.vetoes.next()}
	for _, d := range diffs {
		call.heard = append(call.heard, rowstore.StoreEvent{StoreDiff: d})
	}
	if r.plan.next() && r.fuel > 0 {
		r.fuel--
		call.more = r.respond(call.heard)
	}
	r.calls = append(r.calls, call)
	if call.vetoed {
		return nil, errVeto
	}
	return realDiffs(call.more), nil
}

// applyUnderRules is the model's apply, after the rules have had their say.
func (m *storeMachine) applyUnderRules(t *rapid.T, diffs []modelDiff) (modelCommit, []error) {
	if len(diffs) == 0 || len(m.rules) == 0 {
		return m.model.apply(diffs)
	}
	heard, err := m.model.rows.wholeDiffs(diffs)
	for _, rule := range m.rules {
		if err != nil {
			break
		}
		require.NotEmpty(t, rule.calls, "a write did not reach a rule")
		call := rule.calls[0]
		rule.calls = rule.calls[1:]
		requireSameEvents(t, heard, call.heard)
		require.Equal(t, m.model.lastEventID, call.lastEvent)
		if call.vetoed {
			return modelCommit{}, []error{errVeto}
		}
		diffs = slices.Concat(diffs, call.more)
		heard, err = m.model.rows.wholeDiffs(diffs)
	}
	if err != nil {
		return modelCommit{}, []error{err}
	}
	return m.model.apply(diffs)
}

// wholeDiffs returns diffs as a rule should hear them, or why it should not.
func (rows modelRows) wholeDiffs(diffs []modelDiff) (heard []rowstore.StoreEvent, _ error) {
	added := map[rowstore.RowID]*modelRow{}
	for _, d := range diffs {
		switch i, live := rows.find(d.row.id); {
		case d.row.malformed:
			return nil, rowstore.ErrInvalidRow
		case d.kind == rowstore.Addition:
			added[d.row.id] = d.row
		case live:
			d.row = rows[i]
		case added[d.row.id] != nil:
			d.row = added[d.row.id]
		default:
			return nil, rowstore.ErrRowNotFound
		}
		heard = append(heard, rowstore.StoreEvent{StoreDiff: rowstore.StoreDiff{Kind: d.kind, Row: d.row.row}})
	}
	return heard, nil
}
