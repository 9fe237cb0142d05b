package main

import "slices"

// floorEngine is the physical limit, not a store: it has no lock, trusts times
// to arrive in order, and frees dropped rows only when a slice next grows.
type floorEngine struct {
	ids    []rowID
	owners []uint32 // for each id, an index of series
	series []*series
	byName map[string]*series
	view   viewFunc
}

// A series holds one entity's columns.
type series struct {
	name  string
	index uint32
	time  [2][]int64
	pos   []vec3
	value []float64
}

func openFloor(view viewFunc) engine {
	return &floorEngine{byName: map[string]*series{}, view: view}
}

func (e *floorEngine) Insert(rows []row) {
	for i := range rows {
		r := &rows[i]
		s := e.byName[r.Entity]
		if s == nil {
			s = &series{name: r.Entity, index: uint32(len(e.series))}
			e.series, e.byName[r.Entity] = append(e.series, s), s
		}
		e.ids, e.owners = append(e.ids, r.ID), append(e.owners, s.index)
		s.time[0], s.time[1] = append(s.time[0], r.Time[0]), append(s.time[1], r.Time[1])
		s.pos, s.value = append(s.pos, r.Pos), append(s.value, r.Value)
		e.view(r.Entity, +1)
	}
}

func (e *floorEngine) DropOldest(n int) {
	for _, owner := range e.owners[:n] {
		s := e.series[owner]
		s.time[0], s.time[1], s.pos, s.value = s.time[0][1:], s.time[1][1:], s.pos[1:], s.value[1:]
		e.view(s.name, -1)
	}
	e.ids, e.owners = e.ids[n:], e.owners[n:]
}

func (e *floorEngine) LatestAt(entity string, tl int, at int64) (vec3, bool) {
	s := e.byName[entity]
	if i, _ := slices.BinarySearch(s.time[tl], at+1); i > 0 {
		return s.pos[i-1], true
	}
	return vec3{}, false
}

func (e *floorEngine) Range(entity string, tl int, lo, hi int64) (sum float64) {
	s := e.byName[entity]
	i, _ := slices.BinarySearch(s.time[tl], lo)
	j, _ := slices.BinarySearch(s.time[tl], hi+1)
	for _, v := range s.value[i:j] {
		sum += v
	}
	return sum
}

func (e *floorEngine) PageDesc(dst []rowID, offset, limit int) []rowID {
	for i := len(e.ids) - 1 - offset; i >= 0 && limit > 0; i, limit = i-1, limit-1 {
		dst = append(dst, e.ids[i])
	}
	return dst
}

func (e *floorEngine) Close() {}
