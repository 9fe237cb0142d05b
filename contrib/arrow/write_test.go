package rowstorearrow_test

import (
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

// A spy calls onWrite for each write, and fails with what that returns.
type spy struct {
	onWrite func() error
	closed  bool
}

func (s *spy) Write(p []byte) (int, error) {
	if err := s.onWrite(); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *spy) Close() error {
	s.closed = true
	return nil
}

func TestEmptyResultIsAValidFile(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		got := f.roundTrip(t, blobs(t, 1, 1), rowstore.Query{Entity: "nobody"})
		require.Empty(t, got.columns)
		require.Equal(t, 2, got.schema.NumFields())
	})
}

func TestEveryFailedWriteIsReturnedAndNothingIsClosed(t *testing.T) {
	store, errFull := blobs(t, 2, 1), errors.New("full")
	eachFormat(t, func(t *testing.T, f format) {
		for failAt := 1; ; failAt++ {
			writes := 0
			w := &spy{onWrite: func() error {
				if writes++; writes == failAt {
					return errFull
				}
				return nil
			}}
			err := f.write(w, store, rowstore.Query{}, checked(t), rowstorearrow.WithBatchLimit(1, 1))
			require.False(t, w.closed)
			if writes < failAt {
				require.NoError(t, err)
				return
			}
			require.ErrorIs(t, err, errFull)
			require.Equal(t, failAt, writes)
		}
	})
}

func TestMemoryDoesNotGrowWithTheRows(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		peak := func(rows int) (n int) {
			mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
			w := &spy{onWrite: func() error {
				n = max(n, mem.CurrentAlloc())
				return nil
			}}
			require.NoError(t, f.write(w, blobs(t, rows, 4<<10), rowstore.Query{},
				rowstorearrow.WithAllocator(mem), rowstorearrow.WithBatchLimit(1<<20, 64<<10)))
			return n
		}
		require.Less(t, peak(1000), 2*peak(50))
	})
}
