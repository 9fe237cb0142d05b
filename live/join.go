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
	pairs   column[pair[K, J, V, W, X]]
	commits uint64
}

// A pair is what a join remembers of one of left's entries.
type pair[K, J comparable, V, W, X any] struct {
	left     *member[J, K, V]
	right    *cell[J, W] // nil if it is not found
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
		j.followRight(&j.right.changes[i])
	}
	return nil
}

func (j *join[K, J, V, W, X]) followLeft(c *change[K, V]) error {
	p := j.pairs.at(c.slot)
	if !c.Has {
		j.naming.remove(p.left)
		j.out.remove(p.result)
		j.pairs.drop(c.slot)
		return nil
	}
	named := j.on(c.Key, c.New)
	moved := !c.Had || p.left.bucket.group != named
	if moved {
		if err := j.move(p, c.cell, named); err != nil {
			return err
		}
	}
	if moved || len(j.right.changes) > 0 {
		p.right = j.right.byKey.Get(named)
	}
	j.compute(p)
	return nil
}

func (j *join[K, J, V, W, X]) move(p *pair[K, J, V, W, X], left *cell[K, V], named J) error {
	if p.left == nil {
		p.left = &member[J, K, V]{cell: left}
	} else {
		j.naming.remove(p.left)
	}
	b, err := j.naming.open(named)
	if err != nil {
		return err
	}
	b.add(p.left)
	return nil
}

func (j *join[K, J, V, W, X]) followRight(c *change[J, W]) {
	right := c.cell
	if !c.Has {
		right = nil
	}
	for _, m := range j.naming.members(c.Key) {
		if p := &j.pairs[m.cell.slot]; p.computed != j.commits {
			p.right = right
			j.compute(p)
		}
	}
}

func (j *join[K, J, V, W, X]) compute(p *pair[K, J, V, W, X]) {
	var w W
	if p.right != nil {
		w = p.right.Value
	}
	left := p.left.cell
	value, keep := j.f(left.Key, left.Value, w, p.right != nil)
	p.result = j.out.put(p.result, left.Key, value, keep)
	p.computed = j.commits
}
