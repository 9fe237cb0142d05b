// Package live keeps tables that are derived from a [rowstore.Store], and exact after
// every commit. You declare how each is computed, and the package updates it
// incrementally, at a cost that follows the change and not the size of the tables.
//
//	g := live.New(store)
//	now := live.NewClock(g, wall.AtTime(time.Now()))
//	silent := live.Derive(live.Latest(g, "nodes", heartbeat, wall),
//		func(tx live.Tx, _ rowstore.EntityPath, s live.Sample[Beat]) (int64, bool) {
//			return s.Time, now.Reached(tx, s.Time+int64(40*time.Second))
//		})
//	err := g.Start()
//	go now.Run(ctx, time.Second)
//
//	err = g.Read(func(tx live.Tx) { fmt.Println(silent.Len(tx), "nodes are silent") })
//
// # Declaring tables
//
// A [Graph] is a set of tables that follow one store. A source makes a [Table] of one
// component:
//
//	Current  each entity's latest value
//	Latest   the same, with its time
//	At       each entity's value at the time of a Clock
//	Rows     every value, by row id
//	Around   the values in a window that moves with a Clock
//
// The other functions build on tables:
//
//	Map       changes or leaves out each value
//	Join      gives each entry the one that it refers to in another table
//	Derive    is Map with a function that reads other tables and clocks
//	Expand    is Derive with any number of results for each entry
//	Union     puts tables together
//	Fold      keeps a count or a sum for each group of entries
//	Reduce    keeps a minimum, a maximum or a sum of floats for each group
//	Group     finds entries by keys of your own
//	Sort      orders entries, for pages and ranks
//	SortEach  orders each group, for its top few or a percentile
//
// Declare the tables, then call [Graph.Start]. From then on, after every commit and every
// move of a clock, each table is what it would be if it were worked out afresh from the
// store. A table that a change reaches by two paths is computed once, after both.
//
// A value that equals the last one is no change, and goes no further. Values are compared
// as by [reflect.DeepEqual], except that floats are compared by their bits: a NaN equals
// itself, and -0 differs from 0.
//
// # Reading tables
//
// [Graph.Read] shows all the tables as of one commit. Inside [rowstore.Store.Update] or a
// [rowstore.Rule] that is the store's last commit, so a write can safely depend on them. A
// [Feed] takes a table's changes to another goroutine, at that goroutine's pace.
// [Graph.Tables] reports each table's size and cost.
//
// # Caveats
//
//   - The functions that define tables must be pure: the same arguments, and the same
//     answers from their Tx, give the same result. They run on the writer's goroutine. A
//     write to the store or a Read from one gets [rowstore.ErrReentrantWrite].
//   - Values are shared between tables, and passed to Read. Never change what such a value's
//     slices, maps or pointers refer to.
//   - Writes wait for Read, so keep its function short.
//   - A view or trigger that was registered before Start receives each commit first, and
//     so sees the tables one commit behind.
//   - A key or group must equal itself, so it cannot hold a NaN.
//   - A panic in a table's function, or a component of the wrong type, stops the graph for
//     good. The store carries on, and its error handler is told; see [Graph.Err].
//   - A feed says nothing of a key that changes and changes back between two calls. So keep
//     a key on a work list until the feed says that it is done.
//   - Tables take memory outside any cap on the store. An entity whose last row a retention
//     removes leaves the tables too; see ProtectLatest in [rowstore.GCOptions].
package live
