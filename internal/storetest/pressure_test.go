package storetest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// These tests put retention under pressure, and check that it removes only what it should.

// rowNow returns row n, whose id and wall time are both the present.
func rowNow(n uint64, entity rowstore.EntityPath) rowstore.Row {
	now := time.Now().UnixNano()
	return rowstore.NewRowWithID(rowstore.RowIDFrom(uint64(now), n), entity, rowstore.TimePoint{wallLine.At(now)}, speed.Cell(1))
}

func TestCollectingNeverMakesAClearedValueCurrentAgain(t *testing.T) {
	cleared := rowstore.Clear("speed")
	onBoth := func(frame, wall int64) rowstore.TimePoint {
		return rowstore.TimePoint{frameLine.At(frame), wallLine.At(wall)}
	}
	for name, c := range map[string]struct {
		opts rowstore.GCOptions
		rows []rowstore.Row
		want []uint64
	}{
		"a late value": {
			rowstore.GCOptions{Target: rowstore.KeepRows(2)},
			[]rowstore.Row{frameRow(1, "a", 20, cleared), frameRow(2, "a", 10), frameRow(3, "b", 30)},
			[]uint64{1, 3},
		},
		"a protected value": {
			rowstore.GCOptions{Target: rowstore.KeepRows(2), Protect: []rowstore.Query{{Component: "label"}}},
			[]rowstore.Row{frameRow(1, "a", 10, speed.Cell(1), label.Cell("keep")), frameRow(2, "a", 20, cleared), frameRow(3, "b", 30)},
			[]uint64{1, 2},
		},
		"a static clear": {
			rowstore.GCOptions{Target: rowstore.KeepRows(2), IncludeStatic: true},
			[]rowstore.Row{staticRow(1, "a", cleared), frameRow(2, "a", 10), frameRow(3, "b", 30)},
			[]uint64{1, 3},
		},
		"a value with no age": {
			rowstore.GCOptions{Target: rowstore.MaxAge(time.Hour)},
			[]rowstore.Row{frameRow(1, "a", 10), rowstore.NewRowWithID(rowstore.RowIDFrom(1, 2), "a", rowstore.TimePoint{frameLine.At(20)}, cleared)},
			[]uint64{1, 2},
		},
		"a horizon on a second timeline": {
			rowstore.GCOptions{Target: rowstore.KeepLast(wallLine, 5)},
			[]rowstore.Row{frameRow(1, "a", 10), rowOn(2, "a", onBoth(20, 1), cleared), rowOn(3, "b", onBoth(30, 100))},
			[]uint64{1, 2, 3},
		},
		"two rows that only keep each other": {
			rowstore.GCOptions{Target: rowstore.KeepRows(2)},
			[]rowstore.Row{
				rowOn(1, "a", onBoth(20, 1), cleared, label.Cell("x")),
				rowOn(2, "a", onBoth(10, 2), speed.Cell(1), rowstore.Clear("label")),
				frameRow(3, "b", 30),
			},
			[]uint64{3},
		},
	} {
		t.Run(name, func(t *testing.T) {
			retained, heard := retainingStore(t, c.opts)
			for _, row := range c.rows {
				insertRows(t, retained, row)
			}
			collected := storeOf(t, c.rows...)
			runGC(t, collected, c.opts)

			for _, store := range []*rowstore.Store{retained, collected} {
				require.Equal(t, c.want, liveNumbers(store))
				_, current := speed.LatestAt(store, "a", frameLine.At(100))
				require.False(t, current)
			}
			require.Empty(t, *heard)
		})
	}
}

func TestARefusedWriteExpiresRowsSoThatTheNextSucceeds(t *testing.T) {
	const age = 200 * time.Millisecond
	errFull := errors.New("full")
	checkRoom := func(r rowstore.Reader) error {
		if r.Len() >= 10 {
			return errFull
		}
		return nil
	}
	for _, refuser := range []string{"rule", "Update"} {
		for _, scope := range []rowstore.Query{{}, under("a")} {
			t.Run(fmt.Sprintf("%s in %q", refuser, scope.Entity), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					opts := []rowstore.Option{rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.MaxAge(age), Scope: scope})}
					if refuser == "rule" {
						opts = append(opts, rowstore.WithRule(func(r rowstore.Reader, _ []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
							return nil, checkRoom(r)
						}))
					}
					store, heard := reportingStore(t, opts...)
					write := func(n uint64) (err error) {
						if refuser == "rule" {
							_, err = store.Insert(rowNow(n, "a"))
							return err
						}
						_, err = store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
							return []rowstore.StoreDiff{rowstore.Add(rowNow(n, "a"))}, checkRoom(r)
						})
						return err
					}
					for n := range uint64(10) {
						require.NoError(t, write(n))
					}
					require.ErrorIs(t, write(10), errFull)
					require.Equal(t, 10, store.Len(), "nothing is due yet")

					synctestPass(age + 1)
					require.ErrorIs(t, write(11), errFull)
					require.NoError(t, write(12))
					require.Equal(t, []uint64{12}, liveNumbers(store))
					require.Empty(t, *heard)
				})
			})
		}
	}
}

func TestAnswersToDifferentRetentionsAreNoChain(t *testing.T) {
	skipIfShort(t)
	for scopes, answers := range map[int]int{200: 200, 4100: 4096} {
		var retentions []rowstore.GCOptions
		var batch []rowstore.Row
		for n := range uint64(scopes) {
			host := rowstore.EntityPath(fmt.Sprint("hosts/", n))
			retentions = append(retentions, rowstore.GCOptions{Target: rowstore.KeepRows(1), Scope: under(host)})
			batch = append(batch, frameRows(host, 2*n+1, 2*n+2)...)
		}
		store, heard := retainingStore(t, retentions...)
		_, err := store.RegisterTrigger(func(events []rowstore.StoreEvent) []rowstore.StoreDiff {
			if events[0].Kind == rowstore.Addition {
				return nil
			}
			return []rowstore.StoreDiff{rowstore.Add(staticRow(100_000+rowNumber(events[0].Row), "evictions"))}
		})
		require.NoError(t, err)

		insertRows(t, store, batch...)

		require.Equal(t, scopes, store.Count(under("hosts")))
		require.Equal(t, answers, store.Count(under("evictions")))
		if answers == scopes {
			require.Empty(t, *heard)
		} else {
			require.Len(t, *heard, 1)
			require.ErrorIs(t, (*heard)[0], rowstore.ErrCascade)
		}
	}
}

func TestACapWaitsForTheScopesInsideIt(t *testing.T) {
	store, _ := retainingStore(t,
		rowstore.GCOptions{Target: rowstore.KeepBytes(64 << 10)},
		rowstore.GCOptions{Target: rowstore.KeepBytes(16 << 10), Scope: under("quiet")},
		rowstore.GCOptions{Target: rowstore.KeepBytes(16 << 10), Scope: under("noisy")})
	insertRows(t, store, frameRows("quiet", 1, 20)...)

	insertRows(t, store, frameRows("noisy", 21, 3000)...)

	require.Equal(t, 20, store.Count(under("quiet")))
	require.LessOrEqual(t, store.Stats().Bytes, int64(32<<10))
}

func oversizedRow(n uint64) rowstore.Row {
	return frameRow(n, "big", 1, label.Cell(strings.Repeat("x", 2<<20)))
}

func TestAProtectedRowAboveTheCapIsReportedAndNotCountedAgainstTheRest(t *testing.T) {
	for _, fair := range []bool{false, true} {
		store, heard := retainingStore(t, rowstore.GCOptions{Target: rowstore.KeepBytes(1 << 20), Protect: []rowstore.Query{under("big")}, Fair: fair})
		insertRows(t, store, frameRows("a", 1, 1000)...)
		big := oversizedRow(1001)

		insertRows(t, store, big)
		require.Equal(t, 1001, store.Len())
		require.True(t, store.Stats().OverTarget)

		insertRows(t, store, frameRows("a", 1002, 20_000)...)
		require.InDelta(t, 1<<20, store.Stats().Bytes-big.SizeBytes(), 1<<10, "the cap still binds the rest")
		require.Len(t, *heard, 1)
		requireCause(t, (*heard)[0], rowstore.ErrOverTarget)

		deleteRows(t, store, 1001)
		require.False(t, store.Stats().OverTarget)
	}
}

func TestGCTakesARowAboveTheCapFirstUnlessItIsProtected(t *testing.T) {
	store := storeOf(t, append(frameRows("a", 1, 1000), oversizedRow(1001))...)

	require.Empty(t, runGC(t, store, rowstore.GCOptions{Target: rowstore.KeepBytes(1 << 20), ProtectLatest: 1}))
	require.Equal(t, []uint64{1001}, runGC(t, store, rowstore.GCOptions{Target: rowstore.KeepBytes(1 << 20)}))
}

func TestEveryScopeThatGoesOverItsTargetIsReported(t *testing.T) {
	var retentions []rowstore.GCOptions
	for _, host := range []rowstore.EntityPath{"a", "b", "c"} {
		retentions = append(retentions, rowstore.GCOptions{Target: rowstore.KeepRows(1), Scope: under(host), ProtectLatest: 5})
	}
	store, heard := retainingStore(t, retentions...)

	insertRows(t, store, append(frameRows("a", 1, 2), frameRows("b", 3, 4)...)...)
	insertRows(t, store, append(frameRows("a", 5, 5), frameRows("c", 6, 7)...)...)

	require.Len(t, *heard, 3)
	for n, err := range *heard {
		requireCause(t, err, rowstore.ErrOverTarget, fmt.Sprint("retention ", n))
	}
}

func TestAByteCapByComponentHoldsAsTheEntitysOtherRowsComeAndGo(t *testing.T) {
	opts := rowstore.GCOptions{Target: rowstore.KeepBytes(8 << 10), Scope: rowstore.Query{Component: "speed"}}
	retained, heard := retainingStore(t, opts)
	collected := storeOf(t)
	write := func(f func(*rowstore.Store)) {
		f(retained)
		f(collected)
		runGC(t, collected, opts)
		require.Equal(t, liveNumbers(collected), liveNumbers(retained))
	}
	for n := uint64(1); n <= 400; n += 2 {
		write(func(s *rowstore.Store) { insertRows(t, s, frameRow(n, "a", int64(n), label.Cell("other"))) })
		write(func(s *rowstore.Store) { insertRows(t, s, frameRow(n+1, "a", int64(n))) })
	}
	require.Equal(t, 200, retained.Count(rowstore.Query{Component: "label"}))
	require.Less(t, retained.Count(opts.Scope), 200)

	// The rows in scope come to bear the whole of the entity's own weight.
	for n := uint64(1); n <= 400; n += 2 {
		write(func(s *rowstore.Store) { deleteRows(t, s, n) })
	}
	require.LessOrEqual(t, retained.Stats().Bytes, int64(8<<10))
	require.Empty(t, *heard)
}

func TestAHorizonByComponentLetsGoOfARowThatOneOutOfScopeSupersedes(t *testing.T) {
	// Row 1 stays for its label alone. Row 3 replaces that behind the horizon, or ahead of it.
	for _, frame := range []int64{50, 95} {
		store, _ := retainingStore(t, rowstore.GCOptions{Target: rowstore.KeepLast(frameLine, 10), Scope: rowstore.Query{Component: "speed"}})
		insertRows(t, store, frameRow(1, "a", 1, speed.Cell(1), label.Cell("old")), frameRow(2, "a", 2))
		insertRows(t, store, frameRow(10, "clock", 100))
		require.Equal(t, []uint64{1, 2, 10}, liveNumbers(store))

		insertRows(t, store, frameRow(3, "a", frame, label.Cell("new")))
		if frame > 90 {
			insertRows(t, store, frameRow(11, "clock", frame+9))
			require.Equal(t, []uint64{1, 2, 3}, rowNumbers(store.Rows(under("a"))))
			insertRows(t, store, frameRow(12, "clock", frame+10))
		}
		require.Equal(t, []uint64{2, 3}, rowNumbers(store.Rows(under("a"))))
	}
}

func TestCapsBindWhatTriggersAddAfterARefusedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, _ := retainingStore(t,
			rowstore.GCOptions{Target: rowstore.MaxAge(time.Second), Scope: under("a")},
			rowstore.GCOptions{Target: rowstore.KeepRows(2), Scope: under("evictions")})
		_, err := store.RegisterTrigger(func(events []rowstore.StoreEvent) (diffs []rowstore.StoreDiff) {
			for _, e := range events {
				if e.Kind == rowstore.Deletion && e.Row.Entity() == "a" {
					diffs = append(diffs, rowstore.Add(frameRow(rowNumber(e.Row), "evictions", 1)))
				}
			}
			return diffs
		})
		require.NoError(t, err)
		insertRows(t, store, rowNow(1, "a"), rowNow(2, "a"), rowNow(3, "a"))
		synctestPass(time.Minute)

		_, err = store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) { return nil, errors.ErrUnsupported })

		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.Equal(t, []uint64{2, 3}, liveNumbers(store))
	})
}
