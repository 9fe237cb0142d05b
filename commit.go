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
	events, err := s.commit(room, stage)
	if len(events) > 0 {
		s.announce(events)
	}
	return events, err
}

// commit is the only way in which a store changes. Stage changes the index row
// by row while readers are kept out; if it fails, its changes are undone. So
// each row is judged against the rows before it, and a good write needs one
// pass. The events are appended to room.
func (s *Store) commit(room []StoreEvent, stage func(*txn) error) ([]StoreEvent, error) {
	tx := &s.txn
	tx.events = room
	s.mu.Lock()
	defer s.mu.Unlock()
	err := stage(tx)
	events := tx.events
	tx.events, tx.gone = nil, nil
	if err != nil || len(events) == 0 {
		tx.undo(events)
		clear(events) // room may be the store's
		return nil, err
	}
	tx.seal(events)
	if s.current.Load() != nil {
		s.current.Store(nil)
	}
	return events, nil
}

// A txn stages one commit at a time.
type txn struct {
	index   *index
	removed idset.Set      // by earlier commits
	gone    map[RowID]bool // removed by this one, if it may also add rows
	events  []StoreEvent   // so far only their diffs
}

func (tx *txn) reserve(n int) { tx.events = slices.Grow(tx.events, n) }

func (tx *txn) add(row Row) error {
	r := row.record()
	if err := r.shape().err; err != nil {
		return err
	}
	refuse := func(sentinel, cause error) error { return rowError(sentinel, r.id, row.Entity(), cause) }
	rows := &tx.index.rows
	rank := rows.Len()
	if rank > 0 && !rows.Last().id.less(r.id) {
		var live *record
		if live, rank = byID(rows).find(r.id); live != nil {
			return refuse(ErrRowIDReused, errors.New("a live row has this id"))
		}
	}
	switch status := tx.removed.Check(idset.ID{Hi: r.id.hi, Lo: r.id.lo}); {
	case status == idset.Recent, tx.gone != nil && tx.gone[r.id]:
		return refuse(ErrRowIDReused, errors.New("a row with this id was removed"))
	case status == idset.Expired:
		return refuse(ErrRowIDExpired, errors.New("the id is among ids that were removed long ago"))
	}
	if err := tx.index.add(r, rank); err != nil {
		return refuse(ErrTypeMismatch, err)
	}
	tx.events = append(tx.events, StoreEvent{StoreDiff: Add(row)})
	return nil
}

// remove deletes the live row at a rank by id.
func (tx *txn) remove(r *record, rank int) {
	tx.index.remove(r, rank)
	tx.events = append(tx.events, StoreEvent{StoreDiff: Remove(r.row())})
}

func (tx *txn) removeID(id RowID) bool {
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
	for _, e := range slices.Backward(events) {
		r := e.Row.rec
		if rank := byID(&tx.index.rows).rank(r); e.Kind == Addition {
			tx.index.remove(r, rank)
		} else if err := tx.index.add(r, rank); err != nil {
			panic("rowstore: a row no longer fits the state that it was in: " + err.Error())
		}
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
	ix.generation.Inserts += uint64(added)
	if added < len(events) {
		ix.generation.Removals++
	}
	for i := range events {
		ix.lastEvent++
		e := &events[i]
		e.StoreID, e.Generation, e.EventID = ix.id, ix.generation, ix.lastEvent
	}
}
