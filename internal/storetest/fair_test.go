package storetest_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestFairHoldsItsCapAndSparesAQuietTenantWhileSeriesNamesChurn(t *testing.T) {
	const limit = 512 << 10
	for root, scope := range map[string]rowstore.Query{"": {}, "tenants/": under("tenants")} {
		store, heard := retainingStore(t, rowstore.GCOptions{Target: rowstore.KeepBytes(limit), Scope: scope, Fair: true})
		quiet := rowstore.EntityPath(root + "quiet")
		insertRows(t, store, frameRows(quiet+"/cpu", 1, 360)...)

		for n := uint64(361); n < 10_000; n++ {
			insertRows(t, store, frameRow(n, rowstore.EntityPath(fmt.Sprint(root, "noisy", n%3, "/series", n/4)), int64(n)))
			require.LessOrEqual(t, store.Stats().Bytes, int64(limit))
		}

		require.Equal(t, 360, store.Count(under(quiet)))
		require.Greater(t, store.Stats().Bytes, int64(limit*9/10))
		require.Empty(t, *heard)
	}
}

func TestFairNeedsACapAndASubtree(t *testing.T) {
	for _, c := range []struct {
		opts rowstore.GCOptions
		word string
	}{
		{rowstore.GCOptions{Target: rowstore.MaxAge(1)}, "MaxAge"},
		{rowstore.GCOptions{Target: rowstore.MaxAgeOn(wallLine, 1)}, "MaxAgeOn"},
		{rowstore.GCOptions{Target: rowstore.KeepLast(frameLine, 1)}, "KeepLast"},
		{rowstore.GCOptions{Target: rowstore.Horizon(frameLine.At(1))}, "Horizon"},
		{rowstore.GCOptions{Target: rowstore.DropFraction(1)}, "DropFraction"},
		{rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 1}, "Everything"},
		{rowstore.GCOptions{Target: rowstore.KeepRows(0), Scope: rowstore.Query{Entity: "a"}}, "Subtree"},
	} {
		c.opts.Fair = true
		_, err := rowstore.New(rowstore.WithRetention(c.opts))
		requireCause(t, err, rowstore.ErrInvalidArgument, "Fair", c.word)

		store := storeOf(t, frameRows("a", 1, 3)...)
		err = requireNoCommit(t, store, func() ([]rowstore.StoreEvent, error) { return store.GC(c.opts) })
		requireCause(t, err, rowstore.ErrInvalidArgument, "Fair", c.word)
	}
}

func TestFairHoldsNoHeapForChildrenWithoutRows(t *testing.T) {
	skipIfShort(t)
	// What the same writes leave under a plain cap, such as the record of ids, is not Fair's.
	growth := func(fair bool) int64 {
		store, _ := retainingStore(t, rowstore.GCOptions{Target: rowstore.KeepRows(10), Fair: fair})
		before := reachableBytes()
		var rows []rowstore.Row
		for n := uint64(1); n <= 30_000; n++ {
			rows = append(rows, frameRow(n, rowstore.EntityPath(fmt.Sprint("tenant", n)), 1))
		}
		insertRows(t, store, rows...)
		defer runtime.KeepAlive(store)
		return reachableBytes() - before
	}
	growth(false) // this fills the process's caches
	require.Less(t, growth(true)-growth(false), int64(256<<10))
}
