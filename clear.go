package rowstore

import (
	"cmp"
	"slices"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/record"
)

// ClearSubtree returns the diffs that despawn root and every entity below it: for
// each, a row at a time point that clears the components that have a timed value
// at any of its stamps. It skips components with a static cell, which a timed row
// cannot override, and entities with nothing to clear. Past 4,096 components an
// entity gets several rows. The root "" is the whole store.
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
