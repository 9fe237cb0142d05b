package sweep

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/rowtest"
)

// The store's model test compares what sweeps remove with a naive search.
// These tests are of what it cannot see.

// A retained is an index with one retention.
type retained struct {
	*testing.T
	index *index.Index
	all   *Retentions
	sweep *Sweep
}

func retain(t *testing.T, opts Options) retained {
	ix := index.New()
	all := Retain(ix, []Options{opts})
	return retained{t, ix, all, all.all[0]}
}

func (s retained) add(r *record.Record) {
	e, err := s.index.Add(r)
	require.NoError(s, err)
	s.all.Added(e, r)
}

func (s retained) remove(r *record.Record) *index.Entity {
	_, e := s.index.Remove(r, false)
	s.all.Removed(e, r)
	return e
}

func (s retained) write(r *record.Record) {
	s.add(r)
	if s.sweep.prepare() {
		s.sweep.Run(s.remove)
	}
}

func (s retained) count(root string) int {
	return s.index.Select(&index.Request{Query: query.Query{Entity: root, Subtree: true}}).Count()
}

func TestARetentionDoesNotRescanProtectedRows(t *testing.T) {
	const protected = 500
	for name, tc := range map[string]struct {
		opts Options
		at   []record.Stamp
	}{
		"static": {Options{}, nil},
		"latest": {Options{ProtectLatest: 1}, rowtest.At(0)},
		"query":  {Options{Protect: []query.Query{{Entity: "kept", Subtree: true}}}, rowtest.At(0)},
	} {
		for _, spare := range []int64{10, -10} {
			t.Run(fmt.Sprint(name, " with room for ", spare), func(t *testing.T) {
				tc.opts.Target = Target{Kind: KeepRows, N: protected + spare}
				s := retain(t, tc.opts)
				for i := range protected {
					s.write(rowtest.Row(1+i, fmt.Sprint("kept/", i), tc.at, "n"))
				}
				for i := range 100 {
					if i == 50 { // From here on, a protected row that is looked at again is removed.
						require.NoError(t, s.all.Check())
						s.sweep.opts = Options{Target: tc.opts.Target, IncludeStatic: true}
					}
					s.write(rowtest.Row(1000+i, "stream", rowtest.At(int64(i)), "n"))
				}

				require.Equal(t, protected, s.count("kept"))
				require.LessOrEqual(t, s.count("stream"), 10)
			})
		}
	}
}

func TestTheScoutPassesProtectedRowsBeforeTheCapIsReached(t *testing.T) {
	s := retain(t, Options{Target: Target{Kind: KeepRows, N: 10_000}})
	for n := 1; n <= 1000; n++ {
		s.write(rowtest.Row(n, fmt.Sprint("kept/", n), nil, "n"))
	}
	require.Equal(t, 1000, s.sweep.all.behind)
}

func TestLosingAValueQueuesOnlyTheClearsThatItProtected(t *testing.T) {
	s := retain(t, Options{Target: Target{Kind: KeepRows}, ProtectLatest: 2, Protect: []query.Query{{Entity: "car"}}})
	value := rowtest.Row(1, "car", rowtest.At(1), "n")
	s.write(value)
	for n := 2; n <= 1000; n++ {
		s.write(rowtest.Row(n, "car", rowtest.At(int64(n)), "-n"))
	}

	s.remove(value)

	require.Equal(t, 2, s.sweep.all.queue.Len())
}

func TestAForeignRowAmongExpiredLocalOnesWaitsForTheWallClock(t *testing.T) {
	s := retain(t, Options{Target: Target{Kind: MaxAge, N: int64(time.Hour)}})
	older, newer := record.NewID(), record.NewID()
	foreign := record.ID{Hi: newer.Hi - 1, Lo: older.Lo + 1}
	for _, id := range []record.ID{older, foreign, newer} {
		s.add(rowtest.Of(id, "car", rowtest.At(0), rowtest.Cell("n", 1)))
	}

	s.sweep.wallCutoff, s.sweep.localCutoff = 1, newer.Hi+1
	s.sweep.Run(s.remove)
	require.Equal(t, 1, s.index.Len())
	require.NotNil(t, s.index.Get(foreign))
	require.NoError(t, s.all.Check())

	s.sweep.opts.Target.N = -int64(time.Hour) // as if two hours had passed
	require.True(t, s.sweep.prepare())
	s.sweep.Run(s.remove)
	require.Zero(t, s.index.Len())
	require.NoError(t, s.all.Check())
}

func TestAPostponedRowThatIsDeletedIsLetGo(t *testing.T) {
	s := retain(t, Options{Target: Target{Kind: MaxAge}})
	foreign := rowtest.Of(record.ID{Hi: 5}, "car", rowtest.At(0), rowtest.Cell("n", 1))
	s.add(foreign)
	s.sweep.wallCutoff, s.sweep.localCutoff = 1, 9
	s.sweep.Run(s.remove)
	require.Equal(t, 1, s.sweep.waiting.byRow.Len())

	s.remove(foreign)

	require.Zero(t, s.sweep.waiting.byRow.Len())
}

func TestAWriteWakesOnlyTheScopesThatItReaches(t *testing.T) {
	var opts []Options
	for i := range 100 {
		target := []Target{{Kind: KeepRows, N: 5}, {Kind: KeepBytes, N: 1 << 20}, {Kind: MaxAge, N: int64(time.Hour)}}[i%3]
		opts = append(opts, Options{Target: target, Scope: query.Query{Entity: fmt.Sprint("host/", i), Subtree: true}})
	}
	ix := index.New()
	s := retained{T: t, index: ix, all: Retain(ix, opts)}
	s.all.Settle(nil)

	s.add(rowtest.Row(1, "host/42/cpu", rowtest.At(0), "n"))
	s.all.Next(0, false)

	require.Equal(t, []int{42}, s.all.awake)
	s.all.Settle(nil)
	require.Empty(t, s.all.awake)
}

func TestTheClockTouchesOnlyTheScopesThatAreDue(t *testing.T) {
	const scopes, due = 100, 3
	synctest.Test(t, func(t *testing.T) {
		var opts []Options
		for i := range scopes {
			age := time.Duration(1+i%2) * time.Hour
			opts = append(opts, Options{Target: Target{Kind: MaxAge, N: int64(age)}, Scope: query.Query{Entity: fmt.Sprint("host/", i)}})
		}
		ix := index.New()
		s := retained{T: t, index: ix, all: Retain(ix, opts)}
		for i := scopes - 1; i >= 0; i-- {
			s.add(rowtest.Of(record.ID{Hi: uint64(time.Now().UnixNano())}, fmt.Sprint("host/", i), rowtest.At(0), rowtest.Cell("n", 1)))
			time.Sleep(time.Second)
		}
		s.all.Next(0, false)
		s.all.Settle(nil)
		for _, w := range s.all.all[:scopes-2*due] {
			w.retention = nil // so that to look at it panics
		}

		time.Sleep(time.Hour - scopes*time.Second + 2*due*time.Second)
		s.all.Next(0, false)
		require.Equal(t, []int{94, 96, 98}, s.all.awake)
	})
}

func TestAHorizonOnABudgetDoesNotQueueMostOfTheStore(t *testing.T) {
	const rows, span = 3 * manyRows, 10
	s := retain(t, Options{Target: Target{Kind: KeepLast, N: span, Timeline: rowtest.Frame}, Budget: time.Nanosecond})
	s.add(rowtest.Row(1, "quiet", rowtest.At(1), "n"))
	for n := 2; n <= rows; n++ {
		s.add(rowtest.Row(n, "car", rowtest.At(int64(n)), "n"))
	}

	require.True(t, s.sweep.prepare())
	require.Zero(t, s.sweep.all.queue.Len())

	for s.sweep.prepare() {
		s.sweep.Run(s.remove)
	}
	require.NoError(t, s.all.Check())
	require.Equal(t, 1, s.count("quiet"))
	require.Equal(t, span+1, s.count("car"))
	require.Equal(t, record.MaxID, s.sweep.all.frontier, "new rows need no examining")
}
