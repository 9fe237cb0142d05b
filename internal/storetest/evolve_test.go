package storetest_test

import (
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// requireReads checks that a row written as one type reads as another.
func requireReads[Old, New any](t *testing.T, old Old, want New) {
	t.Helper()
	c := rowstore.NewComponent[New]("c")
	store := storeOf(t, rowOfValue(old))
	require.NoError(t, c.CheckType(store))
	got, ok := c.LatestAt(store, "a", rowstore.Stamp{})
	require.True(t, ok)
	require.Equal(t, want, got)
	insertRows(t, store, rowOfValue(want), rowOfValue(old))
}

func requireCannotRead[Old, New any](t *testing.T, old Old, _ New) {
	t.Helper()
	c, row := rowstore.NewComponent[New]("c"), rowOfValue(old)
	require.ErrorIs(t, c.CheckType(storeOf(t, row)), rowstore.ErrTypeMismatch)
	cell, _ := row.Cell("c")
	_, err := c.Decode(cell)
	require.ErrorIs(t, err, rowstore.ErrTypeMismatch)
	_, ok := c.Get(row)
	require.False(t, ok)
}

func TestANumberWidensToOneThatHoldsAllItsValues(t *testing.T) {
	requireReads(t, int32(math.MinInt32), int64(math.MinInt32))
	requireReads(t, int8(-1), int16(-1))
	requireReads(t, uint16(math.MaxUint16), int32(math.MaxUint16))
	requireReads(t, uint32(math.MaxUint32), uint64(math.MaxUint32))
	requireReads(t, float32(0.1), float64(float32(0.1)))
	requireReads(t, []byte{1, 255}, []int16{1, 255})
	requireReads(t, map[int8][]*[2]uint8{-1: {{2, 3}}}, map[int][]*[2]uint32{-1: {{2, 3}}})

	requireCannotRead(t, int64(1), int32(0))
	requireCannotRead(t, []int16{1}, []byte{})
	requireCannotRead(t, struct{ A float64 }{1}, struct{ A float32 }{})
	for _, pair := range [][2]rowstore.Row{
		{rowOfValue(int8(1)), rowOfValue(1.0)}, {rowOfValue(int8(1)), rowOfValue(uint64(1))}, {rowOfValue(uint32(1)), rowOfValue(int32(1))}, {rowOfValue(true), rowOfValue(1)},
	} {
		_, err := storeOf(t, pair[0]).Insert(pair[1])
		require.ErrorIs(t, err, rowstore.ErrTypeMismatch)
	}
}

func TestARenamedFieldTakesTheNewestOfItsNames(t *testing.T) {
	type pod struct {
		NodeName string `rowstore:"was=Node, was=Host"`
		Count    int64  `rowstore:"was=N"`
	}
	requireReads(t, struct{ Host string }{"h"}, pod{NodeName: "h"})
	requireReads(t, []struct{ Node, Host string }{{"n", "h"}}, []pod{{NodeName: "n"}})
	requireReads(t, map[int]struct{ NodeName, Node string }{1: {"", "n"}}, map[int]pod{1: {}})
	requireReads(t, struct{ N int8 }{-3}, pod{Count: -3})
	requireCannotRead(t, struct{ N string }{"3"}, pod{})

	type reused struct {
		Owner string `rowstore:"was=Node"`
		Node  string
	}
	requireReads(t, struct{ Node string }{"n"}, reused{Node: "n"})

	type twice struct {
		A, B int `rowstore:"was=C"`
	}
	require.PanicsWithError(t, `rowstore: component "c" of type storetest_test.twice: fields A and B of storetest_test.twice both have the tag was=C: invalid argument`,
		func() { rowstore.NewComponent[twice]("c") })
}

func TestNarrowAndWideRowsReadRightlyEverywhere(t *testing.T) {
	narrow, wide := rowstore.NewComponent[int32]("n"), rowstore.NewComponent[int64]("n")
	var log commitLog
	leader := leaderWith(t, &log)
	insertRows(t, leader, frameRow(1, "car", 1, narrow.Cell(-1)), frameRow(2, "car", 2, wide.Cell(1<<40)), frameRow(3, "car", 3, narrow.Cell(3)))
	replica := emptyReplica(t)
	applyCommits(t, replica, log.commits...)

	for _, store := range []*rowstore.Store{leader, replica.Store(), loadStore(t, savedBytes(t, leader.Snapshot()))} {
		require.Equal(t, map[int64]int64{1: -1, 2: 1 << 40, 3: 3}, maps.Collect(wide.Range(store, "car", frameLine.All())))
		require.Equal(t, map[int64]int32{1: -1, 3: 3}, maps.Collect(narrow.Range(store, "car", frameLine.All())))
		require.Equal(t, float64(1<<40+2), sumOf(t, store, "n", ""))

		g := live.New(store)
		current := live.Current(g, "", wide, frameLine)
		require.NoError(t, g.Start())
		require.NoError(t, g.Read(func(tx live.Tx) {
			require.Equal(t, map[rowstore.EntityPath]int64{"car": 3}, maps.Collect(current.All(tx)))
		}))
	}
}

// A quantity has only JSON methods, as Kubernetes' does.
type quantity struct{ milli int }

func (q quantity) MarshalJSON() ([]byte, error)     { return json.Marshal(q.milli) }
func (q *quantity) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &q.milli) }

// A shade could always be stored, as a number.
type shade int8

func (shade) MarshalText() ([]byte, error) { return []byte("grey"), nil }
func (*shade) UnmarshalText([]byte) error  { return nil }

func TestOnlyATypeThatCannotBeStoredOtherwiseUsesTextOrJSON(t *testing.T) {
	type limits struct {
		CPU   map[string]quantity
		Total *big.Int
		Shade shade
	}
	value := limits{map[string]quantity{"a": {500}}, new(big.Int).Lsh(big.NewInt(1), 100), 3}
	requireReads(t, value, value)
	require.Equal(t, "struct{CPU map[string]opaque(storetest_test.quantity); Total *opaque(big.Int); Shade int8}",
		rowstore.NewComponent[limits]("c").Cell(value).Type().String())

	type priced struct {
		big.Int  // whose promoted methods would lose the currency
		Currency string
	}
	requireReads(t, priced{*big.NewInt(5), "EUR"}, priced{*big.NewInt(5), "EUR"})
}
