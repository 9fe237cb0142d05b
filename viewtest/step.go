package viewtest

import (
	"fmt"
	"strings"

	"github.com/rowstore-go/rowstore"
)

type stepKind int

const (
	register stepKind = iota
	apply
	deleteWhere
	collect
)

// A step is one call on one store. It stays valid whichever steps before it
// are left out, which is what lets a sequence be shrunk.
type step struct {
	kind  stepKind
	store int

	chunk int                  // register: the most replayed events in one call
	diffs []rowstore.StoreDiff // apply: removals of rows that are not live are skipped
	query rowstore.Query       // deleteWhere
	gc    rowstore.GCOptions   // collect
}

func storeID(i int) rowstore.StoreID { return rowstore.StoreID(fmt.Sprint("store", i+1)) }

// write makes the change that a step other than register stands for.
func (s step) write(store *rowstore.Store) ([]rowstore.StoreEvent, error) {
	switch s.kind {
	case deleteWhere:
		return store.DeleteWhere(s.query)
	case collect:
		return store.GC(s.gc)
	}
	var diffs []rowstore.StoreDiff
	live := map[rowstore.RowID]bool{}
	for _, d := range s.diffs {
		id := d.Row.ID()
		if _, known := live[id]; !known {
			_, live[id] = store.Get(id)
		}
		if d.Kind == rowstore.Addition || live[id] {
			diffs = append(diffs, d)
			live[id] = d.Kind == rowstore.Addition
		}
	}
	return store.Apply(diffs...)
}

func (s step) String() string {
	switch s.kind {
	case register:
		return fmt.Sprintf("register the view (any replay comes in calls of up to %d)", s.chunk)
	case deleteWhere:
		return fmt.Sprintf("delete the rows at and below %q", s.query.Entity)
	case collect:
		return fmt.Sprintf("GC to %v with ProtectLatest: %d, IncludeStatic: %t", s.gc.Target, s.gc.ProtectLatest, s.gc.IncludeStatic)
	}
	var lines []string
	for _, d := range s.diffs {
		verb := "insert "
		if d.Kind == rowstore.Deletion {
			verb = "delete "
		}
		lines = append(lines, verb+d.Row.String())
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return "in one commit:\n       " + strings.Join(lines, "\n       ")
}

// describe numbers the steps, a line each.
func describe(steps []step, stores int) string {
	if len(steps) == 0 {
		return " none"
	}
	var b strings.Builder
	for i, s := range steps {
		fmt.Fprintf(&b, "\n  %d. ", i+1)
		if stores > 1 {
			fmt.Fprintf(&b, "%s: ", storeID(s.store))
		}
		b.WriteString(s.String())
	}
	return b.String()
}
