package rowstore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rowstore-go/rowstore/internal/record"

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

// MarshalJSON returns the row exactly, in a form that people and tools can read:
//
//	{"id": "18c2…7f", "entity": "robot/motor",
//	 "times": [{"timeline": "frame", "kind": "sequence", "time": "42"}],
//	 "cells": [{"component": "temperature", "type": "float64", "values": [71.5]}]}
//
// Ids and times are strings, since many JSON readers round large numbers. A
// cleared cell has no "type" and no values. A zero or malformed row becomes
// {"error": "…"}, so that it can still be logged.
//
// Where the readable text would lose something, the exact bytes follow in a further field.
// A name that is not valid UTF-8 is escaped as in a Go string, and has a field such as
// "entity_base64". A cell with such a string, or with a NaN's payload, has "values_base64".
func (r Row) MarshalJSON() ([]byte, error) {
	if err := r.Err(); err != nil {
		return json.Marshal(map[string]string{"error": err.Error()})
	}
	out := rowJSON{ID: r.ID(), Times: []stampJSON{}}
	out.Entity, out.EntityBytes = nameJSON(r.Entity())
	for s := range r.Stamps() {
		name, exact := nameJSON(s.Timeline.Name())
		out.Times = append(out.Times, stampJSON{name, exact, s.Timeline.Kind().String(), timeJSON(s.Time)})
	}
	for c := range r.Cells() {
		cell := cellJSON{Values: json.RawMessage("[]")}
		cell.Component, cell.ComponentBytes = nameJSON(c.Component())
		if c.Len() > 0 {
			cell.describe(c.Type().typ, c.Len(), c.cell.Bytes())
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
	Timeline      string          `json:"timeline"`
	TimelineBytes []byte          `json:"timeline_base64,omitempty"`
	Kind          string          `json:"kind"`
	Time          json.RawMessage `json:"time"`
}

func timeJSON(t int64) json.RawMessage { return fmt.Appendf(nil, `"%d"`, t) }

type cellJSON struct {
	Component      string          `json:"component"`
	ComponentBytes []byte          `json:"component_base64,omitempty"`
	Type           string          `json:"type,omitempty"`
	TypeBytes      []byte          `json:"type_base64,omitempty"`
	Values         json.RawMessage `json:"values"`
	ValuesBytes    []byte          `json:"values_base64,omitempty"`
}

func (c *cellJSON) describe(t *codec.Type, n int, data []byte) {
	c.Type = t.String()
	if descriptor, _ := codec.DescriptorOf(c.Type); string(descriptor) != t.Descriptor() {
		c.TypeBytes = []byte(t.Descriptor())
	}
	var exact bool
	if c.Values, exact = codec.AppendJSON(nil, t, n, data); !exact {
		c.ValuesBytes = data
	}
}

// UnmarshalJSON points r at the row that [Row.MarshalJSON] wrote, and needs none of its Go
// types. The fields may come in any order, and unknown ones are ignored. Anything but a
// well-formed row is an [ErrInvalidRow], and leaves r alone. So is text that no longer agrees
// with the exact bytes beside it: to edit such a value, remove its "_base64" field.
func (r *Row) UnmarshalJSON(data []byte) error {
	rec, err := parseRow(data)
	if err != nil {
		return errorf(ErrInvalidRow, "JSON form: %w", err)
	}
	r.rec = rec
	return nil
}

func parseRow(data []byte) (*record.Record, error) {
	var in rowJSON
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8")
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return nil, err
	}
	entity, err := parseName(in.Entity, in.EntityBytes)
	switch {
	case err != nil:
		return nil, err
	case in.ID == RowID{} || in.Times == nil || in.Cells == nil:
		return nil, errors.New(`a row needs "id", "entity", "times" and "cells"`)
	}
	at, cells := make([]record.Stamp, len(in.Times)), make([]record.Cell, len(in.Cells))
	for i, s := range in.Times {
		if at[i], err = s.parse(); err != nil {
			return nil, fmt.Errorf("timeline %.200q: %w", s.Timeline, err)
		}
	}
	for i, c := range in.Cells {
		if cells[i], err = c.parse(); err != nil {
			return nil, fmt.Errorf("component %.200q: %w", c.Component, err)
		}
	}
	return record.New(in.ID.id, entity, at, cells)
}

func parseName(text string, exact []byte) (string, error) {
	if exact == nil {
		return text, nil
	}
	if codec.EscapeInvalid(string(exact)) != text {
		return "", fmt.Errorf("the name %.200q does not agree with its _base64 field", text)
	}
	return string(exact), nil
}

func (s stampJSON) parse() (record.Stamp, error) {
	name, err := parseName(s.Timeline, s.TimelineBytes)
	if err != nil {
		return record.Stamp{}, err
	}
	t, err := strconv.ParseInt(strings.Trim(string(s.Time), `"`), 10, 64)
	if err != nil {
		return record.Stamp{}, fmt.Errorf("the time %.40q is not a 64-bit integer", s.Time)
	}
	for kind := Sequence; kind <= Duration; kind++ {
		if kind.String() == s.Kind {
			return newTimeline(name, kind).At(t).inner(), nil
		}
	}
	return record.Stamp{}, fmt.Errorf("the kind %.40q is not sequence, timestamp or duration", s.Kind)
}

func (c cellJSON) parse() (cell record.Cell, err error) {
	name, err := parseName(c.Component, c.ComponentBytes)
	var values []json.RawMessage
	switch {
	case err != nil:
		return cell, err
	case json.Unmarshal(c.Values, &values) != nil || values == nil:
		return cell, errors.New(`its "values" are not a list`)
	case len(values) == 0 && c.ValuesBytes == nil:
		return record.CellOf(record.Cleared(name), 0, nil), nil
	case c.TypeBytes == nil:
		if c.TypeBytes, err = codec.DescriptorOf(c.Type); err != nil {
			return cell, err
		}
	}
	component, err := record.ParseComponent(name, c.TypeBytes)
	if err != nil {
		return cell, err
	}
	t := component.Type
	if t == nil || t.String() != c.Type {
		return cell, fmt.Errorf("the type %.200q is not in its usual form, or does not agree with type_base64", c.Type)
	}
	n, data, err := codec.ParseJSON(t, c.Values)
	if c.ValuesBytes != nil {
		// The text may not parse even as it was written, but then it must fail in the same way.
		if n = len(values); codec.Validate(t, n, c.ValuesBytes) != nil {
			return cell, errValuesDisagree
		}
		written, _ := codec.AppendJSON(nil, t, n, c.ValuesBytes)
		if _, want, wantErr := codec.ParseJSON(t, written); (err == nil) != (wantErr == nil) || !bytes.Equal(data, want) {
			return cell, errValuesDisagree
		}
		data, err = c.ValuesBytes, nil
	}
	if err != nil {
		return cell, fmt.Errorf("values: %w", err)
	}
	return record.CellOf(component, n, data), nil
}

var errValuesDisagree = errors.New("its values do not agree with values_base64")

// String returns every field of the event on one line, for people; the form may
// change.
func (e StoreEvent) String() string {
	return fmt.Sprintf("store %q event %d (inserts %d, removals %d): %s of %s",
		e.StoreID, e.EventID, e.Generation.Inserts, e.Generation.Removals, e.Kind, e.Row)
}

// MarshalJSON returns every field of the event, with its row as from [Row.MarshalJSON].
//
//	{"store_id": "s", "generation": {"inserts": 7, "removals": 2},
//	 "event_id": 9, "kind": "addition", "row": {…}}
func (e StoreEvent) MarshalJSON() ([]byte, error) {
	id, exact := nameJSON(e.StoreID)
	return json.Marshal(eventJSON{id, exact, generationJSON(e.Generation), e.EventID, e.Kind, e.Row})
}

// UnmarshalJSON reads what [StoreEvent.MarshalJSON] wrote. If it fails, it leaves e alone.
func (e *StoreEvent) UnmarshalJSON(data []byte) error {
	var in eventJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	id, err := parseName(in.StoreID, in.StoreIDBytes)
	if err != nil || in.Row.rec == nil || in.Kind == 0 {
		return errorf(ErrInvalidRow, `JSON form: an event needs its "store_id", "kind" and "row"`)
	}
	*e = StoreEvent{StoreID: StoreID(id), Generation: Generation(in.Generation), EventID: in.EventID, StoreDiff: StoreDiff{Kind: in.Kind, Row: in.Row}}
	return nil
}

type eventJSON struct {
	StoreID      string         `json:"store_id"`
	StoreIDBytes []byte         `json:"store_id_base64,omitempty"`
	Generation   generationJSON `json:"generation"`
	EventID      EventID        `json:"event_id"`
	Kind         DiffKind       `json:"kind"`
	Row          Row            `json:"row"`
}

type generationJSON struct {
	Inserts  uint64 `json:"inserts"`
	Removals uint64 `json:"removals"`
}

// MarshalText returns the path, which it quotes as a Go string if it is not valid UTF-8.
// So a [Query] survives JSON.
func (p EntityPath) MarshalText() ([]byte, error) { return quoteName(string(p)), nil }

// UnmarshalText reads what [EntityPath.MarshalText] writes.
func (p *EntityPath) UnmarshalText(text []byte) error {
	*p = EntityPath(unquoteName(string(text)))
	return nil
}

// MarshalText returns the name, quoted as [EntityPath.MarshalText] quotes a path.
func (n ComponentName) MarshalText() ([]byte, error) { return quoteName(string(n)), nil }

// UnmarshalText reads what [ComponentName.MarshalText] writes.
func (n *ComponentName) UnmarshalText(text []byte) error {
	*n = ComponentName(unquoteName(string(text)))
	return nil
}

// quoteName leaves a name as it is, unless it is invalid or looks like one that it has quoted.
func quoteName(name string) []byte {
	if utf8.ValidString(name) && unquoteName(name) == name {
		return []byte(name)
	}
	return strconv.AppendQuote(nil, name)
}

func unquoteName(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return text
	}
	if name, err := strconv.Unquote(text); err == nil && (!utf8.ValidString(name) || unquoteName(name) != name) {
		return name
	}
	return text
}
