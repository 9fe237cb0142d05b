package rowstore

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/record"
)

// Each of these methods drafts a commit, as events that so far have only their
// diffs, and hands it to [Store.write].

// Insert adds a row, in O(log n), or O(1) amortised if its id and times are the
// highest so far. It can fail with [ErrInvalidRow], [ErrRowIDReused],
// [ErrRowIDExpired] or [ErrTypeMismatch].
func (s *Store) Insert(row Row) (StoreEvent, error) {
	if err := s.lockToWrite(); err != nil {
		return StoreEvent{}, err
	}
	defer s.unlock()
	s.one[0].StoreDiff = Add(row)
	events, err := s.write(s.one[:])
	if err != nil {
		return StoreEvent{}, err
	}
	return events[0], nil
}

// InsertBatch adds rows as one commit, or none of them; see [Store.Insert].
func (s *Store) InsertBatch(rows []Row) ([]StoreEvent, error) {
	draft := make([]StoreEvent, len(rows))
	for i, row := range rows {
		draft[i].StoreDiff = Add(row)
	}
	return s.lockAndWrite(func() []StoreEvent { return draft })
}

// Apply makes changes in order as one commit, or makes none of them. A removal
// matches by id, and fails with [ErrRowNotFound] if that row is not live:
//
//	store.Apply(rowstore.Remove(old), rowstore.Add(old.With(cell)))
//
// So of several writers that replace the same row, just one succeeds. That is all
// that Apply guards against. It does not notice a newer row that was added beside
// old, nor any change to other rows or to views. To write on the strength of what
// you have read, use [Store.Update].
func (s *Store) Apply(diffs ...StoreDiff) ([]StoreEvent, error) {
	draft := appendDraft(nil, diffs)
	return s.lockAndWrite(func() []StoreEvent { return draft })
}

// Delete removes rows as one commit, in O(log n) each. Ids that are not live
// are skipped.
func (s *Store) Delete(ids ...RowID) ([]StoreEvent, error) {
	return s.lockAndWrite(func() []StoreEvent {
		draft := make([]StoreEvent, 0, len(ids))
		drafted := make(map[*record.Record]bool, len(ids))
		for _, id := range ids {
			if r := s.index.Get(id.id); r != nil && !drafted[r] {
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
	return s.lockAndWrite(func() []StoreEvent {
		rows := s.index.Select(&request)
		draft := make([]StoreEvent, 0, rows.Count())
		for r := range rows.All {
			draft = append(draft, StoreEvent{StoreDiff: Remove(Row{rec: r})})
		}
		return draft
	})
}

// lockAndWrite is a whole write. It calls draft while no other write is under way.
func (s *Store) lockAndWrite(draft func() []StoreEvent) ([]StoreEvent, error) {
	if err := s.lockToWrite(); err != nil {
		return nil, err
	}
	defer s.unlock()
	return s.write(draft())
}

func appendDraft(draft []StoreEvent, diffs []StoreDiff) []StoreEvent {
	draft = slices.Grow(draft, len(diffs))
	for _, d := range diffs {
		draft = append(draft, StoreEvent{StoreDiff: d})
	}
	return draft
}
