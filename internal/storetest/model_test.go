package storetest_test

// The model test drives a store and a naive model with the same random
// operations, and compares all that either can tell.
//
//	model_test.go             the model: a slice of rows, searched in full
//	model_settle_test.go      what follows a write: triggers, retention, errors
//	model_trigger_test.go     random triggers and rules
//	model_watch_test.go       watchers, and a model of their queues
//	model_replica_test.go     a journal that sometimes fails, its replica, saving and loading
//	model_gen_test.go         random rows and queries
//	model_garbage_test.go     what a GC removes
//	model_gc_test.go          random GC options and retentions
//	model_ops_test.go         the state machine's operations
//	model_window_test.go      windows, by a scan, and readers that ask during writes
//	model_check_test.go       the comparisons
//	model_invariants_test.go  with -tags invariants, a look inside after each step

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// modelRow is a row beside a plain description of it, so that the model does
// not depend on a Row's accessors.
type modelRow struct {
	row       rowstore.Row
	id        rowstore.RowID
	entity    rowstore.EntityPath
	stamps    []rowstore.Stamp
	cells     []modelCell
	malformed bool
	soleBytes int64 // of a store with just this row, once that is known
}

// modelCell holds a float64, a string, or nil if it is cleared.
type modelCell struct {
	name  rowstore.ComponentName
	value any
}

func (r *modelRow) time(timeline rowstore.Timeline) (int64, bool) {
	for _, s := range r.stamps {
		if s.Timeline == timeline {
			return s.Time, true
		}
	}
	return 0, false
}

func (r *modelRow) cell(name rowstore.ComponentName) (value any, ok bool) {
	for _, c := range r.cells {
		if c.name == name {
			return c.value, true
		}
	}
	return nil, false
}

// compareOn orders rows by (time, id), which for the zero timeline is by id.
func compareOn(timeline rowstore.Timeline, a, b *modelRow) int {
	at, _ := a.time(timeline)
	bt, _ := b.time(timeline)
	return cmp.Or(cmp.Compare(at, bt), a.id.Compare(b.id))
}

// compareFor orders rows as q yields them.
func compareFor(q rowstore.Query, a, b *modelRow) int {
	if q.Descending {
		a, b = b, a
	}
	return compareOn(q.During.Timeline, a, b)
}

func (r *modelRow) matches(q rowstore.Query) bool {
	entity := strings.Trim(string(q.Entity), "/")
	below := q.Subtree && strings.HasPrefix(string(r.entity), entity+"/")
	if entity != "" && entity != string(r.entity) && !below {
		return false
	}
	if _, ok := r.cell(q.Component); q.Component != "" && !ok {
		return false
	}
	at, ok := r.time(q.During.Timeline)
	return q.During == rowstore.TimeRange{} || ok && q.During.Min <= at && at <= q.During.Max
}

// modelRows is a set of rows in id order.
type modelRows []*modelRow

func (rows modelRows) find(id rowstore.RowID) (int, bool) {
	return slices.BinarySearchFunc(rows, id, func(r *modelRow, id rowstore.RowID) int { return r.id.Compare(id) })
}

func (rows modelRows) query(q rowstore.Query) []*modelRow {
	var found []*modelRow
	for _, r := range rows {
		if r.matches(q) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b *modelRow) int { return compareFor(q, a, b) })
	return found
}

// latestAt returns nil where a store returns false.
func (rows modelRows) latestAt(entity rowstore.EntityPath, name rowstore.ComponentName, at rowstore.Stamp) *modelRow {
	var static, timed *modelRow
	for _, r := range rows {
		if _, ok := r.cell(name); !ok || r.entity != entity {
			continue
		}
		if len(r.stamps) == 0 {
			static = r
		} else if t, ok := r.time(at.Timeline); ok && t <= at.Time && (timed == nil || compareOn(at.Timeline, timed, r) < 0) {
			timed = r
		}
	}
	latest := cmp.Or(static, timed)
	if latest != nil {
		if value, _ := latest.cell(name); value == nil {
			return nil
		}
	}
	return latest
}

// toClear returns a cleared cell for each of an entity's values at a stamp or, with
// none, for each static value.
func (rows modelRows) toClear(entity rowstore.EntityPath, at []rowstore.Stamp) (cells []modelCell) {
	own := modelRows(rows.query(rowstore.Query{Entity: entity}))
	for _, r := range own {
		for _, c := range r.cells {
			if slices.Contains(cells, modelCell{name: c.name}) {
				continue
			}
			stamp := append(at, rowstore.Stamp{})[0]
			if latest := own.latestAt(entity, c.name, stamp); latest != nil && (len(latest.stamps) == 0) == (len(at) == 0) {
				cells = append(cells, modelCell{name: c.name})
			}
		}
	}
	return cells
}

// clashes reports whether r disagrees with a row on a type or a timeline kind.
func (rows modelRows) clashes(r *modelRow) bool {
	for _, c := range r.cells {
		// Live rows agree with each other, so the first with a value speaks for all.
		for _, other := range rows {
			if value, _ := other.cell(c.name); value != nil && c.value != nil {
				_, theirs := value.(string)
				if _, ours := c.value.(string); ours != theirs {
					return true
				}
				break
			}
		}
	}
	for _, s := range r.stamps {
		for _, other := range rows {
			i := slices.IndexFunc(other.stamps, func(o rowstore.Stamp) bool { return o.Timeline.Name() == s.Timeline.Name() })
			if i >= 0 {
				if other.stamps[i].Timeline != s.Timeline {
					return true
				}
				break
			}
		}
	}
	return false
}

func realRows(rows []*modelRow) []rowstore.Row {
	built := make([]rowstore.Row, len(rows))
	for i, r := range rows {
		built[i] = r.row
	}
	return built
}

type modelDiff struct {
	kind rowstore.DiffKind
	row  *modelRow
}

func diffsOf(kind rowstore.DiffKind, rows []*modelRow) []modelDiff {
	diffs := make([]modelDiff, len(rows))
	for i, r := range rows {
		diffs[i] = modelDiff{kind, r}
	}
	return diffs
}

func realDiffs(diffs []modelDiff) []rowstore.StoreDiff {
	built := make([]rowstore.StoreDiff, len(diffs))
	for i, d := range diffs {
		built[i] = rowstore.StoreDiff{Kind: d.kind, Row: d.row.row}
	}
	return built
}

// modelState is the model at one moment. It is never changed in place, so a
// copy of it is a snapshot.
type modelState struct {
	rows        modelRows
	generation  rowstore.Generation
	lastEventID rowstore.EventID
	overTarget  bool
}

type modelCommit struct {
	diffs []modelDiff
	after modelState
}

// events returns the commit's events for the rows that match q.
func (c modelCommit) events(store rowstore.StoreID, q rowstore.Query) []rowstore.StoreEvent {
	var events []rowstore.StoreEvent
	for i, d := range c.diffs {
		if d.row.matches(q) {
			events = append(events, rowstore.StoreEvent{
				StoreID:    store,
				Generation: c.after.generation,
				EventID:    c.after.lastEventID - rowstore.EventID(len(c.diffs)-1-i),
				StoreDiff:  rowstore.StoreDiff{Kind: d.kind, Row: d.row.row},
			})
		}
	}
	return events
}

// naiveStore is the model. It sees too few removals for an id to expire.
type naiveStore struct {
	modelState
	used    map[rowstore.RowID]bool
	commits []modelCommit
	faults  faultPlan // of the journal, if there is one
}

// apply makes one commit, or changes nothing and returns every error that a
// store could give for diffs.
func (s *naiveStore) apply(diffs []modelDiff) (modelCommit, []error) {
	next := s.modelState
	next.rows = slices.Clone(s.rows)
	added := map[rowstore.RowID]bool{}
	var done []modelDiff
	var errs []error
	for _, d := range diffs {
		i, live := next.rows.find(d.row.id)
		switch {
		case d.row.malformed:
			errs = append(errs, rowstore.ErrInvalidRow)
		case d.kind == rowstore.Deletion && !live:
			errs = append(errs, rowstore.ErrRowNotFound)
		case d.kind == rowstore.Deletion:
			done = append(done, modelDiff{d.kind, next.rows[i]})
			next.rows = slices.Delete(next.rows, i, i+1)
			next.generation.Removals = s.generation.Removals + 1
		default:
			if next.rows.clashes(d.row) {
				errs = append(errs, rowstore.ErrTypeMismatch)
			}
			if s.used[d.row.id] || added[d.row.id] {
				errs = append(errs, rowstore.ErrRowIDReused)
			}
			done = append(done, d)
			next.rows = slices.Insert(next.rows, i, d.row)
			next.generation.Inserts++
			added[d.row.id] = true
		}
	}
	if len(errs) > 0 || len(done) == 0 {
		return modelCommit{}, errs
	}
	if s.faults.next() {
		return modelCommit{}, []error{errDiskFull}
	}
	next.lastEventID += rowstore.EventID(len(done))
	commit := modelCommit{done, next}
	s.modelState, s.commits = next, append(s.commits, commit)
	maps.Copy(s.used, added)
	return commit, nil
}
