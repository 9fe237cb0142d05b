package rowstorearrow

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/rowstore-go/rowstore"
)

// A survey is what the first pass learns of the rows.
type survey struct {
	timelines  map[string]rowstore.Timeline
	components map[rowstore.ComponentName]*component
	anyCleared bool
}

type component struct {
	shape   shape
	last    rowstore.DataType // already part of shape
	several bool              // some cell has more than one value
	hasNaN  bool
	// err is the first fault. It waits for the end of the pass, when the
	// column's name is known.
	err error
}

func surveyRecords(records cursor, f format) (*survey, error) {
	s := &survey{
		timelines:  map[string]rowstore.Timeline{},
		components: map[rowstore.ComponentName]*component{},
	}
	for r := records.next(); r != nil; r = records.next() {
		row := r.row
		if !utf8.ValidString(string(row.Entity())) {
			return nil, columnError(roleEntity, rowError(row, errInvalidUTF8))
		}
		for stamp := range row.Stamps() {
			s.timelines[stamp.Timeline.Name()] = stamp.Timeline
		}
		for cell := range r.cells {
			c := s.components[cell.Component()]
			if c == nil {
				c = new(component)
				s.components[cell.Component()] = c
			}
			if cell.Len() == 0 {
				s.anyCleared = true
			} else if err := c.add(cell, f); err != nil && c.err == nil {
				c.err = rowError(row, err)
			}
		}
	}
	return s, nil
}

func (c *component) add(cell rowstore.Cell, f format) error {
	c.several = c.several || cell.Len() > 1
	if t := cell.Type(); !t.Equal(c.last) {
		c.shape.unite(t)
		c.last = t
	}
	if c.shape.needsScan {
		for _, v := range cell.Any() {
			if !c.shape.scan(v) {
				return errInvalidUTF8
			}
		}
	}
	if f == formatParquet && c.shape.hasFloats && !c.hasNaN {
		c.hasNaN = hasNaN(cell.Any())
	}
	return nil
}

// hasNaN reports whether there is a NaN anywhere in a value from Cell.Any.
func hasNaN(v any) bool {
	switch v := v.(type) {
	case float32, float64, complex64, complex128:
		return v != v // only a NaN differs from itself
	case []any:
		return slices.ContainsFunc(v, hasNaN)
	case [][2]any:
		return slices.ContainsFunc(v, func(e [2]any) bool { return hasNaN(e[0]) || hasNaN(e[1]) })
	case map[string]any:
		for _, field := range v {
			if hasNaN(field) {
				return true
			}
		}
	}
	return false
}

func rowError(row rowstore.Row, err error) error {
	return fmt.Errorf("row %v at %q: %w", row.ID(), row.Entity(), err)
}
