package rowstorearrow

import (
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowstore-go/rowstore"
)

// The roles of columns. The first three are also their columns' names.
const (
	roleID        = "id"
	roleEntity    = "entity"
	roleCleared   = "cleared"
	roleTimeline  = "timeline"
	roleComponent = "component"
)

// A column takes one value, or nil, from each row.
type column struct {
	role, name string // the name is the store's, before clashes are settled
	enc        *encoder
	value      func(*record) any
	hasNaN     bool  // known only for Parquet
	err        error // why there is no enc
}

// columns returns the columns for the surveyed rows, and their schema.
func (s *survey) columns(f format) ([]column, *arrow.Schema, error) {
	cols := []column{
		{role: roleID, name: roleID, enc: stringEncoder, value: func(r *record) any { return r.row.ID().String() }},
		{role: roleEntity, name: roleEntity, enc: stringEncoder, value: func(r *record) any { return string(r.row.Entity()) }},
	}
	for _, name := range slices.Sorted(maps.Keys(s.timelines)) {
		cols = append(cols, timelineColumn(s.timelines[name], f))
	}
	for _, name := range slices.Sorted(maps.Keys(s.components)) {
		cols = append(cols, componentColumn(name, s.components[name], f))
	}

	// "cleared" is reserved even when unused, so that clearing a cell renames
	// no column.
	names := []string{roleCleared}
	for _, c := range cols {
		names = append(names, c.name)
	}
	names = distinct(names)[1:]
	if s.anyCleared {
		cols = append(cols, column{role: roleCleared, name: roleCleared, enc: list[string](stringEncoder), value: clearedNames})
		names = append(names, roleCleared)
	}

	fields := make([]arrow.Field, len(cols))
	for i, c := range cols {
		if !utf8.ValidString(c.name) {
			c.err = errInvalidUTF8
		}
		if c.err != nil {
			return nil, nil, columnError(names[i], c.err)
		}
		fields[i] = arrow.Field{
			Name:     names[i],
			Type:     c.enc.typ,
			Nullable: c.role != roleID && c.role != roleEntity,
			Metadata: arrow.NewMetadata([]string{nameKey, roleKey}, []string{c.name, c.role}),
		}
	}
	return cols, arrow.NewSchema(fields, nil), nil
}

func timelineColumn(tl rowstore.Timeline, f format) column {
	return column{role: roleTimeline, name: tl.Name(), enc: timelineEncoder(tl.Kind(), f), value: func(r *record) any {
		if t, ok := r.row.Time(tl); ok {
			return t
		}
		return nil
	}}
}

func componentColumn(name rowstore.ComponentName, c *component, f format) column {
	col := column{role: roleComponent, name: string(name), hasNaN: c.hasNaN, err: c.err}
	if col.err != nil {
		return col
	}
	s := &c.shape
	if c.several {
		s = &shape{kind: rowstore.KindSlice, elem: s}
	}
	col.enc, col.err = newEncoder(s, f, 0)
	col.value = func(r *record) any {
		cell, ok := r.cell(name)
		switch {
		case !ok || cell.Len() == 0:
			return nil
		case c.several:
			return cell.Any()
		}
		return cell.Any()[0]
	}
	return col
}

func clearedNames(r *record) any {
	var names []string
	for cell := range r.row.Cells() {
		if cell.Len() == 0 {
			names = append(names, string(cell.Component()))
		}
	}
	if names == nil {
		return nil
	}
	return names
}
