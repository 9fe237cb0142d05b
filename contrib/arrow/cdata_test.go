//go:build cgo

package rowstorearrow_test

import (
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

func TestAReaderWorksThroughTheCStreamInterfaceAndOnALockedThread(t *testing.T) {
	const rows = 70_000 // more than a page
	reader, err := rowstorearrow.NewReader(blobs(t, rows, 1), rowstore.Query{}, rowstorearrow.WithBatchLimit(30_000, 1<<30))
	require.NoError(t, err)
	defer reader.Release()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var stream cdata.CArrowArrayStream
	cdata.ExportRecordReader(reader, &stream)
	imported, err := cdata.ImportCRecordReader(&stream, nil)
	require.NoError(t, err)
	var sizes []int64
	for {
		batch, err := imported.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		sizes = append(sizes, batch.NumRows())
	}
	require.Equal(t, []int64{30_000, 30_000, 10_000}, sizes)
}
