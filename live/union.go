package live

import "slices"

// Union declares the table of every key in any of the tables, with its value in the
// first that has it. A change costs a Get in each table.
func Union[K comparable, V any](first *Table[K, V], rest ...*Table[K, V]) *Table[K, V] {
	d := declaring("Union")
	tables := append([]*Table[K, V]{first}, rest...)
	var inputs []*node
	for _, t := range tables {
		t.checkArguments(d, false)
		inputs = append(inputs, &t.node)
	}
	out := newKeyed(newTable[K, V](first.graph, d, inputs...))
	out.update = func() {
		// Each key is set once, though several of the tables may have changed it.
		var done map[K]bool
		for i, t := range tables {
			if done == nil && len(t.changes) > 0 && slices.ContainsFunc(tables[i+1:], func(t *Table[K, V]) bool { return len(t.changes) > 0 }) {
				done = map[K]bool{}
			}
			for j := range t.changes {
				key := t.changes[j].Key
				if done[key] {
					continue
				}
				if done != nil {
					done[key] = true
				}
				value, has := firstValue(tables, key)
				out.set(key, value, has)
			}
		}
	}
	return out.Table
}

func firstValue[K comparable, V any](tables []*Table[K, V], key K) (value V, ok bool) {
	for _, t := range tables {
		if c := t.find(key); c != nil {
			return c.Value, true
		}
	}
	return value, false
}
