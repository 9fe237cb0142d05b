// Package live keeps tables of a [rowstore.Store]'s current values, and tables
// derived from those, exact after every commit.
//
// # The model
//
// A [Graph] is a set of tables that follow one store. [Current] makes a [Table]
// of each entity's latest value of a component, and the rest build on tables:
//
//	Map    changes or leaves out each value
//	Join   gives each entry the one that it refers to in another table
//	Fold   reduces each group of entries to one value
//	Group  finds entries by keys of your own
//	Sort   orders entries, for pages and ranks
//
// Declare the tables, then call [Graph.Start]. From then on, after every commit,
// each table is what it would be if it were worked out afresh from the store.
// Only the commit's net change flows from table to table, so the cost follows the
// change and not the size of the tables. A value that equals the last, as by
// [reflect.DeepEqual], is no change. A table that a change reaches by two paths is
// computed once, after both.
//
// [Graph.Read] shows all the tables as of one commit. Inside
// [rowstore.Store.Update] or a [rowstore.Rule] that is the store's last commit,
// so a write can rest on what they say. A [Feed] takes a table's changes to
// another goroutine, at that goroutine's pace.
//
// # Traps
//
//   - The functions that define tables must be pure: the same arguments give the
//     same result. They run on the writer's goroutine, or on Start's, and must not
//     write to the store or read the graph: either can deadlock.
//   - Values are shared between tables, readers and feeds. Never change what a
//     value's slices, maps or pointers refer to.
//   - Writes wait for Read. Keep its function short, and do not write from it.
//   - A view or trigger that was registered before Start hears of each commit
//     first, and so sees the tables one commit behind.
//   - A key or group must equal itself, so it cannot hold a NaN. A value may, but
//     it then differs from the last each time that it is computed.
//   - A panic in a table's function, or a component of the wrong type, stops the
//     graph for good. The store carries on; see [Graph.Err].
//   - A feed says nothing of a key that changes and changes back between two calls.
//     So keep a key on a work list until the feed says that it is done.
//   - Only a [Sorted] has an order.
//   - Tables take memory outside any cap on the store. An entity whose last row a
//     retention removes leaves the tables too: see [rowstore.GCOptions] for
//     ProtectLatest.
package live
