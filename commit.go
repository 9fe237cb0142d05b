package rowstore

import "github.com/rowstore-go/rowstore/internal/idset"

// One write, from lock to return:
//
//	writer  |1------------------------------------------------------7|
//	          2 draft            5 callbacks  6 further commits
//	mu                |3 stage 4|               |3 4| 5   |3 4| 5      8 errors
//
//  1. Lock. Writes take turns on the writer lock. Nothing changes without it, so
//     its holder reads the store with no other lock. A callback that asks for it
//     gets an error in the end, not a deadlock; see package writelock.
//  2. Draft. The write's diffs are listed (write.go, update.go), and the rules add
//     theirs (rule.go). Nothing has changed yet and every view is up to date, so
//     what these callbacks read holds until the commit, and their errors and panics
//     need no undoing. A GC has no draft: each removal decides the next, so it
//     chooses as it stages.
//  3. Stage. Under mu, which keeps readers out, the diffs go into the index one by
//     one (txn.go). So each is judged against those before it, and a good write
//     takes one pass. If one is refused, the rest are undone before mu is
//     released, and no reader can tell. With a journal the commit must be recorded
//     before it is seen, and yet with mu free: journal.go says how.
//  4. Publish. Still under mu, the events are numbered and the counters move, so
//     a reader sees the whole commit or none of it. Nothing here can fail.
//  5. Deliver. mu is free, so callbacks may read the store. The writer lock is not,
//     so they see exactly this commit. One that panics is detached, and the
//     delivery goes on from where it was (delivery.go).
//  6. Follow up. Triggers' answers and retention make further commits, each by
//     steps 2 to 5. One starts only when everyone has heard the last, so no view
//     finds the store ahead of its own events.
//  7. Unlock, leaving no work half done, and no row in any scratch space.
//  8. Report. Only now does the error handler hear what went wrong in steps 5 and
//     6, so it may write (handler.go).
//
// Replica.Apply takes the same steps. Load alone fills an index another way,
// before anyone else can see the store.

// lock is step 1.
func (s *Store) lock() error {
	if !s.writer.Acquire() {
		return errorf(ErrReentrantWrite, "a callback cannot write to or register on store %q, which is waiting for a callback", string(s.ID()))
	}
	return nil
}

// lockToWrite is lock, for a store that must be taking writes.
func (s *Store) lockToWrite() error {
	if err := s.lock(); err != nil {
		return err
	}
	err := s.refusal
	if err != nil {
		s.unlock()
	}
	return err
}

// unlock is steps 7 and 8.
func (s *Store) unlock() {
	s.one[0].Row = Row{}
	s.writer.Idle() // a panic may have cut a callback short
	if d := &s.delivery; !d.settling && d.errs == nil {
		s.writer.Release()
		return
	}
	errs := s.delivery.finish()
	s.writer.Release()
	s.report(errs)
}

// write takes a write from its own diffs to the end of step 6. The draft becomes
// the events that it returns.
func (s *Store) write(draft []StoreEvent) (events []StoreEvent, err error) {
	if s.rules != nil {
		if draft, err = s.runRules(draft); err != nil {
			return nil, err
		}
	}
	events, err = s.commitDraft(draft)
	s.announce(events)
	return events, err
}

// A stager makes a commit's changes through a txn. It may be called again, after
// they have been undone.
type stager func(*txn) error

// commitDraft is commit for changes that are known beforehand.
func (s *Store) commitDraft(draft []StoreEvent) ([]StoreEvent, error) {
	switch {
	case s.journal == nil && len(draft) == 1 && s.txn.isNewest(&draft[0].StoreDiff):
		return s.commitNewest(draft)
	case s.journal == nil:
		return s.finishCommit(s.startCommit(nil).apply(draft))
	case s.txn.cannotRefuse(draft):
		return s.journalAndCommit(draft)
	}
	return s.rehearseAndCommit(nil, func(tx *txn) error { return tx.apply(draft) })
}

// commitNewest is commitDraft for the commonest write, one row with the highest id so
// far. That needs no look-up and no undoing, which saves a twentieth of an insert.
func (s *Store) commitNewest(draft []StoreEvent) ([]StoreEvent, error) {
	s.mu.Lock()
	s.txn.added = 0
	if err := s.txn.add(draft[0].Row.rec); err != nil {
		s.mu.Unlock()
		return nil, err
	}
	s.publish(draft)
	s.mu.Unlock()
	return draft, nil
}

// commit is steps 3 and 4. It appends the events to room, and returns nil if
// there are none.
func (s *Store) commit(room []StoreEvent, stage stager) ([]StoreEvent, error) {
	if s.journal != nil {
		return s.rehearseAndCommit(room, stage)
	}
	return s.finishCommit(stage(s.startCommit(room)))
}

// startCommit keeps readers out, until finishCommit.
func (s *Store) startCommit(room []StoreEvent) *txn {
	s.mu.Lock()
	s.txn.begin(room, noLimit)
	return &s.txn
}

// finishCommit publishes what has been staged or, if that failed, undoes it.
func (s *Store) finishCommit(staging error) ([]StoreEvent, error) {
	events, err := s.txn.end(staging)
	if events != nil {
		s.publish(events)
	}
	s.mu.Unlock()
	return events, err
}

// publish is step 4, for the events that were last staged.
func (s *Store) publish(events []StoreEvent) {
	st := &s.state
	if st.terms.Last() != s.term || st.lastEvent == 0 {
		st.terms = st.terms.With(s.term, uint64(st.lastEvent)+1)
	}
	st.idMark = s.txn.idMark
	st.generation = st.generation.after(s.txn.added, len(events)-s.txn.added)
	for i := range events {
		st.lastEvent++
		e := &events[i]
		e.StoreID, e.Generation, e.EventID = st.id, st.generation, st.lastEvent
		if e.Kind == Deletion {
			s.removed.Add(idset.ID(e.Row.rec.ID))
		}
	}
	s.forgetSnapshot()
}
