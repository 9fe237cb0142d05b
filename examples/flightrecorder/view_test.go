package main

import (
	"testing"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/viewtest"
)

func TestViewConforms(t *testing.T) {
	var rows []rowstore.Row
	for i, v := range []uint64{0, 1, 7, 1 << 40} {
		at := rowstore.TimePoint{uptime.At(int64(i))}
		rows = append(rows, rowstore.NewRow(heap, at, value.Cell(v)), rowstore.NewRow("goroutines", at, value.Cell(v)))
	}
	// The two totals cover all history; their difference is the live rows.
	type state struct {
		live   int
		series map[rowstore.EntityPath]series
	}
	viewtest.Run(t, viewtest.Config[*summary, state]{
		New:   func() *summary { return &summary{series: map[rowstore.EntityPath]series{}} },
		State: func(s *summary) state { return state{s.added - s.removed, s.series} },
		Rows:  rows,
	})
}
