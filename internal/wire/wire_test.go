package wire_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/rowtest"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// The root package's tests hold the golden files, and the fuzz targets.

// someRows returns rows of every form of cell, enough for several blocks.
func someRows() (rows []*record.Record) {
	for n := 1; n < 30_000; n += 3 {
		entity := fmt.Sprint("car/", n%7)
		rows = append(rows,
			rowtest.Row(n, entity, rowtest.At(int64(-n)), "a", "-b"),
			rowtest.Row(n+1, entity, nil, "b"),
			rowtest.Of(record.ID{Lo: uint64(n + 2)}, entity, nil, rowtest.Cell("c", "x", entity)))
	}
	return rows
}

func requireSameRows(t *testing.T, want, got []*record.Record) {
	t.Helper()
	require.True(t, slices.EqualFunc(want, got, (*record.Record).Equal))
}

func TestRowsRoundTrip(t *testing.T) {
	for _, r := range someRows()[:3] {
		got, err := wire.DecodeRow(wire.EncodeRow(r))
		require.NoError(t, err)
		require.True(t, r.Equal(got))
	}
}

func TestCommitsRoundTrip(t *testing.T) {
	want := wire.Commit{Counters: wire.Counters{Store: "s", Inserts: 1 << 40, Removals: 3, LastEvent: 1 << 41, IDMark: 5}, Term: 6, PreviousTerm: 7}
	for _, r := range someRows() {
		want.Changes = append(want.Changes, wire.Change{ID: r.ID, Row: r}, wire.Change{ID: r.ID})
	}
	data, err := want.Encode()
	require.NoError(t, err)

	got, err := wire.DecodeCommit(data)

	require.NoError(t, err)
	require.Equal(t, []any{want.Counters, want.Term, want.PreviousTerm}, []any{got.Counters, got.Term, got.PreviousTerm})
	require.True(t, slices.EqualFunc(want.Changes, got.Changes, func(a, b wire.Change) bool {
		return a.ID == b.ID && (a.Row == nil && b.Row == nil || a.Row.Equal(b.Row))
	}))
}

func saved(t *testing.T, rows []*record.Record) (wire.StoreHeader, []byte) {
	n := uint64(len(rows))
	h := wire.StoreHeader{Counters: wire.Counters{Store: "s", Inserts: n + 1, Removals: 1, LastEvent: n + 2}, RemovedIDs: []byte("ids")}
	h.Terms = h.Terms.With(0, 1).With(9, 2)
	var buf bytes.Buffer
	written, err := wire.WriteStore(&buf, h, slices.Values(rows))
	require.NoError(t, err)
	require.EqualValues(t, buf.Len(), written)
	return h, buf.Bytes()
}

func TestSavedStoresRoundTrip(t *testing.T) {
	header, data := saved(t, someRows())
	var got []*record.Record

	err := wire.ReadStore(bytes.NewReader(data),
		func(h wire.StoreHeader) error { require.Equal(t, header, h); return nil },
		func(r *record.Record) error { got = append(got, r); return nil })

	require.NoError(t, err)
	requireSameRows(t, someRows(), got)
}

func TestARowThatItsReaderRefusesMakesAStoreCorrupt(t *testing.T) {
	_, data := saved(t, someRows()[:1])
	refusal := errors.New("it clashes")

	err := wire.ReadStore(bytes.NewReader(data), func(wire.StoreHeader) error { return nil }, func(*record.Record) error { return refusal })

	require.ErrorAs(t, err, new(wire.CorruptError))
	require.ErrorContains(t, err, "it clashes")
	require.NotErrorIs(t, err, refusal)
}

func TestACursorIsGoodOnlyInItsOwnOrder(t *testing.T) {
	place := record.Place{Time: -5, ID: record.ID{Hi: 1, Lo: 2}}
	text := wire.EncodeCursor(rowtest.Frame, true, place)

	got, err := wire.DecodeCursor(rowtest.Frame, true, text)
	require.NoError(t, err)
	require.Equal(t, place, got)
	_, err = wire.DecodeCursor(rowtest.Frame, false, text)
	require.ErrorContains(t, err, "direction")
	_, err = wire.DecodeCursor(rowtest.Wall, true, text)
	require.ErrorContains(t, err, "timeline")
}
