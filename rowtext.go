package rowstore

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/rowstore-go/rowstore/internal/codec"
)

// String returns the row on one line, for people. Long values are cut off, and
// the form may change.
//
//	row 18c2…7f at "robot/motor" ("frame"=42) {"temperature": 71.5}
func (r Row) String() string {
	if err := r.Err(); err != nil {
		return "(" + err.Error() + ")"
	}
	b := fmt.Appendf(nil, "row %s at %q (", r.ID(), r.Entity())
	if r.IsStatic() {
		b = append(b, "static"...)
	}
	sep := ""
	for s := range r.Stamps() {
		b = fmt.Appendf(b, "%s%q=%d", sep, s.Timeline.Name(), s.Time)
		sep = ", "
	}
	b = append(b, ") {"...)
	sep = ""
	for c := range r.Cells() {
		b = fmt.Appendf(b, "%s%q: ", sep, c.Component())
		if c.Len() == 0 {
			b = append(b, "cleared"...)
		} else {
			b = codec.AppendText(b, c.Type().typ, c.Len(), c.cell.Bytes())
		}
		sep = ", "
	}
	return string(append(b, '}'))
}

// MarshalJSON returns the row for people and tools:
//
//	{"id": "18c2…7f", "entity": "robot/motor",
//	 "times": [{"timeline": "frame", "kind": "sequence", "time": "42"}],
//	 "cells": [{"component": "temperature", "type": "float64", "values": [71.5]}]}
//
// Ids and times are strings, since many JSON readers round large numbers. A
// cleared cell has no "type" and no values. A zero or malformed row becomes
// {"error": "…"}, so that it can still be logged. The form cannot be read back:
// to store or send a row, use [Row.MarshalBinary].
//
// A name that is not valid UTF-8 is escaped as in a Go string, and its bytes follow
// in a further field, such as "entity_base64".
func (r Row) MarshalJSON() ([]byte, error) {
	if err := r.Err(); err != nil {
		return json.Marshal(map[string]string{"error": err.Error()})
	}
	out := rowJSON{ID: r.ID(), Times: []stampJSON{}}
	out.Entity, out.EntityBytes = nameJSON(r.Entity())
	for s := range r.Stamps() {
		name, exact := nameJSON(s.Timeline.Name())
		out.Times = append(out.Times, stampJSON{name, exact, s.Timeline.Kind().String(), s.Time})
	}
	for c := range r.Cells() {
		cell := cellJSON{Values: json.RawMessage("[]")}
		cell.Component, cell.ComponentBytes = nameJSON(c.Component())
		if c.Len() > 0 {
			cell.Type = c.Type().String()
			cell.Values = codec.AppendJSON(nil, c.Type().typ, c.Len(), c.cell.Bytes())
		}
		out.Cells = append(out.Cells, cell)
	}
	return json.Marshal(out)
}

// nameJSON returns a name's text and, if that is not exact, its bytes.
func nameJSON[S ~string](name S) (text string, exact []byte) {
	if utf8.ValidString(string(name)) {
		return string(name), nil
	}
	return codec.EscapeInvalid(string(name)), []byte(name)
}

type rowJSON struct {
	ID          RowID       `json:"id"`
	Entity      string      `json:"entity"`
	EntityBytes []byte      `json:"entity_base64,omitempty"`
	Times       []stampJSON `json:"times"`
	Cells       []cellJSON  `json:"cells"`
}

type stampJSON struct {
	Timeline      string `json:"timeline"`
	TimelineBytes []byte `json:"timeline_base64,omitempty"`
	Kind          string `json:"kind"`
	Time          int64  `json:"time,string"`
}

type cellJSON struct {
	Component      string          `json:"component"`
	ComponentBytes []byte          `json:"component_base64,omitempty"`
	Type           string          `json:"type,omitempty"`
	Values         json.RawMessage `json:"values"`
}

// UnmarshalJSON always returns an [ErrInvalidRow]. JSON does not hold a row
// exactly, and without this method decoding would silently yield a zero Row.
func (r *Row) UnmarshalJSON([]byte) error {
	return errorf(ErrInvalidRow, "a row cannot be read from JSON; use MarshalBinary and UnmarshalBinary")
}

// String returns every field of the event on one line, for people; the form may
// change.
func (e StoreEvent) String() string {
	return fmt.Sprintf("store %q event %d (inserts %d, removals %d): %s of %s",
		e.StoreID, e.EventID, e.Generation.Inserts, e.Generation.Removals, e.Kind, e.Row)
}

// MarshalJSON returns every field of the event, with its row as from
// [Row.MarshalJSON]. Like a row's, the form cannot be read back.
//
//	{"store_id": "s", "generation": {"inserts": 7, "removals": 2},
//	 "event_id": 9, "kind": "addition", "row": {…}}
func (e StoreEvent) MarshalJSON() ([]byte, error) {
	type generation struct {
		Inserts  uint64 `json:"inserts"`
		Removals uint64 `json:"removals"`
	}
	id, exact := nameJSON(e.StoreID)
	return json.Marshal(struct {
		StoreID      string     `json:"store_id"`
		StoreIDBytes []byte     `json:"store_id_base64,omitempty"`
		Generation   generation `json:"generation"`
		EventID      EventID    `json:"event_id"`
		Kind         DiffKind   `json:"kind"`
		Row          Row        `json:"row"`
	}{id, exact, generation(e.Generation), e.EventID, e.Kind, e.Row})
}
