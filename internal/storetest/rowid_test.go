package storetest_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
)

func TestNewRowIDsAreDistinctAndIncreasingAcrossGoroutines(t *testing.T) {
	const writers, each = 4, 5000
	ids := make([]rowstore.RowID, writers*each)
	var wg sync.WaitGroup
	for own := range slices.Chunk(ids, each) {
		wg.Go(func() {
			for i := range own {
				own[i] = rowstore.NewRowID()
			}
		})
	}
	wg.Wait()
	for own := range slices.Chunk(ids, each) {
		require.True(t, slices.IsSortedFunc(own, rowstore.RowID.Compare))
	}
	slices.SortFunc(ids, rowstore.RowID.Compare)
	require.Len(t, slices.Compact(ids), writers*each)
}

func TestRowIDTimeIsItsHighHalf(t *testing.T) {
	require.True(t, rowstore.RowIDFrom(0, 7).Time().IsZero(), "a counter has no age")
	require.Equal(t, time.Unix(12, 34), rowstore.RowIDFrom(12_000_000_034, 7).Time())
	require.Equal(t, 2554, rowstore.RowIDFrom(math.MaxUint64, 0).Time().UTC().Year())
	require.WithinDuration(t, time.Now(), rowstore.NewRowID().Time(), time.Hour)
}

func TestRowIDFormsRoundTripAndSortAsTheIDsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ids [2]rowstore.RowID
		var halves [2][2]uint64
		var bins [2][]byte
		for i := range ids {
			hi, lo := rapid.Uint64().Draw(t, "hi"), rapid.Uint64().Draw(t, "lo")
			id := rowstore.RowIDFrom(hi, lo)
			ids[i] = id
			halves[i][0], halves[i][1] = id.Parts()
			require.Equal(t, [2]uint64{hi, lo}, halves[i])
			require.Equal(t, hi|lo == 0, id.IsZero())

			var fromBinary, fromJSON rowstore.RowID
			var err error
			bins[i], err = id.MarshalBinary()
			require.NoError(t, err)
			require.NoError(t, fromBinary.UnmarshalBinary(bins[i]))
			require.Equal(t, id, fromBinary)

			text, err := json.Marshal(id)
			require.NoError(t, err)
			require.Equal(t, `"`+id.String()+`"`, string(text))
			require.NoError(t, json.Unmarshal(text, &fromJSON))
			require.Equal(t, id, fromJSON)
		}
		want := slices.Compare(halves[0][:], halves[1][:])
		require.Equal(t, want, ids[0].Compare(ids[1]))
		require.Equal(t, want, bytes.Compare(bins[0], bins[1]))
		require.Equal(t, want, cmp.Compare(ids[0].String(), ids[1].String()))
	})
}

func TestMalformedRowIDsAreRefused(t *testing.T) {
	want := rowstore.RowIDFrom(1, 0xab)
	require.Equal(t, "000000000000000100000000000000ab", want.String())
	id, digits := want, strings.Repeat("0", 30)
	for _, s := range []string{"", "1", digits + "0", digits + "000", digits + "0g", "0x" + digits, "+0" + digits, digits + "é"} {
		require.ErrorIs(t, id.UnmarshalText([]byte(s)), rowstore.ErrInvalidArgument, "%q", s)
	}
	for _, n := range []int{0, 15, 17} {
		require.ErrorIs(t, id.UnmarshalBinary(make([]byte, n)), rowstore.ErrInvalidArgument)
	}
	require.Equal(t, want, id)
}

func FuzzParseRowID(f *testing.F) {
	f.Add("")
	f.Add("18c2f00d00000001DEADBEEF0000007f")
	f.Add("18c2f00d00000001deadbeef0000007g")
	f.Fuzz(func(t *testing.T, s string) {
		var id, fromBinary rowstore.RowID
		var err, binaryErr error
		require.Less(t, alloctest.Bytes(func() {
			id, err = rowstore.ParseRowID(s)
			binaryErr = fromBinary.UnmarshalBinary([]byte(s))
		}), alloctest.Allowance(len(s)))
		require.Equal(t, len(s) == 16, binaryErr == nil)
		if err != nil {
			require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
			require.True(t, id.IsZero())
			return
		}
		require.Equal(t, strings.ToLower(s), id.String())
	})
}
