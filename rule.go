package rowstore

import (
	"fmt"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A Rule sees a write before it takes effect. It may refuse the write, by
// returning an error, or return more diffs for the same commit. Those diffs are committed
// atomically with the write, so a crash keeps both or neither. A rule does not see the diffs
// that a later rule adds, so put the rules that check constraints last.
//
// The three kinds of callback:
//
//	a view     follows commits       to keep an index or a summary outside the store
//	a trigger  adds a later commit   to react, to retention too; it cannot stop the write
//	a rule     joins the commit      to refuse a write, or add what must never be missing
//
// The reader before shows the store as it was before the write, and so does every view. The
// diffs are those of the write, followed by those that earlier rules added. They are well
// formed, and each removal carries the whole row that it removes. The slice is valid only
// during the call, so do not change or keep it.
//
// A rule may see a write that then fails, so it must have no side effects. It is a
// callback: a write from it gets [ErrReentrantWrite].
type Rule func(before Reader, diffs []StoreDiff) (more []StoreDiff, err error)

// WithRule adds a rule, and may be repeated. Each rule runs once a write, in the
// order given. Rules are called for every write that has diffs, and for each trigger's
// diffs. They are not called for garbage collection, or for the commits that a [Replica]
// follows.
//
// A rule's error, which is returned wrapped, or a bad diff among those that it
// adds, fails the whole write. If the rule panics, so does the write, and nothing is
// changed. If the diffs were a trigger's, the error handler receives [ErrViewPanic] instead.
// The rule stays registered in either case.
//
// [Store.Insert] returns its own row's event. The other writes return the whole
// commit, with the added diffs last. A nil rule gets [ErrInvalidArgument].
func WithRule(rule Rule) Option {
	return func(c *config) error {
		if rule == nil {
			return errorf(ErrInvalidArgument, "the rule is nil")
		}
		c.rules = append(c.rules, rule)
		return nil
	}
}

// A ruleInput is a write on its way past the rules.
type ruleInput struct {
	diffs []StoreDiff // what the next rule is lent; the array is reused

	added  map[record.ID]*record.Record // by the first listed diffs
	listed int
}

func (in *ruleInput) end() { *in = ruleInput{diffs: recycle(in.diffs)} }

// runRules returns a draft with the diffs that the rules add to it.
func (s *Store) runRules(draft []StoreEvent) ([]StoreEvent, error) {
	if len(draft) == 0 || s.rules == nil {
		return draft, nil
	}
	in := &s.write.rules
	defer in.end()
	for i := range draft {
		if err := s.listForRules(draft[i].StoreDiff, i); err != nil {
			return nil, err
		}
	}
	for n, rule := range s.rules {
		more, err := rule(s, in.diffs[:len(in.diffs):len(in.diffs)])
		if err != nil {
			return nil, turnedDown{fmt.Errorf("rowstore: rule %d refused the write: %w", n, err)}
		}
		for i, d := range more {
			if err := s.listForRules(d, i); err != nil {
				return nil, during(err, "the diffs of rule %d", n)
			}
			draft = append(draft, StoreEvent{StoreDiff: d})
		}
	}
	return draft, nil
}

// listForRules checks the i-th diff of a write or a rule, and lists it for the rules to come.
func (s *Store) listForRules(d StoreDiff, i int) error {
	if err := d.check(i); err != nil {
		return err
	}
	in := &s.write.rules
	if d.Kind == Deletion {
		whole := s.txn.index.Get(d.Row.rec.ID)
		if whole == nil {
			whole = in.addition(d.Row.rec.ID)
		}
		if whole == nil {
			return notFound(d.Row.rec)
		}
		d.Row.rec = whole
	}
	in.diffs = append(in.diffs, d)
	return nil
}

// addition returns the row with an id that the write has added so far, or nil.
func (in *ruleInput) addition(id record.ID) *record.Record {
	if in.added == nil {
		in.added = map[record.ID]*record.Record{}
	}
	for ; in.listed < len(in.diffs); in.listed++ {
		if d := in.diffs[in.listed]; d.Kind == Addition {
			in.added[d.Row.rec.ID] = d.Row.rec
		}
	}
	return in.added[id]
}
