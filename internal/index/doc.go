// Package index holds a store's rows, and finds them.
//
//	Index ─┬─ all rows, by id
//	       ├─ the schema: the live shapes, types and timelines
//	       └─ an Entity for each path ─┬─ a table of its timed rows ─┬─ one tree
//	                                   │                             └─ lanes, if it needs them
//	                                   └─ a table of its static rows
//
// An [Index] has one writer. Its [View] may be read while the writer is idle,
// and [Index.Freeze] gives one that may be read at any time. Nothing here locks.
package index
