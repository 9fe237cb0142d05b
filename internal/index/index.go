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
	lingering   []*Entity // see [Index.Remove]
	lastRemoval int       // its rank by id
	last        change    // see [Share.Count]
	sizes       sizes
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
// [ErrLive] or a [*Clash], the rows are as they were.
func (ix *Index) Add(r *record.Record) (*Entity, error) {
	l := r.Layout()
	e := ix.EntityOf(l)
	if !ix.isPlain(e, l) || !ix.rows.Last().ID.Less(r.ID) {
		return ix.addAnywhere(e, r)
	}
	// Most rows are the newest, and like their entity's others.
	sh, t := l.Shape, &e.table
	own := rowBytes(r, sh)
	bytes := own
	switch words := r.Words(sh); {
	case t.more == nil && isOrdered(t.rows.LastKeys(), words[:len(sh.Timelines)]):
		r.Share(t.base)
		bytes += slackOf(sh, t.rows.Len())
		t.rows.Append(r, words, 0)
	case t.more != nil && t.hasForksFor(words):
		bytes += t.appendForked(r, words)
	default:
		bytes += t.add(r, sh, true)
	}
	t.rowBytes += own
	ix.count(own, bytes, +1)
	ix.rows.Append(r, nil, 0)
	return e, nil
}

// isPlain reports whether an entity, which may be nil, can be changed in place, and
// its first table has rows of a layout and no other.
func (ix *Index) isPlain(e *Entity, l *record.Layout) bool {
	return e != nil && e.epoch == ix.epoch && (e.base == l || e.base.Shape == l.Shape) && !e.isMixed() && !e.IsEmpty()
}

func (ix *Index) addAnywhere(e *Entity, r *record.Record) (*Entity, error) {
	live, rank := ix.ByID().find(r.ID)
	if live != nil {
		return nil, ErrLive
	}
	l := r.Layout()
	newEntity := e == nil || e.IsEmpty()
	newShape := !e.hasShape(l.Shape)
	if newShape {
		if e != nil && e.IsEmpty() {
			ix.dropEntity(e, e.base.Shape)
			e = nil
		}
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
	own := rowBytes(r, l.Shape)
	ix.count(own, own+e.add(r, l, own, newest), +1)
	ix.countEdge(l, newEntity, newShape, +1)
	ix.rows.Insert(rank, r, nil, 0)
	return e, nil
}

// Remove deletes the row that has the same id as another. It returns the row and
// what is left of its entity, or nils if there is no such row.
//
// With linger, an entity that loses its last row stays until [Index.Tidy], in case
// the same commit gives it another. To build it again would cost as much as all the
// rest of a replacement.
func (ix *Index) Remove(like *record.Record, linger bool) (*record.Record, *Entity) {
	r, rank := ix.findToRemove(like)
	if r == nil {
		return nil, nil
	}
	ix.rows.Remove(rank)
	ix.lastRemoval = rank

	l := r.Layout()
	e, own := ix.EntityOf(l), rowBytes(r, l.Shape)
	if ix.isPlain(e, l) && e.more == nil && e.rows.Len() > 1 && e.rows.First() == r {
		// Most rows are the oldest of a regular entity.
		e.rows.Remove(0)
		e.rowBytes -= own
		ix.count(own, own+slackOf(l.Shape, e.rows.Len()), -1)
		return r, e
	}
	if e.epoch != ix.epoch {
		e = ix.copyEntity(e)
	}
	freed, lastOfShape := e.remove(r, l.Shape, own)
	ix.count(own, own+freed, -1)
	ix.countEdge(l, e.IsEmpty(), lastOfShape, -1)
	switch {
	case e.IsEmpty() && linger && e.base.Shape == l.Shape:
		ix.lingering = append(ix.lingering, e)
	case e.IsEmpty():
		ix.dropEntity(e, l.Shape)
	case lastOfShape:
		ix.removeShape(l.Shape)
	}
	return r, e
}

// findToRemove looks first where the last removal was: a GC removes at the same
// rank time after time.
func (ix *Index) findToRemove(like *record.Record) (*record.Record, int) {
	all := ix.ByID()
	if rank := ix.lastRemoval; rank < all.Len() && all.At(rank) == like {
		return like, rank
	}
	if rank := all.rankOfSame(like); rank >= 0 {
		return like, rank
	}
	return all.find(like.ID)
}

// Tidy drops the entities that linger with no rows. It must be called before the
// index is next read or frozen.
func (ix *Index) Tidy() {
	for i, e := range ix.lingering {
		// It may have been refilled, or be listed twice.
		if e.IsEmpty() && ix.EntityOf(e.base) == e {
			ix.dropEntity(e, e.base.Shape)
		}
		ix.lingering[i] = nil
	}
	ix.lingering = ix.lingering[:0]
	if cap(ix.lingering) > maxLingering {
		ix.lingering = nil
	}
}

// maxLingering is the most entities that room is kept for between commits.
const maxLingering = 1024

// IsUntidy reports whether [Index.Tidy] may have anything to do.
func (ix *Index) IsUntidy() bool { return len(ix.lingering) > 0 }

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

// dropEntity is for an entity that has lost its last row, which had a shape.
func (ix *Index) dropEntity(e *Entity, sh *record.Shape) {
	path := e.base.Entity
	ix.removeShape(sh)
	ix.byPath.Delete(path)
	ix.forgetRecent(e.base)
	ix.entities.Delete(namedEntity{path: path})
	ix.bytes -= entityBytes(path)
}

type tree = ranktree.Tree[record.Record]
