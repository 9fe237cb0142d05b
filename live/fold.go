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
// -1 must undo +1 exactly, in any order. A sum of floats drifts, so sum integers. A
// minimum or maximum cannot be undone at all, so use [Sort].
func Fold[K, G comparable, V, A any](t *Table[K, V], by func(K, V) G, f func(acc A, v V, delta int) A) *Table[G, A] {
	name := nameAtCaller("Fold")
	t.checkArguments(name, by == nil || f == nil)
	fd := &fold[K, G, V, A]{table: t, by: by, f: f, out: newTable[G, A](t.graph)}
	t.graph.declare(step{name, fd.run}, fd.out)
	return fd.out
}

type fold[K, G comparable, V, A any] struct {
	table *Table[K, V]
	by    func(K, V) G
	f     func(A, V, int) A
	out   *Table[G, A]

	totals    shrinkmap.Map[G, *total[G, A]]
	countedIn column[*total[G, A]] // for each of the table's entries
	dirty     []*total[G, A]       // those that out has yet to be given
}

// A total is one group. During a commit it runs ahead of its result.
type total[G comparable, A any] struct {
	group   G
	acc     A
	members int
	dirty   bool
	result  *cell[G, A]
}

func (fd *fold[K, G, V, A]) run(*commit) error {
	for i := range fd.table.changes {
		if err := fd.follow(&fd.table.changes[i]); err != nil {
			return err
		}
	}
	for _, t := range fd.dirty {
		t.dirty = false
		t.result = fd.out.put(t.result, t.group, t.acc, t.members > 0)
		if t.members == 0 {
			fd.totals.Delete(t.group)
		}
	}
	fd.dirty = recycle(fd.dirty)
	return nil
}

func (fd *fold[K, G, V, A]) follow(c *change[K, V]) error {
	in := fd.countedIn.at(c.slot)
	if c.Had {
		fd.count(*in, c.Old, -1)
	}
	if !c.Has {
		fd.countedIn.drop(c.slot)
		return nil
	}
	t, err := fd.open(fd.by(c.Key, c.New))
	if err != nil {
		return err
	}
	fd.count(t, c.New, +1)
	*in = t
	return nil
}

func (fd *fold[K, G, V, A]) open(group G) (*total[G, A], error) {
	if t := fd.totals.Get(group); t != nil {
		return t, nil
	}
	if err := checkKey(group); err != nil {
		return nil, err
	}
	t := &total[G, A]{group: group}
	fd.totals.Set(group, t)
	return t, nil
}

func (fd *fold[K, G, V, A]) count(t *total[G, A], value V, delta int) {
	if !t.dirty {
		t.dirty = true
		fd.dirty = append(fd.dirty, t)
	}
	t.acc = fd.f(t.acc, value, delta)
	t.members += delta
	if t.members == 0 {
		var zero A
		t.acc = zero // a member that comes later in the commit starts afresh
	}
}
