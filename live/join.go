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

	naming buckets[J, K, V] // left's entries, by the key of right that they name
}

func (j *join[K, J, V, W, X]) run(commit) error {
	for i := range j.left.changes {
		if err := j.followLeft(&j.left.changes[i]); err != nil {
			return err
		}
	}
	if len(j.right.changes) > 0 {
		j.followRight()
	}
	return nil
}

func (j *join[K, J, V, W, X]) followLeft(c *change[K, V]) error {
	var before, after J
	if c.Had {
		before = j.on(c.Key, c.Old)
	}
	if c.Has {
		after = j.on(c.Key, c.New)
	}
	moved := c.Had != c.Has || before != after
	if moved && c.Had {
		wasThere := j.naming.remove(before, c.Key)
		if !wasThere {
			return errImpure
		}
	}
	if !c.Has {
		j.out.remove(c.Key)
		return nil
	}
	if moved {
		if err := j.naming.add(after, c.Key, c.place); err != nil {
			return err
		}
	}
	w, found := j.right.get(after)
	value, keep := j.f(c.Key, c.New, w, found)
	j.out.put(c.Key, value, keep)
	return nil
}

// followRight comes after followLeft, which read right as it now is, and so has
// already dealt with the keys that changed on the left.
func (j *join[K, J, V, W, X]) followRight() {
	done := make(map[K]bool, len(j.left.changes))
	for i := range j.left.changes {
		done[j.left.changes[i].Key] = true
	}
	for i := range j.right.changes {
		c := &j.right.changes[i]
		for key, place := range j.naming.byGroup.Get(c.Key).all {
			if !done[key] {
				value, keep := j.f(key, *place, c.New, c.Has)
				j.out.put(key, value, keep)
			}
		}
	}
}
