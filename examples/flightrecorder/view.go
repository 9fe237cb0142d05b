package main

import "github.com/rowstore-go/rowstore"

// summary is a view of the count and the sum of each metric's live samples.
type summary struct {
	added, removed int
	series         map[rowstore.EntityPath]series
}

type series struct {
	rows int
	sum  int64
}

// OnEvents never reads the store: a deletion carries the whole row, and so the
// value to take back out of the sum.
func (s *summary) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		if e.Kind == rowstore.Addition {
			s.added++
		} else {
			s.removed++
		}
		entity := e.Row.Entity()
		v, isSample := value.Get(e.Row)
		if !isSample {
			continue
		}
		cur := s.series[entity]
		cur.rows += e.Delta()
		cur.sum += int64(e.Delta()) * int64(v)
		if cur.rows == 0 {
			delete(s.series, entity)
		} else {
			s.series[entity] = cur
		}
	}
}
