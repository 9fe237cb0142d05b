package storetest_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
)

func under(root rowstore.EntityPath) rowstore.Query {
	return rowstore.Query{Entity: root, Subtree: true}
}

// retainingStore returns a store with retentions, and what its error handler has heard.
func retainingStore(t *testing.T, retentions ...rowstore.GCOptions) (*rowstore.Store, *[]error) {
	heard := new([]error)
	opts := []rowstore.Option{rowstore.WithErrorHandler(func(err error) { *heard = append(*heard, err) })}
	for _, r := range retentions {
		opts = append(opts, rowstore.WithRetention(r))
	}
	store, err := rowstore.New(opts...)
	require.NoError(t, err)
	return store, heard
}

func TestANoisySubtreeCannotPushOutAQuietOne(t *testing.T) {
	for _, target := range []rowstore.GCTarget{rowstore.KeepRows(100), rowstore.KeepBytes(10_000), rowstore.KeepLast(frameLine, 100)} {
		t.Run(target.String(), func(t *testing.T) {
			store, heard := retainingStore(t, rowstore.GCOptions{Target: target, Scope: under("noisy")}, rowstore.GCOptions{Target: target, Scope: under("quiet")})
			alone, _ := retainingStore(t, rowstore.GCOptions{Target: target})
			insertRows(t, store, frameRows("quiet/a", 1, 50)...)
			for _, row := range frameRows("noisy/a", 51, 2000) {
				insertRows(t, store, row)
				insertRows(t, alone, row)
			}
			require.Equal(t, 50, store.Count(under("quiet")))
			require.Equal(t, liveNumbers(alone), rowNumbers(store.Rows(under("noisy"))))
			require.Empty(t, *heard)
		})
	}
}

func TestAScopeWithinAnEntityCountsItsShareOfTheBytes(t *testing.T) {
	store := storeOf(t, frameRows("car", 1, 10_000)...)
	early := rowstore.Query{During: frameLine.Until(5000)}
	quarter := store.Stats().Bytes / 4

	require.InDelta(t, 2500, len(runGC(t, store, rowstore.GCOptions{Target: rowstore.KeepBytes(quarter), Scope: early})), 25)
	require.InDelta(t, 1250, len(runGC(t, store, rowstore.GCOptions{Target: rowstore.DropFraction(0.5), Scope: early})), 25)
	require.Equal(t, 5000, store.Count(rowstore.Query{During: frameLine.Since(5001)}))
}

func TestProtectionsAreJudgedOutsideTheScopeToo(t *testing.T) {
	store := storeOf(t, frameRows("car", 1, 6)...)
	removed := runGC(t, store, rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 3, Scope: rowstore.Query{During: frameLine.Between(2, 5), Descending: true}})
	require.Equal(t, []uint64{2, 3}, removed)
}

func TestAScopeThatWritesMissStaysOverItsTarget(t *testing.T) {
	store, heard := retainingStore(t, rowstore.GCOptions{Target: rowstore.KeepRows(1), ProtectLatest: 2, Scope: under("a")})
	insertRows(t, store, frameRows("a", 1, 2)...)
	insertRows(t, store, frameRows("b", 3, 9)...)
	require.True(t, store.Stats().OverTarget)
	require.Len(t, *heard, 1)
	requireCause(t, (*heard)[0], rowstore.ErrOverTarget, "KeepRows(1)", "2 protected rows")

	deleteRows(t, store, 1)
	require.False(t, store.Stats().OverTarget)
}

func TestAScopeThatWritesMissStillExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, _ := retainingStore(t,
			rowstore.GCOptions{Target: rowstore.MaxAge(time.Minute), Scope: under("byID")},
			rowstore.GCOptions{Target: rowstore.MaxAgeOn(wallLine, time.Minute), Scope: under("byTime")})
		var n uint64
		write := func(entity rowstore.EntityPath) {
			n++
			now := time.Now()
			insertRows(t, store, rowstore.NewRowWithID(rowstore.RowIDFrom(uint64(now.UnixNano()), n), entity, rowstore.TimePoint{wallLine.AtTime(now)}, speed.Cell(1)))
		}
		for range 10 {
			write("byID")
			write("byTime")
			time.Sleep(time.Second)
		}
		time.Sleep(54500 * time.Millisecond)
		write("other")
		require.Equal(t, 5, store.Count(under("byID")))
		require.Equal(t, 6, store.Count(under("byTime")), "with the row that gives the value at the horizon")

		time.Sleep(time.Hour)
		write("other")
		require.Zero(t, store.Count(under("byID")))
		require.Equal(t, 1, store.Count(under("byTime")))
	})
}

func TestMaxAgeOnIsAHorizonThatFollowsTheClock(t *testing.T) {
	const age = 40 * time.Second
	rng := rand.New(rand.NewPCG(seeds.Get(t), 0))
	synctest.Test(t, func(t *testing.T) {
		for _, opts := range []rowstore.GCOptions{
			{}, {Scope: under("e1")}, {Scope: rowstore.Query{Component: "label"}, ProtectLatest: 2}, {Scope: rowstore.Query{Entity: "e2", During: frameLine.Since(100)}},
		} {
			opts.Target = rowstore.MaxAgeOn(wallLine, age)
			retained, _ := retainingStore(t, opts)
			collected, reference := storeOf(t), storeOf(t)
			for n := range uint64(1000) {
				time.Sleep(time.Duration(rng.IntN(3)) * time.Second)
				at := time.Now().Add(time.Duration(rng.IntN(80)-60) * time.Second)
				if n == 10 {
					at = at.AddDate(100, 0, 0)
				}
				cell := []rowstore.Cell{speed.Cell(1), label.Cell("x"), rowstore.Clear("label")}[rng.IntN(3)]
				row := rowOn(n+1, rowstore.EntityPath(fmt.Sprint("e", rng.IntN(8))), rowstore.TimePoint{wallLine.AtTime(at), frameLine.At(int64(n))}, cell)
				for _, store := range []*rowstore.Store{retained, collected, reference} {
					insertRows(t, store, row)
				}
				horizon := opts
				horizon.Target = rowstore.Horizon(wallLine.AtTime(time.Now().Add(-age)))
				require.Equal(t, runGC(t, reference, horizon), runGC(t, collected, opts))
				require.Equal(t, liveNumbers(reference), liveNumbers(retained), "%+v", opts)
			}
		}
	})
}

func TestBadScopesAndAgesAreRefused(t *testing.T) {
	for word, opts := range map[string]rowstore.GCOptions{
		"timestamp timeline": {Target: rowstore.MaxAgeOn(frameLine, time.Second)},
		"MaxAgeOn":           {Target: rowstore.MaxAgeOn(rowstore.Timeline{}, time.Second)},
		"negative":           {Target: rowstore.MaxAgeOn(wallLine, -1)},
		"(in Protect[1])":    {Target: rowstore.KeepRows(1), Protect: []rowstore.Query{{}, {During: rowstore.TimeRange{Max: 5}}}},
		"(in Scope)":         {Target: rowstore.KeepRows(1), Scope: rowstore.Query{During: rowstore.TimeRange{Max: 5}}},
		"timeline":           {Target: rowstore.KeepRows(1), Scope: rowstore.Query{During: rowstore.TimeRange{Max: 5}}},
	} {
		_, err := storeOf(t).GC(opts)
		requireCause(t, err, rowstore.ErrInvalidArgument, word)
		_, err = rowstore.New(rowstore.WithRetention(opts))
		requireCause(t, err, rowstore.ErrInvalidArgument, word)
	}
	_, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.Everything()}))
	requireCause(t, err, rowstore.ErrInvalidArgument, "ProtectLatest")
}

func TestAStoreOfCurrentValuesKeepsNothingElse(t *testing.T) {
	store, heard := retainingStore(t, rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 1})
	insertRows(t, store, frameRows("car", 1, 5)...)
	insertRows(t, store, frameRow(6, "car", 2, label.Cell("red")), frameRow(7, "bus", 1), frameRow(8, "car", 3))
	require.Equal(t, []uint64{5, 6, 7}, liveNumbers(store))

	_, err := store.Apply(rowstore.ClearSubtree(store, "car", rowstore.TimePoint{frameLine.At(9)})...)
	require.NoError(t, err)
	require.Equal(t, storeOf(t, frameRow(7, "bus", 1)).Stats(), store.Stats())
	require.Empty(t, *heard)
}
