package rowstore

import (
	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/record"
)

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
