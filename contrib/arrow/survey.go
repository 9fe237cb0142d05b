package rowstorearrow

import (
	"fmt"
	"iter"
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
	// err is the first fault. It waits for the end of the pass, when the
	// column's name is known.
	err error
}

func surveyRows(rows iter.Seq[rowstore.Row]) (*survey, error) {
	s := &survey{
		timelines:  map[string]rowstore.Timeline{},
		components: map[rowstore.ComponentName]*component{},
	}
	for row := range rows {
		if !utf8.ValidString(string(row.Entity())) {
			return nil, columnError(roleEntity, rowError(row, errInvalidUTF8))
		}
		for stamp := range row.Stamps() {
			s.timelines[stamp.Timeline.Name()] = stamp.Timeline
		}
		for cell := range row.Cells() {
			c := s.components[cell.Component()]
			if c == nil {
				c = new(component)
				s.components[cell.Component()] = c
			}
			if cell.Len() == 0 {
				s.anyCleared = true
			} else if err := c.add(cell); err != nil && c.err == nil {
				c.err = rowError(row, err)
			}
		}
	}
	return s, nil
}

func (c *component) add(cell rowstore.Cell) error {
	c.several = c.several || cell.Len() > 1
	if t := cell.Type(); !t.Equal(c.last) {
		if err := c.shape.unite(t); err != nil {
			return err
		}
		c.last = t
	}
	if c.shape.needsScan {
		for _, v := range cell.Any() {
			if !c.shape.scan(v) {
				return errInvalidUTF8
			}
		}
	}
	return nil
}

func rowError(row rowstore.Row, err error) error {
	return fmt.Errorf("row %v at %q: %w", row.ID(), row.Entity(), err)
}
