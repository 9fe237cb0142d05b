package live

// Map declares the table of what f makes of each of t's entries, under the same key.
// If f returns false, the key is left out. A change costs one call of f.
func Map[K comparable, V, W any](t *Table[K, V], f func(K, V) (W, bool)) *Table[K, W] {
	name := nameAtCaller("Map")
	t.checkArguments(name, f == nil)
	out := newTable[K, W](t.graph)
	var made column[*cell[K, W]] // of each of t's entries; nil if it is left out
	run := func(*commit) error {
		for i := range t.changes {
			c := &t.changes[i]
			result := made.at(c.slot)
			if !c.Has {
				out.remove(*result)
				made.drop(c.slot)
				continue
			}
			value, keep := f(c.Key, c.New)
			*result = out.put(*result, c.Key, value, keep)
		}
		return nil
	}
	t.graph.declare(step{name, run}, out)
	return out
}
