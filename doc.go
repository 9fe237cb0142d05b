// Package rowstore is an in-memory store of immutable, time-stamped rows, in which every
// change is an event. It holds live data in a bounded heap, and keeps derived indexes
// exactly up to date.
//
//	frame := rowstore.SequenceTimeline("frame")
//	speed := rowstore.NewComponent[float64]("speed")
//
//	store, err := rowstore.New()
//	if err != nil {
//		return err
//	}
//	row := rowstore.NewRow("cars/1", rowstore.TimePoint{frame.At(10)}, speed.Cell(88))
//	if _, err := store.Insert(row); err != nil {
//		return err
//	}
//	v, ok := speed.LatestAt(store, "cars/1", frame.At(12)) // 88, true
//
// # Rows
//
// A [Row] describes one entity, which is named by an [EntityPath] such as "cars/1". It has
// a unique [RowID] and one or more cells. A [Cell] holds the values of a [Component], which
// is a name with a Go type. A row may also have a time on one or more timelines; a
// [Timeline] is an axis such as a frame counter or the wall clock. A row with no time is
// called static.
//
// A [Store] and its snapshots are read through [Reader], which gives the latest value at a
// time, ranges, counts, pages and summaries. A [Snapshot] costs O(1) and never changes.
//
// # Writes and events
//
// A store only ever adds or removes whole rows. One such change is a [StoreDiff], and once
// the store has numbered it, it is a [StoreEvent]. Each write is atomic, and its events are
// called a commit. [Store.Update] is a transaction that reads and then writes. Rows are
// removed by [WithRetention], by [Store.GC] or by deletion, and always with an event.
//
// Package live turns events into tables of joins, groups and totals. To handle events
// yourself, there are four choices:
//
//   - A [StoreView] keeps an index or a summary, and is up to date when a write returns.
//   - A [Rule] sees a write first, and may refuse it or add rows to it.
//   - A [Trigger] responds to a commit with another one.
//   - A [Watcher] receives commits on another goroutine, and can resume from a [Position].
//
// # Saving
//
// [Snapshot.WriteTo] and [Load] save and restore a store. A [Journal] records each
// [Commit] as it is made, so that the store can survive a crash or feed a [Replica].
//
// # Caveats
//
//   - A static cell wins over every timed cell of its component, however new. To go back
//     to timed values, delete the static rows.
//   - A store accepts each id only once. To put a removed row back, or to change one, use
//     [Row.With], which takes a new id.
//   - Garbage collection removes rows in order of id, not of time. Rows whose ids come
//     from a fast clock are removed last, and those with counter ids first.
//   - A component has one type, and a timeline one kind, across the whole store for as
//     long as any row uses it. [NewComponent] lists the ways in which a type may change.
//   - Rules, views and triggers run on the writer's goroutine, so a slow one slows writes.
//     They must not write to their own store, or keep the slice that they are passed.
//   - A view that is read from another goroutine, or fed by several stores, needs a lock.
//     See [Guard].
//   - Snapshots and views keep their rows in memory after the store has removed them.
package rowstore
