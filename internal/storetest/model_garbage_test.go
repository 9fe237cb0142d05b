package storetest_test

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore"
)

// modelGC is a GC's options, and its target in the model's terms.
type modelGC struct {
	opts    rowstore.GCOptions
	due     func(*modelRow) bool // nil: every row
	horizon *rowstore.Stamp
	most    int // rows that the budget allows; 0: all

	// These are for a size target.
	newScale  func(modelRows) scale
	limit     int64
	oversized func(*modelRow) bool // whether a row exceeds the limit alone; may be nil
	jumped    func(*modelRow)      // hears of each such row that goes; may be nil
}

// A scale weighs a set of rows, from which some are then taken.
type scale struct {
	size   func() int64
	remove func(*modelRow)
}

// inScope returns the rows that a GC counts.
func (rows modelRows) inScope(scope rowstore.Query) modelRows {
	if scope == (rowstore.Query{}) {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r *modelRow) bool { return !r.matches(scope) })
}

// childOf names the child of a fair GC's scope that a row belongs to.
func (gc *modelGC) childOf(r *modelRow) string {
	if !gc.opts.Fair {
		return ""
	}
	below := strings.TrimPrefix(string(r.entity), strings.Trim(string(gc.opts.Scope.Entity), "/"))
	return strings.Split(strings.TrimPrefix(below, "/"), "/")[0]
}

func (gc *modelGC) mayRemove(r *modelRow) bool {
	return r.matches(gc.opts.Scope) && (gc.due == nil || gc.due(r)) && !slices.ContainsFunc(gc.opts.Protect, r.matches)
}

// garbage returns what gc removes, in id order: time and again the first row that is due
// and unprotected among those left, in the largest child that has one.
func (rows modelRows) garbage(gc modelGC) (garbage []*modelRow) {
	left, inScope := slices.Clone(rows), rows.inScope(gc.opts.Scope)
	candidates := map[string]modelRows{}
	for _, r := range inScope {
		candidates[gc.childOf(r)] = append(candidates[gc.childOf(r)], r)
	}
	var total scale
	scales := map[string]scale{}
	if gc.newScale != nil {
		total = gc.newScale(inScope)
	}
	for child, rows := range candidates {
		if gc.opts.Fair {
			scales[child] = gc.newScale(rows)
		}
		candidates[child] = slices.DeleteFunc(rows, func(r *modelRow) bool { return !gc.mayRemove(r) })
	}
	oversized := slices.DeleteFunc(slices.Clone(inScope), func(r *modelRow) bool { return gc.oversized == nil || !gc.oversized(r) })

	for gc.most == 0 || len(garbage) < gc.most {
		var next []*modelRow
		exempt, allExempt := map[string]int64{}, int64(0)
		for _, r := range oversized {
			if going := left.goingWith(gc, r); going == nil {
				exempt[gc.childOf(r)] += r.row.SizeBytes()
				allExempt += r.row.SizeBytes()
			} else if next == nil {
				next = going
				if gc.jumped != nil {
					gc.jumped(r)
				}
			}
		}
		if gc.newScale != nil && total.size()-allExempt <= gc.limit {
			break
		}
		if next == nil {
			var largest int64
			for child := range candidates {
				var size int64
				if gc.opts.Fair {
					size = scales[child].size() - exempt[child]
				}
				going := left.firstToGo(gc, candidates, child)
				if going != nil && (next == nil || cmp.Or(cmp.Compare(largest, size), going[0].id.Compare(next[0].id)) < 0) {
					next, largest = going, size
				}
			}
		}
		if next == nil {
			break
		}
		for _, r := range next {
			child, isIt := gc.childOf(r), func(o *modelRow) bool { return o == r }
			left, oversized, candidates[child] = slices.DeleteFunc(left, isIt), slices.DeleteFunc(oversized, isIt), slices.DeleteFunc(candidates[child], isIt)
			garbage = append(garbage, r)
			if gc.newScale != nil {
				total.remove(r)
			}
			if gc.opts.Fair {
				scales[child].remove(r)
			}
		}
	}
	slices.SortFunc(garbage, func(a, b *modelRow) int { return a.id.Compare(b.id) })
	return garbage
}

// firstToGo is goingWith for the first of a child's candidates that can go.
func (rows modelRows) firstToGo(gc modelGC, candidates map[string]modelRows, child string) []*modelRow {
	for i := 0; i < len(candidates[child]); {
		r := candidates[child][i]
		if byValue, _ := rows.protects(gc, r); byValue {
			// Removing other rows never ends the protection that a value gives.
			candidates[child] = slices.Delete(candidates[child], i, i+1)
		} else if going := rows.goingWith(gc, r); going != nil {
			return going
		} else {
			i++
		}
	}
	return nil
}

// goingWith returns r and then any rows that must go together with it, or nil if it must stay.
func (rows modelRows) goingWith(gc modelGC, r *modelRow) []*modelRow {
	group, leadsBack := []*modelRow{r}, false
	for i := 0; i < len(group); i++ {
		member := group[i]
		byValue, byClear := rows.protects(gc, member)
		if byValue || byClear || !gc.mayRemove(member) || r.id.Compare(member.id) < 0 {
			return nil
		}
		hidden := rows.hiddenBy(member)
		if hidden == nil && i == 0 {
			return group
		} else if hidden == nil {
			return nil
		}
		for _, value := range hidden {
			leadsBack = leadsBack || value == r
			if !slices.Contains(group, value) {
				group = append(group, value)
			}
		}
	}
	if !leadsBack {
		return nil
	}
	return group
}

// hiddenBy returns the values behind each clear of r's that is its component's last row on
// a timeline, or its last static row.
func (rows modelRows) hiddenBy(r *modelRow) (hidden []*modelRow) {
	timelines := []rowstore.Timeline{{}}
	if len(r.stamps) > 0 {
		timelines = nil
	}
	for _, s := range r.stamps {
		timelines = append(timelines, s.Timeline)
	}
	for _, c := range r.cells {
		for i := 0; c.value == nil && i < len(timelines); i++ {
			var values []*modelRow
			isLast, static := true, len(r.stamps) == 0
			for _, o := range rows {
				value, has := o.cell(c.name)
				_, inSeries := o.time(timelines[i])
				inSeries = inSeries || static && len(o.stamps) == 0
				if o.entity == r.entity && has {
					isLast = isLast && (!inSeries || compareOn(timelines[i], o, r) <= 0)
					if value != nil && (inSeries || static) {
						values = append(values, o)
					}
				}
			}
			if isLast {
				hidden = append(hidden, values...)
			}
		}
	}
	return hidden
}

// protects reports whether one of r's values, or one of its cleared cells, keeps it.
func (rows modelRows) protects(gc modelGC, r *modelRow) (byValue, byClear bool) {
	for _, c := range r.cells {
		// atLeast reports whether n other rows of r's entity have the component and pass test.
		atLeast := func(n int, test func(other *modelRow, value any) bool) bool {
			for i := len(rows) - 1; i >= 0 && n > 0; i-- {
				if other := rows[i]; other != r && other.entity == r.entity {
					if value, ok := other.cell(c.name); ok && test(other, value) {
						n--
					}
				}
			}
			return n == 0
		}
		// keep notes that the cell is protected, a cleared one only if it hides a value.
		keep := func(hides func(*modelRow) bool) {
			if c.value != nil {
				byValue = true
			} else if atLeast(1, func(o *modelRow, value any) bool { return value != nil && hides(o) }) {
				byClear = true
			}
		}

		supersedes := func(o *modelRow, _ any) bool { return len(o.stamps) == 0 && r.id.Compare(o.id) < 0 }
		if len(r.stamps) == 0 && !gc.opts.IncludeStatic && !atLeast(1, supersedes) {
			keep(func(*modelRow) bool { return true })
		}
		for _, s := range r.stamps {
			laterUntil := func(limit int64) func(*modelRow, any) bool {
				return func(o *modelRow, _ any) bool {
					t, ok := o.time(s.Timeline)
					return ok && t <= limit && compareOn(s.Timeline, r, o) < 0
				}
			}
			latest := !atLeast(gc.opts.ProtectLatest, laterUntil(math.MaxInt64))
			onHorizon := gc.horizon != nil && gc.horizon.Timeline == s.Timeline && !atLeast(1, laterUntil(gc.horizon.Time))
			if latest || onHorizon {
				keep(func(o *modelRow) bool {
					_, ok := o.time(s.Timeline)
					return ok && compareOn(s.Timeline, o, r) < 0
				})
			}
		}
	}
	return byValue, byClear
}
