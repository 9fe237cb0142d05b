package inspect

import (
	"encoding/json"

	"github.com/rowstore-go/rowstore"
)

type rowJSON struct {
	ID       rowstore.RowID    `json:"id"`
	Entity   nameJSON          `json:"entity"`
	Bytes    int64             `json:"bytes"`
	Times    []json.RawMessage `json:"times"`
	TimesCut int               `json:"timesCut"`
	Cells    []json.RawMessage `json:"cells"`
	CellsCut int               `json:"cellsCut"`
}

type stampJSON struct {
	Timeline nameJSON `json:"timeline"`
	Kind     string   `json:"kind"`
	Time     int64    `json:"time,string"`
}

type cellJSON struct {
	Component nameJSON `json:"component"`
	Type      string   `json:"type"`
	Count     int      `json:"count"`
	Text      string   `json:"text"`
	Cut       bool     `json:"cut"`
}

func rowOf(row rowstore.Row) rowJSON {
	out := rowJSON{ID: row.ID(), Entity: nameOf(row.Entity()), Bytes: row.SizeBytes()}
	var times, cells list
	for s := range row.Stamps() {
		if times.full(maxRowParts, maxRowPartBytes) {
			out.TimesCut++
		} else {
			times.add(stampJSON{nameOf(s.Timeline.Name()), s.Timeline.Kind().String(), s.Time})
		}
	}
	for cell := range row.Cells() {
		if cells.full(maxRowParts, maxRowPartBytes) {
			out.CellsCut++
		} else {
			cells.add(cellOf(row, cell))
		}
	}
	out.Times, out.Cells = times.array(), cells.array()
	return out
}

func cellOf(row rowstore.Row, cell rowstore.Cell) *cellJSON {
	text, cut := cellText(row, cell)
	return &cellJSON{nameOf(cell.Component()), textOf(cell.Type().String()), cell.Len(), text, cut}
}
