package storetest_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// gcCase is a store's rows, one GC of it, and the rows that must be left.
type gcCase struct {
	rows []rowstore.Row
	opts rowstore.GCOptions
	left []uint64
}

func runGCCases(t *testing.T, cases map[string]gcCase) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, tc.rows...)
			removed := runGC(t, store, tc.opts)
			require.Equal(t, tc.left, liveNumbers(store))
			require.Len(t, removed, len(tc.rows)-len(tc.left))
			require.IsIncreasing(t, removed)
			require.Empty(t, runGC(t, store, tc.opts), "a second GC has nothing to do")
		})
	}
}

func TestGCRemovesInIDOrderAndNoMoreThanNeeded(t *testing.T) {
	rows := []rowstore.Row{frameRow(4, "a", 1), frameRow(2, "b", 2), frameRow(1, "a", 9), frameRow(3, "c", 5)}
	runGCCases(t, map[string]gcCase{
		"everything":    {rows, rowstore.GCOptions{Target: rowstore.Everything()}, nil},
		"no rows":       {rows, rowstore.GCOptions{Target: rowstore.KeepRows(0)}, nil},
		"two rows":      {rows, rowstore.GCOptions{Target: rowstore.KeepRows(2)}, []uint64{3, 4}},
		"all the rows":  {rows, rowstore.GCOptions{Target: rowstore.KeepRows(4)}, []uint64{1, 2, 3, 4}},
		"no bytes":      {rows, rowstore.GCOptions{Target: rowstore.KeepBytes(0)}, nil},
		"fraction zero": {rows, rowstore.GCOptions{Target: rowstore.DropFraction(0)}, []uint64{1, 2, 3, 4}},
		"fraction one":  {rows, rowstore.GCOptions{Target: rowstore.DropFraction(1)}, nil},
		"empty store":   {nil, rowstore.GCOptions{Target: rowstore.DropFraction(0.5)}, nil},
	})
}

func TestKeepBytesStopsAtTheFirstSizeThatFits(t *testing.T) {
	size := storeOf(t, frameRows("a", 151, 200)...).Stats().Bytes
	for limit, want := range map[int64]int{size + 1: 50, size: 50, size - 1: 49} {
		store := storeOf(t, frameRows("a", 1, 200)...)
		runGC(t, store, rowstore.GCOptions{Target: rowstore.KeepBytes(limit)})
		require.Equal(t, want, store.Len())
	}
}

func TestDropFractionFreesAtLeastItsShare(t *testing.T) {
	for _, fraction := range []float64{1e-30, 0.1, 0.5, 0.999} {
		store := storeOf(t, frameRows("a", 1, 200)...)
		before := store.Stats().Bytes
		freed := func(s *rowstore.Store) float64 { return float64(before-s.Stats().Bytes) / float64(before) }

		removed := runGC(t, store, rowstore.GCOptions{Target: rowstore.DropFraction(fraction)})

		require.GreaterOrEqual(t, freed(store), fraction)
		oneMore := storeOf(t, frameRows("a", removed[len(removed)-1], 200)...)
		require.Less(t, freed(oneMore), fraction)
	}
}

func TestMaxAgeGoesByRowIDTimeAndSkipsCounterIDs(t *testing.T) {
	aged := func(n uint64, age time.Duration) rowstore.Row {
		id := rowstore.RowIDFrom(uint64(time.Now().Add(-age).UnixNano()), n)
		return rowstore.NewRowWithID(id, "a", rowstore.TimePoint{wallLine.At(0)}, speed.Cell(1))
	}
	rows := []rowstore.Row{frameRow(1, "a", 1), aged(2, 72*time.Hour), aged(3, 25*time.Hour), aged(4, time.Hour), aged(5, -72*time.Hour)}
	runGCCases(t, map[string]gcCase{
		"a day":   {rows, rowstore.GCOptions{Target: rowstore.MaxAge(24 * time.Hour)}, []uint64{1, 4, 5}},
		"zero":    {rows, rowstore.GCOptions{Target: rowstore.MaxAge(0)}, []uint64{1, 5}},
		"longest": {rows, rowstore.GCOptions{Target: rowstore.MaxAge(math.MaxInt64)}, []uint64{1, 2, 3, 4, 5}},
	})
}

func TestHorizonKeepsWhatLaterLatestAtsNeed(t *testing.T) {
	type rows = []rowstore.Row
	at10 := rowstore.GCOptions{Target: rowstore.Horizon(frameLine.At(10))}
	onWall := rowstore.TimePoint{wallLine.At(1)}
	runGCCases(t, map[string]gcCase{
		"the last value before": {rows{frameRow(1, "a", 5), frameRow(2, "a", 3), frameRow(3, "a", 11)}, at10, []uint64{1, 3}},
		"a value on it":         {rows{frameRow(1, "a", 9), frameRow(2, "a", 10), frameRow(3, "a", 10)}, at10, []uint64{2, 3}},
		"equal times":           {rows{frameRow(2, "a", 5), frameRow(1, "a", 5)}, at10, []uint64{2}},
		"each entity":           {rows{frameRow(1, "a", 1), frameRow(2, "b", 2), frameRow(3, "b", 3)}, at10, []uint64{1, 3}},
		"each component": {
			rows{frameRow(1, "a", 1, speed.Cell(1), label.Cell("x")), frameRow(2, "a", 2), frameRow(3, "a", 3)},
			at10, []uint64{1, 3},
		},
		"rows off the timeline": {
			rows{rowOn(1, "a", onWall), rowOn(2, "a", onWall), staticRow(3, "a"), staticRow(4, "a")},
			rowstore.GCOptions{Target: at10.Target, IncludeStatic: true}, []uint64{1, 2, 3, 4},
		},
		"under a static row": {rows{frameRow(1, "a", 1), frameRow(2, "a", 2), staticRow(3, "a")}, at10, []uint64{2, 3}},
		"the earliest time": {
			rows{frameRow(1, "a", math.MinInt64), frameRow(2, "a", math.MinInt64)},
			rowstore.GCOptions{Target: rowstore.Horizon(frameLine.At(math.MinInt64))}, []uint64{1, 2},
		},
	})
}

func TestKeepLastIsAHorizonBehindTheGreatestLiveTime(t *testing.T) {
	keep := func(span int64) rowstore.GCOptions {
		return rowstore.GCOptions{Target: rowstore.KeepLast(frameLine, span)}
	}
	runGCCases(t, map[string]gcCase{
		"a span":         {frameRows("a", 1, 10), keep(2), []uint64{8, 9, 10}},
		"no span":        {frameRows("a", 1, 10), keep(0), []uint64{10}},
		"store-wide":     {append(frameRows("a", 1, 3), frameRow(4, "b", 100)), keep(5), []uint64{3, 4}},
		"no underflow":   {[]rowstore.Row{frameRow(1, "a", -9), frameRow(2, "a", -8)}, keep(math.MaxInt64), []uint64{1, 2}},
		"other timeline": {frameRows("a", 1, 2), rowstore.GCOptions{Target: rowstore.KeepLast(wallLine, 0)}, []uint64{1, 2}},
	})

	store := storeOf(t, append(frameRows("a", 1, 4), frameRow(5, "a", 100))...)
	deleteRows(t, store, 5)
	require.Equal(t, []uint64{1}, runGC(t, store, keep(2)), "a removed row's time no longer counts")
}

func TestProtectLatestIsPerEntityTimelineAndComponent(t *testing.T) {
	type rows = []rowstore.Row
	latest := func(n int) rowstore.GCOptions {
		return rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: n}
	}
	both := func(n uint64, frame, wall int64) rowstore.Row {
		return rowOn(n, "a", rowstore.TimePoint{frameLine.At(frame), wallLine.At(wall)})
	}
	runGCCases(t, map[string]gcCase{
		"two":        {frameRows("a", 1, 5), latest(2), []uint64{4, 5}},
		"too many":   {frameRows("a", 1, 2), latest(math.MaxInt), []uint64{1, 2}},
		"by time":    {rows{frameRow(1, "a", 9), frameRow(2, "a", 1)}, latest(1), []uint64{1}},
		"then by id": {rows{frameRow(2, "a", 1), frameRow(1, "a", 1)}, latest(1), []uint64{2}},
		"entities":   {append(frameRows("a", 1, 2), frameRows("a/b", 3, 4)...), latest(1), []uint64{2, 4}},
		"timelines":  {rows{both(1, 1, 9), both(2, 2, 2), both(3, 9, 1)}, latest(1), []uint64{1, 3}},
		"components": {append(frameRows("a", 2, 3), frameRow(1, "a", 1, label.Cell("x"))), latest(1), []uint64{1, 3}},
	})
}

func TestProtectKeepsRowsThatMatchAnyQuery(t *testing.T) {
	rows := append(frameRows("a", 1, 4), frameRow(5, "b/c", 5), frameRow(6, "bc", 6))
	protect := func(target rowstore.GCTarget, queries ...rowstore.Query) rowstore.GCOptions {
		return rowstore.GCOptions{Target: target, Protect: queries}
	}
	early := rowstore.Query{During: frameLine.Until(2)}
	runGCCases(t, map[string]gcCase{
		"two queries":       {rows, protect(rowstore.Everything(), early, rowstore.Query{Entity: "/b/", Subtree: true}), []uint64{1, 2, 5}},
		"the zero query":    {rows, protect(rowstore.Everything(), rowstore.Query{}), []uint64{1, 2, 3, 4, 5, 6}},
		"others go instead": {rows, protect(rowstore.KeepRows(3), early), []uint64{1, 2, 6}},
		"over the target":   {rows, protect(rowstore.KeepRows(1), early), []uint64{1, 2}},
	})
}

func TestGCProtectsOnlyStaticRowsThatDecideALatestAt(t *testing.T) {
	rows := []rowstore.Row{
		staticRow(1, "a"), staticRow(2, "a", speed.Cell(1), label.Cell("x")), staticRow(3, "a"), staticRow(4, "b"), frameRow(5, "a", 1),
	}
	runGCCases(t, map[string]gcCase{
		"by default":    {rows, rowstore.GCOptions{Target: rowstore.Everything()}, []uint64{2, 3, 4}},
		"IncludeStatic": {rows, rowstore.GCOptions{Target: rowstore.Everything(), IncludeStatic: true}, nil},
	})
}

func TestClearedCellIsProtectedOnlyWhileItHidesAValue(t *testing.T) {
	type rows = []rowstore.Row
	all, cleared := rowstore.Everything(), speed.Cell()
	value := []rowstore.Query{{During: frameLine.Between(1, 1)}}
	horizon := rowstore.Horizon(frameLine.At(10))
	despawned := rows{frameRow(1, "a", 1), frameRow(2, "a", 2, cleared)}
	clearFirst := rows{frameRow(1, "a", 2, cleared), frameRow(2, "a", 1)}
	runGCCases(t, map[string]gcCase{
		"despawned":                  {despawned, rowstore.GCOptions{Target: all, ProtectLatest: 1}, nil},
		"despawned behind a horizon": {despawned, rowstore.GCOptions{Target: horizon}, nil},
		"value among the latest":     {despawned, rowstore.GCOptions{Target: all, ProtectLatest: 2}, []uint64{1, 2}},
		"value protected":            {despawned, rowstore.GCOptions{Target: all, ProtectLatest: 1, Protect: value}, []uint64{1, 2}},
		"value protected, horizon":   {despawned, rowstore.GCOptions{Target: horizon, Protect: value}, []uint64{1, 2}},
		"clear has the lower id":     {clearFirst, rowstore.GCOptions{Target: all, ProtectLatest: 1}, nil},
		"value goes before clear":    {clearFirst, rowstore.GCOptions{Target: rowstore.KeepRows(1), ProtectLatest: 1}, []uint64{1}},
		"value kept for its sibling": {
			rows{frameRow(1, "a", 1, speed.Cell(1), label.Cell("x")), frameRow(2, "a", 2, cleared)},
			rowstore.GCOptions{Target: horizon}, []uint64{1, 2},
		},
		"value comes later": {
			rows{frameRow(1, "a", 1, cleared), frameRow(2, "a", 2)},
			rowstore.GCOptions{Target: all, ProtectLatest: 2}, []uint64{2},
		},
		"static over static": {rows{staticRow(1, "a"), staticRow(2, "a", cleared)}, rowstore.GCOptions{Target: all}, nil},
		"static over a protected value": {
			rows{staticRow(1, "a", cleared), frameRow(2, "a", 1)},
			rowstore.GCOptions{Target: all, Protect: value}, []uint64{1, 2},
		},
	})
}

func TestGCOnABudgetAlwaysMakesProgress(t *testing.T) {
	// The protected rows come first, so the budget is gone before any garbage is found.
	store := storeOf(t, append(frameRows("kept", 1, 2000), frameRows("junk", 2001, 2100)...)...)
	opts := rowstore.GCOptions{Target: rowstore.Everything(), Protect: []rowstore.Query{{Entity: "kept"}}, Budget: time.Nanosecond}

	var removed []uint64
	for store.Count(rowstore.Query{Entity: "junk"}) > 0 {
		step := runGC(t, store, opts)
		require.NotEmpty(t, step)
		removed = append(removed, step...)
	}

	require.Len(t, removed, 100)
	require.IsIncreasing(t, removed)
}

func TestGCRefusesBadOptions(t *testing.T) {
	all := rowstore.Everything()
	for name, tc := range map[string]struct {
		opts  rowstore.GCOptions
		cause string
	}{
		"no target":           {rowstore.GCOptions{}, "(?i)target"},
		"NaN fraction":        {rowstore.GCOptions{Target: rowstore.DropFraction(math.NaN())}, "NaN"},
		"negative fraction":   {rowstore.GCOptions{Target: rowstore.DropFraction(-0.1)}, "-0.1"},
		"fraction above one":  {rowstore.GCOptions{Target: rowstore.DropFraction(1.1)}, "1.1"},
		"infinite fraction":   {rowstore.GCOptions{Target: rowstore.DropFraction(math.Inf(1))}, "Inf"},
		"negative bytes":      {rowstore.GCOptions{Target: rowstore.KeepBytes(-1)}, "KeepBytes"},
		"negative rows":       {rowstore.GCOptions{Target: rowstore.KeepRows(-1)}, "KeepRows"},
		"negative age":        {rowstore.GCOptions{Target: rowstore.MaxAge(-1)}, "MaxAge"},
		"negative span":       {rowstore.GCOptions{Target: rowstore.KeepLast(frameLine, -1)}, "KeepLast"},
		"span of no timeline": {rowstore.GCOptions{Target: rowstore.KeepLast(rowstore.Timeline{}, 1)}, "timeline"},
		"zero horizon":        {rowstore.GCOptions{Target: rowstore.Horizon(rowstore.Stamp{})}, "timeline"},
		"negative latest":     {rowstore.GCOptions{Target: all, ProtectLatest: -1}, "ProtectLatest"},
		"negative budget":     {rowstore.GCOptions{Target: all, Budget: -1}, "(?i)budget"},
		"bounds alone":        {rowstore.GCOptions{Target: all, Protect: []rowstore.Query{{During: rowstore.TimeRange{Max: 5}}}}, "timeline"},
	} {
		t.Run(name, func(t *testing.T) {
			store := storeOf(t, frameRows("a", 1, 3)...)
			err := requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) { return store.GC(tc.opts) })
			requireCause(t, err, rowstore.ErrInvalidArgument)
			require.Regexp(t, tc.cause, err.Error())
		})
	}
}

func TestABudgetStopsAGCThatIsUnderWay(t *testing.T) {
	const rows = 50_000
	// The first removal is well within some of these, and all of them within none.
	for budget := 10 * time.Microsecond; budget <= 200*time.Microsecond; budget *= 2 {
		store := storeOf(t, frameRows("a", 1, rows)...)
		runGC(t, store, rowstore.GCOptions{Target: rowstore.Everything(), Budget: budget})
		require.Positive(t, store.Len(), "%v", budget)
		require.Less(t, store.Len(), rows, "%v", budget)
	}
}

func TestAGCLeavesNothingBehindThatHoldsRows(t *testing.T) {
	store := storeOf(t)
	blob := rowstore.NewComponent[[]byte]("blob").Cell(make([]byte, 1<<20))
	before := reachableBytes()

	for n := range uint64(20) {
		insertRows(t, store, frameRow(n+1, "a", int64(n), blob))
		runGC(t, store, rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 1})
		runGC(t, store, rowstore.GCOptions{Target: rowstore.KeepRows(1), Protect: slices.Repeat([]rowstore.Query{{Entity: "b"}}, 10_000)})
	}

	require.Less(t, reachableBytes()-before, int64(6<<20))
	require.Equal(t, 1, store.Len())
}

func TestAClearGoesOnceTheValueThatItHidHasGone(t *testing.T) {
	cleared := rowstore.Clear("speed")
	store := storeOf(t, staticRow(1, "car", cleared), frameRow(2, "car", 2))
	require.Equal(t, []uint64{1, 2}, runGC(t, store, rowstore.GCOptions{Target: rowstore.Everything()}), "static")

	store = storeOf(t, frameRow(1, "car", 5, cleared), frameRow(2, "car", 2))
	require.Equal(t, []uint64{1, 2}, runGC(t, store, rowstore.GCOptions{Target: rowstore.Horizon(frameLine.At(9))}), "at a horizon")
}

func TestARowRightOnTheHorizonDisplacesTheOneBefore(t *testing.T) {
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepLast(frameLine, 10)}))
	require.NoError(t, err)
	insertRows(t, store, frameRow(1, "car", 1), frameRow(2, "bus", 20))
	insertRows(t, store, frameRow(3, "car", 10))
	require.Equal(t, []uint64{2, 3}, liveNumbers(store))
}
