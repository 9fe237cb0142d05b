package rowstore

import (
	"errors"
	"fmt"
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
	if rc := cachedRecipe(at, cells); rc != nil && !id.IsZero() {
		if l := layoutFor(entity, rc.shape); l != nil {
			if r := rc.build(l, id, at, cells); r != nil {
				return r.row()
			}
		}
	}
	return unfamiliarRow(id, entity, at, cells)
}

// unfamiliarRow checks what the caches could not vouch for.
func unfamiliarRow(id RowID, entity EntityPath, at TimePoint, cells []Cell) Row {
	entity = entity.Clean()
	if err := checkRow(id, entity, at, cells); err != nil {
		return malformedRow(id, entity, err)
	}
	rc, err := recipeFor(at, cells)
	if err != nil {
		return malformedRow(id, entity, err)
	}
	return rc.build(layoutFor(entity, rc.shape), id, at, cells).row()
}

func malformedRow(id RowID, entity EntityPath, cause error) Row {
	entity = EntityPath(strings.Clone(string(entity)))
	sh := &shape{err: rowError(ErrInvalidRow, id, entity, cause)}
	sh.key = sh.err.Error()
	return newRecord(&layout{entity: entity, shape: sh}, id, 0).row()
}

func rowError(sentinel error, id RowID, entity EntityPath, cause error) error {
	return errorf(sentinel, "row %v at %.200q: %w", id, string(entity), cause)
}

// checkRow checks all but the names of a row's stamps and cells.
func checkRow(id RowID, entity EntityPath, at TimePoint, cells []Cell) error {
	switch {
	case id.IsZero():
		return errors.New("the id is zero")
	case len(cells) == 0:
		return errors.New("it has no cell")
	case len(cells) > maxComponents:
		return fmt.Errorf("%d components are over the limit of %d", len(cells), maxComponents)
	case len(at) > maxTimelines:
		return fmt.Errorf("%d timelines are over the limit of %d", len(at), maxTimelines)
	}
	size := 0
	for i := range cells {
		c := &cells[i]
		switch {
		case c.col == nil:
			return fmt.Errorf("cell %d is the zero Cell, with an empty component name", i)
		case c.col.err != nil:
			return fmt.Errorf("component %.200q: %w", string(c.col.name), c.col.err)
		}
		if size += len(c.bytes()); size > maxValueBytes {
			return fmt.Errorf("component %.200q takes its values over the limit of 64 MiB", string(c.col.name))
		}
	}
	return checkName("entity path", string(entity))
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
