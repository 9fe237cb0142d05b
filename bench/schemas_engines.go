package main

import (
	"slices"
	"sync"

	"github.com/google/btree"

	rs "github.com/rowstore-go/rowstore"
)

var mixedStores = map[string]func(viewFunc) mixedStore{
	ours:       func(view viewFunc) mixedStore { return rsMixed{openRowstore(view).store} },
	handrolled: openHandMixed,
}

var (
	rsCount   = rs.NewComponent[int64]("count")
	rsOK      = rs.NewComponent[bool]("ok")
	rsLabel   = rs.NewComponent[string]("label")
	rsNote    = rs.NewComponent[string]("note")
	rsSamples = rs.NewComponent[[]float32]("samples")
	rsBlob    = rs.NewComponent[[]byte]("blob")
)

type rsMixed struct{ store *rs.Store }

func rsCell(r *mixedRow, c int) rs.Cell {
	switch c {
	case compPos:
		return rsPosition.Cell(r.Pos)
	case compValue:
		return rsValue.Cell(r.Value)
	case compCount:
		return rsCount.Cell(r.Count)
	case compOK:
		return rsOK.Cell(r.OK)
	case compLabel:
		return rsLabel.Cell(r.Label)
	case compNote:
		return rsNote.Cell(r.Note)
	case compSamples:
		return rsSamples.Cell(r.Samples)
	}
	return rsBlob.Cell(r.Blob)
}

func (s rsMixed) Insert(r *mixedRow) {
	cells := make([]rs.Cell, 0, numComponents)
	for c := range numComponents {
		if r.has(c) {
			cells = append(cells, rsCell(r, c))
		}
	}
	at := rs.TimePoint{rsTimelines[frame].At(r.Time[frame]), rsTimelines[logTime].At(r.Time[logTime])}
	if r.Static {
		at = nil
	}
	must(s.store.Insert(rs.NewRowWithID(rs.RowIDFrom(r.ID.Hi, r.ID.Lo), rs.EntityPath(r.Entity), at, cells...)))
}

func (s rsMixed) LatestAt(dst *mixedRow, entity string, c, tl int, t int64) (ok bool) {
	path, at := rs.EntityPath(entity), rsTimelines[tl].At(t)
	switch c {
	case compPos:
		dst.Pos, ok = rsPosition.LatestAt(s.store, path, at)
	case compValue:
		dst.Value, ok = rsValue.LatestAt(s.store, path, at)
	case compCount:
		dst.Count, ok = rsCount.LatestAt(s.store, path, at)
	case compOK:
		dst.OK, ok = rsOK.LatestAt(s.store, path, at)
	case compLabel:
		dst.Label, ok = rsLabel.LatestAt(s.store, path, at)
	case compNote:
		dst.Note, ok = rsNote.LatestAt(s.store, path, at)
	case compSamples:
		dst.Samples, ok = rsSamples.LatestAt(s.store, path, at)
	case compBlob:
		dst.Blob, ok = rsBlob.LatestAt(s.store, path, at)
	}
	return ok
}

func (s rsMixed) Len() int { return s.store.Len() }

func (s rsMixed) Timed(entity string, tl int) int {
	return s.store.Count(rs.Query{Entity: rs.EntityPath(entity), During: rsTimelines[tl].All()})
}

// handMixed is handEngine with a further tree for each component. It copies
// slices in but, unlike rowstore, trusts readers with its own.
type handMixed struct {
	mu       sync.RWMutex
	byID     *btree.BTreeG[*mixedRow]
	entities map[string]*handMixedEntity
	free     *btree.FreeListG[mixedItem]
	view     viewFunc
}

// Each tree is nil until it has a row.
type handMixedEntity struct {
	byTime      [2]*btree.BTreeG[mixedItem]
	byComponent [numComponents][2]*btree.BTreeG[mixedItem]
	static      [numComponents]*btree.BTreeG[mixedItem]
}

type mixedItem struct {
	t int64
	r *mixedRow
}

var mixedLast = &mixedRow{ID: maxID}

func mixedLess(a, b mixedItem) bool { return a.t < b.t || a.t == b.t && a.r.ID.less(b.r.ID) }

func openHandMixed(view viewFunc) mixedStore {
	return &handMixed{
		byID:     btree.NewG(handDegree, func(a, b *mixedRow) bool { return a.ID.less(b.ID) }),
		entities: map[string]*handMixedEntity{},
		free:     btree.NewFreeListG[mixedItem](btree.DefaultFreeListSize),
		view:     view,
	}
}

func (s *handMixed) index(tree **btree.BTreeG[mixedItem], t int64, r *mixedRow) {
	if *tree == nil {
		*tree = btree.NewWithFreeListG(handDegree, mixedLess, s.free)
	}
	(*tree).ReplaceOrInsert(mixedItem{t, r})
}

func (s *handMixed) Insert(lent *mixedRow) {
	r := new(*lent)
	r.Samples, r.Blob = slices.Clone(r.Samples), slices.Clone(r.Blob)
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entities[r.Entity]
	if e == nil {
		e = &handMixedEntity{}
		s.entities[r.Entity] = e
	}
	s.byID.ReplaceOrInsert(r)
	if !r.Static {
		for tl, t := range r.Time {
			s.index(&e.byTime[tl], t, r)
		}
	}
	for c := range numComponents {
		switch {
		case !r.has(c):
		case r.Static:
			s.index(&e.static[c], 0, r)
		default:
			for tl, t := range r.Time {
				s.index(&e.byComponent[c][tl], t, r)
			}
		}
	}
	s.view(r.Entity, +1)
}

func (s *handMixed) LatestAt(dst *mixedRow, entity string, c, tl int, at int64) bool {
	r := s.latest(entity, c, tl, at)
	if r == nil {
		return false
	}
	switch c {
	case compPos:
		dst.Pos = r.Pos
	case compValue:
		dst.Value = r.Value
	case compCount:
		dst.Count = r.Count
	case compOK:
		dst.OK = r.OK
	case compLabel:
		dst.Label = r.Label
	case compNote:
		dst.Note = r.Note
	case compSamples:
		dst.Samples = r.Samples
	case compBlob:
		dst.Blob = r.Blob
	}
	return true
}

func (s *handMixed) latest(entity string, c, tl int, at int64) (r *mixedRow) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	switch e := s.entities[entity]; {
	case e == nil:
	case e.static[c] != nil:
		it, _ := e.static[c].Max()
		r = it.r
	case e.byComponent[c][tl] != nil:
		e.byComponent[c][tl].DescendLessOrEqual(mixedItem{at, mixedLast}, func(it mixedItem) bool {
			r = it.r
			return false
		})
	}
	return r
}

func (s *handMixed) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byID.Len()
}

func (s *handMixed) Timed(entity string, tl int) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if e := s.entities[entity]; e != nil && e.byTime[tl] != nil {
		return e.byTime[tl].Len()
	}
	return 0
}
