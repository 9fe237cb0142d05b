package storetest_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

const (
	textRowString = `row 00000000000000010000000000000002 at "robot/\"arm\"" ` +
		`("frame"=-42, "wall"=9223372036854775807) {"gone": cleared, "temperature": 71.5}`
	textRowJSON = `{
		"id": "00000000000000010000000000000002",
		"entity": "robot/\"arm\"",
		"times": [
			{"timeline": "frame", "kind": "sequence", "time": "-42"},
			{"timeline": "wall", "kind": "timestamp", "time": "9223372036854775807"}
		],
		"cells": [
			{"component": "gone", "values": []},
			{"component": "temperature", "type": "float64", "values": [71.5]}
		]
	}`
)

func textRow() rowstore.Row {
	return rowstore.NewRowWithID(rowstore.RowIDFrom(1, 2), `robot/"arm"`,
		rowstore.TimePoint{rowstore.TimestampTimeline("wall").At(math.MaxInt64), rowstore.SequenceTimeline("frame").At(-42)},
		rowstore.NewComponent[float64]("temperature").Cell(71.5), rowstore.Clear("gone"))
}

func textJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return string(data)
}

func TestRowPrintsEveryPartExactly(t *testing.T) {
	require.Equal(t, textRowString, textRow().String())
	require.JSONEq(t, textRowJSON, textJSON(t, textRow()))
}

func TestStaticRowsAndAwkwardValuesPrint(t *testing.T) {
	row := rowstore.NewRow("a\n\xff", nil, rowstore.NewComponent[float64]("\x00").Cell(math.NaN(), math.Inf(-1)))
	require.Contains(t, row.String(), `at "a\n\xff" (static)`)
	require.Contains(t, textJSON(t, row), `"times":[]`)
	require.Contains(t, textJSON(t, row), "NaN")
}

func TestMalformedRowsPrintTheirError(t *testing.T) {
	for _, row := range []rowstore.Row{{}, rowstore.NewRow("a", nil)} {
		require.Contains(t, row.String(), row.Err().Error())
		require.JSONEq(t, textJSON(t, map[string]string{"error": row.Err().Error()}), textJSON(t, row))
	}
}

func TestEventPrintsItsOwnFieldsAndItsDiff(t *testing.T) {
	e := rowstore.StoreEvent{
		StoreID:    "s",
		Generation: rowstore.Generation{Inserts: 7, Removals: 2},
		EventID:    9,
		StoreDiff:  rowstore.Remove(textRow()),
	}
	require.Equal(t, `store "s" event 9 (inserts 7, removals 2): deletion of `+textRowString, fmt.Sprint(e))
	require.JSONEq(t, `{"store_id": "s", "generation": {"inserts": 7, "removals": 2},
		"event_id": 9, "kind": "deletion", "row": `+textRowJSON+`}`, textJSON(t, e))
	require.Contains(t, textJSON(t, rowstore.StoreEvent{}), `"kind":"DiffKind(0)"`)
	require.Equal(t, `"addition"`, textJSON(t, rowstore.Addition))
}

func TestTimesQueriesAndKindsRoundTripThroughJSON(t *testing.T) {
	type document struct {
		Stamp rowstore.Stamp
		Query rowstore.Query
		Kind  rowstore.DiffKind
		ByKey map[rowstore.Timeline]int
	}
	kinds := []rowstore.DiffKind{0, rowstore.Addition, rowstore.Deletion, 255}
	for i, tl := range []rowstore.Timeline{
		{}, frameLine, wallLine, rowstore.DurationTimeline(""), rowstore.SequenceTimeline("a:b é"), rowstore.SequenceTimeline("\xff"),
		rowstore.SequenceTimeline(`"\xff"`), rowstore.SequenceTimeline(`"`),
	} {
		want := document{tl.At(math.MinInt64), rowstore.Query{Entity: "a", During: tl.Since(3)}, kinds[i%len(kinds)], map[rowstore.Timeline]int{tl: 1}}
		got := document{Stamp: frameLine.At(1), Kind: rowstore.Addition}
		require.NoError(t, json.Unmarshal([]byte(textJSON(t, want)), &got))
		require.Equal(t, want, got)
	}
	require.Equal(t, `{"Timeline":"sequence:frame","Time":7}`, textJSON(t, frameLine.At(7)))
}

func TestBadTextLeavesATimelineOrAKindAlone(t *testing.T) {
	tl, kind := frameLine, rowstore.Addition
	for _, text := range []string{"frame", "sequence", "Sequence:frame", `sequence:"frame`, "DiffKind(1)", "DiffKind(256)", "DiffKind(0) "} {
		requireCause(t, tl.UnmarshalText([]byte(text)), rowstore.ErrInvalidArgument, "timeline")
		requireCause(t, kind.UnmarshalText([]byte(text)), rowstore.ErrInvalidArgument, "kind")
	}
	require.Equal(t, frameLine, tl)
	require.Equal(t, rowstore.Addition, kind)
}

func TestNamesThatDifferInInvalidUTF8StayDifferentInJSON(t *testing.T) {
	counts := rowstore.NewComponent[map[string]int]("counts")
	for what, value := range map[string]func(name string) any{
		"entity":    func(name string) any { return staticRow(1, rowstore.EntityPath(name)) },
		"component": func(name string) any { return staticRow(1, "a", rowstore.Clear(rowstore.ComponentName(name))) },
		"timeline":  func(name string) any { return rowOn(1, "a", rowstore.TimePoint{rowstore.SequenceTimeline(name).At(1)}) },
		"store":     func(name string) any { return rowstore.StoreEvent{StoreID: rowstore.StoreID(name)} },
	} {
		seen := map[string]bool{}
		for _, name := range []string{"a\xff", "a\xfe", "a\ufffd", `a\xff`} {
			var decoded any
			require.NoError(t, json.Unmarshal([]byte(textJSON(t, value(name))), &decoded))
			seen[fmt.Sprint(decoded)] = true
		}
		require.Len(t, seen, 4, what)
	}
	require.Contains(t, textJSON(t, staticRow(1, "a\xff")), `"entity":"a\\xff","entity_base64":"Yf8="`)
	require.Contains(t, textJSON(t, staticRow(1, "a", counts.Cell(map[string]int{"\xfe": 1, "\xff": 2}))), `{"\\xfe":1,"\\xff":2}`)
}
