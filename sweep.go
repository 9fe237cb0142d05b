package rowstore

import (
	"math"
	"slices"
	"time"
)

// A sweep chooses the rows that a GC removes: always the lowest id that the
// target covers and nothing protects.
//
// It moves a cursor up the ids, past the rows that it must keep, and does not
// look at those again until a change may have cost one its protection. The
// index tells it of each change, and it queues the few rows affected.
//
//	ids:  k k q k k q q q | . . . . . .      k kept, q queued, . not yet examined
//	       lastKept   passed
type sweep struct {
	opts  GCOptions
	index *index

	passed   RowID   // every row up to here is kept or queued
	behind   int     // how many rows that is
	lastKept RowID   // no kept row is above it
	queue    rowTree // by id
	lastRank int     // of the last queued row that was removed
	scouted  uint64  // the store's inserts when the scout last ran
	byTime   series  // all rows on the timeline, if this is a KeepLast retention

	// The target, in terms of the store as it now is.
	maxRows  int64
	maxBytes int64
	before   uint64 // only ids with a lower time may go, if the target is MaxAge
	horizon  Stamp  // only earlier rows may go, if it has a timeline
}

var lastRowID = RowID{math.MaxUint64, math.MaxUint64}

func newSweep(ix *index, opts GCOptions) *sweep {
	opts.Protect = slices.Clone(opts.Protect)
	for i, q := range opts.Protect {
		opts.Protect[i] = q.clean()
	}
	w := &sweep{opts: opts, index: ix, maxBytes: -1}
	switch t := opts.Target; t.kind {
	case keepRows:
		w.maxRows = t.n
	case keepBytes:
		w.maxBytes = t.n
	case maxAge:
		w.pass(RowID{0, math.MaxUint64}) // the counter ids
	case horizon, keepLast:
		w.horizon = t.timeline.At(math.MinInt64)
	}
	return w
}

func (w *sweep) pass(id RowID) {
	w.passed, w.behind = id, byID(&w.index.rows).through(position{id: id})
}

// aimOnce sets the target of a sweep that will run once.
func (w *sweep) aimOnce() {
	switch t := w.opts.Target; t.kind {
	case dropFraction:
		w.maxBytes = w.index.bytes - int64(math.Ceil(t.fraction*float64(w.index.bytes)))
	case maxAge:
		w.aimAtAge()
	case horizon:
		w.findRowsBefore(t.n)
	case keepLast:
		latest := int64(math.MinInt64)
		for _, e := range w.index.byPath.All() {
			if s := e.series(t.timeline, ""); s.rowTree != nil {
				latest = max(latest, s.LastKeys()[s.column])
			}
		}
		w.findRowsBefore(saturatingSub(latest, t.n))
	}
}

func (w *sweep) aimAtAge() { w.before = uint64(max(time.Now().UnixNano()-w.opts.Target.n, 0)) }

// saturatingSub returns t less a span that is not negative.
func saturatingSub(t, span int64) int64 { return max(t, math.MinInt64+span) - span }

// findRowsBefore sets the horizon. If few rows are before it, it queues them,
// which spares the cursor a walk over the whole store.
func (w *sweep) findRowsBefore(t int64) {
	if w.horizon.Time = t; t == math.MinInt64 {
		w.pass(lastRowID)
		return
	}
	early := w.index.selection(Query{During: w.horizon.Timeline.Until(t - 1)}, nil, false)
	if early.count() > w.index.rows.Len()/16 {
		return
	}
	w.pass(lastRowID)
	for _, sp := range early.spans {
		for r := range sp.each(false) {
			w.reconsider(r)
		}
	}
}

func (w *sweep) met() bool {
	return int64(w.index.rows.Len()) <= w.maxRows || w.index.bytes <= w.maxBytes
}

// covers reports whether the target applies to a row at all.
func (w *sweep) covers(r *record) bool {
	if w.horizon.Timeline.isZero() {
		return r.id.hi != 0 || w.opts.Target.kind != maxAge
	}
	t, ok := r.time(w.horizon.Timeline)
	return ok && t < w.horizon.Time
}

// next returns the lowest row that is queued or not yet examined, or nil.
func (w *sweep) next() (r *record, queued bool) {
	if w.queue.Len() > 0 {
		return w.queue.First(), true
	}
	return w.unexamined(), false
}

// unexamined returns the row just past the cursor, or nil.
func (w *sweep) unexamined() *record {
	switch rows := &w.index.rows; {
	case w.behind == rows.Len():
		return nil
	case w.behind == 0:
		return rows.First()
	default:
		return rows.At(w.behind)
	}
}

// isDue reports whether the sweep should go as far as the row from next.
func (w *sweep) isDue(r *record) bool {
	return r != nil && (w.opts.Target.kind != maxAge || r.id.hi < w.before)
}

func (w *sweep) hasWork() bool {
	if w.met() {
		return false
	}
	r, _ := w.next()
	return w.isDue(r)
}

// keep moves past the row from next if it must stay, and reports whether it must.
func (w *sweep) keep(r *record, queued bool) bool {
	switch {
	case w.covers(r) && !w.protects(r):
		return false
	case queued:
		w.queue.Remove(0)
	default:
		w.passed = r.id
		w.behind++
	}
	if w.lastKept.less(r.id) {
		w.lastKept = r.id
	}
	return true
}

// rankOfQueued returns the rank by id of the first queued row, which is often
// where the one before it was.
func (w *sweep) rankOfQueued(r *record) int {
	if rows := &w.index.rows; w.lastRank >= rows.Len() || rows.At(w.lastRank) != r {
		w.lastRank = byID(rows).rank(r)
	}
	return w.lastRank
}

// run removes rows until the target is met, the budget is spent or none may go.
func (w *sweep) run(tx *txn) {
	var start time.Time
	if w.opts.Budget > 0 {
		start = time.Now()
	}
	tx.reserve(w.excess())
	inOrder := true
	for sinceFirst := 0; !w.met(); {
		r, queued := w.next()
		if !w.isDue(r) {
			break
		}
		switch {
		case w.keep(r, queued):
		case queued:
			inOrder = inOrder && (len(tx.events) == 0 || tx.events[len(tx.events)-1].Row.rec.id.less(r.id))
			tx.remove(r, w.rankOfQueued(r))
		default:
			tx.remove(r, w.behind)
		}
		if w.opts.Budget > 0 && len(tx.events) > 0 {
			const clockEvery = 32
			if sinceFirst++; sinceFirst%clockEvery == 1 && time.Since(start) >= w.opts.Budget {
				break
			}
		}
	}
	if !inOrder { // a cleared cell can go only after the value that it hid
		slices.SortFunc(tx.events, func(a, b StoreEvent) int { return a.Row.rec.id.Compare(b.Row.rec.id) })
	}
}

// excess guesses how many rows a size target will take, or returns 0.
func (w *sweep) excess() int {
	rows := w.index.rows.Len()
	switch {
	case w.met() || w.opts.ProtectLatest > 0 || len(w.opts.Protect) > 0:
		return 0
	case w.maxBytes >= 0:
		return 1 + int(float64(rows-w.behind)*(1-float64(w.maxBytes)/float64(w.index.bytes)))
	case w.opts.Target.kind == keepRows || w.opts.Target.kind == everything:
		return min(rows-int(w.maxRows), rows-w.behind)
	}
	return 0
}

// reconsider queues a row that may have lost its protection, unless the cursor
// has yet to reach it.
func (w *sweep) reconsider(r *record) {
	if w.passed.less(r.id) || !w.covers(r) {
		return
	}
	if queued, rank := byID(&w.queue).find(r.id); queued == nil {
		w.queue.Insert(rank, r, nil)
	}
}

// mayHaveKept is false if no row of an entity can be among the kept.
func (w *sweep) mayHaveKept(e *entityIndex) bool {
	return w.behind > w.queue.Len() && e.rows.Len() > 0 && !w.lastKept.less(e.rows.First().id)
}

// added hears of a row that is now in e.
func (w *sweep) added(e *entityIndex, r *record) {
	if w.byTime.rowTree != nil {
		if t, ok := r.time(w.byTime.timeline); ok {
			w.byTime.add(r, []int64{t}, w.index.rows.Last() == r)
		}
	}
	if !w.passed.less(r.id) {
		w.behind++
		w.reconsider(r)
	}
	if w.mayHaveKept(e) {
		w.reconsiderDisplaced(e, r)
	}
}

// removed hears of a row that is no longer in e.
func (w *sweep) removed(e *entityIndex, r *record) {
	if w.byTime.rowTree != nil {
		if _, ok := r.time(w.byTime.timeline); ok {
			w.byTime.remove(r)
		}
	}
	if !w.passed.less(r.id) {
		w.behind--
		if queued, rank := byID(&w.queue).find(r.id); queued != nil {
			w.queue.Remove(rank)
		}
	}
	if w.behind > w.queue.Len() && e.hasClears() && w.mayHaveKept(e) {
		w.reconsiderClears(e, r)
	}
}
