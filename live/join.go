package live

// Join declares a table with left's keys. For each of left's entries, on names an
// entry of right, and f makes a value of the two; if right has no such entry, f
// gets the zero W and found is false. If f returns false, the key is left out, so
// to return found makes an inner join.
//
// Many entries of left may name one of right, and the two may be the same table.
// They must be of one graph, or Join panics. What on returns must not hold a NaN.
//
// A change on the left costs one call of f. One on the right costs a call for each
// entry that names it. A commit that changes both still calls f once a key.
func Join[K, J comparable, V, W, X any](left *Table[K, V], right *Table[J, W], on func(K, V) J, f func(k K, v V, w W, found bool) (X, bool)) *Table[K, X] {
	name := nameAtCaller("Join")
	left.checkArguments(name, on == nil)
	right.checkArguments(name, f == nil)
	if left.graph != right.graph {
		panic(misuse("%s is given a table of another graph; it cannot join across graphs", name))
	}
	j := &join[K, J, V, W, X]{left: left, right: right, on: on, f: f, out: newTable[K, X](left.graph)}
	left.graph.declare(step{name, j.run}, j.out)
	return j.out
}

type join[K, J comparable, V, W, X any] struct {
	left  *Table[K, V]
	right *Table[J, W]
	on    func(K, V) J
	f     func(K, V, W, bool) (X, bool)
	out   *Table[K, X]

	naming  buckets[J, K, V] // left's entries, by the key of right that they name
	rows    column[joined[K, J, V, X]]
	commits uint64
}

// joined is what a join remembers of one of left's entries.
type joined[K, J comparable, V, X any] struct {
	place    *member[J, K, V]
	result   *cell[K, X] // nil if it is left out
	computed uint64      // the commit in which it last was
}

func (j *join[K, J, V, W, X]) run(*commit) error {
	j.commits++
	// The left goes first. It reads right as it now is, so its keys are then done.
	for i := range j.left.changes {
		if err := j.followLeft(&j.left.changes[i]); err != nil {
			return err
		}
	}
	for i := range j.right.changes {
		c := &j.right.changes[i]
		for _, m := range j.naming.members(c.Key) {
			if row := &j.rows[m.cell.slot]; row.computed != j.commits {
				j.compute(row, m.cell, c.New, c.Has)
			}
		}
	}
	return nil
}

func (j *join[K, J, V, W, X]) followLeft(c *change[K, V]) error {
	row := j.rows.at(c.slot)
	if !c.Has {
		j.naming.remove(row.place)
		j.out.remove(row.result)
		j.rows.drop(c.slot)
		return nil
	}
	named := j.on(c.Key, c.New)
	if err := j.refile(row, c.cell, named); err != nil {
		return err
	}
	w, found := j.right.get(named)
	j.compute(row, c.cell, w, found)
	return nil
}

func (j *join[K, J, V, W, X]) refile(row *joined[K, J, V, X], left *cell[K, V], named J) error {
	switch {
	case row.place == nil:
		row.place = &member[J, K, V]{cell: left}
	case row.place.bucket.group == named:
		return nil
	default:
		j.naming.remove(row.place)
	}
	b, err := j.naming.open(named)
	if err != nil {
		return err
	}
	b.add(row.place)
	return nil
}

func (j *join[K, J, V, W, X]) compute(row *joined[K, J, V, X], left *cell[K, V], w W, found bool) {
	value, keep := j.f(left.Key, left.Value, w, found)
	row.result = j.out.put(row.result, left.Key, value, keep)
	row.computed = j.commits
}
