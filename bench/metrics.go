package main

// A metric is one figure that a workload reports. Its limits are the most that
// rowstore may cost as a share of something else; 0 sets no target.
type metric struct {
	name, label, unit string

	handLimit    float64            // of the hand-rolled store's figure
	libraryLimit float64            // of each library's
	limits       map[string]float64 // of these libraries', in place of that
	base         string             // another of rowstore's own metrics
	baseLimit    float64
}

// A section is one table.
type section struct {
	title   string
	charted bool
	metrics []metric
}

// sections lists every metric. Labels give the sizes of a default run.
var sections = []section{
	{"Regular rows", true, []metric{
		{name: "insert1", label: "Insert", unit: "ns/row", handLimit: 0.7, libraryLimit: 0.125},
		{name: "insertBatch", label: "Insert in batches of 1,000", unit: "ns/row", handLimit: 0.65, libraryLimit: 0.2},
		{name: "insertShuffled", label: "Insert at random times", unit: "ns/row", handLimit: 1.05, libraryLimit: 0.33},
		{name: "latestAt", label: "LatestAt", unit: "ns/op", handLimit: 0.9, libraryLimit: 0.45},
		{name: "range", label: "Range of 100 rows", unit: "ns/row", handLimit: 0.35, libraryLimit: 0.125},
		{name: "pageDeep", label: "Page of 50, halfway in", unit: "ns/op", handLimit: 0.004, libraryLimit: 0.002},
		{name: "gc", label: "Collect half the rows", unit: "ns/row", handLimit: 0.45, libraryLimit: 0.1},
		{name: "steady", label: "1,000 rows in, 1,000 out", unit: "ns/row", handLimit: 0.65, libraryLimit: 0.125},
		{name: "mixedWrite", label: "Insert beside a reader", unit: "ns/row", handLimit: 0.9, libraryLimit: 0.33},
		{name: "mixedRead", label: "LatestAt beside a writer", unit: "ns/op", handLimit: 0.8, libraryLimit: 0.8},
		{name: "bytes", label: "Heap", unit: "B/row", handLimit: 0.68, libraryLimit: 0.66},
		{name: "goGC", label: "A cycle of Go's collector", unit: "ms", handLimit: 0.85, libraryLimit: 0.7},
	}},
	{"Irregular rows", true, []metric{
		{name: "schemasInsert", label: "Mixed schemas: insert", unit: "ns/row", handLimit: 1},
		{name: "schemasLatestAt", label: "Mixed schemas: LatestAt", unit: "ns/op", handLimit: 1},
		{name: "schemasBytes", label: "Mixed schemas: heap", unit: "B/row", handLimit: 1},
		{name: "sparseInsert", label: "A million one-row entities: insert", unit: "ns/row"},
		{name: "sparseBytes", label: "A million one-row entities: heap", unit: "B/row", handLimit: 0.6},
		{name: "capWrite", label: "Write at the cap", unit: "ns/row"},
		{name: "capWriteDormant", label: "Write at the cap, 100,000 dormant", unit: "ns/row", base: "capWrite", baseLimit: 1.5},
	}},
	{"Latency of a write at the cap", false, []metric{
		{name: "p999Small", label: "100,000 rows: 99.9th percentile", unit: "µs"},
		{name: "worstSmall", label: "100,000 rows: worst", unit: "µs"},
		{name: "firstSmall", label: "100,000 rows: on reaching the cap", unit: "µs"},
		{name: "p999Large", label: "A million rows: 99.9th percentile", unit: "µs"},
		{name: "worstLarge", label: "A million rows: worst", unit: "µs"},
		{name: "firstLarge", label: "A million rows: on reaching the cap", unit: "µs"},
		{name: "p999Dormant", label: "100,000 rows and 100,000 dormant: 99.9th percentile", unit: "µs"},
		{name: "worstDormant", label: "100,000 rows and 100,000 dormant: worst", unit: "µs"},
		{name: "firstDormant", label: "100,000 rows and 100,000 dormant: on reaching the cap", unit: "µs"},
	}},
	{"Snapshots, listeners and writers", false, []metric{
		{name: "plainWrite", label: "Write", unit: "ns/row"},
		{name: "snapshotWrite", label: "Write and snapshot", unit: "ns/row", base: "plainWrite", baseLimit: 20},
		{name: "views1", label: "Write to 1 view", unit: "ns/row"},
		{name: "views8", label: "Write to 8 views", unit: "ns/row"},
		{name: "views64", label: "Write to 64 views", unit: "ns/row"},
		{name: "watchers1", label: "Write, received by 1 watcher", unit: "ns/row"},
		{name: "watchers8", label: "Write, received by 8 watchers", unit: "ns/row"},
		{name: "watchers64", label: "Write, received by 64 watchers", unit: "ns/row"},
		{name: "writers1", label: "1 writer", unit: "ns/row"},
		{name: "writers4", label: "4 writers at once", unit: "ns/row"},
	}},
	{"Deciding inside a write", false, []metric{
		{name: "bareInsert", label: "Insert, with no view", unit: "ns/row"},
		{name: "ruledInsert", label: "Insert, under a rule that does nothing", unit: "ns/row", base: "bareInsert", baseLimit: 1.1},
		{name: "apply", label: "Apply of one diff", unit: "ns/row"},
		{name: "update", label: "Update with one diff", unit: "ns/row", base: "apply", baseLimit: 1.15},
	}},
	{"Windows over a series of a million rows", false, []metric{
		{name: "windowsScan", label: "A scan with Range", unit: "µs"},
		{name: "windowsFirst", label: "The first call", unit: "µs"},
		{name: "windows10", label: "10 windows", unit: "µs", base: "windowsScan", baseLimit: 0.003},
		{name: "windows1000", label: "1,000 windows", unit: "µs", base: "windowsScan", baseLimit: 0.2},
		{name: "windows10Large", label: "10 windows of ten million rows", unit: "µs", base: "windows10", baseLimit: 2},
		{name: "windows1000Large", label: "1,000 windows of ten million rows", unit: "µs", base: "windows1000", baseLimit: 2},
		{name: "unreadInsert", label: "Append", unit: "ns/row"},
		{name: "windowedInsert", label: "Append, beside 1,000 windows ten times a second", unit: "ns/row", base: "unreadInsert", baseLimit: 1.05},
	}},
	{"Scopes", false, []metric{
		{name: "scopeRows", label: "Write to one subtree, capped by rows", unit: "ns/row"},
		{name: "scopesRows", label: "Write to one of 100, capped by rows", unit: "ns/row", base: "scopeRows", baseLimit: 1.5},
		{name: "scopeBytes", label: "Write to one subtree, capped by bytes", unit: "ns/row"},
		{name: "scopesBytes", label: "Write to one of 100, capped by bytes", unit: "ns/row", base: "scopeBytes", baseLimit: 1.5},
	}},
	{"Current values of 100,000 entities", false, []metric{
		{name: "currentWrite", label: "Update at random", unit: "ns/row", limits: map[string]float64{"memdb": 0.33, "statedb": 0.5}},
		{name: "currentBytes", label: "Heap, before the timed updates", unit: "B/row"},
		{name: "currentBytesLater", label: "Heap, after them", unit: "B/row", base: "currentBytes", baseLimit: 1.05},
	}},
	{"A scheduler's live tables, beside views written by hand on the same store", false, []metric{
		{name: "podWrite10k", label: "A pod comes, moves or goes, among 10,000", unit: "ns/op", handLimit: 1.15, libraryLimit: 0.6},
		{name: "podWrite100k", label: "A pod comes, moves or goes, among 100,000", unit: "ns/op", handLimit: 1.15, libraryLimit: 0.6, base: "podWrite10k", baseLimit: 1.5},
		{name: "podRead", label: "The ten busiest nodes, and the pods on one", unit: "ns/op"},
		{name: "podBytes", label: "Heap of the store and its views", unit: "B/pod", handLimit: 1.25},
		{name: "podViewBytes", label: "Heap of the views alone", unit: "B/pod", handLimit: 1.25},
	}},
	{"Live tables that a change does not concern", false, []metric{
		{name: "tableAlone", label: "Write to one table", unit: "ns/row"},
		{name: "otherComponents", label: "Write beside 1,000 tables of other components", unit: "ns/row", base: "tableAlone", baseLimit: 1.5},
		{name: "otherSubtrees", label: "Write beside 1,000 tables of other subtrees", unit: "ns/row", base: "tableAlone", baseLimit: 1.5},
		{name: "feedAlone", label: "Write to a group with a feed", unit: "ns/row"},
		{name: "otherFeeds", label: "Write beside 1,000 feeds of other groups", unit: "ns/row", base: "feedAlone", baseLimit: 1.5},
		{name: "deadlines1k", label: "Move a clock past one deadline of 1,000", unit: "ns/op"},
		{name: "deadlines1M", label: "Move a clock past one deadline of a million", unit: "ns/op", base: "deadlines1k", baseLimit: 2},
	}},
	{"NEXMark's queries as live tables, over 500,000 events", false, []metric{
		{name: "nexmarkStore", label: "Store the events, with no table", unit: "ns/event"},
		{name: "q1", label: "Query 1: prices in another currency", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q3", label: "Query 3: local sellers", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q4", label: "Query 4: mean price by category", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q5", label: "Query 5: hot auctions", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q6", label: "Query 6: mean price by seller", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q7", label: "Query 7: highest bid by window", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q8", label: "Query 8: new sellers", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q9", label: "Query 9: winning bids", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q15", label: "Query 15: distinct bidders", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q17", label: "Query 17: auction statistics", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q18", label: "Query 18: last bids", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "q19", label: "Query 19: top ten bids", unit: "ns/event", base: "nexmarkStore", baseLimit: 4.5},
		{name: "nexmarkMean", label: "The geometric mean of the queries", unit: "ns/event", base: "nexmarkStore", baseLimit: 2.5},
	}},
	{"Ten times the rows", false, []metric{
		{name: "insert1M", label: "Insert, 1 million rows", unit: "ns/row"},
		{name: "insert10M", label: "Insert, 10 million rows", unit: "ns/row", base: "insert1M", baseLimit: 2},
		{name: "bytes1M", label: "Heap, 1 million rows", unit: "B/row"},
		{name: "bytes10M", label: "Heap, 10 million rows", unit: "B/row", base: "bytes1M", baseLimit: 2},
		{name: "latestAt1M", label: "LatestAt, 1 million rows", unit: "ns/op"},
		{name: "latestAt10M", label: "LatestAt, 10 million rows", unit: "ns/op"},
	}},
	{"Synced to disk on every commit", false, []metric{
		{name: "durableBatch", label: "Durable batches of 1,000", unit: "ns/row", libraryLimit: 1},
		{name: "reopen", label: "Reopen a million rows, and feed a view", unit: "ms", libraryLimit: 0.155},
		{name: "bareAppend", label: "A bare append and fsync, with no store", unit: "µs"},
		{name: "durable1", label: "Durable commit of one row", unit: "µs", libraryLimit: 1, base: "bareAppend", baseLimit: 1.1},
		{name: "belowCap", label: "Durable insert below a cap", unit: "µs"},
		{name: "durableAtCap", label: "Durable insert at a cap", unit: "µs", base: "belowCap", baseLimit: 1.25},
		{name: "scalarBytes", label: "A scalar row's id, time and value", unit: "B"},
		{name: "logBytes", label: "Log for a commit of one scalar row", unit: "B", base: "scalarBytes", baseLimit: 8},
		{name: "memoryGC", label: "Collect half a million rows, with no journal", unit: "ns/row"},
		{name: "durableGC", label: "Durable collection of half a million rows", unit: "ns/row", base: "memoryGC", baseLimit: 2},
	}},
}
