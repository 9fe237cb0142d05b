package rowstore

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/rowstore-go/rowstore/internal/callstack"
	"github.com/rowstore-go/rowstore/internal/lock"
	"github.com/rowstore-go/rowstore/internal/record"
)

// Each of these methods drafts a commit, as events that so far have only their
// diffs, and hands it to [Store.submit].

// Insert adds a row, in O(log n), or O(1) amortised if its id and times are the
// highest so far. It can fail with [ErrInvalidRow], [ErrRowIDReused],
// [ErrRowIDExpired] or [ErrTypeMismatch].
func (s *Store) Insert(row Row) (event StoreEvent, err error) {
	err = s.transact(func() error {
		s.write.one[0].StoreDiff = Add(row)
		events, err := s.submit(s.write.one[:])
		if err == nil {
			event = events[0]
		}
		return err
	})
	return event, err
}

// InsertBatch adds rows as one commit, or none of them; see [Store.Insert].
func (s *Store) InsertBatch(rows []Row) ([]StoreEvent, error) {
	draft := make([]StoreEvent, len(rows))
	for i, row := range rows {
		draft[i].StoreDiff = Add(row)
	}
	return s.draftAndSubmit(func() []StoreEvent { return draft })
}

// Apply makes changes in order as one commit, or makes none of them. A removal
// matches by id, and fails with [ErrRowNotFound] if that row is not live:
//
//	store.Apply(rowstore.Remove(old), rowstore.Add(old.With(cell)))
//
// So of several writers that replace the same row, just one succeeds. That is all
// that Apply guards against. It does not notice a newer row that was added beside
// old, nor any change to other rows or to views. To make a write depend on what you have
// read, use [Store.Update].
func (s *Store) Apply(diffs ...StoreDiff) ([]StoreEvent, error) {
	draft := appendDraft(nil, diffs)
	return s.draftAndSubmit(func() []StoreEvent { return draft })
}

// Delete removes rows as one commit, in O(log n) each. Ids that are not live
// are skipped.
func (s *Store) Delete(ids ...RowID) ([]StoreEvent, error) {
	return s.draftAndSubmit(func() []StoreEvent {
		draft := make([]StoreEvent, 0, len(ids))
		drafted := make(map[*record.Record]bool, len(ids))
		for _, id := range ids {
			if r := s.txn.index.Get(id.id); r != nil && !drafted[r] {
				drafted[r] = true
				draft = append(draft, StoreEvent{StoreDiff: Remove(Row{rec: r})})
			}
		}
		return draft
	})
}

// DeleteWhere removes the rows that match q as one commit, in q's order. It
// refuses a query that filters nothing, with [ErrInvalidArgument]: to empty a
// store, use [Store.GC].
func (s *Store) DeleteWhere(q Query) ([]StoreEvent, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	request := q.request()
	if request.PicksAll() {
		return nil, errorf(ErrInvalidArgument, "DeleteWhere's query filters nothing; to empty the store, use GC")
	}
	return s.draftAndSubmit(func() []StoreEvent {
		rows := s.txn.index.Select(&request)
		draft := make([]StoreEvent, 0, rows.Count())
		for r := range rows.All {
			draft = append(draft, StoreEvent{StoreDiff: Remove(Row{rec: r})})
		}
		return draft
	})
}

// Update reads and then writes, with no other write in between. It calls f once,
// and applies the diffs that f returns as [Store.Apply] would.
//
// While f runs, other writes wait and reads go on. r and every view show the same
// last commit, so f may consult an index as well as r. Keep it quick.
//
// If f returns an error, Update returns it wrapped; if f panics, so does Update.
// Either way none of its diffs is applied. f is a callback: a write from it gets
// [ErrReentrantWrite]. A store that refuses writes does not call it, and a nil f
// gets [ErrInvalidArgument].
func (s *Store) Update(f func(r Reader) ([]StoreDiff, error)) (events []StoreEvent, err error) {
	if f == nil {
		return nil, errorf(ErrInvalidArgument, "Update's function is nil")
	}
	err = s.transact(func() (err error) {
		var diffs []StoreDiff
		s.writer.Run(lock.Writing, func() { diffs, err = f(s) })
		if err != nil {
			err = turnedDown{fmt.Errorf("rowstore: Update: %w", err)}
			s.conclude(nil, err)
			return err
		}
		events, err = s.submit(appendDraft(nil, diffs))
		return err
	})
	return events, err
}

func appendDraft(draft []StoreEvent, diffs []StoreDiff) []StoreEvent {
	draft = slices.Grow(draft, len(diffs))
	for _, d := range diffs {
		draft = append(draft, StoreEvent{StoreDiff: d})
	}
	return draft
}

// draftAndSubmit is a whole write. It calls draft while no other write is under way.
func (s *Store) draftAndSubmit(draft func() []StoreEvent) (events []StoreEvent, err error) {
	err = s.transact(func() (err error) {
		events, err = s.submit(draft())
		return err
	})
	return events, err
}

// submit takes a write from its own diffs to the end of step 6. The draft becomes
// the events that it returns.
func (s *Store) submit(draft []StoreEvent) (events []StoreEvent, err error) {
	if s.rules != nil {
		draft, err = s.runRules(draft)
	}
	switch stage := func(tx *txn) error { return tx.apply(draft) }; {
	case err != nil:
	case s.plansAhead:
		events, err = s.commitAndPlan(nil, stage, turn{})
	default:
		events, err = s.commit(nil, stage, nil)
	}
	s.conclude(events, err)
	return events, err
}

// A write is the state of the write that is under way. It is kept in the store rather
// than on the stack, so that a deferred call can carry on when a callback panics or
// exits its goroutine, and so that its slices are reused.
type write struct {
	number uint64        // counts the writes that changed something
	one    [1]StoreEvent // the draft of an Insert
	rules  ruleInput
	errs   []error // to report once the lock is released

	delivery

	pending   bool // triggers and retention may yet make commits
	cascade   cascade
	turn      turn
	planned   []collected  // the retentions' commits that the committer has ahead
	followUps []StoreEvent // room for those commits

	// These are for RunRetention.
	failure  *error // where a retention's error goes, if not to the error handler
	deadline int64
}

// maxScratch is the most elements that a store keeps room for between writes.
const maxScratch = 1024

// recycle empties a scratch slice, so that it keeps nothing alive.
func recycle[T any](s []T) []T {
	if cap(s) > maxScratch {
		return nil
	}
	clear(s)
	return s[:0]
}

func (w *write) report(err error) { w.errs = append(w.errs, err) }

// followUpFailed reports the failure of a trigger's or a retention's commit.
func (w *write) followUpFailed(err error) {
	w.followUps = nil // it may have left rows anywhere in the array
	w.report(err)
}

func (w *write) endFollowUps() {
	w.pending, w.cascade, w.turn, w.planned = false, cascade{}, turn{}, nil
	w.followUps = recycle(w.followUps)
}

// transact runs f between steps 1 and 7, unless the store refuses writes.
func (s *Store) transact(f func() error) error {
	if err := s.lock(true); err != nil {
		return err
	}
	defer s.unlock()
	switch {
	case s.refusal != nil:
		return s.refusal
	case s.rules == nil && s.journal == nil && s.subscribers.load().isEmpty():
		return f() // there are no callbacks, so the stack needs no label
	}
	return s.runToCommit(f)
}

// exclude is transact for a caller that has its own view of whether the store takes writes.
func (s *Store) exclude(f func() error) error {
	if err := s.lock(true); err != nil {
		return err
	}
	defer s.unlock()
	return s.runToCommit(f)
}

// runToCommit calls f, with the writer lock held, once it is sure that delivering a
// commit will not deadlock.
func (s *Store) runToCommit(f func() error) (err error) {
	s.writer.Run(lock.Writing, func() {
		if locks := s.subscribers.load().locks; len(locks) == 0 || lock.Await(locks) {
			err = f()
		} else {
			err = s.wouldDeadlock()
		}
	})
	return err
}

// hold runs f, which makes no commit, between two writes.
func (s *Store) hold(f func() error) (err error) {
	if err := s.lock(false); err != nil {
		return err
	}
	defer s.unlock()
	s.writer.Run(lock.Writing, func() { err = f() })
	return err
}

// lock takes the writer lock. A caller that means to commit does not wait for it from
// inside a guard or a graph that the commit would have to enter.
func (s *Store) lock(toCommit bool) error {
	switch {
	case s.writer.TryLock():
		return nil
	case toCommit && lock.Inside(s.subscribers.load().locks):
		return s.wouldDeadlock()
	case s.writer.Lock(lock.Refuse):
		return nil
	case s.writer.Held() != lock.NotHeld:
		return errorf(ErrReentrantWrite, "store %q cannot be locked: %w", string(s.ID()), lock.ErrHeld)
	}
	return s.wouldDeadlock()
}

func (s *Store) wouldDeadlock() error {
	return errorf(ErrReentrantWrite, "waiting for store %q would deadlock, because its writes wait for a callback or a Read that the caller is inside", string(s.ID()))
}

// unlock is steps 7 and 8.
func (s *Store) unlock() {
	w := &s.write
	w.one[0].Row = Row{}
	if w.pending { // a journal has panicked
		w.followUps = nil
		w.endFollowUps()
	}
	errs := w.errs
	if errs == nil {
		s.writer.Unlock()
		return
	}
	w.errs = nil
	s.writer.Unlock()
	s.handle(errs)
}

const maxHandlerDepth = 4

var inHandler = callstack.NewLabel()

// handle calls the error handler, unless its own writes keep failing.
func (s *Store) handle(errs []error) {
	nested := slices.DeleteFunc(callstack.Labels(), func(l callstack.Label) bool { return l != inHandler })
	for _, err := range errs {
		if s.onError == nil || len(nested) >= maxHandlerDepth {
			slog.Error("rowstore: error after a write", "store", string(s.ID()), "err", err)
		} else {
			inHandler.Run(func() { s.onError(err) })
		}
	}
}
