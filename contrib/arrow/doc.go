// Package rowstorearrow exports the rows of a query as Apache Arrow record
// batches, an Arrow IPC file or a Parquet file. It needs none of the Go types
// that wrote them.
//
//	err := rowstorearrow.WriteParquet(w, store, rowstore.Query{Entity: "robot", Subtree: true})
//
// An export reads one snapshot twice and never holds up the store. The first
// pass finds the schema and checks every value. The second streams, in the
// memory of one batch plus the file's metadata.
//
// # Columns
//
// Each row becomes one record, in the query's order:
//
//	id         string, as [rowstore.ParseRowID] reads it
//	entity     string
//	timelines  by name: int64, timestamp[ns, UTC] or duration[ns]
//	components by name: a list if any cell holds several values
//	cleared    list of the components that the row clears, if any row does
//
// A column is null where the row is off the timeline, or its cell is absent or
// cleared. A struct has every field that any of the rows gives it, null in the
// rows that lack it. [WithLatestValues] fills absent cells with the entity's state.
//
// Names are compared without case. Of those that clash, the first keeps its
// name, in the order id, entity, cleared, timelines, components, and then by
// bytes. Each of the others takes the first free suffix of "_2", "_3" and so on.
// Struct fields follow the same rule. A field's metadata has its name in the
// store under "rowstore.name", and a column's has "id", "entity", "cleared",
// "timeline" or "component" under "rowstore.role".
//
// # Values
//
//	bool, number, string  the same
//	[]byte, opaque        binary
//	complex               struct{real, imag}
//	array, slice          list
//	struct                struct; within another value, one with no fields is true
//	pointer               what it points to, or null
//	map                   map if its keys are bools, integers or strings;
//	                      otherwise, or if it lies more than 16 levels deep,
//	                      a list of struct{key, value}
//	time                  the first that holds all its values exactly, of
//	                      timestamp[ns, UTC], timestamp[us, UTC] and
//	                      struct{seconds, nanos} since the Unix epoch
//
// # Caveats
//
//   - The schema depends on the rows, so two exports of a store may differ.
//   - A time keeps its instant but not its offset. The zero time.Time is outside
//     the range of timestamp[ns], so one unset time changes its column's type.
//   - A cell that holds one nil pointer can look like an absent one.
//   - A query's Component picks rows, not columns.
package rowstorearrow
