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
	stamps  []uint16 // for each of the caller's stamps, its index in the shape
	cells   []uint16 // likewise
	varying []uint16 // the caller's varying cells, in the shape's order
}

// mix adds a hash to that of a list.
func mix(list, next uint64) uint64 { return (bits.RotateLeft64(list, 29) + next) * 0x9e3779b97f4a7c15 }

// hashArguments is false if one of the cells is the zero Cell.
func hashArguments(at []Stamp, cells []Cell) (hash uint64, ok bool) {
	for i := range at {
		hash = mix(hash, at[i].Timeline.info().hash)
	}
	for i := range cells {
		c := &cells[i]
		if c.component == nil {
			return 0, false
		}
		hash = mix(hash, c.component.hash+uint64(min(c.n, 2)))
	}
	return hash, true
}

// newRecipe returns the recipe of good cells, or what is wrong with the names.
func newRecipe(at []Stamp, cells []Cell) (*recipe, error) {
	rc := &recipe{stamps: make([]uint16, len(at)), cells: make([]uint16, len(cells))}
	rc.hash, _ = hashArguments(at, cells)

	timelines := make([]Timeline, len(at))
	for i, given := range sortedOrder(len(at), func(a, b uint16) int { return at[a].Timeline.Compare(at[b].Timeline) }) {
		timelines[i], rc.stamps[given] = at[given].Timeline, uint16(i)
	}
	slots := make([]Slot, len(cells))
	byName := func(a, b uint16) int { return strings.Compare(cells[a].component.Name, cells[b].component.Name) }
	for i, given := range sortedOrder(len(cells), byName) {
		slots[i], rc.cells[given] = Slot{Component: cells[given].component, size: slotSize(&cells[given])}, uint16(i)
		if slots[i].Varies() {
			rc.varying = append(rc.varying, given)
		}
	}
	if err := checkNames(timelines, slots); err != nil {
		return nil, err
	}
	rc.shape = shapeOf(timelines, slots)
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
	if len(at) != len(rc.stamps) || len(cells) != len(rc.cells) {
		return false
	}
	timelines, slots := rc.shape.Timelines, rc.shape.Slots
	for i, place := range rc.stamps {
		if at[i].Timeline != timelines[place] {
			return false
		}
	}
	for i, place := range rc.cells {
		c, s := &cells[i], &slots[place]
		if c.component != s.Component || slotSize(c) != s.size {
			return false
		}
	}
	return true
}

// build returns a record of the stamps and cells that the recipe takes, or nil
// if their values are past the limit.
func (rc *recipe) build(l *Layout, id ID, at []Stamp, cells []Cell) *Record {
	sh := rc.shape
	size, values := int(sh.size), int(sh.ends)-8*len(at)
	for _, i := range rc.varying {
		n := len(cells[i].Bytes())
		size += (bits.Len32(cells[i].n)+6)/7 + n
		values += n
		if values > MaxValueBytes {
			return nil
		}
	}
	r := allocate(l, id, size)
	for i, place := range rc.stamps {
		packed.SetWord(r, int(place), at[i].Time)
	}
	for i, place := range rc.cells {
		switch c, s := &cells[i], &sh.Slots[place]; {
		case s.size >= 8 && s.size <= 16 && c.ext == nil:
			packed.SetSmall(r, int(s.offset), &c.inline, int(s.size))
		case s.size > 0:
			copy(r.fixed(s), c.Bytes())
		}
	}
	if rc.varying != nil {
		rc.packVarying(packed.Bytes(r, 0, size), cells)
	}
	return r
}

func (rc *recipe) packVarying(data []byte, cells []Cell) {
	end := int(rc.shape.size)
	for _, i := range rc.varying {
		end += binary.PutUvarint(data[end:], uint64(cells[i].n))
		end += copy(data[end:], cells[i].Bytes())
		binary.LittleEndian.PutUint32(data[rc.shape.Slots[rc.cells[i]].offset:], uint32(end))
	}
}
