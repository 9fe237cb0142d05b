package main

import "strconv"

func schemaWorkloads() []workload {
	return []workload{{[]string{"schemas"}, sides([]string{ours, handrolled}, schemas)}}
}

// The components of a mixedRow, as bits of its mask.
const (
	compPos = iota
	compValue
	compCount
	compOK
	compLabel
	compNote
	compSamples
	compBlob
	numComponents
)

// A mixedRow has some of eight components. A static one has no times.
type mixedRow struct {
	ID      rowID
	Entity  string
	Time    [2]int64
	Pos     vec3
	Mask    uint8
	Static  bool
	OK      bool
	Value   float64
	Count   int64
	Label   string
	Note    string
	Samples []float32
	Blob    []byte
}

func (r *mixedRow) has(c int) bool { return r.Mask>>c&1 == 1 }

// A mixedStore indexes rows by id, by entity and time, and well enough to find
// a component's latest value in O(log n). It feeds a view as an engine does.
type mixedStore interface {
	// Insert adds a row. The caller reuses the row and its slices.
	Insert(r *mixedRow)
	// LatestAt sets the component's field of dst from the static row with the
	// highest id that has it, or else the greatest (time, id) with time <= at.
	LatestAt(dst *mixedRow, entity string, component, timeline int, at int64) bool
	Len() int
	// Timed counts an entity's rows on a timeline.
	Timed(entity string, timeline int) int
}

var labels = [...]string{"nominal", "degraded", "calibrating", "offline"}

// mixedKey decides what row number i has, and when. One row in 20 is up to 50
// frames late on both timelines. One in 100 is static, and always has the same
// component for one entity: any more would hide most timed values from LatestAt.
func mixedKey(i int) (mask uint8, static bool, times [2]int64) {
	kind := random(4*i, 100)
	if kind == 0 {
		return 1 << (i % numEntities % numComponents), true, times
	}
	at := i
	if kind <= 5 {
		at -= (1 + random(4*i+1, 50)) * numEntities
	}
	return uint8(1 + random(4*i+2, 255)), false, [2]int64{int64((at - i%numEntities) / numEntities), epoch + int64(at)*1000}
}

// build makes r row number i, and reuses its slices.
func (r *mixedRow) build(i int) {
	*r = mixedRow{
		ID: rowID{uint64(epoch + int64(i)*1000), uint64(i)}, Entity: entities[i%numEntities],
		Pos: position(i), Value: float64(i), Count: int64(i), OK: i%3 == 0,
		Samples: r.Samples[:0], Blob: r.Blob[:0],
	}
	r.Mask, r.Static, r.Time = mixedKey(i)
	size := random(4*i+3, 16)
	if r.has(compLabel) {
		r.Label = labels[size%len(labels)]
	}
	if r.has(compNote) {
		var buf [32]byte
		r.Note = string(strconv.AppendInt(append(buf[:0], "reading number "...), int64(i), 10))
	}
	for j := 0; r.has(compSamples) && j <= size; j++ {
		r.Samples = append(r.Samples, float32(i+j))
	}
	for j := 0; r.has(compBlob) && j < 8+2*size; j++ {
		r.Blob = append(r.Blob, byte(i+j))
	}
}

// digest reads all of one component's value.
func (r *mixedRow) digest(c int) (sum uint64) {
	switch c {
	case compPos:
		return fold([]float32{r.Pos.X, r.Pos.Y, r.Pos.Z})
	case compValue:
		return uint64(r.Value)
	case compCount:
		return uint64(r.Count)
	case compOK:
		if r.OK {
			return 1
		}
		return 0
	case compLabel:
		return fold([]byte(r.Label))
	case compNote:
		return fold([]byte(r.Note))
	case compSamples:
		return fold(r.Samples)
	}
	return fold(r.Blob)
}

func fold[T byte | float32](values []T) (sum uint64) {
	for _, v := range values {
		sum = sum*31 + uint64(int64(v))
	}
	return sum
}

// A mixedQuery is a LatestAt and its answer.
type mixedQuery struct {
	at                          int64
	digest                      uint64
	entity, component, timeline uint16
	found                       bool
}

// mixedQueries answers random queries on the first n rows by brute force.
func mixedQueries(n, count int) []mixedQuery {
	queries := make([]mixedQuery, count)
	var r mixedRow
	for k := range queries {
		target, c, tl := random(-2-2*k, n), random(-3-2*k, numComponents), k%2
		at := [2]int64{int64(target / numEntities), epoch + int64(target)*1000}[tl]
		best, bestTime, bestStatic := -1, int64(0), false
		for i := target % numEntities; i < n; i += numEntities {
			mask, static, times := mixedKey(i)
			later := !bestStatic && times[tl] <= at && (best < 0 || times[tl] >= bestTime)
			if mask>>c&1 == 1 && (static || later) {
				best, bestTime, bestStatic = i, times[tl], static
			}
		}
		queries[k] = mixedQuery{at, 0, uint16(target % numEntities), uint16(c), uint16(tl), best >= 0}
		if best >= 0 {
			r.build(best)
			queries[k].digest = r.digest(c)
		}
	}
	return queries
}

func schemas(t trial) {
	view := make(map[string]int, numEntities)
	heap0 := baseHeap()
	store := mixedStores[t.engineName](func(entity string, delta int) { view[entity] += delta })
	var r mixedRow
	t.report("schemasInsert", timed(func() {
		for i := range t.n {
			r.build(i)
			store.Insert(&r)
		}
	})/float64(t.n))
	t.report("schemasBytes", (liveHeap()-heap0)/float64(t.n))

	queries := mixedQueries(t.n, t.scaled(50_000))
	t.report("schemasLatestAt", t.query(func(i int) {
		q := &queries[i%len(queries)]
		found := store.LatestAt(&r, entities[q.entity], int(q.component), int(q.timeline), q.at)
		expect(found == q.found && (!found || r.digest(int(q.component)) == q.digest), "LatestAt of a component")
	}))

	expect(store.Len() == t.n, "Len")
	for e, name := range entities {
		want := 0
		for i := e; i < t.n; i += numEntities {
			if _, static, _ := mixedKey(i); !static {
				want++
			}
		}
		expect(store.Timed(name, frame) == want && store.Timed(name, logTime) == want, "an entity's count of timed rows")
		expect(view[name] == t.n/numEntities, "the view's count")
	}
}
