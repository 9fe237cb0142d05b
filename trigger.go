package rowstore

import "slices"

// A Trigger responds to a commit with more changes. It is called as a [StoreView] is, on the
// same terms, and returns the diffs to apply, if any. They make a separate commit, which a
// crash can lose. For diffs that must be in the same commit, use a [Rule].
type Trigger func(events []StoreEvent) []StoreDiff

// The most that one write may cascade.
const (
	maxCascadeDepth   = 64
	maxCascadeCommits = 4096
)

// RegisterTrigger calls t with every later commit, its own and retention's
// included. The trigger is not given the rows that are already there, so a first event id
// other than 1 shows that it has missed some commits.
//
// The diffs of each call are applied as one further commit, once every callback has received
// the present one and before the write returns. If they fail, the error handler receives the
// error, and the original write stands. The handler also receives [ErrCascade] when one
// write leads to more than 4,096 such commits or a chain of more than 64; further diffs are
// then dropped until that write returns. Answers to the commits of different retentions do
// not make a chain.
//
// A nil trigger or a bad option gets [ErrInvalidArgument].
func (s *Store) RegisterTrigger(t Trigger, opts ...ViewOption) (*Registration, error) {
	if t == nil {
		return nil, errorf(ErrInvalidArgument, "the trigger is nil")
	}
	reg, err := s.newRegistration(t, opts)
	if err != nil {
		return nil, err
	}
	if reg.noReplay {
		return nil, errorf(ErrInvalidArgument, "WithoutReplay is for views; a trigger has no replay")
	}
	reg.noReplay, reg.isTrigger = true, true
	reg.view = ViewFunc(func(events []StoreEvent) {
		if diffs := t(events); len(diffs) > 0 && !s.following {
			s.write.pending = true
			s.write.cascade.enqueue(reg.name, diffs)
		}
	})
	return s.subscribe(reg)
}

// A cascade is the triggers' part in one write.
type cascade struct {
	answers []answer // not yet applied, oldest first
	depth   int      // of the latest commit
	commits int
	stopped bool
	inRules *string // the trigger whose diffs the rules are running on
}

type answer struct {
	trigger string
	diffs   []StoreDiff
	depth   int
}

func (c *cascade) enqueue(trigger string, diffs []StoreDiff) {
	if !c.stopped {
		c.answers = append(c.answers, answer{trigger, slices.Clone(diffs), c.depth + 1})
	}
}

// applyAnswer commits the oldest answer, and returns its events if it could.
func (s *Store) applyAnswer() []StoreEvent {
	w := &s.write
	c := &w.cascade
	a := &c.answers[0]
	c.answers = c.answers[1:]
	if a.depth > maxCascadeDepth || c.commits == maxCascadeCommits {
		w.report(errorf(ErrCascade, "trigger %q: dropped diffs at depth %d, after %d commits from one write", a.trigger, a.depth, c.commits))
		c.answers, c.stopped = nil, true
		return nil
	}
	c.inRules = &a.trigger
	draft, err := s.runRules(appendDraft(w.followUps, a.diffs))
	c.inRules = nil
	var events []StoreEvent
	if err == nil {
		events, err = s.commitAndPlan(nil, func(tx *txn) error { return tx.apply(draft) }, turn{})
	}
	if err != nil {
		w.followUpFailed(during(err, "the diffs of trigger %q", a.trigger))
		return nil
	}
	c.depth = a.depth
	c.commits++
	return events
}
