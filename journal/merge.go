package journal

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A merger turns a checkpoint and the commits after it into the saved store that a
// checkpoint taken after those commits would be. ReadSnapshot loads that, because
// applying the commits to a replica, as Open does, would move NewRowID.
type merger struct {
	checkpoint io.ReaderAt
	header     wire.StoreHeader // as of the last commit, except for RemovedIDs
	removed    idset.Set
	changes    map[record.ID]netChange
}

// A netChange is what all the commits together do to one id.
type netChange struct {
	id           record.ID
	inCheckpoint bool           // the first change removed it, so the checkpoint must have it
	row          *record.Record // nil if the last change removed it
}

// errStop ends the reading of a checkpoint early.
var errStop = errors.New("no more is needed")

func mergeFiles(files *fileSet) (*rowstore.Snapshot, error) {
	m := &merger{checkpoint: files.checkpoint, changes: map[record.ID]netChange{}}
	if err := m.readHeader(); err != nil {
		return nil, files.inCheckpoint(err)
	}
	if _, err := files.replay(m.apply, func() rowstore.EventID { return rowstore.EventID(m.header.LastEvent) }); err != nil {
		return nil, err
	}
	s, err := m.load()
	return s, files.inCheckpoint(err)
}

func (m *merger) openCheckpoint() io.Reader {
	return io.NewSectionReader(m.checkpoint, 0, math.MaxInt64)
}

func (m *merger) readHeader() error {
	m.removed.Local = func(id idset.ID) bool { return record.ID(id).IsLocal() }
	err := wire.ReadStore(m.openCheckpoint(), func(h wire.StoreHeader) error {
		if err := m.removed.Restore(h.RemovedIDs, idset.ID{Hi: record.LastIDTime() + 1}); err != nil {
			return err
		}
		m.header = h
		return errStop
	}, nil)
	if m.header.Store != "" { // ReadStore does not wrap errStop
		return nil
	}
	return asCorrupt(err)
}

// apply checks a commit as Replica.Apply does, and notes its changes.
func (m *merger) apply(data []byte) error {
	c, err := wire.DecodeCommit(data)
	if err != nil {
		return asCorrupt(err)
	}
	h, first := &m.header, c.LastEvent-uint64(len(c.Changes))+1
	switch {
	case c.Store != h.Store:
		return corruptf("the commit at event %d is from store %q, not %q", first, c.Store, h.Store)
	case c.LastEvent <= h.LastEvent:
		return nil // a checkpoint is taken after its log has begun, so the two may overlap
	case first != h.LastEvent+1:
		return corruptf("a commit starts at event %d, but event %d is next", first, h.LastEvent+1)
	}
	inserts, removals := h.Inserts, h.Removals
	for _, change := range c.Changes {
		adds := change.Row != nil
		net, known := m.changes[change.ID]
		if !known {
			net = netChange{id: change.ID, inCheckpoint: !adds}
		} else if adds == (net.row != nil) {
			return corruptf("the commit at event %d adds a row that is there, or removes one that is not", first)
		}
		net.row = change.Row
		m.changes[change.ID] = net
		if adds {
			inserts++
		} else {
			removals = h.Removals + 1 // which counts commits
			m.removed.Add(idset.ID(change.ID))
		}
	}
	if c.Inserts != inserts || c.Removals != removals || c.PreviousTerm != h.Terms.Last() {
		return corruptf("the commit at event %d is from another history", first)
	}
	c.IDMark = max(c.IDMark, h.IDMark)
	h.Counters, h.Terms = c.Counters, h.Terms.With(c.Term, first)
	return nil
}

// load streams the merged store to LoadSnapshot.
func (m *merger) load() (*rowstore.Snapshot, error) {
	if len(m.changes) == 0 {
		return rowstore.LoadSnapshot(m.openCheckpoint())
	}
	m.header.RemovedIDs = m.removed.Freeze().AppendBinary(nil)
	r, w := io.Pipe()
	merged := make(chan error)
	go func() {
		var mergeErr error
		_, err := wire.WriteStore(w, m.header, func(yield func(*record.Record) bool) { mergeErr = m.eachRow(yield) })
		w.CloseWithError(err)
		merged <- mergeErr
	}()
	s, err := rowstore.LoadSnapshot(r)
	_ = r.Close()
	// If the merge failed, that is why the stream lacked rows.
	if err := cmp.Or(<-merged, err); err != nil {
		return nil, err
	}
	return s, nil
}

// eachRow yields the merged rows in order of id, until yield returns false.
func (m *merger) eachRow(yield func(*record.Record) bool) error {
	changes := make([]netChange, 0, len(m.changes))
	for _, c := range m.changes {
		changes = append(changes, c)
	}
	m.changes = nil
	slices.SortFunc(changes, func(a, b netChange) int { return a.id.Compare(b.id) })

	stopped := false
	emit := func(r *record.Record) error {
		if r != nil && !yield(r) {
			stopped = true
			return errStop
		}
		return nil
	}
	emitChange := func(inCheckpoint bool) error {
		c := changes[0]
		changes = changes[1:]
		if c.inCheckpoint != inCheckpoint {
			return wire.CorruptError("the logs add a row that it has, or remove one that it lacks")
		}
		return emit(c.row)
	}
	err := wire.ReadStore(m.openCheckpoint(), func(wire.StoreHeader) error { return nil }, func(r *record.Record) error {
		for len(changes) > 0 && changes[0].id.Less(r.ID) {
			if err := emitChange(false); err != nil {
				return err
			}
		}
		if len(changes) > 0 && changes[0].id == r.ID {
			return emitChange(true)
		}
		return emit(r)
	})
	for err == nil && len(changes) > 0 {
		err = emitChange(false)
	}
	if stopped {
		return nil
	}
	return asCorrupt(err)
}

// asCorrupt gives damage that package wire has found the public sentinel.
func asCorrupt(err error) error {
	if damage, ok := errors.AsType[wire.CorruptError](err); ok {
		return corruptf("%v", damage)
	}
	return err
}
