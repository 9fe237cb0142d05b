package rowstorearrow_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorearrow "github.com/rowstore-go/rowstore/contrib/arrow"
)

func TestLatestValuesMakeEachRecordItsEntitysState(t *testing.T) {
	tick := rowstore.SequenceTimeline("tick")
	at := func(entity rowstore.EntityPath, time int64, cells ...rowstore.Cell) rowstore.Row {
		return rowstore.NewRow(entity, rowstore.TimePoint{tick.At(time)}, cells...)
	}
	store := storeOf(t,
		static(cell("model", "mk2")),
		at("e", 1, cell("gear", 1, 2)),
		at("e", 10, cell("speed", 1)),
		at("other", 11, cell("speed", 7)),
		at("e", 12, rowstore.Clear("gear")),
		at("e", 13, cell("speed", 2)),
		at("e", 13, cell("speed", 3)),
		at("e", 99, cell("future", 1)))

	eachFormat(t, func(t *testing.T, f format) {
		got := f.roundTrip(t, store, rowstore.Query{During: tick.Between(10, 20)}, rowstorearrow.WithLatestValues()).columns
		require.Equal(t, []string{"'mk2'", "null", "'mk2'", "'mk2'", "'mk2'"}, got["model"])
		require.Equal(t, []string{"[int64(1) int64(2)]", "null", "null", "null", "null"}, got["gear"])
		require.Equal(t, []string{"int64(1)", "int64(7)", "int64(1)", "int64(2)", "int64(3)"}, got["speed"])
		require.Equal(t, []string{"null", "null", "['gear']", "null", "null"}, got["cleared"])
		require.NotContains(t, got, "future")

		err := f.write(io.Discard, store, rowstore.Query{}, rowstorearrow.WithLatestValues())
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.ErrorContains(t, err, "time range")
	})
}
