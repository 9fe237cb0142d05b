package rowstore

import (
	"bytes"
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

// A Commit is one commit's changes, on their way from a [Journal] to a
// [Replica]. It is immutable. It holds whole rows for additions, and ids for
// deletions.
type Commit struct {
	store      StoreID
	generation Generation // after it
	last       EventID
	changes    []change
}

const commitMagic = "rowstore.commit\n"

// StoreID returns the id of the store that made the commit.
func (c Commit) StoreID() StoreID { return c.store }

// FirstEventID returns the id of the commit's first event, or 0 for the zero Commit.
func (c Commit) FirstEventID() EventID { return c.last - EventID(max(len(c.changes)-1, 0)) }

// LastEventID returns the id of the commit's last event.
func (c Commit) LastEventID() EventID { return c.last }

// MarshalBinary returns the commit in a versioned, checksummed, portable form
// that needs no other commit to be read. The zero Commit gets [ErrInvalidArgument].
func (c Commit) MarshalBinary() ([]byte, error) {
	if len(c.changes) == 0 {
		return nil, errorf(ErrInvalidArgument, "the zero Commit has no binary form")
	}
	var buf bytes.Buffer
	out := newBlockWriter(&buf, commitMagic)
	err := out.out.Frame(appendCounters(nil, c.store, c.generation, c.last))
	for i := 0; i < len(c.changes) && err == nil; i++ {
		err = out.write(c.changes[i])
	}
	if _, err := out.close(); err != nil {
		return nil, fmt.Errorf("rowstore: encoding a commit: %w", err)
	}
	return buf.Bytes(), nil
}

// UnmarshalBinary reads what [Commit.MarshalBinary] wrote, and does not keep
// data. Damage gets [ErrCorrupt] and a newer format [errors.ErrUnsupported];
// either leaves c alone.
func (c *Commit) UnmarshalBinary(data []byte) error {
	in, err := newBlockReader(bytes.NewReader(data), commitMagic, "commit")
	if err != nil {
		return err
	}
	var read Commit
	if err := in.header(func(d *rowDecoder) { read.store, read.generation, read.last = d.counters() }); err != nil {
		return err
	}
	err = in.changes(func(ch change) error {
		read.changes = append(read.changes, ch)
		return nil
	})
	if err != nil {
		return err
	}
	if n := EventID(len(read.changes)); n == 0 || n > read.last {
		return in.corrupt(fmt.Errorf("%d events cannot end at id %d", n, read.last))
	}
	*c = read
	return nil
}

// record gives staged events to the journal. It is called with mu held, but
// reads must neither wait for the journal nor see a commit that it may refuse.
// So the changes, now known to be good, come out of the index meanwhile. If
// record fails, they stay out.
func (s *Store) record(events []StoreEvent) error {
	c := Commit{store: s.ID(), last: s.index.lastEvent + EventID(len(events)), changes: make([]change, len(events))}
	for i := range events {
		r := events[i].Row.rec
		if c.changes[i].id = r.id; events[i].Kind == Addition {
			c.changes[i].rec = r
		}
	}
	c.generation = c.generationAfter(s.index.generation)
	s.txn.undo(events)
	s.mu.Unlock()
	err := s.append(c)
	s.mu.Lock()
	if err == nil {
		s.txn.redo(events)
	}
	return err
}

// putOff stages a row without indexing it, if nothing can be wrong with it: its
// id is the highest yet and its shape is live. That spares record an undo.
func (tx *txn) putOff(r *record) bool {
	sh := r.shape()
	sameShape := tx.later > 0 && tx.events[len(tx.events)-1].Row.rec.shape() == sh
	if !tx.highest.less(r.id) || !sameShape && !tx.index.schema.has(sh) {
		return false
	}
	tx.highest = r.id
	tx.later++
	tx.note(Addition, r)
	return true
}

// catchUp indexes the rows that were put off.
func (tx *txn) catchUp() {
	tx.redo(tx.events[len(tx.events)-tx.later:])
	tx.later = 0
}

func (c *Commit) generationAfter(g Generation) Generation {
	added := 0
	for i := range c.changes {
		if c.changes[i].rec != nil {
			added++
		}
	}
	return g.after(added, len(c.changes)-added)
}

var errJournalAborted = errorf(ErrOutcomeUnknown, "the store takes no more writes, because its journal panicked")

func (s *Store) append(c Commit) error {
	if s.refusal != nil {
		return s.refusal
	}
	returned := false
	defer func() {
		if !returned {
			s.refusal = errJournalAborted
			s.delivery.endWrite()
		}
	}()
	err := s.journal.Append(c)
	if returned = true; err == nil {
		return nil
	}
	err = fmt.Errorf("rowstore: journal, at event %d: %w", c.FirstEventID(), err)
	if errors.Is(err, ErrOutcomeUnknown) {
		s.refusal = fmt.Errorf("%w; the store takes no more writes until it is reopened", err)
	}
	return err
}
