// Package views has ready-made views of a [rowstore.Store].
//
//	histogram := views.NewTimeHistogram()
//	if _, err := store.RegisterView(histogram); err != nil {
//		return err
//	}
//	rows := histogram.Count(frame.Between(0, 99))
//
// The package has these parts:
//
//   - [TimeHistogram] counts the rows in any range of time.
//   - [EntityTree] arranges entities by path, with row counts at each level.
//   - [Index] finds rows by keys that a function takes from them.
//   - [Aggregate] keeps a count, sum, minimum and maximum for each key.
//   - [Compact] reduces a batch of events to its net effect, for use in a view
//     of your own.
//
// Pass a view to [rowstore.Store.RegisterView], early or late. To give it only
// one subtree, component or range of time, add [rowstore.Matching].
//
// Each view is driven by events alone, and never reads a store. It is safe to
// read from any goroutine, so it needs no [rowstore.Guard], and a loop over its
// results may write to the store. Several stores may feed one view. It holds
// nothing once its rows are gone.
//
// # Caveats
//
//   - A row is known by its StoreID and RowID together, so a row that is in two
//     stores counts twice.
//   - Register a view at most once with each store. It keeps what it has when
//     it is unregistered, and a second registration replays the live rows.
//   - Two calls may see different commits. Another goroutine may see a commit in
//     the store just before it shows in a view, and may see a late view's replay
//     half done.
package views
