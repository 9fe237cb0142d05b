package rowstore

import "fmt"

// Update reads and then writes, with no other write in between. It calls f once,
// and applies the diffs that f returns as [Store.Apply] would.
//
// While f runs, other writes wait and reads go on. r and every view show the same
// last commit, so f may consult an index as well as r. Keep it quick.
//
// If f returns an error, Update returns it wrapped; if f panics, so does Update.
// Either way nothing has changed. f is a callback: a write from it gets
// [ErrReentrantWrite]. A store that refuses writes does not call it, and a nil f
// gets [ErrInvalidArgument].
func (s *Store) Update(f func(r Reader) ([]StoreDiff, error)) ([]StoreEvent, error) {
	if f == nil {
		return nil, errorf(ErrInvalidArgument, "Update's function is nil")
	}
	if err := s.lockToWrite(); err != nil {
		return nil, err
	}
	defer s.unlock()
	var diffs []StoreDiff
	var err error
	s.writer.Call(func() { diffs, err = f(s) })
	s.writer.Idle()
	if err != nil {
		return nil, fmt.Errorf("rowstore: Update: %w", err)
	}
	return s.write(appendDraft(nil, diffs))
}
