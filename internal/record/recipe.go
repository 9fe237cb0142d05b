package record

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/packed"
)

// A recipe turns stamps and cells, in the order that some caller gives them,
// into a record. Callers repeat themselves, so most rows are built from a cached
// recipe, with no names checked, compared or sorted.
type recipe struct {
	hash    uint64 // see [hashArguments]
	shape   *Shape
	stamps  []stampPlace // in the caller's order
	slots   []Slot       // in the caller's order
	varying []uint16     // the caller's varying cells, in the shape's order
}

type stampPlace struct {
	timeline Timeline
	index    int
}

// mix adds a hash, whose bits are all well mixed, to that of a list.
func mix(list, next uint64) uint64 { return bits.RotateLeft64(list, 7) + next }

// hashArguments is false if one of the cells or stamps is zero.
func hashArguments(at []Stamp, cells []Cell) (hash uint64, ok bool) {
	for i := range at {
		if at[i].Timeline.IsZero() {
			return 0, false
		}
		hash = mix(hash, at[i].Timeline.h.Value().hash)
	}
	for i := range cells {
		c := &cells[i]
		if c.component == nil {
			return 0, false
		}
		hash = mix(hash, c.component.hash<<min(c.n, 2))
	}
	return hash, true
}

// newRecipe returns the recipe of good cells, or what is wrong with the names.
func newRecipe(hash uint64, at []Stamp, cells []Cell) (*recipe, error) {
	rc := &recipe{hash: hash, stamps: make([]stampPlace, len(at))}

	timelines := make([]Timeline, len(at))
	for i, given := range sortedOrder(len(at), func(a, b uint16) int { return at[a].Timeline.Compare(at[b].Timeline) }) {
		timelines[i] = at[given].Timeline
		rc.stamps[given] = stampPlace{timelines[i], i}
	}
	slots := make([]Slot, len(cells))
	order := sortedOrder(len(cells), func(a, b uint16) int { return strings.Compare(cells[a].component.Name, cells[b].component.Name) })
	for i, given := range order {
		slots[i] = Slot{Component: cells[given].component, size: slotSize(&cells[given])}
		if slots[i].Varies() {
			rc.varying = append(rc.varying, given)
		}
	}
	if err := checkNames(timelines, slots); err != nil {
		return nil, err
	}

	rc.shape = shapeOf(timelines, slots)
	rc.slots = rc.shape.Slots
	if !slices.IsSorted(order) {
		rc.slots = make([]Slot, len(cells))
		for i, given := range order {
			rc.slots[given] = rc.shape.Slots[i]
		}
	}
	return rc, nil
}

// sortedOrder returns the indexes up to n, sorted.
func sortedOrder(n int, compare func(a, b uint16) int) []uint16 {
	order := make([]uint16, n)
	for i := range order {
		order[i] = uint16(i)
	}
	slices.SortFunc(order, compare)
	return order
}

// takes reports whether the recipe is for these stamps and cells.
func (rc *recipe) takes(at []Stamp, cells []Cell) bool {
	stamps, slots := rc.stamps, rc.slots
	if len(at) != len(stamps) || len(cells) != len(slots) {
		return false
	}
	for i := range at {
		if at[i].Timeline != stamps[i].timeline {
			return false
		}
	}
	for i := range cells {
		c, s := &cells[i], &slots[i]
		if c.component != s.Component || (c.n != 1 || s.size <= 0) && slotSize(c) != s.size {
			return false
		}
	}
	return true
}

// build returns a record of the stamps and cells that the recipe takes, or nil
// if their values are past the limit.
func (rc *recipe) build(l *Layout, id ID, at []Stamp, cells []Cell) *Record {
	size := int(rc.shape.size)
	if rc.varying != nil {
		size = rc.sizeOf(cells)
		if size < 0 {
			return nil
		}
	}
	r := allocate(l, id, size)
	for i, s := range rc.stamps[:len(at)] {
		packed.SetWord(r, s.index, at[i].Time)
	}
	for i, s := range rc.slots[:len(cells)] {
		if c := &cells[i]; s.size >= 8 && s.size <= 16 && c.ext == nil {
			packed.SetSmall(r, int(s.offset), &c.inline, int(s.size))
		} else if s.size > 0 {
			copy(r.fixed(&s), c.Bytes())
		}
	}
	if rc.varying != nil {
		rc.packVarying(packed.Bytes(r, 0, size), cells)
	}
	return r
}

// sizeOf returns the size of a record with varying cells, or -1 if their values
// are past the limit.
func (rc *recipe) sizeOf(cells []Cell) int {
	size, values := int(rc.shape.size), int(rc.shape.ends)-8*len(rc.stamps)
	for _, i := range rc.varying {
		n := len(cells[i].Bytes())
		size += (bits.Len32(cells[i].n)+6)/7 + n
		values += n
		if values > MaxValueBytes {
			return -1
		}
	}
	return size
}

func (rc *recipe) packVarying(data []byte, cells []Cell) {
	end := int(rc.shape.size)
	for _, i := range rc.varying {
		end += binary.PutUvarint(data[end:], uint64(cells[i].n))
		end += copy(data[end:], cells[i].Bytes())
		binary.LittleEndian.PutUint32(data[rc.slots[i].offset:], uint32(end))
	}
}
