package main

import (
	"sync"

	"github.com/google/btree"
)

// handEngine is an afternoon's work: B-trees, one lock and a callback slice.
type handEngine struct {
	mu        sync.RWMutex
	byID      *btree.BTreeG[*row]
	byTime    map[string][2]*btree.BTreeG[handItem]
	callbacks []func(r *row, delta int)
}

// handItem keeps the time inline, so a search follows the pointer only on a tie.
type handItem struct {
	t int64
	r *row
}

const handDegree = 32

var handFirst, handLast = &row{}, &row{ID: maxID}

func handIDLess(a, b *row) bool { return a.ID.less(b.ID) }

func handLess(a, b handItem) bool { return a.t < b.t || a.t == b.t && a.r.ID.less(b.r.ID) }

func openHandrolled(view viewFunc) *handEngine {
	return &handEngine{
		byID:      btree.NewG(handDegree, handIDLess),
		byTime:    map[string][2]*btree.BTreeG[handItem]{},
		callbacks: []func(*row, int){func(r *row, delta int) { view(r.Entity, delta) }},
	}
}

func (e *handEngine) notify(r *row, delta int) {
	for _, f := range e.callbacks {
		f(r, delta)
	}
}

func (e *handEngine) Insert(rows []row) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range rows {
		e.add(e.treesOf(r.Entity), &r)
	}
}

func (e *handEngine) treesOf(entity string) [2]*btree.BTreeG[handItem] {
	trees, ok := e.byTime[entity]
	if !ok {
		for tl := range trees {
			trees[tl] = btree.NewG(handDegree, handLess)
		}
		e.byTime[entity] = trees
	}
	return trees
}

func (e *handEngine) add(trees [2]*btree.BTreeG[handItem], r *row) {
	e.byID.ReplaceOrInsert(r)
	for tl, tree := range trees {
		tree.ReplaceOrInsert(handItem{r.Time[tl], r})
	}
	e.notify(r, +1)
}

func (e *handEngine) DropOldest(n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for range n {
		r, _ := e.byID.DeleteMin()
		e.unlink(r)
	}
}

// unlink finishes the removal of a row that has left byID.
func (e *handEngine) unlink(r *row) {
	for tl, tree := range e.byTime[r.Entity] {
		tree.Delete(handItem{r.Time[tl], r})
	}
	e.notify(r, -1)
}

func (e *handEngine) LatestAt(entity string, tl int, at int64) (pos vec3, ok bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if tree := e.byTime[entity][tl]; tree != nil {
		tree.DescendLessOrEqual(handItem{at, handLast}, func(it handItem) bool {
			pos, ok = it.r.Pos, true
			return false
		})
	}
	return pos, ok
}

func (e *handEngine) Range(entity string, tl int, lo, hi int64) (sum float64) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if tree := e.byTime[entity][tl]; tree != nil {
		tree.AscendGreaterOrEqual(handItem{lo, handFirst}, func(it handItem) bool {
			if it.t > hi {
				return false
			}
			sum += it.r.Value
			return true
		})
	}
	return sum
}

func (e *handEngine) PageDesc(dst []rowID, offset, limit int) []rowID {
	e.mu.RLock()
	defer e.mu.RUnlock()
	e.byID.Descend(func(r *row) bool {
		if offset--; offset < 0 {
			dst = append(dst, r.ID)
		}
		return offset > -limit
	})
	return dst
}

func (e *handEngine) Close() {}
