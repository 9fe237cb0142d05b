package main

import (
	"slices"

	"github.com/google/btree"

	rs "github.com/rowstore-go/rowstore"
)

// cappedEngines hold at most limit rows. Insert evicts the lowest ids, but never
// an entity's latest row on a timeline.
var cappedEngines = map[string]func(limit int, view viewFunc) engine{
	ours: func(limit int, view viewFunc) engine {
		return openRowstore(view, rs.WithRetention(rs.GCOptions{Target: rs.KeepRows(limit), ProtectLatest: 1}))
	},
	handrolled: func(limit int, view viewFunc) engine {
		return &handCapped{openHandrolled(view), limit, btree.NewG(handDegree, handIDLess)}
	},
}

// handCapped indexes the rows that it may evict, so it never passes over a
// protected one.
type handCapped struct {
	*handEngine
	limit     int
	evictable *btree.BTreeG[*row]
}

func (e *handCapped) Insert(rows []row) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range rows {
		trees := e.treesOf(r.Entity)
		var winners, losers [2]*row
		for tl, tree := range trees {
			winners[tl] = &r
			if latest, ok := tree.Max(); ok {
				losers[tl] = latest.r
				if handLess(handItem{r.Time[tl], &r}, latest) {
					winners[tl], losers[tl] = latest.r, &r
				}
			}
		}
		e.add(trees, &r)
		for _, loser := range slices.Compact(losers[:]) {
			if loser != nil && !slices.Contains(winners[:], loser) {
				e.evictable.ReplaceOrInsert(loser)
			}
		}
	}
	for e.byID.Len() > e.limit && e.evictable.Len() > 0 {
		r, _ := e.evictable.DeleteMin()
		e.byID.Delete(r)
		e.unlink(r)
	}
}
