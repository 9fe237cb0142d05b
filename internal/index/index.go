package index

import (
	"errors"

	"github.com/google/btree"

	"github.com/rowstore-go/rowstore/internal/ranktree"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// An Index is a set of rows that can be changed. Make one with [New].
type Index struct {
	View
	// Each Freeze starts a new epoch. An Entity from an earlier one is shared
	// with a frozen view, and is copied before it is changed.
	epoch       uint64
	recent      recentEntities
	shapes      record.Ledger // counts the tables that have each
	inTheWay    shrinkmap.Map[clashKey, record.ID]
	lastRemoval int // its rank by id
}

// entityDegree is small because a write after a Freeze copies a path of nodes.
const entityDegree = 8

// New returns an empty index.
func New() *Index {
	return &Index{recent: make(recentEntities, 1), View: View{
		entities: btree.NewG(entityDegree, func(a, b namedEntity) bool { return a.path < b.path }),
		byPath:   new(shrinkmap.Map[string, *Entity]),
	}}
}

// Freeze returns a view that later changes leave alone, in O(1).
func (ix *Index) Freeze() View {
	ix.epoch++
	return View{rows: tree{View: ix.rows.Lend()}, entities: ix.entities.Clone(), schema: ix.schema, bytes: ix.bytes}
}

// ErrLive is returned by [Index.Add] for a row whose id is taken.
var ErrLive = errors.New("a live row has this id")

// Add inserts a well-formed row, and returns its entity. If it fails, with
// [ErrLive] or a [*Clash], it has changed nothing.
func (ix *Index) Add(r *record.Record) (*Entity, error) {
	l := r.Layout()
	e := ix.entityOf(l)
	if !ix.isPlain(e, l) || !ix.rows.Last().ID.Less(r.ID) {
		return ix.addAnywhere(e, r)
	}
	// Most rows are the newest, and like their entity's others.
	sh, t := l.Shape, &e.table
	if words := r.Words(sh); t.more == nil && isOrdered(t.rows.LastKeys(), words[:len(sh.Timelines)]) {
		r.Share(t.base)
		ix.bytes += regularRowBytes(r, sh, t.rows.Len())
		t.rows.Append(r, words, 0)
	} else {
		ix.bytes += t.add(r, sh, true) + rowBytes(r, sh)
	}
	ix.rows.Append(r, nil, 0)
	return e, nil
}

// isPlain reports whether an entity, which may be nil, can be changed in place, and
// its first table has rows of a layout and no other.
func (ix *Index) isPlain(e *Entity, l *record.Layout) bool {
	return e != nil && e.epoch == ix.epoch && (e.base == l || e.base.Shape == l.Shape) && !e.isMixed()
}

func (ix *Index) addAnywhere(e *Entity, r *record.Record) (*Entity, error) {
	live, rank := ix.ByID().find(r.ID)
	if live != nil {
		return nil, ErrLive
	}
	l := r.Layout()
	if !e.hasShape(l.Shape) {
		if err := ix.addShape(l.Shape); err != nil {
			return nil, err
		}
	}

	// Nothing can fail from here on.
	if e == nil {
		e = ix.newEntity(l)
	} else if e.epoch != ix.epoch {
		e = ix.copyEntity(e)
	}
	newest := rank == ix.rows.Len()
	ix.bytes += e.add(r, l, newest) + rowBytes(r, l.Shape)
	ix.rows.Insert(rank, r, nil, 0)
	return e, nil
}

// Remove deletes the row with an id. It returns the row and what is left of its
// entity, or nils if there is no such row.
func (ix *Index) Remove(id record.ID) (*record.Record, *Entity) {
	r, rank := ix.findToRemove(id)
	if r == nil {
		return nil, nil
	}
	ix.rows.Remove(rank)
	ix.lastRemoval = rank

	l := r.Layout()
	e := ix.entityOf(l)
	if ix.isPlain(e, l) && e.more == nil && e.rows.Len() > 1 && e.rows.First() == r {
		// Most rows are the oldest of a regular entity.
		e.rows.Remove(0)
		ix.bytes -= regularRowBytes(r, l.Shape, e.rows.Len())
		return r, e
	}
	if e.epoch != ix.epoch {
		e = ix.copyEntity(e)
	}
	freed, lastOfShape := e.remove(r, l.Shape)
	ix.bytes -= freed + rowBytes(r, l.Shape)
	if lastOfShape {
		ix.removeShape(l.Shape)
	}
	if e.rows.Len() == 0 {
		ix.dropEntity(l)
	}
	return r, e
}

// findToRemove looks first where the last removal was: a GC removes at the same
// rank time after time.
func (ix *Index) findToRemove(id record.ID) (*record.Record, int) {
	if rank := ix.lastRemoval; rank < ix.rows.Len() {
		if r := ix.ByID().At(rank); r.ID == id {
			return r, rank
		}
	}
	return ix.ByID().find(id)
}

func (ix *Index) newEntity(l *record.Layout) *Entity {
	e := &Entity{table: newTable(l), epoch: ix.epoch}
	ix.setEntity(e)
	ix.bytes += entityBytes(l.Entity)
	return e
}

func (ix *Index) copyEntity(e *Entity) *Entity {
	e = e.copy(ix.epoch)
	ix.setEntity(e)
	return e
}

func (ix *Index) setEntity(e *Entity) {
	ix.byPath.Set(e.base.Entity, e)
	ix.forgetRecent(e.base)
	ix.entities.ReplaceOrInsert(namedEntity{e.base.Entity, e})
}

func (ix *Index) dropEntity(l *record.Layout) {
	ix.byPath.Delete(l.Entity)
	ix.forgetRecent(l)
	ix.entities.Delete(namedEntity{path: l.Entity})
	ix.bytes -= entityBytes(l.Entity)
}

type tree = ranktree.Tree[record.Record]
