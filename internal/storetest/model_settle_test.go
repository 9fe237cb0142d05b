package storetest_test

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

// The most that one write may cascade.
const (
	modelCascadeDepth   = 64
	modelCascadeCommits = 4096
)

// modelAnswer is a trigger's diffs, waiting their turn.
type modelAnswer struct {
	diffs []modelDiff
	depth int
}

// settle makes the commits that follow from a write's: triggers' answers, first
// in first out, then each retention as a fresh GC, starting over after any
// answer that commits. It returns what the error handler should hear, as the
// possible causes of each error.
func (m *storeMachine) settle(t *rapid.T, written modelCommit) (reports [][]error) {
	var answers []modelAnswer
	var depth, commits, retention int
	var stopped bool
	announce := func(commit modelCommit) {
		for _, tr := range m.triggers {
			diffs, panicked := tr.expect(m.store.ID(), commit)
			if panicked {
				reports = append(reports, []error{rowstore.ErrViewPanic})
			} else if len(diffs) > 0 && !stopped {
				answers = append(answers, modelAnswer{diffs, depth + 1})
			}
		}
	}

	announce(written)
	for len(answers) > 0 || retention < len(m.retentions) {
		if len(answers) == 0 {
			commit, causes := m.retain(m.retentions[retention])
			if len(causes) > 0 {
				reports = append(reports, causes)
			}
			announce(commit)
			retention++
			continue
		}
		answer := answers[0]
		answers = answers[1:]
		if answer.depth > modelCascadeDepth || commits == modelCascadeCommits {
			reports, answers, stopped = append(reports, []error{rowstore.ErrCascade}), nil, true
		} else if commit, causes := m.applyUnderRules(t, answer.diffs); len(causes) > 0 {
			reports = append(reports, causes)
		} else {
			depth, commits, retention = answer.depth, commits+1, 0
			announce(commit)
		}
	}

	over := slices.ContainsFunc(m.retentions, m.model.rows.areOver)
	if over && !m.model.overTarget {
		reports = append(reports, []error{rowstore.ErrOverTarget})
	}
	m.model.overTarget = over
	return reports
}

// retain runs a retention, and returns the possible causes of its error, if it has one.
func (m *storeMachine) retain(rule gcRule) (modelCommit, []error) {
	var jumped *modelRow
	gc := m.plan(rule)
	gc.oversized, gc.jumped = rule.oversized, func(r *modelRow) { jumped = r }
	commit, causes := m.model.apply(diffsOf(rowstore.Deletion, m.model.rows.garbage(gc)))
	if jumped != nil && len(causes) == 0 {
		next := m.model.rows.garbage(modelGC{opts: rule.opts, most: 1})
		if len(next) > 0 && next[0].id.Compare(jumped.id) < 0 {
			causes = []error{rowstore.ErrOverTarget}
		}
	}
	return commit, causes
}

// areOver reports whether rows exceed a size target, and all are protected.
func (rows modelRows) areOver(rule gcRule) bool {
	if !rule.sized {
		return false
	}
	gc := rule.on(rows)
	gc.most = 1
	return !gc.met(rows.inScope(rule.opts.Scope)) && len(rows.garbage(gc)) == 0
}

// plan describes a GC as the model's next commit. Where a budget runs out is up
// to the clock, so the model takes that one number from the store: which rows
// go, and that one goes if any can, are still its own to say.
func (m *storeMachine) plan(rule gcRule) modelGC {
	gc := rule.on(m.model.rows)
	if rule.opts.Budget == tinyBudget {
		gc.most = 1
		for _, call := range m.views[0].calls {
			if call.events[0].EventID == m.model.lastEventID+1 {
				gc.most = len(call.events)
			}
		}
	}
	return gc
}
