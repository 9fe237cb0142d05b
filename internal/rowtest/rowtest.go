// Package rowtest makes records for the tests of the packages below the root.
package rowtest

import (
	"strings"

	"github.com/rowstore-go/rowstore/internal/record"
)

// Frame and Wall are two timelines.
var (
	Frame = record.NewTimeline("frame", record.Sequence)
	Wall  = record.NewTimeline("wall", record.Timestamp)
)

// At returns a time on Frame alone.
func At(frame int64) []record.Stamp { return []record.Stamp{{Timeline: Frame, Time: frame}} }

// Cell returns a cell of values.
func Cell[T any](name string, values ...T) (cell record.Cell) {
	typed, err := record.NewTyped[T](name)
	if err != nil {
		panic(err)
	}
	typed.Fill(&cell, values)
	return cell
}

// Row returns the row with counter id n. Each component holds n, or is cleared if
// its name is given after a minus sign.
func Row(n int, entity string, at []record.Stamp, components ...string) *record.Record {
	cells := make([]record.Cell, len(components))
	for i, name := range components {
		if name, cleared := strings.CutPrefix(name, "-"); cleared {
			cells[i] = Cell[int](name)
		} else {
			cells[i] = Cell(name, n)
		}
	}
	return Of(record.ID{Lo: uint64(n)}, entity, at, cells...)
}

// Of is [record.New] for a row that must be well formed.
func Of(id record.ID, entity string, at []record.Stamp, cells ...record.Cell) *record.Record {
	r, err := record.New(id, entity, at, cells)
	if err != nil {
		panic(err)
	}
	return r
}
