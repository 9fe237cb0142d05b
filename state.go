package rowstore

import (
	"github.com/rowstore-go/rowstore/internal/history"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A state is all that a reader sees: a store's as of its last commit, or a
// snapshot's.
type state struct {
	id         StoreID
	generation Generation
	lastEvent  EventID
	terms      history.Terms
	idMark     uint64 // see [wire.Counters]
	overTarget bool
	rows       *index.View
}

func (st *state) counters() wire.Counters {
	return wire.Counters{Store: string(st.id), Inserts: st.generation.Inserts, Removals: st.generation.Removals, LastEvent: uint64(st.lastEvent), IDMark: st.idMark}
}

func (st *state) stats() Stats {
	return Stats{Rows: st.rows.Len(), Entities: st.rows.Entities(), Bytes: st.rows.Bytes(), OverTarget: st.overTarget}
}

func (st *state) get(id RowID) (Row, bool) {
	r := st.rows.Get(id.id)
	return Row{rec: r}, r != nil
}

func (st *state) latestAt(entity EntityPath, component ComponentName, at Stamp) (Row, bool) {
	e := st.rows.Entity(string(entity))
	if e == nil {
		return Row{}, false
	}
	r := e.LatestAt(string(component), at.inner())
	return Row{rec: r}, r != nil
}

func (st *state) timelines() (timelines []Timeline) {
	for _, tl := range st.rows.Timelines() {
		timelines = append(timelines, Timeline{tl})
	}
	return timelines
}

func (st *state) components(entity EntityPath) (names []ComponentName) {
	if e := st.rows.Entity(string(entity)); e != nil {
		for _, name := range e.Components() {
			names = append(names, ComponentName(name))
		}
	}
	return names
}
