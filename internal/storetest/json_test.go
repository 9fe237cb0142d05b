package storetest_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/codec"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/internal/wire"
)

func requireSurvivesJSON(t *testing.T, row rowstore.Row) string {
	t.Helper()
	text := textJSON(t, row)
	var back rowstore.Row
	require.NoError(t, json.Unmarshal([]byte(text), &back), text)
	require.True(t, row.Equal(back), text)
	return text
}

func rowOfValue[T any](v T) rowstore.Row {
	return rowstore.NewRow("a", nil, rowstore.NewComponent[T]("c").Cell(v))
}

func TestJSONCarriesBytesOnlyWhereTextWouldLoseSomething(t *testing.T) {
	for _, row := range []rowstore.Row{
		textRow(), rowOfValue(math.NaN()), rowOfValue(float32(math.NaN())), rowOfValue(math.Copysign(0, -1)), rowOfValue(uint64(math.MaxUint64)),
		rowOfValue(time.Unix(0, 1).In(time.FixedZone("", -30))), rowOfValue(map[string][]byte{"b": {1}, "aa": nil}), rowOfValue(big.NewInt(7)),
	} {
		require.NotContains(t, requireSurvivesJSON(t, row), "_base64")
	}
	for _, row := range []rowstore.Row{
		rowOfValue(math.Float64frombits(0xfff8000000000002)), rowOfValue("\xff"), rowOfValue(new((*int)(nil))), rowOfValue(time.Unix(1<<50, 0)),
	} {
		require.Contains(t, requireSurvivesJSON(t, row), "values_base64")
	}
	require.Contains(t, textJSON(t, rowOfValue(time.Unix(30, 0).In(time.FixedZone("", -30)))), "1970-01-01T00:00:00-00:00:30")

	var readable struct {
		Cells []struct{ Values []map[string]int }
	}
	require.NoError(t, json.Unmarshal([]byte(requireSurvivesJSON(t, rowOfValue(map[string]int{"\xff": 1, `\xff`: 2}))), &readable))
	require.Len(t, readable.Cells[0].Values[0], 2)
	require.Equal(t, 2, readable.Cells[0].Values[0][`\xff`])
}

// randomType returns a descriptor, and a function that appends a random value of that type.
func randomType(r *rand.Rand, depth int) ([]byte, func([]byte) []byte) {
	text := func() []byte {
		s := []string{"", "a", "é\u2028<", "\xff", `\xff`, "\x00"}[r.IntN(6)]
		return append([]byte{byte(len(s))}, s...)
	}
	kind := codec.Kind(1 + r.IntN(int(codec.Time)))
	if depth < 3 && r.IntN(2) == 0 {
		kind = codec.Array + codec.Kind(r.IntN(6))
	}
	descriptor := []byte{byte(kind)}
	switch kind {
	case codec.Opaque:
		return append(descriptor, "\x08p.T[(a)]"...), func(b []byte) []byte { return append(b, text()...) }
	case codec.String, codec.Bytes:
		return descriptor, func(b []byte) []byte { return append(b, text()...) }
	case codec.Struct, codec.Array:
		n := r.IntN(3)
		descriptor = append(descriptor, byte(n))
		elem, value := randomType(r, depth+1)
		values := []func([]byte) []byte{value, value}
		for i := 0; i < n && kind == codec.Struct; i++ {
			name := fmt.Sprint([]string{"F", "a b; c}"}[r.IntN(8)/7], i)
			elem, values[i] = randomType(r, depth+1)
			descriptor = append(append(append(descriptor, byte(len(name))), name...), elem...)
		}
		if kind == codec.Array {
			descriptor = append(descriptor, elem...)
		}
		return descriptor, func(b []byte) []byte {
			if n == 0 {
				return append(b, 0)
			}
			for _, value := range values[:n] {
				b = value(b)
			}
			return b
		}
	case codec.Slice, codec.Pointer, codec.Map:
		elem, value := randomType(r, depth+1)
		key := func(b []byte) []byte { return b }
		if kind == codec.Map {
			var keyType []byte
			keyType, key = randomType(r, depth+1)
			descriptor = append(descriptor, keyType...)
		}
		return append(descriptor, elem...), func(b []byte) []byte {
			entries := make([]string, r.IntN(map[bool]int{true: 2, false: 4}[kind == codec.Pointer]))
			for i := range entries {
				entries[i] = string(value(key(nil)))
			}
			if kind == codec.Map {
				slices.Sort(entries)
			}
			return append(append(b, byte(len(entries))), strings.Join(entries, "")...)
		}
	}
	t, _ := codec.ParseType(descriptor)
	return descriptor, func(b []byte) []byte {
		for i := range t.FixedSize() {
			next := []byte{0, 0xff, 0x7f, byte(r.Uint32())}[r.IntN(4)]
			switch {
			case kind == codec.Bool:
				next &= 1
			case kind == codec.Time && (i == 11 || i%8 >= 4 && i != 12 && r.IntN(16) > 0):
				next = 0 // so that most times are ordinary
			}
			b = append(b, next)
		}
		return b
	}
}

func TestRowsOfRandomTypesSurviveJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	for range 5000 {
		descriptor, value := randomType(r, 0)
		component, err := record.ParseComponent("c\xff", descriptor)
		if err != nil {
			continue // it spells bytes as a slice
		}
		at := []record.Stamp{{Timeline: record.NewTimeline("t\xfe", record.TimelineKind(1+r.IntN(3))), Time: int64(r.Uint64())}}
		rec, err := record.New(record.ID{Hi: r.Uint64(), Lo: 1}, "e\xfd", at, []record.Cell{record.CellOf(component, 2, value(value(nil)))})
		require.NoError(t, err)
		var row rowstore.Row
		require.NoError(t, row.UnmarshalBinary(wire.EncodeRow(rec)))
		requireSurvivesJSON(t, row)
	}
}

func TestBadJSONNamesItsFaultAndLeavesTheRowAlone(t *testing.T) {
	for _, c := range [][3]string{
		{`[71.5]`, `["hot"]`, `"hot" is not a float64`},
		{`"float64"`, `"int8"`, "71.5 is not a int8"},
		{`"float64"`, `"float"`, `"float" is not a type`},
		{`"float64"`, `"[1000000000]int8"`, "is not a [1000000000]int8"},
		{`"-42"`, `"4.2"`, `timeline "frame"`},
		{`"sequence"`, `"counter"`, `"counter"`},
		{`"times"`, `"tmies"`, `"times"`},
		{`"gone"`, `"temperature"`, "temperature"},
		{`"gone"`, "\"g\xe9\"", "UTF-8"},
		{`[71.5]`, `[71.5], "values_base64": "AAAAAAAAAAA="`, "do not agree"},
		{`"entity"`, `"entity_base64": "/w==", "entity"`, "does not agree"},
		{textRowJSON, "null", `"id"`},
	} {
		row := frameRow(1, "kept", 1)
		requireCause(t, row.UnmarshalJSON([]byte(strings.Replace(textRowJSON, c[0], c[1], 1))), rowstore.ErrInvalidRow, c[2])
		require.Equal(t, counterID(1), row.ID())
	}
}

func TestEventsAndQueriesWithInvalidNamesSurviveJSON(t *testing.T) {
	want := rowstore.StoreEvent{StoreID: "s\xff", Generation: rowstore.Generation{Inserts: 3, Removals: 1}, EventID: 4, StoreDiff: rowstore.Remove(textRow())}
	var event rowstore.StoreEvent
	require.NoError(t, json.Unmarshal([]byte(textJSON(t, want)), &event))
	require.Equal(t, want.String(), event.String())

	for _, name := range []string{"a\xff", `"a\xff"`, `"\"a\\xff\""`, `"plain"`, `a\xff`} {
		want := rowstore.Query{Entity: rowstore.EntityPath(name), Component: rowstore.ComponentName(name)}
		var q rowstore.Query
		require.NoError(t, json.Unmarshal([]byte(textJSON(t, want)), &q))
		require.Equal(t, want, q)
	}
	require.Equal(t, `"\"plain\""`, textJSON(t, rowstore.EntityPath(`"plain"`)))
}

func FuzzRowJSON(f *testing.F) {
	f.Add([]byte(textRowJSON))
	for _, row := range []rowstore.Row{rowOfValue(map[[1]int8]*time.Time{{1}: {}}), rowOfValue([]struct{ S string }{{"\xff"}}), rowOfValue(complex64(1))} {
		data, err := row.MarshalJSON()
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var row rowstore.Row
		if err := row.UnmarshalJSON(data); err != nil {
			require.ErrorIs(t, err, rowstore.ErrInvalidRow)
			return
		}
		requireSurvivesJSON(t, row)
		data, err := row.MarshalBinary()
		require.NoError(t, err)
		require.NoError(t, row.UnmarshalBinary(data))
	})
}
