// Package rowstoreprom reports the size and traffic of stores to Prometheus.
//
//	collector, err := rowstoreprom.NewCollector(map[string]*rowstore.Store{"sensors": store})
//	if err != nil {
//		return err
//	}
//	prometheus.MustRegister(collector)
//
// Each store has these six series, whatever it holds, under the label "store":
//
//	rowstore_rows                gauge    live rows
//	rowstore_entities            gauge    entities that have rows
//	rowstore_size_bytes          gauge    estimated heap of the rows and their indexes
//	rowstore_over_target         gauge    1 while protected rows alone exceed a size target
//	rowstore_rows_added_total    counter  rows ever added
//	rowstore_rows_removed_total  counter  rows ever removed, by any route
//
// In every scrape, added less removed is exactly the live rows, and neither
// counter goes back or runs ahead of the store. Both may lag by the rows added
// during that scrape. They count over the store's life, so those of a loaded
// store or a replica do not start at 0.
//
// [NewGraphCollector] reports live tables, under the labels "graph" and "table":
//
//	rowstore_graph_stopped        gauge    1 once the graph has failed or been closed
//	rowstore_table_entries        gauge    entries in the table
//	rowstore_table_changes_total  counter  changes to them since the table was filled
//	rowstore_table_seconds_total  counter  estimated time spent computing the table
package rowstoreprom
