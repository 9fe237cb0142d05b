package rowstore

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore/internal/packed"
)

// A recipe turns stamps and cells, in the order that some caller gives them,
// into a record. Callers repeat themselves, so most rows are built from a cached
// recipe, with no names checked, compared or sorted. It is immutable.
type recipe struct {
	hash    uint64 // see [hashArguments]
	shape   *shape
	stamps  []stampPlace // in the caller's order
	slots   []slot       // in the caller's order
	varying []int        // the caller's varying cells, in the record's order
}

type stampPlace struct {
	timeline Timeline
	index    int
}

// hashArguments is false if a cell is bad.
func hashArguments(at TimePoint, cells []Cell) (h uint64, ok bool) {
	for i := range at {
		h = bits.RotateLeft64(h, 5) + at[i].Timeline.hash()
	}
	for i := range cells {
		c := &cells[i]
		if c.col == nil || c.col.err != nil {
			return 0, false
		}
		h = bits.RotateLeft64(h, 5) + c.col.hash + uint64(min(c.n, 2))
	}
	return h, true
}

// recipeFor returns the recipe of good cells, or what is wrong with the names.
func recipeFor(at TimePoint, cells []Cell) (*recipe, error) {
	if rc := cachedRecipe(at, cells); rc != nil {
		return rc, nil
	}
	sh, err := shapeFor(at, cells)
	if err != nil {
		return nil, err
	}
	rc := &recipe{shape: sh, stamps: make([]stampPlace, len(at)), slots: make([]slot, len(cells))}
	rc.hash, _ = hashArguments(at, cells)
	for i, s := range at {
		rc.stamps[i] = stampPlace{s.Timeline, sh.timeline(s.Timeline)}
	}
	for i := range cells {
		s := sh.slot(cells[i].col.name)
		if rc.slots[i] = (slot{cells[i].col, s.offset, s.size}); s.size == varying {
			rc.varying = append(rc.varying, i)
		}
	}
	slices.SortFunc(rc.varying, func(i, j int) int { return rc.slots[i].offset - rc.slots[j].offset })
	cacheRecipe(rc)
	return rc, nil
}

// shapeFor shares one shape among all orders of the same stamps and cells, by
// taking it from the recipe of the sorted order.
func shapeFor(at TimePoint, cells []Cell) (*shape, error) {
	if slices.IsSortedFunc(at, compareStamps) && slices.IsSortedFunc(cells, compareCells) {
		if err := checkShape(at, cells); err != nil {
			return nil, err
		}
		return newShape(at, cells), nil
	}
	at, cells = slices.Clone(at), slices.Clone(cells)
	slices.SortFunc(at, compareStamps)
	slices.SortFunc(cells, compareCells)
	sorted, err := recipeFor(at, cells)
	if err != nil {
		return nil, err
	}
	return sorted.shape, nil
}

func compareStamps(a, b Stamp) int { return compareTimelines(a.Timeline, b.Timeline) }
func compareCells(a, b Cell) int   { return strings.Compare(string(a.col.name), string(b.col.name)) }

// takes reports whether the recipe is for these stamps and cells.
func (rc *recipe) takes(at TimePoint, cells []Cell) bool {
	stamps, slots := rc.stamps, rc.slots
	if len(at) != len(stamps) || len(cells) != len(slots) {
		return false
	}
	for i := range at {
		if at[i].Timeline != stamps[i].timeline {
			return false
		}
	}
	for i := range cells { // the usual case calls nothing, so it stays in registers
		if c, s := &cells[i], &slots[i]; c.col != s.column || c.n != 1 || s.size <= 0 {
			return fit(cells[i:], slots[i:])
		}
	}
	return true
}

func fit(cells []Cell, slots []slot) bool {
	for i := range cells {
		c, s := &cells[i], &slots[i]
		if !c.col.equal(s.column) || c.col.err != nil || slotSize(c) != s.size {
			return false
		}
	}
	return true
}

// build returns a record of the stamps and cells that the recipe takes, or nil
// if their values are past the limit.
func (rc *recipe) build(l *layout, id RowID, at TimePoint, cells []Cell) *record {
	size, values := rc.shape.size, rc.shape.ends-8*len(at)
	for _, i := range rc.varying {
		n := len(cells[i].bytes())
		size += (bits.Len32(cells[i].n)+6)/7 + n
		values += n
	}
	if values > maxValueBytes {
		return nil
	}
	r := newRecord(l, id, size)
	for i, s := range rc.stamps[:len(at)] {
		packed.SetWord(r, s.index, at[i].Time)
	}
	for i, s := range rc.slots[:len(cells)] {
		if c := &cells[i]; s.size >= 8 && s.size <= 16 && c.ext == nil {
			packed.SetSmall(r, s.offset, &c.inline, s.size)
		} else if s.size > 0 {
			copy(packed.Bytes(r, s.offset, s.size), c.bytes())
		}
	}
	if rc.varying != nil {
		rc.packVarying(packed.Bytes(r, 0, size), cells)
	}
	return r
}

func (rc *recipe) packVarying(data []byte, cells []Cell) {
	end := rc.shape.size
	for _, i := range rc.varying {
		end += binary.PutUvarint(data[end:], uint64(cells[i].n))
		end += copy(data[end:], cells[i].bytes())
		binary.LittleEndian.PutUint32(data[rc.slots[i].offset:], uint32(end))
	}
}
