package rowstore

import (
	"cmp"
	"slices"

	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/record"
)

// Cell holds the values of one component in one row. It is immutable: values
// are copied in by [Component.Cell], and out by whatever reads them.
//
// The zero Cell has no name and no values, and a row that is given it is
// malformed.
type Cell struct {
	_    [0]func()
	cell record.Cell
}

// Clear returns an empty, untyped cell, which says that the component has no
// value from this row's time on. Earlier rows are not removed.
func Clear(name ComponentName) Cell {
	return Cell{cell: record.CellOf(record.Cleared(string(name)), 0, nil)}
}

// Component returns the name of the cell's component.
func (c Cell) Component() ComponentName {
	if component := c.cell.Component(); component != nil {
		return ComponentName(component.Name)
	}
	return ""
}

// Len returns the number of values, which is 0 for a cleared cell.
func (c Cell) Len() int { return c.cell.Len() }

// Type returns the type of each value, which is the zero DataType for a
// cleared cell.
func (c Cell) Type() DataType {
	if component := c.cell.Component(); component != nil {
		return DataType{typ: component.Type}
	}
	return DataType{}
}

// Any returns a copy of the values for a program that lacks their Go type, or
// nil for a cleared cell. The [DataKind] constants say what each kind becomes;
// a slice or map among them may be empty, but is never nil. Any allocates for
// every element, so prefer [Component.Decode] where the type is known.
func (c Cell) Any() []any { return codec.Any(c.Type().typ, c.Len(), c.cell.Bytes()) }

// String returns the name and values in a short form for people, such as
// "pos={X: 1, Y: 2}". Long values are cut off, and the form may change.
func (c Cell) String() string {
	text := append([]byte(c.Component()), '=')
	switch component := c.cell.Component(); {
	case component == nil:
		return "<zero cell>"
	case component.Err != nil:
		text = append(text, "<"+component.Err.Error()+">"...)
	case component.Type == nil:
		text = append(text, "<cleared>"...)
	default:
		text = codec.AppendText(text, component.Type, c.Len(), c.cell.Bytes())
	}
	return string(text)
}

// ClearSubtree returns the diffs that clear root and every entity below it. Each entity gets
// a row at the given time point, which clears the components that have a timed value at any
// of those times. It skips components with a static cell, which a timed row cannot override,
// and entities with nothing to clear. Past 4,096 components an entity gets several rows. The
// root "" is the whole store.
//
// With an empty time point it clears the static values instead. Beware: a static
// clear hides timed values too, even later ones, until its row is deleted.
//
// Call it from [Store.Update] or a [Rule], so that no entity appears meanwhile. It
// costs O(log n) for each component there. A bad path or time point gives a
// malformed row, which the write refuses.
func ClearSubtree(r Reader, root EntityPath, at TimePoint) (diffs []StoreDiff) {
	if probe := NewRow(cmp.Or(root.Clean(), "*"), at, Clear("*")); probe.Err() != nil {
		return []StoreDiff{Add(probe)}
	}
	for path, e := range r.snapshot().rows.Subtree(string(root.Clean())) {
		var cells []Cell
		for _, name := range e.Components() {
			if needsClearing(e, name, at) {
				cells = append(cells, Clear(ComponentName(name)))
			}
		}
		for some := range slices.Chunk(cells, record.MaxComponents) {
			diffs = append(diffs, Add(NewRow(EntityPath(path), at, some...)))
		}
	}
	return diffs
}

func needsClearing(e *index.Entity, name string, at TimePoint) bool {
	if static := e.Series(record.Timeline{}, name).Last(); static != nil {
		return len(at) == 0 && !static.Clears(name)
	}
	return slices.ContainsFunc(at, func(s Stamp) bool { return e.LatestAt(name, s.inner()) != nil })
}
