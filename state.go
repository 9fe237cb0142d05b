package rowstore

import (
	"iter"

	"github.com/google/btree"

	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A state is all that a reader sees: a store's as of its last commit, or a
// snapshot's.
type state struct {
	summary
	rows     rowTree // by id
	entities *btree.BTreeG[namedEntity]
	fastPath *shrinkmap.Map[EntityPath, *entityIndex] // nil in a snapshot
}

// A summary is the part of a state that is copied as it stands.
type summary struct {
	id         StoreID
	generation Generation
	lastEvent  EventID
	bytes      int64
	overTarget bool
	timelines  []Timeline // sorted; replaced, never modified
}

type namedEntity struct {
	path  EntityPath
	index *entityIndex
}

func (st *state) isLive() bool { return st.fastPath != nil }

// entity returns the index of a path, clean or not, or nil.
func (st *state) entity(path EntityPath) (e *entityIndex) {
	if st.isLive() {
		e = st.fastPath.Get(path)
	} else {
		found, _ := st.entities.Get(namedEntity{path: path})
		e = found.index
	}
	if e == nil {
		if clean := path.Clean(); clean != path {
			return st.entity(clean)
		}
	}
	return e
}

// subtree yields the entities at and below a clean path, in order.
func (st *state) subtree(root EntityPath) iter.Seq2[EntityPath, *entityIndex] {
	return func(yield func(EntityPath, *entityIndex) bool) {
		visit := func(n namedEntity) bool { return yield(n.path, n.index) }
		if root == "" {
			st.entities.Ascend(visit)
			return
		}
		// "cam1-old" sorts between "cam1" and "cam1/x", so take the root apart.
		if e := st.entity(root); e == nil || yield(root, e) {
			st.entities.AscendRange(namedEntity{path: root + "/"}, namedEntity{path: root + EntityPath(rune('/'+1))}, visit)
		}
	}
}

func (st *state) stats() Stats {
	return Stats{Rows: st.rows.Len(), Entities: st.entities.Len(), Bytes: st.bytes, OverTarget: st.overTarget}
}

func (st *state) get(id RowID) (Row, bool) {
	r, _ := byID(&st.rows).find(id)
	return r.row(), r != nil
}

func (st *state) latestAt(entity EntityPath, component ComponentName, at Stamp) (Row, bool) {
	e := st.entity(entity)
	if e == nil {
		return Row{}, false
	}
	r := e.latestAt(component, at)
	return r.row(), r != nil
}

func (st *state) components(entity EntityPath) []ComponentName {
	if e := st.entity(entity); e != nil {
		return e.components()
	}
	return nil
}
