package rowstore

import (
	"github.com/google/btree"

	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// An index is a store's live state, and what it takes to change it. The readable
// part may be looked at under either of the store's locks; a change needs both.
type index struct {
	state
	byPath shrinkmap.Map[EntityPath, *entityIndex] // state.entities, but faster
	recent recentEntities
	schema schema
	// Each snapshot starts a new epoch. An entityIndex from an earlier one is
	// shared with a snapshot, and is copied before it is changed.
	epoch  uint64
	sweeps []*sweep // told of every change
}

// entityDegree is small because a write after a snapshot copies a path of nodes.
const entityDegree = 8

func (ix *index) init(id StoreID) {
	ix.id = id
	ix.entities = btree.NewG(entityDegree, func(a, b namedEntity) bool { return a.path < b.path })
	ix.fastPath = &ix.byPath
}

// freeze returns a copy of the state that later changes leave alone, in O(1).
func (ix *index) freeze() state {
	ix.epoch++
	return state{summary: ix.summary, rows: rowTree{View: ix.rows.Lend()}, entities: ix.entities.Clone()}
}

// entityOf returns the index of a layout's entity, or nil. Only the writer may
// call it.
func (ix *index) entityOf(l *layout) *entityIndex {
	if e := ix.recent.get(l); e != nil {
		return e
	}
	e := ix.byPath.Get(l.entity)
	if e != nil && e.layout == l {
		ix.recent.set(l, e, ix.byPath.Len())
	}
	return e
}

// writable is entityOf for an entity that is to be changed.
func (ix *index) writable(l *layout) *entityIndex {
	e := ix.entityOf(l)
	if e != nil && e.epoch != ix.epoch {
		e = e.detached(ix.epoch)
		ix.setEntity(e.rows.Last().layout().entity, e)
		ix.recent.set(l, e, ix.byPath.Len())
	}
	return e
}

func (ix *index) setEntity(path EntityPath, e *entityIndex) {
	ix.byPath.Set(path, e)
	ix.entities.ReplaceOrInsert(namedEntity{path, e})
}

// add inserts a well-formed row at its rank by id. If the row clashes with the
// schema, it says how and changes nothing.
func (ix *index) add(r *record, rank int) error {
	l, newest := r.layout(), rank == ix.rows.Len()
	e := ix.recent.get(l)
	if e == nil || e.epoch != ix.epoch {
		e = ix.writable(l)
	}
	if e != nil && e.layout == l && newest && e.tryAppend(r) {
		ix.bytes += regularEntryBytes(l.shape)
	} else {
		var err error
		if e, err = ix.addToEntity(e, r, newest); err != nil {
			return err
		}
	}
	if newest {
		ix.rows.Append(r, nil)
	} else {
		ix.rows.Insert(rank, r, nil)
	}
	ix.bytes += r.footprint(l.shape) + idEntryBytes
	for _, w := range ix.sweeps {
		w.added(e, r)
	}
	return nil
}

// addToEntity inserts any row into its entity, which is created if e is nil.
func (ix *index) addToEntity(e *entityIndex, r *record, newest bool) (_ *entityIndex, err error) {
	given := r.layout()
	var l *layout
	if e != nil {
		l = e.layoutFor(given.shape)
	}
	if l == nil {
		if e, l, err = ix.admit(e, given); err != nil {
			return nil, err
		}
	}
	if l != given {
		r.layoutRef.Store(l)
	}
	before := e.footprint()
	e.add(r, l, newest)
	ix.bytes += e.footprint() - before
	return e, nil
}

// admit prepares for an entity's first row of a shape, and returns the layout
// that such rows will share. The entity is created if e is nil.
func (ix *index) admit(e *entityIndex, l *layout) (*entityIndex, *layout, error) {
	before := ix.schema.bytes
	sh, err := ix.schema.acquire(l.shape)
	if err != nil {
		return nil, nil, err
	}
	ix.noteSchema(before)
	if e != nil {
		return e, &layout{e.rows.Last().layout().entity, sh, l.hash}, nil
	}
	if sh != l.shape {
		l = &layout{l.entity, sh, l.hash}
	}
	e = newEntityIndex(l, ix.epoch)
	ix.setEntity(l.entity, e)
	ix.bytes += int64(len(l.entity))
	return e, l, nil
}

// remove deletes the row at a rank by id.
func (ix *index) remove(r *record, rank int) {
	l := r.layout()
	e := ix.writable(l)
	if e.tryRemoveFirst(r) {
		ix.bytes -= regularEntryBytes(l.shape)
	} else {
		before := e.footprint()
		if last := e.remove(r, l.shape); last {
			ix.retire(e, l)
		}
		ix.bytes -= before - e.footprint()
	}
	ix.rows.Remove(rank)
	ix.bytes -= r.footprint(l.shape) + idEntryBytes
	for _, w := range ix.sweeps {
		w.removed(e, r)
	}
}

// retire is the inverse of admit.
func (ix *index) retire(e *entityIndex, l *layout) {
	before := ix.schema.bytes
	ix.schema.release(l.shape)
	ix.noteSchema(before)
	if e.rows.Len() == 0 {
		ix.byPath.Delete(l.entity)
		ix.recent.set(l, nil, ix.byPath.Len())
		ix.entities.Delete(namedEntity{path: l.entity})
		ix.bytes -= int64(len(l.entity))
	}
}

func (ix *index) noteSchema(bytesBefore int64) {
	ix.bytes += ix.schema.bytes - bytesBefore
	ix.timelines = ix.schema.sorted
}
