package rowstore

import (
	"iter"

	"github.com/rowstore-go/rowstore/internal/history"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A Reader is a [*Store] or a [*Snapshot]; its methods are described on Store.
// Other types cannot implement it, so that it can gain methods.
type Reader interface {
	ID() StoreID
	Generation() Generation
	LastEventID() EventID
	Len() int
	Stats() Stats
	Get(id RowID) (Row, bool)
	LatestAt(entity EntityPath, component ComponentName, at Stamp) (Row, bool)
	Rows(q Query) iter.Seq[Row]
	Count(q Query) int
	Page(q Query, opts PageOptions) (Page, error)
	Windows(s Series, during TimeRange, width int64) ([]Window, error)
	Entities() []EntityPath
	Timelines() []Timeline
	Components(entity EntityPath) []ComponentName

	snapshot() *Snapshot
	// borrow returns rows that later writes leave alone.
	borrow(q index.Request) index.Selection
	// values is borrow for the values of one entity's component on a timeline.
	values(q query.Query) index.Values
	// types returns, read-only, each type that rows hold under a name.
	types(name string) []*record.Component
}

// Stats describes a store at one moment.
type Stats struct {
	Rows     int
	Entities int
	// Bytes estimates the heap that the rows and their indexes take, to within
	// 25% from 100,000 rows up. It depends only on the live rows, and is 0 when
	// there are none.
	Bytes int64
	// OverTarget is true while protected rows alone exceed a retention's size
	// target.
	OverTarget bool
}

// ID returns the id that the store's events carry.
func (s *Store) ID() StoreID { return s.state.id }

// Generation returns the generation after the last commit.
func (s *Store) Generation() Generation {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.generation
}

// LastEventID returns the id of the latest event, or 0 if there has been none.
func (s *Store) LastEventID() EventID {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.lastEvent
}

// Timelines returns the timelines that have rows, sorted by name.
func (s *Store) Timelines() []Timeline {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.timelines()
}

// Len returns the number of live rows, in O(1).
func (s *Store) Len() int { return s.Stats().Rows }

// Stats returns the store's size, in O(1).
func (s *Store) Stats() Stats {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.stats()
}

// Get returns the live row with an id, in O(log n).
func (s *Store) Get(id RowID) (Row, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.get(id)
}

// LatestAt returns the row that gives an entity's component its value at a
// time. If any static rows have the component, that is the one with the highest id.
// Otherwise it is the row with the greatest time that is not after at, and among equal times
// the highest id. The result is false if there is none or that row's cell is cleared.
//
// A static cell wins over every timed one, however new. LatestAt costs
// O(log n), however rare the component.
func (s *Store) LatestAt(entity EntityPath, component ComponentName, at Stamp) (Row, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.latestAt(entity, component, at)
}

// Rows yields the rows that match q, from the store as it was when the loop
// began. No lock is held in the loop's body, which may write. See [Query] for
// the order and the cost.
func (s *Store) Rows(q Query) iter.Seq[Row] { return rowsOf(s, q) }

// Count returns how many rows match q. See [Query] for the cost.
func (s *Store) Count(q Query) int {
	request := q.request()
	if !request.IsRanked() { // it may take a while
		return s.borrow(request).Count()
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.rows.Select(&request).Count()
}

// Page returns some of the rows that match q, exactly, whatever has been
// deleted. See [Query] for the cost. Bad options, a bad cursor and a range with
// bounds but no timeline get [ErrInvalidArgument].
func (s *Store) Page(q Query, opts PageOptions) (Page, error) { return pageOf(s, q, opts) }

// Entities returns the paths that have rows, sorted.
func (s *Store) Entities() []EntityPath { return s.Snapshot().Entities() }

// Components returns the components in an entity's rows, cleared ones too, sorted.
func (s *Store) Components(entity EntityPath) []ComponentName {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.components(entity)
}

func (s *Store) snapshot() *Snapshot { return s.Snapshot() }

func (s *Store) borrow(q index.Request) index.Selection {
	if !q.IsLocal() {
		return s.Snapshot().borrow(q)
	}
	// Borrowing a tree or two costs the next write less than a snapshot does.
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.rows.Borrow(&q)
}

func (s *Store) values(q query.Query) index.Values {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.rows.Values(&q)
}

func (s *Store) types(name string) []*record.Component {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.state.rows.Types(name)
}

func rowsOf(r Reader, q Query) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for rec := range r.borrow(q.request()).All {
			if !yield(Row{rec: rec}) {
				return
			}
		}
	}
}

// A state is all that a reader sees: a store's as of its last commit, or a
// snapshot's.
type state struct {
	id         StoreID
	generation Generation
	lastEvent  EventID
	terms      history.Terms
	idMark     uint64 // see [wire.Counters]
	overTarget bool
	rows       *index.View
}

func (st *state) counters() wire.Counters {
	return wire.Counters{Store: string(st.id), Inserts: st.generation.Inserts, Removals: st.generation.Removals, LastEvent: uint64(st.lastEvent), IDMark: st.idMark}
}

func (st *state) stats() Stats {
	return Stats{Rows: st.rows.Len(), Entities: st.rows.Entities(), Bytes: st.rows.Bytes(), OverTarget: st.overTarget}
}

func (st *state) get(id RowID) (Row, bool) {
	r := st.rows.Get(id.id)
	return Row{rec: r}, r != nil
}

func (st *state) latestAt(entity EntityPath, component ComponentName, at Stamp) (Row, bool) {
	e := st.rows.Entity(string(entity))
	if e == nil {
		return Row{}, false
	}
	r := e.LatestAt(string(component), at.inner())
	return Row{rec: r}, r != nil
}

func (st *state) timelines() (timelines []Timeline) {
	for _, tl := range st.rows.Timelines() {
		timelines = append(timelines, Timeline{tl})
	}
	return timelines
}

func (st *state) components(entity EntityPath) (names []ComponentName) {
	if e := st.rows.Entity(string(entity)); e != nil {
		for _, name := range e.Components() {
			names = append(names, ComponentName(name))
		}
	}
	return names
}

// A Series names the numbers that one entity has in one component.
type Series struct {
	Entity    EntityPath
	Component ComponentName
	// Field is "" for the value itself, or a path of field names and of indexes into
	// arrays or slices, such as "Pos.X", "Accel.2" or "2".
	Field string
}

// A Sample is one of a series' numbers, at its time.
type Sample struct {
	Time  int64
	Value float64
}

// A Window summarises a series during some time; see [Store.Windows].
type Window struct {
	During TimeRange
	// Count leaves out NaN, as do the sum and the samples. They are all zero in a
	// window that has only NaNs.
	Count, NaNs int
	Sum         float64
	// First and Last are in order of time and then of id. If several samples share the least or
	// greatest value, Min and Max are the first of them.
	Min, Max, First, Last Sample
}

// Windows summarises a series in windows of time, for a chart or a dashboard. It
// covers the rows that [Component.Range] would yield, but needs no Go type. Numbers
// become float64, and bools 0 or 1. A row that lacks the field, such as one from before the
// field was added or renamed, is left out.
//
// Windows start at multiples of width, negative times included, and are cut to
// during; so their bounds do not shift as a range slides forward. Width 0 gives one window
// for the whole range. Those with no rows are left out.
//
// The first call on some rows scans them. After that a window costs O(log n), from
// summaries that stay in the index, outside any cap: about 2 bytes a row for each
// series, and at most about 25 however many are asked for. Rows that have gone leave
// no trace in a sum. Sums are compensated for rounding, though their last bits
// may depend on the order of addition.
//
// A negative width or a range with no timeline gets [ErrInvalidArgument]. A series
// that is not a number, or a field that no live row's type has, gets
// [ErrTypeMismatch]. A series without rows has no windows.
func (s *Store) Windows(series Series, during TimeRange, width int64) ([]Window, error) {
	return windowsOf(s, series, during, width)
}

// Windows is [Store.Windows] as of the snapshot.
func (s *Snapshot) Windows(series Series, during TimeRange, width int64) ([]Window, error) {
	return windowsOf(s, series, during, width)
}

func windowsOf(r Reader, s Series, during TimeRange, width int64) (windows []Window, _ error) {
	q := Query{Entity: s.Entity, Component: s.Component, During: during}.filter()
	switch {
	case width < 0:
		return nil, errorf(ErrInvalidArgument, "the windows' width %d is negative", width)
	case !q.ByTime():
		return nil, errorf(ErrInvalidArgument, "the windows' time range has no timeline")
	case q.Component == "":
		return nil, nil
	}
	values := r.values(q)
	if err := values.CheckNumber(s.Field); err != nil {
		name := q.Component
		if s.Field != "" {
			name += "." + s.Field
		}
		return nil, errorf(ErrTypeMismatch, "series %.200q at %.200q: %w", name, q.Entity, err)
	}
	for w := range values.Windows(s.Field, width) {
		windows = append(windows, Window{
			During: during.Timeline.Between(w.From, w.To), Count: w.Count, NaNs: w.NaNs, Sum: w.Sum(),
			Min: Sample(w.Min), Max: Sample(w.Max), First: Sample(w.First), Last: Sample(w.Last),
		})
	}
	return windows, nil
}
