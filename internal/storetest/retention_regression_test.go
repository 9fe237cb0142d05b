package storetest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestOverTargetDoesNotFlickerWhenALaterRetentionUncoversAClear(t *testing.T) {
	var heard []error
	store, err := rowstore.New(
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(0), Protect: []rowstore.Query{{Entity: "cam"}}}),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(2)}),
		rowstore.WithErrorHandler(func(err error) { heard = append(heard, err) }),
	)
	require.NoError(t, err)

	for _, row := range []rowstore.Row{
		frameRow(1, "cam", 1),
		frameRow(2, "cam", 2, rowstore.Clear("speed")),
		frameRow(3, "cam", 3), // row 1 goes, so row 2 hides nothing
		frameRow(4, "cam", 4),
	} {
		insertRows(t, store, row)
		require.True(t, store.Stats().OverTarget, "after %v", row)
	}
	require.Len(t, heard, 1)
	require.ErrorIs(t, heard[0], rowstore.ErrOverTarget)
}
