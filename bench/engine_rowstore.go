package main

import rs "github.com/rowstore-go/rowstore"

var (
	rsTimelines = [2]rs.Timeline{rs.SequenceTimeline("frame"), rs.TimestampTimeline("log_time")}
	rsPosition  = rs.NewComponent[vec3]("position")
	rsValue     = rs.NewComponent[float64]("value")
)

type rowstore struct {
	store *rs.Store
	batch []rs.Row
}

func openRowstore(view viewFunc, opts ...rs.Option) *rowstore {
	return rowstoreOn(must(rs.New(opts...)), view)
}

func rowstoreOn(store *rs.Store, view viewFunc) *rowstore {
	must(store.RegisterView(rs.ViewFunc(func(events []rs.StoreEvent) {
		for i := range events {
			view(string(events[i].Row.Entity()), events[i].Delta())
		}
	})))
	return &rowstore{store: store}
}

func rsRow(r *row) rs.Row {
	at := rs.TimePoint{rsTimelines[frame].At(r.Time[frame]), rsTimelines[logTime].At(r.Time[logTime])}
	return rs.NewRowWithID(rs.RowIDFrom(r.ID.Hi, r.ID.Lo), rs.EntityPath(r.Entity), at, rsPosition.Cell(r.Pos), rsValue.Cell(r.Value))
}

func (e *rowstore) Insert(rows []row) {
	if len(rows) == 1 {
		must(e.store.Insert(rsRow(&rows[0])))
		return
	}
	e.batch = e.batch[:0]
	for i := range rows {
		e.batch = append(e.batch, rsRow(&rows[i]))
	}
	must(e.store.InsertBatch(e.batch))
}

func (e *rowstore) DropOldest(n int) {
	must(e.store.GC(rs.GCOptions{Target: rs.KeepRows(e.store.Len() - n)}))
}

func (e *rowstore) LatestAt(entity string, timeline int, at int64) (vec3, bool) {
	return rsPosition.LatestAt(e.store, rs.EntityPath(entity), rsTimelines[timeline].At(at))
}

func (e *rowstore) Range(entity string, timeline int, lo, hi int64) (sum float64) {
	for _, v := range rsValue.Range(e.store, rs.EntityPath(entity), rsTimelines[timeline].Between(lo, hi)) {
		sum += v
	}
	return sum
}

func (e *rowstore) PageDesc(dst []rowID, offset, limit int) []rowID {
	for _, r := range must(e.store.Page(rs.Query{Descending: true}, rs.PageOptions{Offset: offset, Limit: limit})).Rows {
		hi, lo := r.ID().Parts()
		dst = append(dst, rowID{hi, lo})
	}
	return dst
}

func (e *rowstore) Close() {}
