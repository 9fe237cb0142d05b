package views

import (
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/exactsum"
	"github.com/rowstore-go/rowstore/internal/shrinkmap"
)

// A Summary describes the live values under one key of an [Aggregate]. It
// depends only on those values, not on their order or on any that have gone.
//
// Sum is the exact total, rounded once to the nearest float64. It is ±Inf while
// that total is too large or a value is infinite, NaN while both infinities are
// there, and -0 only if every value is. Min and Max are as from the built-in min
// and max, so -0 is less than +0. While a value is NaN, so are all three.
type Summary struct {
	Count         int
	Sum, Min, Max float64
}

// An Aggregate keeps a [Summary] for each key of the values that a function
// draws from rows. Removal is exact: once NaN, Inf and 1e300 have come and gone,
// 0.5 and 2 sum to 2.5.
//
// Make one with [NewAggregate]. It is safe for concurrent use, may be fed by
// several stores, and shows each commit whole or not at all. An event costs
// O(log n), amortised. It keeps each row's id and value, but not the row.
//
// Keys match as under ==. One that is NaN, or has a NaN in a field, an element
// or an interface, equals nothing and could never be found: its row is left out.
type Aggregate[K comparable] struct {
	valueOf func(rowstore.Row) (K, float64, bool)

	mu      sync.RWMutex
	rows    shrinkmap.Map[rowstore.StoreID, *aggregateRows[K]]
	groups  shrinkmap.Map[K, *aggregateGroup[K]]
	values  sortedSet[aggregateValue] // of all groups, so that a key needs no tree of its own
	serials uint64                    // groups ever made
}

// aggregateRows remembers what each row of one store gave, so that its deletion
// need not ask again.
type aggregateRows[K comparable] = shrinkmap.Map[rowstore.RowID, aggregateTerm[K]]

type aggregateTerm[K comparable] struct {
	group *aggregateGroup[K]
	value float64
}

// An aggregateGroup is the state of one key, and lives while count > 0.
type aggregateGroup[K comparable] struct {
	key         K
	serial      uint64 // stands for the key, which has no order, among the values
	count, nans int
	finite      exactsum.Sum
}

// An aggregateValue counts a group's rows of one value, which is not NaN.
type aggregateValue struct {
	serial uint64
	value  float64
	rows   int
}

func (v aggregateValue) less(other aggregateValue) bool {
	switch {
	case v.serial != other.serial:
		return v.serial < other.serial
	case v.value != other.value:
		return v.value < other.value
	}
	return math.Signbit(v.value) && !math.Signbit(other.value)
}

// NewAggregate returns an empty aggregate. For each row, value returns its key,
// its value, and whether it counts at all. If value is nil, NewAggregate panics
// with an error that wraps [rowstore.ErrInvalidArgument].
//
// value is called once for each addition and never for a deletion, so it need
// not be pure. Several stores may call it at once. It runs with no lock held and
// may read the aggregate, which does not yet show that commit. If it panics, or
// returns a key on which == does (a slice in an interface), the aggregate takes
// none of the commit and stays readable, and the store detaches it.
func NewAggregate[K comparable](value func(rowstore.Row) (K, float64, bool)) *Aggregate[K] {
	if value == nil {
		panic(fmt.Errorf("views: NewAggregate: nil function: %w", rowstore.ErrInvalidArgument))
	}
	a := &Aggregate[K]{valueOf: value}
	a.values.less = aggregateValue.less
	return a
}

// OnEvents implements [rowstore.StoreView]. It ignores the addition of a row
// that the aggregate has, and the deletion of one that it lacks.
func (a *Aggregate[K]) OnEvents(events []rowstore.StoreEvent) {
	// Whatever can panic comes before the lock: the user's function, and the
	// first comparison of its key.
	type answer struct {
		key    K
		value  float64
		counts bool
	}
	var one [1]answer // spares a single event the allocation
	answers := one[:]
	if len(events) > len(one) {
		answers = make([]answer, len(events))
	}
	for i, e := range events {
		if e.Kind == rowstore.Addition {
			key, value, ok := a.valueOf(e.Row)
			answers[i] = answer{key, value, ok && !equalsNothing(key)}
		}
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	for i, e := range events {
		switch {
		case e.Kind == rowstore.Deletion:
			a.remove(e.StoreID, e.Row.ID())
		case answers[i].counts:
			a.add(e.StoreID, e.Row.ID(), answers[i].key, answers[i].value)
		}
	}
}

func (a *Aggregate[K]) add(store rowstore.StoreID, id rowstore.RowID, key K, value float64) {
	rows := a.rows.Get(store)
	if rows == nil {
		rows = new(aggregateRows[K])
		a.rows.Set(store, rows)
	} else if rows.Get(id).group != nil {
		return
	}
	g := a.groups.Get(key)
	if g == nil {
		a.serials++
		g = &aggregateGroup[K]{key: key, serial: a.serials}
		a.groups.Set(key, g)
	}
	rows.Set(id, aggregateTerm[K]{g, value})
	a.tally(g, value, +1)
}

func (a *Aggregate[K]) remove(store rowstore.StoreID, id rowstore.RowID) {
	rows := a.rows.Get(store)
	if rows == nil {
		return
	}
	term := rows.Get(id)
	if term.group == nil {
		return
	}
	if rows.Delete(id); rows.Len() == 0 {
		a.rows.Delete(store)
	}
	if a.tally(term.group, term.value, -1); term.group.count == 0 {
		a.groups.Delete(term.group.key)
	}
}

// tally counts a value into a group, or with a delta of -1 out of it.
func (a *Aggregate[K]) tally(g *aggregateGroup[K], value float64, delta int) {
	g.count += delta
	if math.IsNaN(value) {
		g.nans += delta
		return
	}
	if !math.IsInf(value, 0) {
		g.finite.Add(float64(delta) * value)
	}
	v := aggregateValue{serial: g.serial, value: value}
	old, _ := a.values.get(v)
	if v.rows = old.rows + delta; v.rows > 0 {
		a.values.put(v)
	} else {
		a.values.remove(v)
	}
}

func (a *Aggregate[K]) summarize(g *aggregateGroup[K]) Summary {
	if g.nans > 0 {
		return Summary{g.count, math.NaN(), math.NaN(), math.NaN()}
	}
	s := Summary{
		Count: g.count,
		Min:   a.values.ceiling(aggregateValue{serial: g.serial, value: math.Inf(-1)}).value,
		Max:   a.values.floor(aggregateValue{serial: g.serial, value: math.Inf(+1)}).value,
	}
	// With an infinity, or with nothing but zeros, the extremes decide the sum.
	if math.IsInf(s.Min, 0) || math.IsInf(s.Max, 0) || (s.Min == 0 && s.Max == 0) {
		s.Sum = s.Min + s.Max
	} else {
		s.Sum = g.finite.Float64()
	}
	return s
}

// Get returns the summary of a key, in O(log n). It is false if no row has it.
func (a *Aggregate[K]) Get(key K) (Summary, bool) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	g := a.groups.Get(key)
	if g == nil {
		return Summary{}, false
	}
	return a.summarize(g), true
}

// Len returns the number of keys, in O(1).
func (a *Aggregate[K]) Len() int {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.groups.Len()
}

// All yields every key with its summary, in no order, as they were when the loop
// began. It first copies them all, at O(log n) a key, while writes wait. No lock
// is held in the loop's body, which may write.
func (a *Aggregate[K]) All() iter.Seq2[K, Summary] {
	return func(yield func(K, Summary) bool) {
		keys, summaries := a.copyAll()
		for i, key := range keys {
			if !yield(key, summaries[i]) {
				return
			}
		}
	}
}

func (a *Aggregate[K]) copyAll() ([]K, []Summary) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	keys := make([]K, 0, a.groups.Len())
	summaries := make([]Summary, 0, a.groups.Len())
	for key, g := range a.groups.All() {
		keys = append(keys, key)
		summaries = append(summaries, a.summarize(g))
	}
	return keys, summaries
}
