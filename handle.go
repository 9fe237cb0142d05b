package rowstore

import (
	"unsafe"

	"github.com/rowstore-go/rowstore/internal/record"
)

// The public types are thin handles on those of internal/record. A Stamp, a Cell
// and a Row have just the layout of theirs, so slices of them cross with no copy.
// These fail to compile if the sizes part.
var (
	_ [unsafe.Sizeof(record.Stamp{})]byte   = [unsafe.Sizeof(Stamp{})]byte{}
	_ [unsafe.Sizeof(record.Cell{})]byte    = [unsafe.Sizeof(Cell{})]byte{}
	_ [unsafe.Sizeof(&record.Record{})]byte = [unsafe.Sizeof(Row{})]byte{}
)

func outerRows(rows []*record.Record) []Row { return *(*[]Row)(unsafe.Pointer(&rows)) }

func innerStamps(at TimePoint) []record.Stamp { return *(*[]record.Stamp)(unsafe.Pointer(&at)) }

func innerCells(cells []Cell) []record.Cell { return *(*[]record.Cell)(unsafe.Pointer(&cells)) }

func (s Stamp) inner() record.Stamp { return record.Stamp{Timeline: s.Timeline.tl, Time: s.Time} }
