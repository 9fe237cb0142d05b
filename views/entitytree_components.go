package views

import (
	"cmp"
	"slices"

	"github.com/rowstore-go/rowstore"
)

// A componentTally counts one entity's rows by component. It is sorted by name,
// and no count is zero.
type componentTally []componentRows

type componentRows struct {
	name rowstore.ComponentName
	rows int
}

func (t *componentTally) add(row rowstore.Row) {
	next := 0
	for cell := range row.Cells() {
		name := cell.Component()
		i, ok := t.search(name, next)
		if !ok {
			*t = slices.Insert(*t, i, componentRows{name: name})
		}
		(*t)[i].rows++
		next = i + 1
	}
}

func (t *componentTally) remove(row rowstore.Row) {
	next, emptied := 0, false
	for cell := range row.Cells() {
		if i, ok := t.search(cell.Component(), next); ok {
			(*t)[i].rows--
			next, emptied = i+1, emptied || (*t)[i].rows == 0
		}
	}
	if !emptied {
		return
	}
	*t = slices.DeleteFunc(*t, func(c componentRows) bool { return c.rows == 0 })
	if cap(*t) > 2 && len(*t) <= cap(*t)/4 {
		*t = append(componentTally(nil), *t...)
	}
}

// search returns where name is or belongs. A row's cells are sorted too, so the
// guess is right whenever it has all of its entity's components.
func (t *componentTally) search(name rowstore.ComponentName, guess int) (int, bool) {
	if guess < len(*t) && (*t)[guess].name == name {
		return guess, true
	}
	return slices.BinarySearchFunc(*t, name, func(c componentRows, name rowstore.ComponentName) int {
		return cmp.Compare(c.name, name)
	})
}

func (t *componentTally) names() []rowstore.ComponentName {
	names := slices.Grow([]rowstore.ComponentName(nil), len(*t))
	for _, c := range *t {
		names = append(names, c.name)
	}
	return names
}
