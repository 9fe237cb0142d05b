// Package rowstore is an embeddable row store whose every change is an event.
// It holds live data in a bounded heap, and keeps derived indexes exactly up
// to date.
//
// # The model
//
// A [Row] is immutable: a unique [RowID], an [EntityPath], a time on each of
// some timelines, and one [Cell] of values for each of its components. A row on
// no [Timeline] is static. A typed [Component] makes cells and reads them back.
//
// A [Store] only ever adds or removes whole rows. One such change is a
// [StoreDiff]; a diff numbered by its store is a [StoreEvent]; events that take
// effect together are a commit. Every write is one commit, all or nothing. Rows
// leave by [WithRetention], [Store.GC] or deletion, and never without an event.
//
// [Store.Update] reads and then writes with nothing in between, and a [Rule] may
// refuse any write or add to its commit.
//
// A [StoreView] folds events into an index or a summary. When a write returns,
// every view has seen it; package live builds views of current values. A [Trigger]
// answers events with more diffs. A [Watcher] takes them to another goroutine, and
// resumes from a [Position].
//
// A store and its snapshots are read through [Reader]: the latest value at a
// time, ranges, counts, pages, and a [Window] of a series' minimum, sum and maximum.
// A [Snapshot] costs O(1) and never changes.
//
// A store lives in memory. [Snapshot.WriteTo] and [Load] save and restore one;
// a [Journal] records each [Commit], for a restart or for a [Replica].
//
// # Traps
//
//   - A static cell wins over every timed cell of its component, however new.
//     To go back to timed values, delete the static rows.
//   - An id is accepted once in a store's life. To put a removed row back, or
//     to change one, use [Row.With], which takes a new id.
//   - GC goes in id order, not time order. Rows whose ids come from a fast
//     clock go last, and those with counter ids go first.
//   - A component has one type, and a timeline one kind, across the whole store
//     for as long as any row uses it.
//   - Rules, views and triggers run on the writer's goroutine, so a slow one slows
//     writes. They must not write to their own store, or keep the slice they are lent.
//   - A view that is read from another goroutine, or fed by several stores,
//     needs a lock: see [Guard].
//   - Snapshots and views keep the rows they hold in memory after the store has
//     let them go.
package rowstore
