package rowstore

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/packed"
)

var hashSeed = maphash.MakeSeed()

// A shape is what rows have in common apart from their entity: timelines,
// components, types, and where a [record] keeps each. It is immutable. Equal
// shapes are usually one pointer, but only their keys decide.
type shape struct {
	timelines []Timeline // by name
	slots     []slot     // by name
	ends      int        // the offset of the varying cells' ends
	size      int        // the offset of the varying cells
	clears    bool       // some cell is cleared
	rowBytes  int64      // see [record.footprint]; 0 if it varies
	key       string
	digest    uint64 // of key
	err       error  // if set, the row is malformed and has no stamps or cells
}

// A slot is a cell's place in a record.
type slot struct {
	*column
	offset int // of the value or, in a varying cell, of its end
	size   int // 0 if cleared
}

const varying = -1

func (s *slot) cleared() bool { return s.size == 0 }

// slotSize returns the size of the slot that holds c.
func slotSize(c *Cell) int {
	switch c.n {
	case 0:
		return 0
	case 1:
		return c.col.typ.FixedSize()
	}
	return varying
}

// newShape describes stamps and cells that are valid and sorted.
func newShape(at TimePoint, cells []Cell) *shape {
	sh := &shape{timelines: make([]Timeline, len(at)), slots: make([]slot, len(cells)), size: 8 * len(at)}
	key := binary.AppendUvarint(make([]byte, 0, 256), uint64(len(at)))
	field := func(s string) { key = append(binary.AppendUvarint(key, uint64(len(s))), s...) }
	for i, s := range at {
		sh.timelines[i] = s.Timeline
		field(s.Timeline.Name())
		key = append(key, byte(s.Timeline.Kind()))
	}
	for i := range cells {
		s := slot{cells[i].col, sh.size, slotSize(&cells[i])}
		sh.slots[i] = s
		sh.size += max(s.size, 0)
		field(string(s.name))
		if key = binary.AppendVarint(key, int64(s.size)); s.cleared() {
			sh.clears = true
		} else {
			field(s.typ.Descriptor())
		}
	}
	sh.ends = sh.size
	for i := range sh.slots {
		if s := &sh.slots[i]; s.size == varying {
			s.offset = sh.size
			sh.size += endSize
		}
	}
	if !sh.varies() {
		sh.rowBytes = int64(packed.Footprint[record](sh.size))
	}
	sh.key = string(key)
	sh.digest = maphash.String(hashSeed, sh.key)
	return sh
}

func (sh *shape) equal(o *shape) bool { return sh == o || sh.key == o.key }
func (sh *shape) isStatic() bool      { return len(sh.timelines) == 0 }
func (sh *shape) varies() bool        { return sh.size > sh.ends }

// timeline returns the index of tl, or -1.
func (sh *shape) timeline(tl Timeline) int { return slices.Index(sh.timelines, tl) }

// slot returns a component's slot, or nil.
func (sh *shape) slot(name ComponentName) *slot {
	if len(sh.slots) > fewNames {
		i, ok := slices.BinarySearchFunc(sh.slots, name, func(s slot, name ComponentName) int {
			return strings.Compare(string(s.name), string(name))
		})
		if !ok {
			return nil
		}
		return &sh.slots[i]
	}
	for i := range sh.slots {
		if sh.slots[i].name == name {
			return &sh.slots[i]
		}
	}
	return nil
}

// fewNames is the most for which testing each for equality beats bisection.
const fewNames = 16
