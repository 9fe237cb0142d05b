package rowstore

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/sweep"
)

// A txn stages one commit at a time: it changes the index, tells the retentions,
// and lists what it did so that it can be undone.
type txn struct {
	index      *index.Index
	retentions *sweep.Retentions // nil if there are none
	removed    *removedIDs       // by earlier commits

	highest record.ID // no id that was ever staged is above it
	idMark  uint64    // nor is the high half of any that a writer made itself

	events []StoreEvent // so far only their diffs
	added  int          // how many of them are additions
	limit  int          // the most that may be staged

	// refills says that the commit ends with an addition, which may be to an entity
	// that it has emptied.
	refills bool

	gone   map[record.ID]bool // the removals among the first listed events
	listed int
}

const noLimit = math.MaxInt

// errOverLimit stops the staging of a commit that has reached the txn's limit.
var errOverLimit = errors.New("the commit is too large to stage here")

// run stages a commit of at most limit events, and returns them, or nil if there are
// none. If staging fails, it undoes them.
func (tx *txn) run(room []StoreEvent, limit int, stage stager) ([]StoreEvent, error) {
	tx.events, tx.added, tx.limit = room, 0, limit
	err := stage(tx)
	events := tx.events
	tx.events, tx.gone, tx.listed, tx.refills = nil, nil, 0, false
	if tx.index.IsUntidy() {
		tx.index.Tidy()
	}
	if err != nil {
		tx.undo(events)
		return nil, err
	}
	if len(events) == 0 {
		return nil, nil
	}
	return events, nil
}

// apply stages a draft, which becomes the txn's events.
func (tx *txn) apply(draft []StoreEvent) error {
	if len(draft) > tx.limit {
		return errOverLimit
	}
	tx.expect(draft)
	for i := range draft {
		tx.events = draft[:i]
		var err error
		if d := &draft[i].StoreDiff; tx.isNewest(d) {
			err = tx.add(d.Row.rec)
		} else {
			err = tx.checkAndChange(d, i)
		}
		if err != nil {
			return err
		}
	}
	tx.events = draft
	return nil
}

// isNewest reports whether a diff adds a well-formed row whose id is above all so far.
func (tx *txn) isNewest(d *StoreDiff) bool {
	r := d.Row.rec
	return d.Kind == Addition && r != nil && tx.highest.Less(r.ID) && r.Shape().Err == nil
}

// checkAndChange stages a write's i-th diff, whatever it holds.
func (tx *txn) checkAndChange(d *StoreDiff, i int) error {
	if err := d.check(i); err != nil {
		return err
	}
	if d.Kind == Addition {
		if err := tx.checkNotRemoved(d.Row.rec); err != nil {
			return err
		}
	}
	return tx.change(d)
}

func (tx *txn) expect(draft []StoreEvent) {
	tx.refills = len(draft) > 1 && draft[len(draft)-1].Kind == Addition
}

// change makes a well-formed diff take effect, without judging its id by the
// store's past. It gives a removal the row that it removed.
func (tx *txn) change(d *StoreDiff) error {
	r := d.Row.rec
	if d.Kind == Addition {
		return tx.add(r)
	}
	removed, _ := tx.remove(r)
	if removed == nil {
		return notFound(r)
	}
	d.Row.rec = removed
	return nil
}

func (tx *txn) add(r *record.Record) error {
	e, err := tx.index.Add(r)
	if err != nil {
		return explainRefusal(r, err)
	}
	if rs := tx.retentions; rs != nil {
		rs.Added(e, r)
	}
	tx.raise(r.ID)
	if r.ID.Hi > tx.idMark && r.ID.IsLocal() {
		tx.idMark = r.ID.Hi
	}
	tx.added++
	return nil
}

func notFound(r *record.Record) error {
	return refuse(r, ErrRowNotFound, errors.New("no live row has this id"))
}

func (tx *txn) raise(id record.ID) {
	if tx.highest.Less(id) {
		tx.highest = id
	}
}

// remove returns the row and what is left of its entity, or nils if there is no such row.
func (tx *txn) remove(like *record.Record) (*record.Record, *index.Entity) {
	r, e := tx.index.Remove(like, tx.refills)
	if rs := tx.retentions; rs != nil && r != nil {
		rs.Removed(e, r)
	}
	return r, e
}

// collect stages what a sweep removes, in order of id.
func (tx *txn) collect(w *sweep.Sweep, result *sweep.Result) (err error) {
	if tx.events == nil {
		tx.events = make([]StoreEvent, 0, min(w.Excess(), tx.limit))
	}
	*result = w.Run(func(r *record.Record) *index.Entity {
		if len(tx.events) == tx.limit {
			err = errOverLimit
			return nil
		}
		_, e := tx.remove(r)
		tx.note(Deletion, r)
		return e
	})
	if result.Unordered {
		slices.SortFunc(tx.events, func(a, b StoreEvent) int { return a.Row.rec.ID.Compare(b.Row.rec.ID) })
	}
	return err
}

// note appends a change's event. Filling it in place spares a copy that would
// have to wait for the index's cache misses.
func (tx *txn) note(kind DiffKind, r *record.Record) {
	n := len(tx.events)
	if n == cap(tx.events) {
		tx.events = slices.Grow(tx.events, 1)
	}
	tx.events = tx.events[:n+1]
	e := &tx.events[n]
	e.Kind, e.Row.rec = kind, r
}

// undo takes staged changes back out of the index.
func (tx *txn) undo(events []StoreEvent) {
	for _, e := range slices.Backward(events) {
		inverse := Add(e.Row)
		if e.Kind == Addition {
			inverse = Remove(e.Row)
		}
		tx.force(&inverse)
	}
	tx.index.Tidy()
}

// redo stages again the events that the txn was given as its room, after an undo.
func (tx *txn) redo() error {
	tx.expect(tx.events)
	for i := range tx.events {
		tx.force(&tx.events[i].StoreDiff)
	}
	return nil
}

// force is change, in a state where that is known to work.
func (tx *txn) force(d *StoreDiff) {
	if err := tx.change(d); err != nil {
		panic("rowstore: a diff no longer fits the state that it was made in: " + err.Error())
	}
}

var (
	errRemovedID = errors.New("a row with this id was removed; to put it back under a new id, use Row.With")
	errExpiredID = errors.New("the id is among ids that were removed long ago, which are remembered only as ranges; " +
		"if the row is being put back, use Row.With to give it a new id; " +
		"if the id was made long before this write, do the same, or make all rows with NewRow, whose rows can wait; " +
		"if the ids are random, as UUIDv4s are, use ids that sort by time, such as NewRowID's or UUIDv7s")
)

// checkNotRemoved refuses an id that has been used, unless its row is still live:
// that is for the index to find.
func (tx *txn) checkNotRemoved(r *record.Record) error {
	switch status := tx.removed.status(r); {
	case status == idset.Recent, tx.hasRemoved(r.ID):
		return refuse(r, ErrRowIDReused, errRemovedID)
	case status == idset.Expired && tx.index.Get(r.ID) == nil:
		return refuse(r, ErrRowIDExpired, errExpiredID)
	}
	return nil
}

// hasRemoved reports whether this commit has removed an id. Few commits need to
// ask, so the answers are gathered only on demand.
func (tx *txn) hasRemoved(id record.ID) bool {
	for ; tx.listed < len(tx.events); tx.listed++ {
		if e := &tx.events[tx.listed]; e.Kind == Deletion {
			if tx.gone == nil {
				tx.gone = map[record.ID]bool{}
			}
			tx.gone[e.Row.rec.ID] = true
		}
	}
	return tx.gone[id]
}

func explainRefusal(r *record.Record, err error) error {
	clash, ok := errors.AsType[*index.Clash](err)
	if !ok {
		return refuse(r, ErrRowIDReused, err)
	}
	return refuse(r, ErrTypeMismatch, fmt.Errorf("%w, as in row %v at %.200q; use another name while such rows are live",
		err, RowID{clash.InTheWay.ID}, clash.InTheWay.Layout().Entity))
}

// removedIDs are the ids of the rows that a store has removed.
//
// The set keeps old ids as intervals, which also cover those of rows that are still
// waiting to be inserted. A row from NewRow can be told apart: if this store removed its
// id, then it removed either that very row, which is marked, or a copy, which raises
// lastCopy. Only published removals count, so a write that is undone leaves no trace.
type removedIDs struct {
	idset.Set
	lastCopy uint64 // no removed copy of this process's rows has an id with a greater high half
}

func (s *removedIDs) add(r *record.Record) {
	s.Add(idset.ID(r.ID))
	if r.IsOriginal() {
		r.MarkRemoved()
	} else if r.ID.Hi > s.lastCopy && r.ID.IsLocal() {
		s.lastCopy = r.ID.Hi
	}
}

// status is the set's answer, unless the row shows that an interval covers it by chance.
func (s *removedIDs) status(r *record.Record) idset.Status {
	status := s.Check(idset.ID(r.ID))
	if status == idset.Expired && r.ID.Hi > s.lastCopy && r.IsFresh() {
		return idset.Unused
	}
	return status
}

// restore reads a saved set, any of whose ids may have been a copy's.
func (s *removedIDs) restore(data []byte) error {
	last := record.LastIDTime()
	err := s.Restore(data, idset.ID{Hi: last + 1})
	s.lastCopy = min(last, s.Max().Hi)
	return err
}
