package record

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/intern"
	"github.com/rowstore-go/rowstore/internal/packed"
)

// A Shape is what rows have in common apart from their entity: timelines,
// components, and where a [Record] keeps each.
type Shape struct {
	Timelines []Timeline // by name
	Slots     []Slot     // by name
	// Number, if the shape has timelines, is its first slot that holds one bool or
	// real number; or nil. That value comes straight after the times.
	Number *Slot
	Err    error // if set, the row is malformed and has no stamps or cells

	hash      uint64
	soleBytes int64
	ends      int32 // the offset of the varying cells' ends
	size      int32 // the offset of the varying cells
	footprint int32 // see [Record.Footprint]; 0 if it varies
	clears    bool
}

// A Slot is a cell's place in a record.
type Slot struct {
	*Component
	offset int32 // of the value or, in a varying cell, of its end
	size   int32 // 0 if cleared
}

const varying = -1

// IsCleared reports whether the slot's cells have no values.
func (s *Slot) IsCleared() bool { return s.size == 0 }

// Varies reports whether the slot's cells are other than cleared or one value of
// a fixed size.
func (s *Slot) Varies() bool { return s.size == varying }

func (s Slot) holdsNumber() bool { return s.size > 0 && s.Type.Kind().IsNumber() }

// slotSize returns the size of the slot that holds c.
func slotSize(c *Cell) int32 {
	switch c.n {
	case 0:
		return 0
	case 1:
		return int32(c.component.Type.FixedSize())
	}
	return varying
}

var shapes intern.Table[Shape]

// shapeOf returns the shape of timelines and slots that are valid and sorted. It
// may keep both, and sets the slots' offsets.
func shapeOf(timelines []Timeline, slots []Slot) *Shape {
	sh := &Shape{Timelines: timelines, Slots: slots, size: int32(8 * len(timelines))}
	sh.soleBytes = sh.bytes()
	for _, tl := range timelines {
		sh.soleBytes += tl.bytes()
		sh.hash = mix(sh.hash, tl.info().hash)
	}
	if i := slices.IndexFunc(slots, Slot.holdsNumber); i >= 0 && !sh.IsStatic() {
		sh.Number = &slots[i]
		sh.place(sh.Number)
	}
	for i := range slots {
		s := &slots[i]
		sh.hash = mix(sh.hash, s.hash+uint64(s.size)*0x9e3779b97f4a7c15)
		sh.soleBytes += s.bytes()
		sh.clears = sh.clears || s.IsCleared()
		if s != sh.Number {
			sh.place(s)
		}
	}
	sh.ends = sh.size
	for i := range slots {
		if s := &slots[i]; s.Varies() {
			s.offset = sh.size
			sh.size += endSize
		}
	}
	if !sh.varies() {
		sh.footprint = int32(packed.Footprint[Record](int(sh.size)))
	}
	equal := func(o *Shape) bool { return slices.Equal(o.Timelines, timelines) && slices.Equal(o.Slots, slots) }
	return shapes.Add(sh.hash, equal, sh)
}

func (sh *Shape) place(s *Slot) {
	s.offset = sh.size
	sh.size += max(s.size, 0)
}

// SlotsHash returns a hash that shapes share if they differ only in their timelines,
// and otherwise only by a chance too small to matter.
func (sh *Shape) SlotsHash() (hash uint64) {
	for _, s := range sh.Slots {
		hash = maphash.Comparable(hashSeed, [3]uint64{hash, s.hash, uint64(s.size)})
	}
	return hash
}

// IsStatic reports whether the shape has no timeline.
func (sh *Shape) IsStatic() bool { return len(sh.Timelines) == 0 }

// Words returns the length of [Record.Words].
func (sh *Shape) Words() int {
	if sh.Number != nil {
		return len(sh.Timelines) + 1
	}
	return len(sh.Timelines)
}

// Clears reports whether any of the shape's cells is cleared.
func (sh *Shape) Clears() bool { return sh.clears }

// FixedFootprint returns the [Record.Footprint] of every row of the shape, unless that varies.
func (sh *Shape) FixedFootprint() (int64, bool) { return int64(sh.footprint), sh.footprint != 0 }

func (sh *Shape) varies() bool { return sh.size > sh.ends }

// Timeline returns the index of tl, or -1.
func (sh *Shape) Timeline(tl Timeline) int { return slices.Index(sh.Timelines, tl) }

// HasValue reports whether the shape has a component that it does not clear.
func (sh *Shape) HasValue(name string) bool {
	s := sh.Slot(name)
	return s != nil && !s.IsCleared()
}

// fewNames is the most for which testing each for equality beats bisection.
const fewNames = 16

// Slot returns a component's slot, or nil.
func (sh *Shape) Slot(name string) *Slot {
	if len(sh.Slots) > fewNames {
		i, ok := slices.BinarySearchFunc(sh.Slots, name, func(s Slot, name string) int { return strings.Compare(s.Name, name) })
		if !ok {
			return nil
		}
		return &sh.Slots[i]
	}
	for i := range sh.Slots {
		if sh.Slots[i].Name == name {
			return &sh.Slots[i]
		}
	}
	return nil
}
