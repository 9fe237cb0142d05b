// Package commitlog is a list of commits in memory, which one writer appends to and any
// number of cursors read. Nothing but the cursors keeps it alive.
//
// An event is as large as a small row, so the list is packed. A row takes a pointer and
// about a byte, and a commit takes about a byte for each way in which it is unlike the last.
package commitlog

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A Position is a place between two commits of a store.
type Position struct{ History, Event uint64 }

// A Head is all of a commit but its events.
type Head struct {
	Before, After     Position
	Inserts, Removals uint64 // the store's generation after it
}

// An Event is a row's addition or removal.
type Event struct {
	ID      uint64
	Row     *record.Record
	Removed bool
}

// A Commit has all or some of a commit's events. It never changes.
type Commit struct {
	Head
	Rows  []*record.Record
	marks []byte // for each row, a varint: twice the step to its event's id, plus 1 for a removal
}

// Events yields the events in order.
func (c *Commit) Events(yield func(Event) bool) {
	id, marks := c.Before.Event, c.marks
	for _, r := range c.Rows {
		mark, size := binary.Uvarint(marks)
		id, marks = id+mark>>1, marks[size:]
		if !yield(Event{id, r, mark&1 != 0}) {
			return
		}
	}
}

// chunkBytes is the size of rows that fills a chunk. A log holds on to less than that once
// its cursors have caught up.
const chunkBytes = 4 << 10

// A chunk is some whole commits. It is only ever appended to.
type chunk struct {
	steps    []byte // for each commit, varints: a mask of the fields unlike the last step's, and those fields
	rows     []*record.Record
	marks    []byte
	rowBytes int64
	next     atomic.Pointer[chunk] // set once this one is full
}

// A step is what a commit adds to a cursor.
type step [fields]uint64

// The first seven fields change most often, and their mask takes one byte.
const (
	inserts = iota
	removals
	events
	rows
	rowBytes
	nameBytes
	skippedEvents // between the last commit and this one
	markBytes
	skippedHistory // the bits that flip between the last commit and this one
	history        // and those that flip in this one
	fields
)

// A Size is a sum over some rows.
type Size struct {
	Rows  int64 // of [record.Record.Footprint]
	Names int64 // of [record.Layout.SoleBytes], which counts a shared name again for each row
}

// A Cursor is a place between two commits of a log. A copy moves on its own.
//
// A cursor must not be moved while [Cursor.Append] runs, unless it [Cursor.IsWellBehind].
type Cursor struct {
	Passed Size // of all the commits before it

	chunk           *chunk
	step, row, mark int // indexes in the chunk
	lastStep        step
	last            Head
}

// New returns the end of an empty log.
func New() Cursor { return Cursor{chunk: new(chunk)} }

// Append adds a commit of n events at the end of a log, moves past it and returns its rows.
func (at *Cursor) Append(h Head, n int, event func(i int) Event) []*record.Record {
	k, last := at.chunk, &at.last
	s := step{
		inserts: h.Inserts - last.Inserts, removals: h.Removals - last.Removals, rows: uint64(n),
		skippedEvents: h.Before.Event - last.After.Event, events: h.After.Event - h.Before.Event,
		skippedHistory: h.Before.History ^ last.After.History, history: h.After.History ^ h.Before.History,
	}
	id := h.Before.Event
	for i := range n {
		e := event(i)
		l, mark := e.Row.Layout(), (e.ID-id)<<1
		if id = e.ID; e.Removed {
			mark |= 1
		}
		k.rows, k.marks = append(k.rows, e.Row), binary.AppendUvarint(k.marks, mark)
		s[rowBytes] += uint64(e.Row.Footprint(l.Shape))
		s[nameBytes] += uint64(l.SoleBytes())
	}
	s[markBytes] = uint64(len(k.marks) - at.mark)

	var mask uint64
	for i := range s {
		if s[i] != at.lastStep[i] {
			mask |= 1 << i
		}
	}
	for k.steps = binary.AppendUvarint(k.steps, mask); mask != 0; mask &= mask - 1 {
		k.steps = binary.AppendUvarint(k.steps, s[bits.TrailingZeros64(mask)])
	}
	if k.rowBytes += int64(s[rowBytes]); k.rowBytes >= chunkBytes {
		// The next chunk is likely to be like this one, unless one commit filled it.
		n := min(len(k.rows), chunkBytes/32)
		k.next.Store(&chunk{steps: make([]byte, 0, len(k.steps)), rows: make([]*record.Record, 0, n), marks: make([]byte, 0, n)})
	}
	return at.Next().Rows
}

// IsWellBehind reports whether the next commit is in a part of the log that no longer changes.
func (at *Cursor) IsWellBehind() bool { return at.chunk.next.Load() != nil }

// Next moves the cursor over a commit, which must be there, and returns it.
func (at *Cursor) Next() Commit {
	k, s, h := at.chunk, &at.lastStep, &at.last
	for mask := at.uvarint(); mask != 0; mask &= mask - 1 {
		s[bits.TrailingZeros64(mask)] = at.uvarint()
	}
	h.Before = Position{h.After.History ^ s[skippedHistory], h.After.Event + s[skippedEvents]}
	h.After = Position{h.Before.History ^ s[history], h.Before.Event + s[events]}
	h.Inserts += s[inserts]
	h.Removals += s[removals]
	at.Passed.Rows += int64(s[rowBytes])
	at.Passed.Names += int64(s[nameBytes])

	row, mark := at.row, at.mark
	at.row, at.mark = row+int(s[rows]), mark+int(s[markBytes])
	c := Commit{*h, k.rows[row:at.row], k.marks[mark:at.mark]}
	if next := k.next.Load(); next != nil && at.row == len(k.rows) {
		at.chunk, at.step, at.row, at.mark = next, 0, 0, 0
	}
	return c
}

func (at *Cursor) uvarint() uint64 {
	n, size := binary.Uvarint(at.chunk.steps[at.step:])
	at.step += size
	return n
}
