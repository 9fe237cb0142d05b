package storetest_test

import (
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

var (
	frameLine = rowstore.SequenceTimeline("frame")
	wallLine  = rowstore.TimestampTimeline("wall")

	speed       = rowstore.NewComponent[float64]("speed")
	speedAsText = rowstore.NewComponent[string]("speed")
	label       = rowstore.NewComponent[string]("label")
)

// counterID returns the id that a plain counter would give its nth row.
func counterID(n uint64) rowstore.RowID { return rowstore.RowIDFrom(0, n) }

// rowOn returns row n. Without cells it holds n as its speed.
func rowOn(n uint64, entity rowstore.EntityPath, at rowstore.TimePoint, cells ...rowstore.Cell) rowstore.Row {
	if len(cells) == 0 {
		cells = []rowstore.Cell{speed.Cell(float64(n))}
	}
	return rowstore.NewRowWithID(counterID(n), entity, at, cells...)
}

// frameRow is rowOn at one frame.
func frameRow(n uint64, entity rowstore.EntityPath, frame int64, cells ...rowstore.Cell) rowstore.Row {
	return rowOn(n, entity, rowstore.TimePoint{frameLine.At(frame)}, cells...)
}

// staticRow is rowOn at no time.
func staticRow(n uint64, entity rowstore.EntityPath, cells ...rowstore.Cell) rowstore.Row {
	return rowOn(n, entity, nil, cells...)
}

// frameRows returns rows first to last, each at the frame of its own number.
func frameRows(entity rowstore.EntityPath, first, last uint64) []rowstore.Row {
	var rows []rowstore.Row
	for n := first; n <= last; n++ {
		rows = append(rows, frameRow(n, entity, int64(n)))
	}
	return rows
}

// storeOf returns a new store that took rows in one commit.
func storeOf(t require.TestingT, rows ...rowstore.Row) *rowstore.Store {
	store, err := rowstore.New()
	require.NoError(t, err)
	insertRows(t, store, rows...)
	return store
}

func insertRows(t require.TestingT, store *rowstore.Store, rows ...rowstore.Row) []rowstore.StoreEvent {
	events, err := store.InsertBatch(rows)
	require.NoError(t, err)
	return events
}

func deleteRows(t require.TestingT, store *rowstore.Store, numbers ...uint64) []rowstore.StoreEvent {
	ids := make([]rowstore.RowID, len(numbers))
	for i, n := range numbers {
		ids[i] = counterID(n)
	}
	events, err := store.Delete(ids...)
	require.NoError(t, err)
	return events
}

// runGC returns the numbers of the rows that a GC removed.
func runGC(t require.TestingT, store *rowstore.Store, opts rowstore.GCOptions) []uint64 {
	events, err := store.GC(opts)
	require.NoError(t, err)
	return eventNumbers(events)
}

func registerView(t require.TestingT, store *rowstore.Store, view rowstore.StoreView, opts ...rowstore.ViewOption) *rowstore.Registration {
	registration, err := store.RegisterView(view, opts...)
	require.NoError(t, err)
	return registration
}

// rowNumber is the inverse of counterID.
func rowNumber(row rowstore.Row) uint64 {
	_, n := row.ID().Parts()
	return n
}

func rowNumbers(rows iter.Seq[rowstore.Row]) []uint64 {
	var numbers []uint64
	for row := range rows {
		numbers = append(numbers, rowNumber(row))
	}
	return numbers
}

func liveNumbers(r rowstore.Reader) []uint64 { return rowNumbers(r.Rows(rowstore.Query{})) }

func eventNumbers(events []rowstore.StoreEvent) []uint64 {
	var numbers []uint64
	for _, e := range events {
		numbers = append(numbers, rowNumber(e.Row))
	}
	return numbers
}

// callLog is a view that keeps a copy of every call.
type callLog struct{ calls [][]rowstore.StoreEvent }

func (l *callLog) OnEvents(events []rowstore.StoreEvent) {
	l.calls = append(l.calls, slices.Clone(events))
}

func (l *callLog) events() []rowstore.StoreEvent { return slices.Concat(l.calls...) }

// numbers returns the row numbers of each call.
func (l *callLog) numbers() [][]uint64 {
	var numbers [][]uint64
	for _, call := range l.calls {
		numbers = append(numbers, eventNumbers(call))
	}
	return numbers
}

// visibleState is what a write could change, in a form that compares by value.
type visibleState struct {
	Generation  rowstore.Generation
	LastEventID rowstore.EventID
	Stats       rowstore.Stats
	Rows        []uint64
	Timelines   []rowstore.Timeline
	Components  map[rowstore.EntityPath][]rowstore.ComponentName
}

func stateOf(r rowstore.Reader) visibleState {
	state := visibleState{
		Generation:  r.Generation(),
		LastEventID: r.LastEventID(),
		Stats:       r.Stats(),
		Rows:        liveNumbers(r),
		Timelines:   r.Timelines(),
		Components:  map[rowstore.EntityPath][]rowstore.ComponentName{},
	}
	for _, entity := range r.Entities() {
		state.Components[entity] = r.Components(entity)
	}
	return state
}

// requireNoCommit runs write, which must leave no trace: no events, no change
// to the store, no call to a view and no event id spent. It returns write's
// error, and leaves one more row in the store.
func requireNoCommit(t *testing.T, store *rowstore.Store, write func() ([]rowstore.StoreEvent, error)) error {
	t.Helper()
	var log callLog
	defer registerView(t, store, &log).Unregister()
	log.calls = nil
	before := stateOf(store)

	events, err := write()

	require.Empty(t, events)
	require.Empty(t, log.calls)
	require.Equal(t, before, stateOf(store))
	next := insertRows(t, store, rowstore.NewRow("probe", nil, rowstore.Clear("probe")))
	require.Equal(t, before.LastEventID+1, next[0].EventID)
	return err
}

// requireCause checks that err wraps sentinel and mentions each of words.
func requireCause(t *testing.T, err, sentinel error, words ...string) {
	t.Helper()
	require.ErrorIs(t, err, sentinel)
	require.Regexp(t, "^rowstore: ", err.Error())
	for _, word := range words {
		require.ErrorContains(t, err, word)
	}
}

// skipIfShort is for a test of much data on one goroutine, which the race detector only slows down.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
}
