package sweep

import (
	"container/heap"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// fair gives each child of a sweep's scope a part, and the turn to the largest.
//
// The children are in a heap, under ranks that may flatter them: one is corrected only
// when it comes to the top. A child that has just grown is compared with the top where it
// lies. So a child that gains a row and then loses one never moves.
type fair struct {
	sweep    *Sweep
	children shrinkmap.Map[string, *part] // by the next name in their path; "" for the scope's own entity
	heap     []ranked
	risen    *part // the only child whose rank may be better than the heap says
	last     *part // that was looked up, or whose turn it was
	nameAt   int   // where a child's name starts in a path
}

type child struct {
	name  string
	place int // in the heap
}

type ranked struct {
	rank
	part *part
}

// A rank is a child's size and the id of its next row. The zero rank, of a child with
// no row to give, comes last.
type rank struct {
	size int64
	next record.ID
}

func (a rank) precedes(b rank) bool {
	return a.size > b.size || a.size == b.size && a.next.Less(b.next)
}

func newFair(w *Sweep) *fair {
	f := &fair{sweep: w}
	if root := w.opts.Scope.Entity; root != "" {
		f.nameAt = len(root) + 1
	}
	return f
}

// childOf returns the part of an entity in scope, which it makes if need be.
func (f *fair) childOf(path string) *part {
	below := path[min(len(path), f.nameAt):]
	if p := f.last; p != nil && strings.HasPrefix(below, p.name) && (len(below) == len(p.name) || below[len(p.name)] == '/') {
		return p
	}
	name := below
	if i := strings.IndexByte(below, '/'); i >= 0 {
		name = below[:i]
	}
	p := f.children.Get(name)
	if p == nil {
		p = &part{gathered: record.MaxID, share: f.sweep.opts.newShare(), child: child{name: strings.Clone(name)}}
		p.rows = p.set.ByID()
		f.children.Set(p.name, p)
		heap.Push(f, p)
	}
	f.last = p
	return p
}

func (f *fair) queryOf(p *part) query.Query {
	q := f.sweep.opts.Scope
	if q.Subtree = p.name != ""; q.Subtree {
		q.Entity = strings.TrimPrefix(q.Entity+"/"+p.name, "/")
	}
	return q
}

// start ranks the children that have been counted, and drops those with no rows in scope.
func (f *fair) start() {
	for _, r := range slices.Clone(f.heap) {
		f.fell(r.part)
	}
	for i := range f.heap {
		f.heap[i].size = f.sweep.size(f.heap[i].part)
	}
	heap.Init(f)
}

// rose is told of a child whose rank may have got better. A nil fair does nothing.
func (f *fair) rose(p *part) {
	if f == nil || f.risen == p {
		return
	}
	if old := f.risen; old != nil && f.sweep.size(old) >= f.heap[old.place].size {
		if now, _ := f.rankOf(old); now.precedes(f.heap[old.place].rank) {
			f.heap[old.place].rank = now
			heap.Fix(f, old.place)
		}
	}
	f.risen = p
}

// fell is told of a child that has lost a row. A nil fair does nothing.
func (f *fair) fell(p *part) {
	if f == nil || p.len() > 0 {
		return
	}
	heap.Remove(f, p.place)
	f.children.Delete(p.name)
	if f.last = nil; f.risen == p {
		f.risen = nil
	}
}

func (f *fair) rankOf(p *part) (rank, *record.Record) {
	if r := f.sweep.next(p); r != nil {
		return rank{f.sweep.size(p), r.ID}, r
	}
	return rank{}, nil
}

func (f *fair) turn() (*part, *record.Record) {
	for len(f.heap) > 0 {
		top := &f.heap[0]
		if p := f.risen; p != nil && f.sweep.size(p) >= top.size {
			if now, r := f.rankOf(p); now.precedes(top.rank) {
				f.last = p
				return p, r
			}
		}
		now, r := f.rankOf(top.part)
		if now == top.rank {
			f.last = top.part
			return top.part, r
		}
		top.rank = now
		heap.Fix(f, 0)
	}
	return nil, nil
}

func (f *fair) Len() int           { return len(f.heap) }
func (f *fair) Less(i, j int) bool { return f.heap[i].precedes(f.heap[j].rank) }

func (f *fair) Swap(i, j int) {
	f.heap[i], f.heap[j] = f.heap[j], f.heap[i]
	f.heap[i].part.place, f.heap[j].part.place = i, j
}

func (f *fair) Push(x any) {
	p := x.(*part)
	p.place, f.heap = len(f.heap), append(f.heap, ranked{part: p})
}

func (f *fair) Pop() any {
	last := len(f.heap) - 1
	f.heap[last], f.heap = ranked{}, f.heap[:last]
	if last < cap(f.heap)/4 {
		f.heap = append([]ranked(nil), f.heap...)
	}
	return nil
}
