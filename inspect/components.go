package inspect

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/rowstore-go/rowstore"
)

type componentsJSON struct {
	Components []json.RawMessage `json:"components"`
	Next       string            `json:"next"`
	Exists     bool              `json:"exists"`
}

type componentJSON struct {
	Name        nameJSON   `json:"name"`
	Type        string     `json:"type"`
	Numeric     bool       `json:"numeric"`
	Value       *cellJSON  `json:"value"`
	RowID       string     `json:"rowId"`
	Time        string     `json:"time"`
	Static      bool       `json:"static"`
	Cleared     *clearJSON `json:"cleared"`
	OffTimeline bool       `json:"offTimeline"`
	plottable
}

type clearJSON struct {
	RowID  rowstore.RowID `json:"rowId"`
	Time   string         `json:"time"`
	Static bool           `json:"static"`
}

func (in *Inspector) components(p *params) any {
	snap := in.store.Snapshot()
	entity, after := p.entity(), rowstore.ComponentName(p.key("after"))
	at := p.timeline(snap).At(p.time("at", math.MaxInt64))
	var (
		out        componentsJSON
		components list
	)
	_, out.Exists = in.tree.Info(entity)
	names := snap.Components(entity)
	for i, name := range names {
		if name <= after {
			continue
		}
		if components.full(maxComponents, maxListBytes) {
			out.Next = keyOf(names[i-1])
			break
		}
		components.add(componentAt(snap, entity, name, at))
	}
	out.Components = components.array()
	return out
}

func componentAt(snap *rowstore.Snapshot, entity rowstore.EntityPath, name rowstore.ComponentName, at rowstore.Stamp) componentJSON {
	out := componentJSON{Name: nameOf(name)}
	out.Fields, out.Elements = []nameJSON{}, []nameJSON{}
	// A plot spans the timeline, along which fields may have been added or renamed.
	for _, descending := range []bool{true, false} {
		q := rowstore.Query{Entity: entity, Component: name, During: at.Timeline.All(), Descending: descending}
		for _, row := range rowsAt(snap, q, 0, 1) {
			out.addRow(row, name)
		}
	}
	var t rowstore.DataType
	if row, ok := snap.LatestAt(entity, name, at); ok {
		cell, _ := row.Cell(name)
		t = cell.Type()
		out.addRow(row, name)
		out.Value, out.RowID, out.Static = cellOf(row, cell), row.ID().String(), row.IsStatic()
		out.Time = timeOn(row, at.Timeline)
	} else {
		t = findType(snap, entity, name, at.Timeline)
		if row, ok := clearedBy(snap, entity, name, at); ok {
			out.Cleared = &clearJSON{row.ID(), timeOn(row, at.Timeline), row.IsStatic()}
		} else {
			out.OffTimeline = snap.Count(rowstore.Query{Entity: entity, Component: name, During: at.Timeline.All()}) == 0
		}
	}
	out.Type, out.Numeric = textOf(t.String()), numeric(t)
	out.add(&out.Fields, "", t, nil)
	return out
}

// timeOn is "" for a row that is not on the timeline.
func timeOn(row rowstore.Row, tl rowstore.Timeline) string {
	if t, ok := row.Time(tl); ok {
		return strconv.FormatInt(t, 10)
	}
	return ""
}

// findType looks in a few of the entity's rows for the type of a component that
// has no value at the cursor. It is the zero DataType if none of them has one.
func findType(snap *rowstore.Snapshot, entity rowstore.EntityPath, name rowstore.ComponentName, tl rowstore.Timeline) rowstore.DataType {
	const few = 64
	for _, q := range []rowstore.Query{
		{Entity: entity, Component: name, During: tl.All()},
		{Entity: entity, Descending: true},
	} {
		seen := 0
		for row := range snap.Rows(q) {
			if cell, _ := row.Cell(name); cell.Len() > 0 {
				return cell.Type()
			}
			if seen++; seen == few {
				break
			}
		}
	}
	return rowstore.DataType{}
}
