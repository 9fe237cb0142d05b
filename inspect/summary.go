package inspect

import (
	"encoding/json"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/tooling"
)

type summaryJSON struct {
	Store        string            `json:"store"`
	Rows         int               `json:"rows"`
	Entities     int               `json:"entities"`
	Bytes        int64             `json:"bytes"`
	OverTarget   bool              `json:"overTarget"`
	Static       int               `json:"static"`
	Generation   generationJSON    `json:"generation"`
	LastEvent    rowstore.EventID  `json:"lastEvent,string"`
	Timelines    []json.RawMessage `json:"timelines"`
	TimelinesCut int               `json:"timelinesCut"`
	Saved        bool              `json:"saved,omitempty"`
}

type generationJSON struct {
	Inserts  uint64 `json:"inserts,string"`
	Removals uint64 `json:"removals,string"`
}

type timelineJSON struct {
	Name nameJSON `json:"name"`
	Kind string   `json:"kind"`
	Min  int64    `json:"min,string"`
	Max  int64    `json:"max,string"`
	Rows int      `json:"rows"`
}

func (in *Inspector) summary(p *params) any {
	snap := in.store.Snapshot()
	stats := snap.Stats()
	out := summaryJSON{
		Store:      textOf(snap.ID()),
		Rows:       stats.Rows,
		Entities:   stats.Entities,
		Bytes:      stats.Bytes,
		OverTarget: stats.OverTarget,
		Static:     in.times.StaticCount(),
		Generation: generationJSON(snap.Generation()),
		LastEvent:  snap.LastEventID(),
		Saved:      tooling.Saved(p.ctx),
	}
	var timelines list
	for _, tl := range snap.Timelines() {
		if timelines.full(maxTimelines, maxListBytes) {
			out.TimelinesCut++
		} else if r, ok := in.times.Bounds(tl); ok {
			timelines.add(timelineJSON{nameOf(tl.Name()), tl.Kind().String(), r.Min, r.Max, in.times.Count(r)})
		}
	}
	out.Timelines = timelines.array()
	return out
}
