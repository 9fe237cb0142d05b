package live_test

import (
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

type (
	sample = live.Sample[int]
	pair   = live.Pair[path, path]
)

// hash spreads the model's three kinds of key over the numbers from 0.
func hash(key any) (h int) {
	var text string
	switch key := key.(type) {
	case path:
		text = string(key)
	case pair:
		text = string(key.Left + " " + key.Right)
	case rowstore.RowID:
		text = key.String()
	}
	for _, b := range []byte(text) {
		h = (h*31 + int(b)) % 1000003
	}
	return h
}

// nthKey returns a key that a table is likely to have at some time.
func nthKey[K comparable](n int) K {
	for _, key := range []any{paths[n%len(paths)], nthID(n % 100), pair{Left: paths[n%len(paths)], Right: paths[n%5]}} {
		if key, ok := key.(K); ok {
			return key
		}
	}
	panic("no such kind of key")
}

// A probe is one way to read a table or a clock, with what the read should give. Its
// argument and its result are not negative.
type probe struct {
	read func(tx live.Tx, n int) int
	want func(n int) int
}

func number(n int, ok bool) int {
	if !ok {
		return 0
	}
	return n + 1
}

type modelClock struct {
	*live.Clock
	tl   rowstore.Timeline
	time int64
}

func (m *model) declareClock() {
	c := &modelClock{tl: pick(m.Rand, tick, tick, frame), time: m.time()}
	c.Clock = live.NewClock(m.g, c.tl.At(c.time))
	m.clocks = append(m.clocks, c)
	deadline := func(n int) int64 {
		if m.large {
			return int64(n % 300)
		}
		return times[n%len(times)]
	}
	reached := probe{
		func(tx live.Tx, n int) int { return number(0, c.Reached(tx, deadline(n))) },
		func(n int) int { return number(0, c.time >= deadline(n)) },
	}
	m.probes = append(m.probes, reached, reached, reached, reached, probe{
		func(tx live.Tx, _ int) int { return int(c.Time(tx) & 7) },
		func(int) int { return int(c.time & 7) },
	})
}

// window works out the ends of an Around in numbers that cannot overflow.
func window(tl rowstore.Timeline, now, before, after int64) rowstore.TimeRange {
	end := func(reach, sign, limit int64) int64 {
		t := new(big.Int).Add(big.NewInt(now), big.NewInt(sign*reach))
		if reach == math.MaxInt64 || !t.IsInt64() {
			return limit
		}
		return t.Int64()
	}
	return tl.Between(end(before, -1, math.MinInt64), end(after, 1, math.MaxInt64))
}

func (m *model) declareSource() {
	root, c := pick[path](m.Rand, "", "", "/", "a", "/a//b/", "d"), pick(m.Rand, components...)
	tl, clock := pick(m.Rand, tick, tick, tick, frame, frame, rowstore.Timeline{}), pick(m.Rand, m.clocks...)
	latest := func(at rowstore.Stamp) map[path]sample {
		want := map[path]sample{}
		for entity, n := range c.AllAt(m.store, root, at) {
			row, _ := m.store.LatestAt(entity, c.Name(), at)
			time, timed := row.Time(at.Timeline)
			if !timed {
				time = math.MinInt64
			}
			want[entity] = sample{Entity: entity, Time: time, Value: n}
		}
		return want
	}
	rows := func(during rowstore.TimeRange) map[rowstore.RowID]sample {
		want := map[rowstore.RowID]sample{}
		for row := range m.store.Rows(rowstore.Query{Entity: root.Clean(), Subtree: true, During: during}) {
			if n, ok := c.Get(row); ok {
				time, _ := row.Time(during.Timeline)
				want[row.ID()] = sample{Entity: row.Entity(), Time: time, Value: n}
			}
		}
		return want
	}
	switch m.IntN(7) {
	case 0:
		declared(m, live.Current(m.g, root, c, tl), nil, func() ints { return maps.Collect(c.AllAt(m.store, root, tl.At(math.MaxInt64))) })
	case 1:
		sampled(m, live.Latest(m.g, root, c, tl), func() map[path]sample { return latest(tl.At(math.MaxInt64)) })
	case 2, 3:
		sampled(m, live.At(m.g, root, c, clock.Clock), func() map[path]sample { return latest(clock.tl.At(clock.time)) })
	case 4:
		sampled(m, live.Rows(m.g, root, c, clock.tl), func() map[rowstore.RowID]sample { return rows(clock.tl.All()) })
	default:
		reaches := []int64{0, 1, 2, 3, 100, math.MaxInt64 - 1, math.MaxInt64}
		before, after := pick(m.Rand, reaches...), pick(m.Rand, reaches...)
		sampled(m, live.Around(m.g, root, c, clock.Clock, before, after), func() map[rowstore.RowID]sample {
			return rows(window(clock.tl, clock.time, before, after))
		})
	}
}

// sampled adds a source to the model, and a table of numbers for the operators to use.
func sampled[K comparable](m *model, source *live.Table[K, sample], recompute func() map[K]sample) {
	in := track(m, source, nil, recompute)
	f := func(_ K, s sample) (int, bool) { return s.Value + int(s.Time&3) + len(s.Entity), true }
	declared(m, live.Map(source, f), nil, func() map[K]int { return mapped(in.want, f) })
}

func mapped[K comparable, V any](in map[K]V, f func(K, V) (int, bool)) map[K]int {
	want := map[K]int{}
	for key, v := range in {
		if n, keep := f(key, v); keep {
			want[key] = n
		}
	}
	return want
}

// tablesOf returns the model's tables of numbers that have keys of one kind.
func tablesOf[K comparable](m *model) (tables []*modelTable[K, int]) {
	for _, mt := range m.tables {
		if mt, ok := mt.(*modelTable[K, int]); ok {
			tables = append(tables, mt)
		}
	}
	return tables
}

func (m *model) declareOperator() {
	switch in := pick(m.Rand, m.tables...).(type) {
	case *modelTable[path, int]:
		if m.IntN(6) == 0 {
			expanded(m, in)
		} else {
			operate(m, in)
		}
	case *modelTable[rowstore.RowID, int]:
		operate(m, in)
	case *modelTable[pair, int]:
		operate(m, in)
	default:
		m.declareOperator()
	}
}

func operate[K comparable](m *model, in *modelTable[K, int]) {
	operators := []func(*model, *modelTable[K, int]){filtered[K], joined[K, K], folded[K], reduced[K], derived[K], derived[K], derived[K], united[K]}
	if len(tablesOf[path](m)) > 0 {
		operators = append(operators, joined[K, path])
	}
	pick(m.Rand, operators...)(m, in)
}

func filtered[K comparable](m *model, in *modelTable[K, int]) {
	salt, calls := m.IntN(5), map[K]int{}
	f := func(key K, n int) (int, bool) { return (n + hash(key)%5) / 2, (n+salt)%5 != 0 }
	declared(m, live.Map(in.table, func(key K, n int) (int, bool) {
		calls[key]++
		return f(key, n)
	}), calls, func() map[K]int { return mapped(in.want, f) })
}

func keyFunc[K, J comparable](m *model) func(K, int) J {
	return pick(m.Rand,
		func(K, int) J { return nthKey[J](0) },
		func(_ K, n int) J { return nthKey[J](n) },
		func(key K, _ int) J { return nthKey[J](hash(key)) },
		func(key K, n int) J {
			if same, ok := any(key).(J); ok {
				return same
			}
			return nthKey[J](hash(key) + n)
		})
}

func joined[K, J comparable](m *model, left *modelTable[K, int]) {
	right, on, inner, calls := pick(m.Rand, tablesOf[J](m)...), keyFunc[K, J](m), m.IntN(2) == 0, map[K]int{}
	f := func(v, w int, found bool) (int, bool) {
		if !found {
			return v + w + 1, !inner
		}
		return (v + 3*w) % 17, true
	}
	declared(m, live.Join(left.table, right.table, on, func(key K, v, w int, found bool) (int, bool) {
		calls[key]++
		return f(v, w, found)
	}), calls, func() map[K]int {
		return mapped(left.want, func(key K, v int) (int, bool) {
			w, found := right.want[on(key, v)]
			return f(v, w, found)
		})
	})
}

func folded[K comparable](m *model, in *modelTable[K, int]) {
	by := keyFunc[K, path](m)
	declared(m, live.Fold(in.table, by, sum), nil, func() ints {
		want := ints{}
		for key, n := range in.want {
			want[by(key, n)] += n
		}
		return want
	})
}

func reduced[K comparable](m *model, in *modelTable[K, int]) {
	by, one := keyFunc[K, path](m), func(key K, n int) int { return n + hash(key)%3 }
	merge := pick(m.Rand, func(a, b int) int { return min(a, b) }, func(a, b int) int { return a + b })
	declared(m, live.Reduce(in.table, by, one, merge), nil, func() ints {
		want := ints{}
		for key, n := range in.want {
			group, a := by(key, n), one(key, n)
			if b, ok := want[group]; ok {
				a = merge(a, b)
			}
			want[group] = a
		}
		return want
	})
}

func united[K comparable](m *model, first *modelTable[K, int]) {
	all, rest := []*modelTable[K, int]{first}, []*live.Table[K, int]{}
	for range m.IntN(4) {
		in := pick(m.Rand, tablesOf[K](m)...)
		all, rest = append(all, in), append(rest, in.table)
	}
	declared(m, live.Union(first.table, rest...), nil, func() map[K]int {
		want := map[K]int{}
		for _, in := range slices.Backward(all) {
			maps.Copy(want, in.want)
		}
		return want
	})
}

// chain returns a probe that makes a few others, of what has been declared so far. Each
// answer decides what is read next, and whether anything is.
func (m *model) chain() probe {
	var probes []probe
	for range 1 + m.IntN(4) {
		probes = append(probes, pick(m.Rand, m.probes...))
	}
	run := func(n int, ask func(probe, int) int) int {
		for _, p := range probes {
			if n = (7*n + ask(p, n)) % 1009; n%5 == 0 {
				break
			}
		}
		return n
	}
	return probe{
		func(tx live.Tx, n int) int { return run(n, func(p probe, n int) int { return p.read(tx, n) }) },
		func(n int) int { return run(n, func(p probe, n int) int { return p.want(n) }) },
	}
}

func derived[K comparable](m *model, in *modelTable[K, int]) {
	p, calls := m.chain(), map[K]int{}
	result := func(n int) (int, bool) { return n % 23, n%7 != 0 }
	declared(m, live.Derive(in.table, func(tx live.Tx, key K, n int) (int, bool) {
		calls[key]++
		return result(p.read(tx, hash(key)+n))
	}), calls, func() map[K]int {
		return mapped(in.want, func(key K, n int) (int, bool) { return result(p.want(hash(key) + n)) })
	})
}

func expanded(m *model, in *modelTable[path, int]) {
	p, calls, most := m.chain(), map[pair]int{}, pick(m.Rand, 4, 4, 20)
	if m.large {
		most = 4
	}
	results := func(n int, emit func(path, int)) {
		for i := range n % most {
			emit(paths[(n/8+i*i+i/3)%len(paths)], (n/16+i)%4) // some keys come twice
		}
	}
	declared(m, live.Expand(in.table, func(tx live.Tx, key path, n int, emit func(path, int)) {
		calls[pair{Left: key}]++
		results(p.read(tx, hash(key)+n), emit)
	}), calls, func() map[pair]int {
		want := map[pair]int{}
		for key, n := range in.want {
			results(p.want(hash(key)+n), func(right path, v int) { want[pair{Left: key, Right: right}] = v })
		}
		return want
	})
}
