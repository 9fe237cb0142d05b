package index

import (
	"math/bits"

	"github.com/rowstore-go/rowstore/internal/record"
)

// The estimate behind [View.Bytes]. It depends on the live rows alone, never on
// how they came or on spare capacity, so it cannot drift. It has no steps: what
// irregular rows cost is charged in proportion to how many they are.
//
// Each figure is a structure's size plus its usual slack.
const (
	word = bits.UintSize / 8

	entryBytes  = word + 2 // a row in a tree
	columnBytes = 12       // its time on one timeline: 8 in a column, more in a lane that is in order

	secondTableBytes = 120 + 24*word // both tables, which may have a row each

	// A table's trees have about half a leaf of spare room, whatever their size.
	slackRows   = 56
	entrySlack  = 2 + word/2
	columnSlack = 2

	laneBytes     = 64 + 13*word
	disorderBytes = 6 + word // more for a row in a lane that is filled at random
	// One late row leaves about so many in leaves that are not full, and one odd
	// row makes so many carry marks.
	rowsDisturbed = 16

	mixBytes     = 100 + 26*word
	variantBytes = 32 + 14*word
	flagBytes    = 8 + 6*word
	markBytes    = 13 // in a leaf whose marks differ, with its share of the tally
)

// rowBytes is what a row costs wherever it is.
func rowBytes(r *record.Record, sh *record.Shape) int64 { return r.Footprint(sh) + placeBytes(sh) }

// placeBytes is what a row's places in the trees cost.
func placeBytes(sh *record.Shape) int64 {
	return int64(2*entryBytes + len(sh.Timelines)*(columnBytes-8) + sh.Words()*8)
}

// slackOf is what a row adds to a regular table that has so many others, beside its [rowBytes].
func slackOf(sh *record.Shape, others int) int64 {
	if others < slackRows {
		return int64(entrySlack+len(sh.Timelines)*columnSlack) + treeBytes(others+1) - treeBytes(others)
	}
	return 0
}

// treeBytes is what a table of so many rows costs beside them. A lone row needs none.
// The cost is spread over the next few, so that the estimate has no large step.
func treeBytes(rows int) int64 { return int64(min(max(rows-1, 0), 2)) * (28 + 10*word) }

// entityBytes covers an Entity, its layout and its places in the maps.
func entityBytes(path string) int64 { return int64(24 + 10*word + len(path)) }

// SoleBytes returns the estimate of an index that has just one row.
func SoleBytes(r *record.Record) int64 { return rowBytes(r, r.Shape()) + overheadOf(r.Layout()) }

func overheadOf(l *record.Layout) int64 {
	return slackOf(l.Shape, 0) + entityBytes(l.Entity) + l.Shape.SoleBytes()
}

// A change is what adding or removing one row did to its entity.
type change struct {
	bytes int64
	shape bool // the row was the entity's first or last of its shape
}

// sizes lets a GC know that no row is too large, without looking at any.
type sizes struct {
	rows     [64]int // by the number of bits in their [rowBytes]
	overhead int64   // the greatest [overheadOf] so far
}

// count follows a row that has come or gone. Its own bytes are among the others.
func (ix *Index) count(own, bytes int64, sign int) {
	ix.last = change{bytes: int64(sign) * bytes}
	ix.bytes += ix.last.bytes
	ix.sizes.rows[bits.Len64(uint64(own))%64] += sign
}

// countEdge follows count, if the row may have been the first or last of its entity or
// of its shape there. An entity that lingers counts as gone.
func (ix *Index) countEdge(l *record.Layout, entity, shape bool, sign int64) {
	if entity {
		ix.last.bytes += sign * entityBytes(l.Entity)
	}
	if ix.last.shape = entity || shape; ix.last.shape {
		ix.sizes.overhead = max(ix.sizes.overhead, overheadOf(l))
	}
}

// MayExceed is false if no row's [SoleBytes] are above a limit.
func (ix *Index) MayExceed(limit int64) bool {
	for n, rows := range ix.sizes.rows {
		if rows > 0 && 1<<n+ix.sizes.overhead > limit {
			return true
		}
	}
	return false
}

// bytes estimates the entity, apart from its rows' own [rowBytes] and their shapes.
func (e *Entity) bytes() int64 {
	if e.tables == nil {
		return entityBytes(e.base.Entity) + slackOf(e.base.Shape, 0)
	}
	bytes := entityBytes(e.base.Entity) + e.table.bytes()
	if e.static != nil {
		bytes += secondTableBytes + e.static.bytes()
	}
	return bytes
}

func disturbedBy(odd, rows int) int { return int(min(rowsDisturbed*int64(odd), int64(rows))) }

// bytes estimates the table, apart from its rows' own [rowBytes].
func (t *table) bytes() int64 {
	if t.more != nil {
		return t.more.bytes
	}
	rows, timelines := min(t.rows.Len(), slackRows), len(t.base.Shape.Timelines)
	return slackBytes(rows, rows*timelines, timelines)
}

func slackBytes(rows, stamps, timelines int) int64 {
	return treeBytes(rows) + int64(min(rows, slackRows)*entrySlack+min(stamps, slackRows*timelines)*columnSlack)
}

func (t *table) irregularBytes() int64 {
	c, rows := &t.more.census, t.rows.Len()
	bytes := slackBytes(rows, c.stamps, c.timelines)

	// A lone leaf is no emptier for disorder, and a row's first lane takes about what
	// its columns did.
	deep, disturbed := max(rows-slackRows/3, 0), 0
	for _, descents := range c.descents {
		if descents > 0 {
			bytes += laneBytes
			disturbed += disturbedBy(descents, deep)
		}
	}
	disturbed = min(disturbed, c.stamps) // a row is only in the lanes of its own timelines
	bytes += int64(disturbed)*disorderBytes - int64(min(disturbed, deep))*(disorderBytes-8)
	if t.more.variants == nil || t.more.variants.byShape.Len() == 1 {
		return bytes
	}
	shapes, flags := int64(t.more.variants.byShape.Len()), int64(t.more.flags.Len())
	bytes += mixBytes + shapes*variantBytes + flags*flagBytes
	bytes += min(shapes-1, int64(max(c.timelines-2, 0))) * laneBytes

	// This is about 2 for one odd row among many, and half the rows for two components in turn.
	odd := rows - int(c.squares/int64(rows))
	marked := int64(disturbedBy(odd, rows))
	inLanes := min(marked*int64(len(c.descents)), int64(disturbed))
	bytes += marked*markBytes*4/3 + max(inLanes-int64(deep)/4, 0)*markBytes
	if beyond := flags - flagsPerBank; beyond > 0 {
		bytes += beyond*laneBytes/flagsPerBank + marked*beyond/flags*(entryBytes+columnBytes)
	}
	return bytes
}
