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

	totals shrinkmap.Map[G, *total[A]]
	dirty  []Entry[G, *total[A]] // those that out has yet to be given
}

// A total runs ahead of the fold's table during a commit.
type total[A any] struct {
	acc     A
	members int
	dirty   bool
}

func (fd *fold[K, G, V, A]) run(commit) error {
	for i := range fd.table.changes {
		c := &fd.table.changes[i]
		if c.Had {
			if err := fd.count(c.Key, c.Old, -1); err != nil {
				return err
			}
		}
		if c.Has {
			if err := fd.count(c.Key, c.New, +1); err != nil {
				return err
			}
		}
	}
	for _, d := range fd.dirty {
		group, t := d.Key, d.Value
		t.dirty = false
		fd.out.put(group, t.acc, t.members > 0)
		if t.members == 0 {
			fd.totals.Delete(group)
		}
	}
	fd.dirty = recycle(fd.dirty)
	return nil
}

func (fd *fold[K, G, V, A]) count(key K, value V, delta int) error {
	group := fd.by(key, value)
	t := fd.totals.Get(group)
	if t == nil {
		if err := checkKey(group); err != nil {
			return err
		}
		t = new(total[A])
		fd.totals.Set(group, t)
	}
	if !t.dirty {
		t.dirty = true
		fd.dirty = append(fd.dirty, Entry[G, *total[A]]{group, t})
	}
	t.members += delta
	if t.members < 0 {
		return errImpure
	}
	t.acc = fd.f(t.acc, value, delta)
	if t.members == 0 {
		*t = total[A]{dirty: true} // a member that comes later in the commit starts afresh
	}
	return nil
}
