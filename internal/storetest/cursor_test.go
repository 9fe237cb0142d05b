package storetest_test

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
)

// sealedCursor gives body a valid checksum, which a fuzzer would never find.
func sealedCursor(body []byte) rowstore.Cursor {
	sealed := binary.BigEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))
	return rowstore.Cursor(base64.RawURLEncoding.EncodeToString(sealed))
}

func FuzzCursor(f *testing.F) {
	store := storeOf(f, append(frameRows("a", 1, 9),
		frameRow(10, "a", math.MinInt64), frameRow(11, "a/b", math.MaxInt64),
		frameRow(12, "a/b", 5, label.Cell("x")), staticRow(13, "a"))...)
	var queries []rowstore.Query
	for _, q := range []rowstore.Query{
		{}, {Entity: "a"}, {Component: "speed"}, {Entity: "a", Subtree: true},
		{During: frameLine.All()}, {Entity: "a", During: frameLine.Between(3, 7)},
	} {
		for _, q.Descending = range []bool{false, true} {
			page, err := store.Page(q, rowstore.PageOptions{Limit: 2})
			require.NoError(f, err)
			raw, err := base64.RawURLEncoding.DecodeString(string(page.Next))
			require.NoError(f, err)
			body := raw[:len(raw)-crc32.Size]
			require.Equal(f, page.Next, sealedCursor(body))
			f.Add([]byte(page.Next), false, uint8(len(queries)))
			f.Add(body, true, uint8(len(queries)))
			queries = append(queries, q)
		}
	}

	f.Fuzz(func(t *testing.T, data []byte, seal bool, pick uint8) {
		q, opts := queries[int(pick)%len(queries)], rowstore.PageOptions{After: rowstore.Cursor(data), Limit: math.MaxInt}
		if seal {
			opts.After = sealedCursor(data)
		}
		var page rowstore.Page
		var err error
		require.Less(t, alloctest.Bytes(func() { page, err = store.Page(q, opts) }), alloctest.Allowance(len(data)))
		if err != nil {
			require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
			require.Zero(t, page)
			return
		}
		all, got := rowNumbers(store.Rows(q)), rowNumbers(slices.Values(page.Rows))
		require.True(t, slices.Equal(all[len(all)-len(got):], got), "%v is not a tail of %v", got, all)
		require.Empty(t, page.Next)
	})
}
