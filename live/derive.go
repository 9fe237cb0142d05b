package live

import "github.com/rowstore-go/rowstore/internal/shrinkmap"

// Map declares a table that holds f's result for each of t's entries, under the same key. If
// f returns false, the key is left out. A change costs one call of f.
func Map[K comparable, V, W any](t *Table[K, V], f func(K, V) (W, bool)) *Table[K, W] {
	d := declaring("Map")
	t.checkArguments(d, f == nil)
	return deriveInto(newTable[K, W](t.graph, d, &t.node), t, func(_ Tx, k K, v V) (W, bool) { return f(k, v) })
}

// Join declares a table with left's keys. For each of left's entries, the function on
// returns a key of right, and f combines the two entries. If right has no such entry, f gets
// the zero W and found is false. If f returns false, the key is left out, so to return found
// makes an inner join.
//
// Many entries of left may name one of right, and the two may be the same table.
// They must be of one graph, or Join panics. What on returns must not hold a NaN.
//
// A change on the left costs one call of f. One on the right costs a call for each
// entry that names it. A commit that changes both still calls f once a key.
func Join[K, J comparable, V, W, X any](left *Table[K, V], right *Table[J, W], on func(K, V) J, f func(k K, v V, w W, found bool) (X, bool)) *Table[K, X] {
	d := declaring("Join")
	left.checkArguments(d, on == nil)
	right.checkArguments(d, f == nil)
	d.requireOf(left.graph, &right.node)
	out := newTable[K, X](left.graph, d, &left.node)
	out.addInput(&right.node)
	type joined struct {
		cell  *cell[K, X]
		right *cell[J, W] // nil if it is not found
	}
	join := func(c *cell[K, V], j *joined) {
		var w W
		if j.right != nil {
			w = j.right.Value
		}
		value, keep := f(c.Key, c.Value, w, j.right != nil)
		j.cell = out.put(j.cell, c.Key, value, keep)
	}
	cs := &calls[K, V, joined]{in: left, gone: func(j joined) { out.remove(j.cell) }}
	cs.run = func(tx Tx, c *cell[K, V], j *joined) {
		named := on(c.Key, c.Value)
		checkKey(named)
		j.right = right.readers.read(tx.read.tracker, named, right.find)
		join(c, j)
	}
	// Most changes on the left name the same entry as before. Leaving the tracker out of
	// those spares it several cache misses.
	cs.runUntracked = func(c *cell[K, V], j *joined) bool {
		same := j.right != nil && j.right.Key == on(c.Key, c.Value)
		if same {
			join(c, j)
		}
		return same
	}
	attach(out, cs, func(j joined) *cell[K, X] { return j.cell })
	return out
}

// Derive is [Map] for a function that reads other tables. Its [Tx] shows every table,
// group, list and clock that was declared earlier, already up to date. The graph remembers
// what each key's call read, and calls f again for that key, once, when any of it changes:
//
//	Get                          that key or group, whether or not it was there
//	a SortedGroups' other reads  that group
//	Count, Len                   that number
//	Reached                      the answer
//	All, Time, a Sorted's reads  anything in that table, clock or list
//
// So read narrowly: a function that calls All runs for every key after every change. To
// read something that was declared later, or to keep the Tx, panics and stops the graph.
func Derive[K comparable, V, W any](t *Table[K, V], f func(Tx, K, V) (W, bool)) *Table[K, W] {
	d := declaring("Derive")
	t.checkArguments(d, f == nil)
	return deriveInto(newTable[K, W](t.graph, d, &t.node), t, f)
}

func deriveInto[K comparable, V, W any](out *Table[K, W], in *Table[K, V], f func(Tx, K, V) (W, bool)) *Table[K, W] {
	cs := &calls[K, V, *cell[K, W]]{in: in, gone: out.remove}
	cs.run = func(tx Tx, c *cell[K, V], result **cell[K, W]) {
		value, keep := f(tx, c.Key, c.Value)
		*result = out.put(*result, c.Key, value, keep)
	}
	attach(out, cs, func(c *cell[K, W]) *cell[K, W] { return c })
	return out
}

// attach has calls keep a table that has the same keys as their input.
func attach[K comparable, V, W, R any](out *Table[K, W], cs *calls[K, V, R], cellOf func(R) *cell[K, W]) {
	cs.init(&out.node)
	out.update = cs.update
	out.find = func(key K) *cell[K, W] {
		if c := cs.in.find(key); c != nil {
			return cellOf(cs.items[c.slot].result)
		}
		return nil
	}
}

// Expand declares a table with any number of entries for each of t's. f calls emit for
// each, whose key is then the [Pair] of t's key and the one emitted. If it emits a key
// twice, the last value stands. An emitted key must not hold a NaN.
//
// f reads other tables as for [Derive], which makes a many-to-many join. A call costs O(1)
// for each entry that it emits, but those that it emits unchanged go no further.
func Expand[K, J comparable, V, W any](t *Table[K, V], f func(tx Tx, k K, v V, emit func(J, W))) *Table[Pair[K, J], W] {
	d := declaring("Expand")
	t.checkArguments(d, f == nil)
	out := newTable[Pair[K, J], W](t.graph, d, &t.node)
	type made struct {
		cell *cell[Pair[K, J], W]
		call uint64 // the last that emitted it
	}
	var (
		byKey   shrinkmap.Map[Pair[K, J], *made]
		emitted []Entry[J, W]
		calling bool
	)
	emit := func(key J, value W) {
		if !calling {
			panic(misuse("%v: emit is used after the function that it was given to has returned", d))
		}
		emitted = append(emitted, Entry[J, W]{key, value})
	}
	remove := func(m *made) {
		byKey.Delete(m.cell.Key)
		out.remove(m.cell)
	}
	cs := &calls[K, V, column[*made]]{in: t}
	cs.gone = func(all column[*made]) {
		for _, m := range all {
			remove(m)
		}
	}
	cs.run = func(tx Tx, c *cell[K, V], all *column[*made]) {
		calling = true
		f(tx, c.Key, c.Value, emit)
		calling = false
		for i := len(emitted) - 1; i >= 0; i-- { // backwards, so that the last of a key stands
			key, value := Pair[K, J]{c.Key, emitted[i].Key}, emitted[i].Value
			switch m := byKey.Get(key); {
			case m == nil:
				checkKey(key)
				m = &made{out.insert(key, value), tx.call}
				byKey.Set(key, m)
				*all = append(*all, m)
			case m.call != tx.call:
				m.call = tx.call
				out.replace(m.cell, value)
			}
		}
		for i := len(*all) - 1; i >= 0; i-- {
			if m := (*all)[i]; m.call != tx.call {
				remove(m)
				all.drop(i)
			}
		}
		clear(emitted)
		emitted = emitted[:0]
	}
	cs.init(&out.node)
	out.update = func() {
		cs.update()
		emitted = recycle(emitted, len(out.cells))
	}
	out.find = func(key Pair[K, J]) *cell[Pair[K, J], W] {
		if m := byKey.Get(key); m != nil {
			return m.cell
		}
		return nil
	}
	return out
}

// calls runs a function for each entry of a table that has changed, and for each whose
// last call read something that has. It keeps a result of type R for every entry.
type calls[K comparable, V, R any] struct {
	tracker
	in    *Table[K, V]
	run   func(Tx, *cell[K, V], *R)
	gone  func(R)
	items column[called[R]]

	// runUntracked may be nil. It does what run would and returns true, if it can tell that the
	// call would read the same as the last.
	runUntracked func(*cell[K, V], *R) bool
}

type called[R any] struct {
	call   *call
	result R
}

func (cs *calls[K, V, R]) update() {
	follow(cs.in, &cs.items, func(c *change[K, V], item *called[R]) {
		switch {
		case !c.Has:
			item.call.forget()
			cs.gone(item.result)
		case !c.Had || cs.runUntracked == nil || len(cs.stale) > 0 || !cs.runUntracked(c.cell, &item.result):
			cs.callFor(c.cell, item)
		}
	})
	for _, c := range cs.stale {
		if c.stale {
			entry := cs.in.cells[*c.slot]
			cs.node.graph.pass.at = entry
			cs.callFor(entry, &cs.items[entry.slot])
		}
	}
	cs.stale = recycle(cs.stale, len(cs.items))
}

func (cs *calls[K, V, R]) callFor(c *cell[K, V], item *called[R]) {
	cs.run(cs.begin(item.call, &c.slot), c, &item.result)
	item.call = cs.end()
}
