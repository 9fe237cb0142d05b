package rowstore

import (
	"cmp"
	"encoding/binary"

	"github.com/rowstore-go/rowstore/internal/packed"
)

// A record is a row in memory: one allocation, with one pointer in it.
//
//	layout | id | a time per timeline | fixed cells | ends | varying cells
//
// A fixed cell is one value of a fixed-size type, at an offset that the shape
// knows. Any other cell is varying: a uvarint count and then its values, ending
// where its uint32 among the ends says. A cleared cell takes no space.
type record struct {
	// A store may replace the layout with an equal one of its own, so that its
	// rows share one however the cache has fared. Nothing else ever changes.
	layoutRef packed.Pointer[layout]
	id        RowID
}

const endSize = 4

func newRecord(l *layout, id RowID, size int) *record {
	r := packed.New[record](size)
	r.layoutRef.Init(l)
	r.id = id
	return r
}

func (r *record) layout() *layout { return r.layoutRef.Load() }
func (r *record) shape() *shape   { return r.layoutRef.Load().shape }
func (r *record) row() Row        { return Row{rec: r} }

// times returns a time for each of the shape's timelines.
func (r *record) times(sh *shape) []int64 { return packed.Words(r, len(sh.timelines)) }

func (r *record) time(tl Timeline) (int64, bool) {
	sh := r.shape()
	if i := sh.timeline(tl); i >= 0 {
		return r.times(sh)[i], true
	}
	return 0, false
}

func (r *record) end(offset int) int {
	return int(binary.LittleEndian.Uint32(packed.Bytes(r, offset, endSize)))
}

// size returns the length of the data that follows the id.
func (r *record) size(sh *shape) int {
	if sh.varies() {
		return r.end(sh.size - endSize)
	}
	return sh.size
}

func (r *record) data(sh *shape) []byte { return packed.Bytes(r, 0, r.size(sh)) }

// footprint returns the heap that the record takes.
func (r *record) footprint(sh *shape) int64 {
	if sh.rowBytes != 0 {
		return sh.rowBytes
	}
	return int64(packed.Footprint[record](r.size(sh)))
}

// values returns the number of values in a slot, and their encoding.
func (r *record) values(sh *shape, s *slot) (n uint32, data []byte) {
	if s.size != varying {
		return uint32(min(s.size, 1)), packed.Bytes(r, s.offset, s.size)
	}
	start := sh.size
	if s.offset > sh.ends {
		start = r.end(s.offset - endSize)
	}
	data = packed.Bytes(r, start, r.end(s.offset)-start)
	count, used := binary.Uvarint(data)
	return uint32(count), data[used:]
}

func (r *record) cell(sh *shape, s *slot) Cell {
	n, data := r.values(sh, s)
	return Cell{col: s.column, n: n, ext: data}
}

// clears reports whether the row's cell for a component that it has is cleared.
func (r *record) clears(name ComponentName) bool {
	sh := r.shape()
	return sh.clears && sh.slot(name).cleared()
}

// A position is a row's place on a timeline. In id order the time is 0.
type position struct {
	time int64
	id   RowID
}

func (r *record) position(tl Timeline) position {
	t, _ := r.time(tl)
	return position{t, r.id}
}

func (p position) compare(o position) int {
	if p.time != o.time {
		return cmp.Compare(p.time, o.time)
	}
	return p.id.Compare(o.id)
}
