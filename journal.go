package rowstore

import (
	"errors"
	"fmt"
)

// A Journal records a store's commits before they take effect; see
// [Replica.Promote]. Package journal has one for a local disk.
type Journal interface {
	// Append records a commit, which it may keep. It is called in order and
	// never twice at once. Meanwhile the store reads as it was before the
	// commit; Append must not write to it or register on it.
	//
	// If Append fails, so does the write, and nothing is visible. If the commit
	// may have been stored all the same, as after a time-out or a failed sync,
	// the error must wrap [ErrOutcomeUnknown]. The store then refuses all writes.
	Append(c Commit) error
}

// A journal gets only commits that are known to be good, and readers must neither
// wait for it nor see a commit that it may yet refuse. There are three ways to
// manage that, of which a commit takes the cheapest that it can:
//
//	plainly good   journal, then stage and publish
//	small          stage and undo, to find out; then as above
//	large          give readers a frozen view; stage, journal, and publish in its place

// smallCommit is the most events for which staging twice, with readers waiting,
// beats copying the parts of the index that a frozen view shares.
const smallCommit = 1024

// journalAndCommit takes a draft that cannot be refused.
func (s *Store) journalAndCommit(draft []StoreEvent) ([]StoreEvent, error) {
	if err := s.toJournal(draft); err != nil {
		return nil, err
	}
	tx := s.startCommit(draft)
	tx.expect(draft)
	for i := range draft {
		tx.force(&draft[i].StoreDiff)
	}
	return s.finishCommit(nil)
}

func (s *Store) rehearseAndCommit(room []StoreEvent, stage stager) ([]StoreEvent, error) {
	tx := &s.txn
	s.mu.Lock()
	tx.begin(room, smallCommit)
	draft, err := tx.end(stage(tx))
	tx.undo(draft)
	s.mu.Unlock()
	switch {
	case errors.Is(err, errOverLimit):
		return s.commitAside(room, stage)
	case draft == nil:
		return nil, err
	}
	return s.journalAndCommit(draft)
}

// commitAside changes the index without mu, while readers have a frozen view.
func (s *Store) commitAside(room []StoreEvent, stage stager) ([]StoreEvent, error) {
	frozen := s.Snapshot()
	s.mu.Lock()
	s.state.rows = frozen.state.rows
	s.mu.Unlock()

	tx := &s.txn
	tx.begin(room, noLimit)
	events, err := tx.end(stage(tx))
	recorded := false
	defer func() { // the journal may panic
		if !recorded {
			tx.undo(events)
		}
		s.mu.Lock()
		s.state.rows = &s.index.View
		if recorded {
			s.publish(events)
		}
		s.mu.Unlock()
	}()
	if events == nil {
		return nil, err
	}
	if err := s.toJournal(events); err != nil {
		return nil, err
	}
	recorded = true
	return events, nil
}

var errJournalAborted = errorf(ErrOutcomeUnknown, "the store takes no more writes, because its journal panicked")

// toJournal records events that have yet to be published.
func (s *Store) toJournal(events []StoreEvent) error {
	// An earlier commit of this same write may have stopped the store.
	if s.refusal != nil {
		return s.refusal
	}
	c := s.nextCommit(events)
	s.refusal = errJournalAborted // unless Append returns
	err := s.journal.Append(c)
	s.refusal = nil
	if err == nil {
		return nil
	}
	err = fmt.Errorf("rowstore: journal, at event %d: %w", c.FirstEventID(), err)
	if errors.Is(err, ErrOutcomeUnknown) {
		s.refusal = fmt.Errorf("%w; the store takes no more writes until it is reopened", err)
	}
	return err
}
