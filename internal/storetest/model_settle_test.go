package storetest_test

import (
	"context"
	"slices"
	"strings"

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

// A settling is what sets off the commits that follow a write.
type settling struct {
	written  modelCommit // which may be empty
	agesOnly bool
	failures *[]error // where the causes of a retention's failure go, if not to the error handler
}

// settle makes the commits that follow from a write's: triggers' answers, first
// in first out, then each retention as a fresh GC, starting over after any
// answer that commits. It returns what the error handler should hear, as the
// possible causes of each error.
func (m *storeMachine) settle(t *rapid.T, how settling) (reports [][]error) {
	var answers []modelAnswer
	var depth, commits, retention int
	order, committed := runOrder(m.retentions), map[int]bool{}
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

	announce(how.written)
	for len(answers) > 0 || retention < len(m.retentions) {
		if len(answers) == 0 {
			number := order[retention]
			rule := m.retentions[number]
			retention++
			if how.agesOnly && !strings.HasPrefix(rule.opts.Target.String(), "MaxAge") {
				continue
			}
			commit, causes := m.retain(rule)
			if len(causes) > 0 && len(commit.diffs) == 0 && how.failures != nil {
				*how.failures = causes
			} else if len(causes) > 0 {
				reports = append(reports, causes)
			}
			if len(commit.diffs) > 0 && !committed[number] {
				committed[number], depth = true, 0
			}
			announce(commit)
			continue
		}
		answer := answers[0]
		answers = answers[1:]
		if answer.depth > modelCascadeDepth || commits == modelCascadeCommits {
			reports, answers, stopped = append(reports, []error{rowstore.ErrCascade}), nil, true
		} else if commit, causes := m.applyUnderRules(t, answer.diffs); len(causes) > 0 {
			reports = append(reports, causes)
		} else {
			depth, commits, retention, how.agesOnly = answer.depth, commits+1, 0, false
			announce(commit)
		}
	}

	m.model.overTarget = false
	for i := range m.retentions {
		over := m.model.rows.areOver(m.retentions[i])
		if over && !m.over[i] {
			reports = append(reports, []error{rowstore.ErrOverTarget})
		}
		m.over[i], m.model.overTarget = over, m.model.overTarget || over
	}
	return reports
}

// runOrder returns the numbers of retentions in the order in which they run: again and
// again the first that is not a cap with another still to run strictly inside it.
func runOrder(rules []gcRule) (order []int) {
	contains := func(outer, inner rowstore.Query) bool {
		a, b := outer.Entity.Clean(), inner.Entity.Clean()
		times := outer.During.Timeline == inner.During.Timeline && outer.During.Min <= inner.During.Min && inner.During.Max <= outer.During.Max
		return (a == "" || a == b && !inner.Subtree || outer.Subtree && a.Contains(b)) &&
			(outer.Component == "" || outer.Component == inner.Component) && (outer.During.Timeline == rowstore.Timeline{} || times)
	}
	for len(order) < len(rules) {
		for i, rule := range rules {
			waits := slices.Contains(order, i)
			for j, other := range rules {
				waits = waits || rule.isCap() && !slices.Contains(order, j) && contains(rule.opts.Scope, other.opts.Scope) && !contains(other.opts.Scope, rule.opts.Scope)
			}
			if !waits {
				order = append(order, i)
				break
			}
		}
	}
	return order
}

// onePass is a context that ends when RunRetention has looked at it once.
type onePass struct {
	context.Context
	looks *int
}

func (c onePass) Err() error {
	if *c.looks++; *c.looks == 1 {
		return nil
	}
	return c.Context.Err()
}

func (m *storeMachine) RunRetention(t *rapid.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	err := m.store.RunRetention(onePass{ctx, new(int)})

	first, causes := len(m.model.commits), []error{context.Canceled}
	m.expectFollowUps(t, first, m.settle(t, settling{failures: &causes}))
	requireOneOf(t, err, causes)
}

// retain runs a retention, and returns the possible causes of its error, if it has one.
func (m *storeMachine) retain(rule gcRule) (modelCommit, []error) {
	var jumped *modelRow
	gc := m.plan(rule)
	gc.jumped = func(r *modelRow) { jumped = r }
	commit, causes := m.model.apply(diffsOf(rowstore.Deletion, m.model.rows.garbage(gc)))
	if jumped != nil && len(causes) == 0 {
		gc = rule.on(m.model.rows)
		gc.most, gc.limit, gc.oversized = 1, -1, nil
		next := m.model.rows.garbage(gc)
		if len(next) > 0 && next[len(next)-1].id.Compare(jumped.id) < 0 {
			causes = []error{rowstore.ErrOverTarget}
		}
	}
	return commit, causes
}

// areOver reports whether protected rows keep a size target from being met.
func (rows modelRows) areOver(rule gcRule) bool {
	gc, inScope := rule.on(rows), rows.inScope(rule.opts.Scope)
	if !rule.isCap() || gc.newScale(inScope).size() <= gc.limit {
		return false
	}
	if oversized := slices.DeleteFunc(slices.Clone(inScope), func(r *modelRow) bool { return gc.oversized == nil || !gc.oversized(r) }); len(oversized) > 0 {
		return !slices.ContainsFunc(oversized, func(r *modelRow) bool { return rows.goingWith(gc, r) != nil })
	}
	gc.most = 1
	return len(rows.garbage(gc)) == 0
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
