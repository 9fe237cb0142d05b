package rowstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxValueBytes = 64 << 20
	maxComponents = 4096
	maxTimelines  = 256
	maxNameBytes  = 4096
)

// NewRow returns a row under a [NewRowID]. An empty time point makes it static.
// The row copies what it needs, so the arguments may be reused.
//
// A row is malformed if it has an empty path or name, no cell, a component or
// timeline twice, or is past a limit: 64 MiB of values, 4,096 components, 256
// timelines, 4,096 bytes in a path or name. It then carries an error, which
// [Row.Err] and any write return.
func NewRow(entity EntityPath, at TimePoint, cells ...Cell) Row {
	return NewRowWithID(NewRowID(), entity, at, cells...)
}

// NewRowWithID is [NewRow] for an id made elsewhere, which must not be zero.
func NewRowWithID(id RowID, entity EntityPath, at TimePoint, cells ...Cell) Row {
	sorted, err := checkCells(cells)
	switch {
	case err != nil:
	case id.IsZero():
		err = errors.New("the id is zero")
	case len(at) > maxTimelines:
		err = fmt.Errorf("%d timelines are over the limit of %d", len(at), maxTimelines)
	}
	if err != nil {
		return malformedRow(id, entity, err)
	}
	if !sorted {
		var room [8]Cell
		cells = append(room[:0], cells...)
		slices.SortFunc(cells, func(a, b Cell) int { return strings.Compare(string(a.col.name), string(b.col.name)) })
	}
	if !slices.IsSortedFunc(at, compareStamps) {
		var room [8]Stamp
		at = append(room[:0], at...)
		slices.SortFunc(at, compareStamps)
	}
	l, err := layoutOf(entity, at, cells)
	if err != nil {
		return malformedRow(id, entity, err)
	}
	return packRecord(l, id, at, cells).row()
}

func compareStamps(a, b Stamp) int { return compareTimelines(a.Timeline, b.Timeline) }

func malformedRow(id RowID, entity EntityPath, cause error) Row {
	entity = EntityPath(strings.Clone(string(entity.Clean())))
	sh := &shape{err: rowError(ErrInvalidRow, id, entity, cause)}
	sh.key = sh.err.Error()
	return newRecord(&layout{entity: entity, shape: sh}, id, 0).row()
}

func rowError(sentinel error, id RowID, entity EntityPath, cause error) error {
	return errorf(sentinel, "row %v at %.200q: %w", id, string(entity), cause)
}

// checkCells checks what can differ between rows of one shape, and reports
// whether the cells are in order.
func checkCells(cells []Cell) (sorted bool, err error) {
	switch {
	case len(cells) == 0:
		return false, errors.New("it has no cell")
	case len(cells) > maxComponents:
		return false, fmt.Errorf("%d components are over the limit of %d", len(cells), maxComponents)
	}
	sorted, size := true, 0
	for i := range cells {
		c := &cells[i]
		switch {
		case c.col == nil:
			return false, fmt.Errorf("cell %d is the zero Cell, with an empty component name", i)
		case c.col.err != nil:
			return false, fmt.Errorf("component %.200q: %w", string(c.col.name), c.col.err)
		}
		if size += len(c.bytes()); size > maxValueBytes {
			return false, fmt.Errorf("component %.200q takes its values over the limit of 64 MiB", string(c.col.name))
		}
		sorted = sorted && (i == 0 || cells[i-1].col.name < c.col.name)
	}
	return sorted, nil
}

// checkShape checks the names of sorted stamps and cells.
func checkShape(at TimePoint, cells []Cell) error {
	for i, s := range at {
		if err := checkName("timeline name", s.Timeline.Name()); err != nil {
			return err
		}
		if i > 0 && at[i-1].Timeline.Name() == s.Timeline.Name() {
			return fmt.Errorf("timeline %.200q appears twice", s.Timeline.Name())
		}
	}
	for i := range cells {
		name := cells[i].col.name
		if err := checkName("component name", string(name)); err != nil {
			return err
		}
		if i > 0 && cells[i-1].col.name == name {
			return fmt.Errorf("component %.200q appears twice", string(name))
		}
	}
	return nil
}

func checkName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("empty %s", what)
	case len(name) > maxNameBytes:
		return fmt.Errorf("%s %.40q… has %d bytes, over the limit of %d", what, name, len(name), maxNameBytes)
	}
	return nil
}
