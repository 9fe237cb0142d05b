package storetest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestPrefixNeverProtectsOrDeletesItsNeighbour(t *testing.T) {
	rows := []rowstore.Row{
		frameRow(1, "cam1", 1), frameRow(2, "cam1/x", 1),
		frameRow(3, "cam10", 1), frameRow(4, "cam1-old", 1), frameRow(5, "cam", 1),
	}
	cam1 := rowstore.Query{Entity: "cam1", Subtree: true}

	retained, _ := reportingStore(t, retaining(rowstore.KeepRows(0), cam1))
	insertRows(t, retained, rows...)
	require.Equal(t, []uint64{1, 2}, liveNumbers(retained))

	deleted, err := storeOf(t, rows...).DeleteWhere(cam1)
	require.NoError(t, err)
	require.Equal(t, []uint64{1, 2}, eventNumbers(deleted))
}
