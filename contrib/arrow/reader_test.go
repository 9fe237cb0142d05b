package rowstorearrow_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

func blobs(t *testing.T, n, size int) *rowstore.Store {
	rows := make([]rowstore.Row, n)
	for i := range rows {
		rows[i] = static(cell("blob", make([]byte, size)))
	}
	return storeOf(t, rows...)
}

func batchSizes(t *testing.T, r rowstore.Reader, rows, bytes int) (sizes []int64) {
	reader, err := rowstorearrow.NewReader(r, rowstore.Query{}, checked(t), rowstorearrow.WithBatchLimit(rows, bytes))
	require.NoError(t, err)
	defer reader.Release()
	for reader.Next() {
		sizes = append(sizes, reader.RecordBatch().NumRows())
	}
	require.False(t, reader.Next())
	require.NoError(t, reader.Err())
	return sizes
}

func TestBatchesAreBoundedByRowsAndBytes(t *testing.T) {
	store := blobs(t, 5, 1000)
	require.Equal(t, []int64{2, 2, 1}, batchSizes(t, store, 2, 1<<20))
	require.Equal(t, []int64{5}, batchSizes(t, store, 5, 1<<20))
	require.Equal(t, []int64{3, 2}, batchSizes(t, store, 100, 3000))
	require.Equal(t, []int64{1, 1, 1, 1, 1}, batchSizes(t, store, 100, 1))
	require.Empty(t, batchSizes(t, storeOf(t), 1, 1))
}

func TestNullsCountTowardsABatch(t *testing.T) {
	nulls := cell("p", slices.Repeat([]*complex128{nil}, 100)...)
	require.Equal(t, []int64{1, 1}, batchSizes(t, storeOf(t, static(nulls), static(nulls)), 100, 1600))
}

func TestReaderIgnoresLaterWrites(t *testing.T) {
	store := blobs(t, 2, 1)
	reader, err := rowstorearrow.NewReader(store, rowstore.Query{}, checked(t))
	require.NoError(t, err)
	defer reader.Release()
	_, err = store.Insert(static(cell("late", 1)))
	require.NoError(t, err)
	require.True(t, reader.Next())
	require.EqualValues(t, 2, reader.RecordBatch().NumRows())
}

func TestRetainedBatchOutlivesAReaderReleasedEarly(t *testing.T) {
	reader, err := rowstorearrow.NewReader(blobs(t, 3, 1), rowstore.Query{}, checked(t), rowstorearrow.WithBatchLimit(1, 1))
	require.NoError(t, err)
	require.True(t, reader.Next())
	batch := reader.RecordBatch()
	batch.Retain()
	defer batch.Release()
	reader.Release()
	require.Equal(t, "0x00", show(batch.Column(2), 0))
}

func TestBadArgumentsAreRefused(t *testing.T) {
	store := storeOf(t)
	for _, opt := range []rowstorearrow.Option{
		nil, rowstorearrow.WithAllocator(nil),
		rowstorearrow.WithBatchLimit(0, 1), rowstorearrow.WithBatchLimit(1, 0), rowstorearrow.WithBatchLimit(1, 1<<30+1),
	} {
		_, err := rowstorearrow.NewReader(store, rowstore.Query{}, opt)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	}
	for _, r := range []rowstore.Reader{nil, (*rowstore.Store)(nil), (*rowstore.Snapshot)(nil)} {
		_, err := rowstorearrow.NewReader(r, rowstore.Query{})
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	}
	_, err := rowstorearrow.NewReader(store, rowstore.Query{During: rowstore.TimeRange{Max: 1}})
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
	require.ErrorIs(t, rowstorearrow.WriteIPC(nil, store, rowstore.Query{}), rowstore.ErrInvalidArgument)
}
