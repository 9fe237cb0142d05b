package rowstore

// A StoreID names a store, so that a view fed by several can tell them apart.
type StoreID string

// An EventID numbers a store's events, from 1 and with no gaps. A write that
// fails or changes nothing uses none.
type EventID uint64

// A Generation counts a store's changes. If it is the same at two moments, so
// are the rows.
type Generation struct {
	Inserts  uint64 // rows ever added
	Removals uint64 // commits that removed rows
}

// after returns the generation that follows a commit.
func (g Generation) after(added, removed int) Generation {
	return Generation{g.Inserts + uint64(added), g.Removals + uint64(min(removed, 1))}
}

// A StoreEvent is a diff that has taken effect, numbered by its store.
//
// For a store's whole life a [RowID] appears in at most one addition and then
// at most one deletion, with equal rows in both. Every route by which a row
// leaves emits its deletion. A deletion means that no query on the store
// returns the row from now on; snapshots and views may still hold it.
type StoreEvent struct {
	StoreID    StoreID
	Generation Generation // after the commit that the event belongs to
	EventID    EventID    // 0 in a late view's replay
	StoreDiff
}

// IsReplay reports whether the event tells a late view of a row that was
// already there; see [Store.RegisterView].
func (e StoreEvent) IsReplay() bool { return e.EventID == 0 && e.Kind == Addition }
