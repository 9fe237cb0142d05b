package index

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A View is the readable part of an [Index].
type View struct {
	rows     tree                            // by id
	entities ranktree.Tree[Entity]           // by path
	byPath   *shrinkmap.Map[string, *Entity] // entities again, but faster; nil in a frozen view
	schema   schema
	bytes    int64
}

func (v *View) isFrozen() bool { return v.byPath == nil }

// Len returns the number of rows.
func (v *View) Len() int { return v.rows.Len() }

// Entities returns the number of paths that have rows.
func (v *View) Entities() int { return v.entities.Len() }

// Bytes estimates the heap that the rows and the index take. It depends on the
// rows alone, and falls with each that is removed.
func (v *View) Bytes() int64 { return v.bytes }

// ByID returns every row, in order of id. It follows later changes.
func (v *View) ByID() Order { return byID(&v.rows) }

// Get returns the row with an id, or nil.
func (v *View) Get(id record.ID) *record.Record {
	r, _ := v.ByID().find(id)
	return r
}

// Entity returns the entity at a path, clean or not, or nil.
func (v *View) Entity(path string) (e *Entity) {
	if !v.isFrozen() {
		e = v.byPath.Get(path)
	} else if _, next := v.entities.Around(v.rankOf(path)); next != nil && next.base.Entity == path {
		e = next
	}
	if e == nil {
		if clean := record.CleanPath(path); clean != path {
			return v.Entity(clean)
		}
	}
	return e
}

// Subtree yields the entities at and below a clean path, in order.
func (v *View) Subtree(root string) iter.Seq2[string, *Entity] {
	return func(yield func(string, *Entity) bool) {
		below := ranktree.Span[Entity]{View: &v.entities.View, Hi: v.entities.Len()}
		if root != "" {
			// "cam1-old" sorts between "cam1" and "cam1/x", so take the root apart.
			if e := v.Entity(root); e != nil && !yield(root, e) {
				return
			}
			below.Lo, below.Hi = v.rankOf(root+"/"), v.rankOf(root+string(rune('/'+1)))
		}
		for below.Lo < below.Hi {
			for _, e := range below.Take(false) {
				if !yield(e.base.Entity, e) {
					return
				}
			}
		}
	}
}

// rankOf returns how many entities have paths that sort before one.
func (v *View) rankOf(path string) int {
	return v.entities.Search(ranktree.NoColumn, 0, func(e *Entity) bool { return e.base.Entity < path })
}

// EntitiesOf yields the entities whose rows a query may pick, in order.
func (v *View) EntitiesOf(q *query.Query) iter.Seq2[string, *Entity] {
	if q.Subtree || q.Entity == "" {
		return v.Subtree(q.Entity)
	}
	return func(yield func(string, *Entity) bool) {
		if e := v.Entity(q.Entity); e != nil {
			yield(q.Entity, e)
		}
	}
}
