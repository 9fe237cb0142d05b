package live

// Reduce declares a table with one value for each group of t's entries, such as a
// minimum, a maximum or a sum of floats. by gives an entry's group, which must not hold a
// NaN. The function one turns a single entry into a result, and merge combines two results.
//
// Unlike [Fold] it never subtracts, so a value that has gone leaves no trace. merge must be
// associative and commutative, and must change neither argument. by and one may be called
// again for an entry that has not changed.
//
// A change costs O(log n) calls of merge, and filling a group O(n).
func Reduce[K, G comparable, V, A any](t *Table[K, V], by func(K, V) G, one func(K, V) A, merge func(A, A) A) *Table[G, A] {
	d := declaring("Reduce")
	t.checkArguments(d, by == nil || one == nil || merge == nil)
	r := &reducer[K, G, V, A]{in: t, by: by, one: one, merge: merge}
	r.totals = newTotals[G, A, partials[A]](newTable[G, A](t.graph, d, &t.node))
	r.out.update = func() {
		follow(t, &r.places, r.apply)
		r.flush(func(p *partials[A]) (result A, ok bool) {
			if len(p.members) == 0 {
				return result, false
			}
			return r.mend(p, 0), true
		})
	}
	return r.out
}

type reducer[K, G comparable, V, A any] struct {
	*totals[G, A, partials[A]]
	in     *Table[K, V]
	by     func(K, V) G
	one    func(K, V) A
	merge  func(A, A) A
	places column[place[G, A]]
}

// A place is where an entry is among the members of its group.
type place[G comparable, A any] struct {
	total *total[G, A, partials[A]]
	index int
}

// partials are a group's members, and a binary heap with a block for every blockSize of them.
type partials[A any] struct {
	members column[int] // their slots
	blocks  column[block[A]]
}

const blockSize = 8

type block[A any] struct {
	own, all           A // of its own members, and of those and the blocks below
	ownStale, allStale bool
}

func (r *reducer[K, G, V, A]) apply(c *change[K, V], at *place[G, A]) {
	var to *total[G, A, partials[A]]
	if c.Has {
		to = r.open(r.by(c.Key, c.New), at.total)
	}
	if to == at.total {
		r.change(to).invalidate(at.index, true)
		return
	}
	if c.Had {
		r.leave(*at)
	}
	if c.Has {
		p := r.change(to)
		*at = place[G, A]{to, len(p.members)}
		r.join(p, c)
	} else if last := len(r.places) - 1; last != c.slot {
		moved := r.places[last] // it is about to take this slot
		moved.total.state.members[moved.index] = c.slot
	}
}

func (r *reducer[K, G, V, A]) join(p *partials[A], c *change[K, V]) {
	i := len(p.members)
	p.members.push(c.slot)
	if i%blockSize == 0 {
		p.blocks.push(block[A]{own: r.one(c.Key, c.New)})
	} else if b := &p.blocks[i/blockSize]; !b.ownStale {
		b.own = r.merge(b.own, r.one(c.Key, c.New))
	}
	p.invalidate(i, false)
}

// leave moves the group's last member into the place.
func (r *reducer[K, G, V, A]) leave(at place[G, A]) {
	p := r.change(at.total)
	last := len(p.members) - 1
	p.invalidate(at.index, true)
	p.invalidate(last, true)
	r.places[p.members[last]].index = at.index
	p.members.drop(at.index)
	if last%blockSize == 0 {
		p.blocks.drop(last / blockSize)
	}
}

// invalidate marks a member's block, and those above it.
func (p *partials[A]) invalidate(member int, own bool) {
	i := member / blockSize
	if own {
		p.blocks[i].ownStale = true
	}
	for ; !p.blocks[i].allStale; i = (i - 1) / 2 { // the top is its own parent
		p.blocks[i].allStale = true
	}
}

// mend returns the result of a block and those below it.
func (r *reducer[K, G, V, A]) mend(p *partials[A], i int) A {
	b := &p.blocks[i]
	if !b.allStale {
		return b.all
	}
	if b.ownStale {
		for n, slot := range p.members[i*blockSize : min((i+1)*blockSize, len(p.members))] {
			c := r.in.cells[slot]
			r.out.graph.pass.at = c
			if a := r.one(c.Key, c.Value); n == 0 {
				b.own = a
			} else {
				b.own = r.merge(b.own, a)
			}
		}
	}
	b.all, b.ownStale, b.allStale = b.own, false, false
	for child := 2*i + 1; child <= 2*i+2 && child < len(p.blocks); child++ {
		b.all = r.merge(b.all, r.mend(p, child))
	}
	return b.all
}
