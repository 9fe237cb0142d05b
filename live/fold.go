package live

import "github.com/rowstore-go/rowstore/internal/shrinkmap"

// Fold declares a table with one value for each group of t's entries, such as a
// count or a sum. by gives an entry's group, which must not hold a NaN.
//
// A group starts from the zero A, and leaves the table with its last member. f gets
// delta +1 for a value that joins the group and -1 for one that leaves, and returns
// the new total; a change of value is one call of each. It must not change what acc
// points to: copy a map or slice first.
//
// -1 must undo +1 exactly, in any order. A sum of floats drifts, and a minimum or
// maximum cannot be undone at all, so use [Reduce] for those.
func Fold[K, G comparable, V, A any](t *Table[K, V], by func(K, V) G, f func(acc A, v V, delta int) A) *Table[G, A] {
	d := declaring("Fold")
	t.checkArguments(d, by == nil || f == nil)
	type sum struct {
		acc     A
		members int
	}
	all := newTotals[G, A, sum](newTable[G, A](t.graph, d, &t.node))
	count := func(in *total[G, A, sum], value V, delta int) {
		s := all.change(in)
		s.acc = f(s.acc, value, delta)
		if s.members += delta; s.members == 0 {
			*s = sum{} // a member that comes later in the pass starts afresh
		}
	}
	var countedIn column[*total[G, A, sum]]
	all.out.update = func() {
		follow(t, &countedIn, func(c *change[K, V], in **total[G, A, sum]) {
			if c.Had {
				count(*in, c.Old, -1)
			}
			if c.Has {
				*in = all.open(by(c.Key, c.New), *in)
				count(*in, c.New, +1)
			}
		})
		all.flush(func(s *sum) (A, bool) { return s.acc, s.members > 0 })
	}
	return all.out
}

// totals are the groups of a [Fold] or a [Reduce], each with a state of type S.
type totals[G comparable, A, S any] struct {
	out     *Table[G, A]
	byGroup shrinkmap.Map[G, *total[G, A, S]]
	dirty   []*total[G, A, S] // those that out has yet to be given
}

// A total is one group. During a pass its state runs ahead of its result.
type total[G comparable, A, S any] struct {
	group  G
	dirty  bool
	result *cell[G, A]
	state  S
}

func newTotals[G comparable, A, S any](out *Table[G, A]) *totals[G, A, S] {
	all := &totals[G, A, S]{out: out}
	out.find = func(group G) *cell[G, A] {
		if t := all.byGroup.Get(group); t != nil {
			return t.result
		}
		return nil
	}
	return all
}

// open returns a group's total, which is likely to be the one given, if that is not nil.
func (all *totals[G, A, S]) open(group G, likely *total[G, A, S]) *total[G, A, S] {
	if likely != nil && likely.group == group {
		return likely
	}
	t := all.byGroup.Get(group)
	if t == nil {
		checkKey(group)
		t = &total[G, A, S]{group: group}
		all.byGroup.Set(group, t)
	}
	return t
}

// change returns a total's state, for the caller to change.
func (all *totals[G, A, S]) change(t *total[G, A, S]) *S {
	if !t.dirty {
		t.dirty = true
		all.dirty = append(all.dirty, t)
	}
	return &t.state
}

func (t *total[G, A, S]) key() any { return t.group }

// flush gives the table the result of each total that has changed, or drops the total
// if it has no members.
func (all *totals[G, A, S]) flush(result func(*S) (A, bool)) {
	for _, t := range all.dirty {
		all.out.graph.pass.at = t
		value, has := result(&t.state)
		t.dirty, t.result = false, all.out.put(t.result, t.group, value, has)
		if !has {
			all.byGroup.Delete(t.group)
		}
	}
	all.dirty = recycle(all.dirty, len(all.out.cells))
}
