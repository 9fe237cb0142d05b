package rowstore

import (
	"errors"
	"slices"

	"github.com/rowstore-go/rowstore/internal/idset"
)

// write is a whole write: it stages a commit of about size events, and tells
// the views.
func (s *Store) write(size int, stage func(*txn) error) ([]StoreEvent, error) {
	room := make([]StoreEvent, 0, size)
	if err := s.lock(); err != nil {
		return nil, err
	}
	defer s.unlock()
	if s.refusal != nil {
		return nil, s.refusal
	}
	events, err := s.commit(room, stage)
	if len(events) > 0 {
		s.announce(events)
	}
	return events, err
}

// commit is the only way in which a store changes: validate, journal, publish.
// Stage changes the index row by row while readers are kept out; if it fails,
// its changes are undone. So each row is judged against the rows before it, and
// a good write needs one pass. The events are appended to room.
func (s *Store) commit(room []StoreEvent, stage func(*txn) error) ([]StoreEvent, error) {
	events, err := s.end(stage(s.begin(room)))
	if err != nil {
		clear(room[:cap(room)]) // room may be the store's
	}
	return events, err
}

func (s *Store) begin(room []StoreEvent) *txn {
	s.txn.events = room
	s.mu.Lock()
	return &s.txn
}

func (s *Store) end(err error) ([]StoreEvent, error) {
	tx := &s.txn
	events := tx.events
	tx.events, tx.gone = nil, nil
	if err != nil {
		tx.undo(events)
	} else if s.journal != nil && len(events) > 0 {
		err = s.record(events)
	}
	if err != nil || len(events) == 0 {
		s.mu.Unlock()
		return nil, err
	}
	tx.seal(events)
	if s.current.Load() != nil {
		s.current.Store(nil)
	}
	s.mu.Unlock()
	return events, nil
}

// A txn stages one commit at a time.
type txn struct {
	index   *index
	highest RowID          // no id that was ever staged is above it
	removed idset.Set      // by earlier commits
	gone    map[RowID]bool // removed by this one, if it may also add rows
	events  []StoreEvent   // so far only their diffs

	journaled bool
	later     int // how many of the last events are not yet in the index; see [txn.putOff]
}

func (tx *txn) reserve(n int) { tx.events = slices.Grow(tx.events, n) }

func (tx *txn) add(row Row) error {
	r := row.record()
	if err := r.shape().err; err != nil {
		return err
	}
	if tx.journaled {
		if tx.putOff(r) {
			return nil
		}
		tx.catchUp()
	}
	rank := tx.index.rows.Len()
	if !tx.highest.less(r.id) { // an id above all so far needs no look-up
		var err error
		if rank, err = tx.place(r); err != nil {
			return err
		}
	}
	return tx.addAt(r, rank)
}

func (tx *txn) addAt(r *record, rank int) error {
	if err := tx.index.add(r, rank); err != nil {
		return refuse(r, ErrTypeMismatch, err)
	}
	tx.raise(r.id)
	tx.note(Addition, r)
	return nil
}

func (tx *txn) raise(id RowID) {
	if tx.highest.less(id) {
		tx.highest = id
	}
}

// place returns the rank that a new row will have, if its id is unused.
func (tx *txn) place(r *record) (rank int, err error) {
	live, rank := byID(&tx.index.rows).find(r.id)
	if live != nil {
		return 0, refuse(r, ErrRowIDReused, errors.New("a live row has this id"))
	}
	switch status := tx.removed.Check(idset.ID{Hi: r.id.hi, Lo: r.id.lo}); {
	case status == idset.Recent, tx.gone[r.id]:
		return 0, refuse(r, ErrRowIDReused, errors.New("a row with this id was removed"))
	case status == idset.Expired:
		return 0, refuse(r, ErrRowIDExpired, errors.New("the id is among ids that were removed long ago"))
	}
	return rank, nil
}

func refuse(r *record, sentinel, cause error) error {
	return rowError(sentinel, r.id, r.layout().entity, cause)
}

// note appends a change's event. Filling it in place spares a copy that would
// have to wait for the index's cache misses.
func (tx *txn) note(kind DiffKind, r *record) {
	n := len(tx.events)
	if n == cap(tx.events) {
		tx.reserve(1)
	}
	tx.events = tx.events[:n+1]
	e := &tx.events[n]
	e.Kind, e.Row.rec = kind, r
}

// remove deletes the live row at a rank by id.
func (tx *txn) remove(r *record, rank int) {
	tx.index.remove(r, rank)
	tx.note(Deletion, r)
}

func (tx *txn) removeID(id RowID) bool {
	tx.catchUp()
	r, rank := byID(&tx.index.rows).find(id)
	if r != nil {
		tx.remove(r, rank)
	}
	return r != nil
}

func (tx *txn) apply(diffs []StoreDiff) error {
	for i, d := range diffs {
		switch {
		case d.Kind == Addition:
			if err := tx.add(d.Row); err != nil {
				return err
			}
		case d.Kind != Deletion:
			return errorf(ErrInvalidArgument, "diff %d has kind %d; make diffs with Add and Remove", i, uint8(d.Kind))
		case d.Row.Err() != nil:
			return d.Row.Err()
		case !tx.removeID(d.Row.ID()):
			return rowError(ErrRowNotFound, d.Row.ID(), d.Row.Entity(), errors.New("no live row has this id"))
		default:
			if tx.gone == nil {
				tx.gone = map[RowID]bool{}
			}
			tx.gone[d.Row.ID()] = true
		}
	}
	return nil
}

// undo takes staged changes back out of the index.
func (tx *txn) undo(events []StoreEvent) {
	staged := events[:len(events)-tx.later]
	tx.later = 0
	for _, e := range slices.Backward(staged) {
		tx.force(e.Row.rec, e.Kind == Deletion)
	}
}

// redo is the inverse of undo.
func (tx *txn) redo(events []StoreEvent) {
	for i := range events {
		tx.force(events[i].Row.rec, events[i].Kind == Addition)
	}
}

// force adds or removes a row, in a state where that is known to work.
func (tx *txn) force(r *record, add bool) {
	if _, rank := byID(&tx.index.rows).find(r.id); !add {
		tx.index.remove(r, rank)
	} else if err := tx.index.add(r, rank); err != nil {
		panic("rowstore: a row no longer fits the state that it was in: " + err.Error())
	}
}

// seal makes staged changes final, and numbers their events.
func (tx *txn) seal(events []StoreEvent) {
	ix := tx.index
	added := 0
	for i := range events {
		if e := &events[i]; e.Kind == Addition {
			added++
		} else {
			tx.removed.Add(idset.ID{Hi: e.Row.rec.id.hi, Lo: e.Row.rec.id.lo})
		}
	}
	ix.generation = ix.generation.after(added, len(events)-added)
	for i := range events {
		ix.lastEvent++
		e := &events[i]
		e.StoreID, e.Generation, e.EventID = ix.id, ix.generation, ix.lastEvent
	}
}
