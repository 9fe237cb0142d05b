package index

import (
	"errors"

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
	untidy      []*Entity // see [Index.Tidy]
	spare       *tables   // empty; an update gives a lone row a second only for a moment
	lastRemoval int       // its rank by id
	usualRank   int       // the last at which two removals in a row were made
	last        change    // see [Share.Count]
	sizes       sizes
}

// New returns an empty index.
func New() *Index {
	return &Index{recent: make(recentEntities, 1), View: View{byPath: new(shrinkmap.Map[string, *Entity])}}
}

// Freeze returns a view that later changes leave alone, in O(1).
func (ix *Index) Freeze() View {
	ix.epoch++
	return View{rows: tree{View: ix.rows.Lend()}, entities: ranktree.Tree[Entity]{View: ix.entities.Lend()}, schema: ix.schema, bytes: ix.bytes}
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
	return e != nil && e.epoch == ix.epoch && e.lone == nil && (e.base == l || e.base.Shape == l.Shape) && !e.isMixed() && !e.IsEmpty()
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
		if e != nil {
			e = ix.EntityOf(l) // addShape may have tidied it into another form
		}
	}

	// Nothing can fail from here on.
	own := rowBytes(r, l.Shape)
	if e == nil {
		e = ix.newEntity(r, l)
		ix.count(own, own+slackOf(l.Shape, 0), +1)
	} else {
		e = ix.own(e)
		ix.count(own, own+e.add(r, l, own, rank == ix.rows.Len()), +1)
	}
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
	if rank == ix.lastRemoval {
		ix.usualRank = rank
	}
	ix.lastRemoval = rank

	l := r.Layout()
	e, own := ix.EntityOf(l), rowBytes(r, l.Shape)
	if ix.isPlain(e, l) && e.more == nil && e.rows.Len() > 2 && e.rows.First() == r {
		// Most rows are the oldest of a regular entity.
		e.rows.Remove(0)
		e.rowBytes -= own
		ix.count(own, own+slackOf(l.Shape, e.rows.Len()), -1)
		return r, e
	}
	if e.tables == nil && !linger {
		ix.count(own, own+slackOf(l.Shape, 0), -1)
		ix.countEdge(l, true, true, -1)
		ix.dropEntity(e, l.Shape)
		return r, gone
	}
	e = ix.own(e)
	freed, lastOfShape := e.remove(r, l.Shape, own)
	ix.count(own, own+freed, -1)
	ix.countEdge(l, e.IsEmpty(), lastOfShape, -1)
	if e.lone == nil && e.len() <= 1 {
		ix.untidy = append(ix.untidy, e)
	}
	switch {
	case e.IsEmpty() && (!linger || e.base.Shape != l.Shape):
		ix.dropEntity(e, l.Shape)
	case lastOfShape && !e.IsEmpty():
		ix.removeShape(l.Shape)
	}
	return r, e
}

// gone stands for any entity that has lost its lone row.
var gone = &Entity{tables: new(tables)}

// findToRemove looks first at the usual rank, because most GCs remove at the same
// rank time after time.
func (ix *Index) findToRemove(like *record.Record) (*record.Record, int) {
	all := ix.ByID()
	if rank := ix.usualRank; rank < all.Len() && all.At(rank) == like {
		return like, rank
	}
	if rank := all.rankOfSame(like); rank >= 0 {
		return like, rank
	}
	return all.find(like.ID)
}

// Tidy drops the entities that linger with no rows, and gives the others the form that
// suits them. It must be called before the index is next read or frozen.
func (ix *Index) Tidy() {
	for i, e := range ix.untidy {
		// It may have been replaced, or be listed twice.
		if e.tables != nil && ix.EntityOf(e.base) == e {
			ix.tidy(e)
		}
		ix.untidy[i] = nil
	}
	ix.untidy = ix.untidy[:0]
	if cap(ix.untidy) > maxUntidy {
		ix.untidy = nil
	}
}

func (ix *Index) tidy(e *Entity) {
	switch rows := e.len(); {
	case rows == 0:
		ix.dropEntity(e, e.base.Shape)
	case rows == 1 && e.lone != nil && e.epoch == ix.epoch:
		e.lone, ix.spare, e.tables = e.rows.First(), e.tables, nil
		ix.spare.base = nil
		ix.spare.rows.Reset(ix.spare.rows.Width())
	case rows == 1:
		ix.setEntity(&Entity{base: e.base, lone: e.rows.First(), epoch: ix.epoch})
	case rows == 2 && e.lone != nil && e.epoch == ix.epoch:
		e.lone = e.rows.First() // an update's old row goes in the next commit, so wait for that
	case e.lone != nil:
		ix.setEntity(e.copy(ix.epoch))
	}
}

// maxUntidy is the most entities that room is kept for between commits.
const maxUntidy = 1024

// IsUntidy reports whether [Index.Tidy] may have anything to do.
func (ix *Index) IsUntidy() bool { return len(ix.untidy) > 0 }

func (ix *Index) newEntity(r *record.Record, l *record.Layout) *Entity {
	e := &Entity{base: l, lone: r, epoch: ix.epoch}
	ix.setEntity(e)
	ix.bytes += entityBytes(l.Entity)
	return e
}

// own returns an entity in a form that has tables and can be changed in place.
func (ix *Index) own(e *Entity) *Entity {
	if e.epoch != ix.epoch {
		e = e.copy(ix.epoch)
		ix.setEntity(e)
	}
	if e.tables == nil {
		if e.tables, ix.spare = ix.spare, nil; e.tables == nil {
			e.tables = new(tables)
		}
		e.hold(e)
	}
	if e.lone != nil {
		ix.untidy = append(ix.untidy, e)
	}
	return e
}

func (ix *Index) setEntity(e *Entity) {
	path, before := e.base.Entity, ix.byPath.Len()
	ix.byPath.Set(path, e)
	ix.forgetRecent(e.base)
	if rank := ix.rankOf(path); ix.byPath.Len() > before {
		ix.entities.Insert(rank, e, nil, 0)
	} else {
		ix.entities.Replace(rank, e)
	}
}

// dropEntity is for an entity that has lost its last row, which had a shape.
func (ix *Index) dropEntity(e *Entity, sh *record.Shape) {
	path := e.base.Entity
	ix.removeShape(sh)
	ix.byPath.Delete(path)
	ix.forgetRecent(e.base)
	ix.entities.Remove(ix.entities.RankOf(e, func(o *Entity) bool { return o.base.Entity < path }))
	ix.bytes -= entityBytes(path)
}

type tree = ranktree.Tree[record.Record]
