package main

import (
	"cmp"
	"slices"

	"github.com/rowstore-go/rowstore"
)

// transcripts is a view of what each test printed, and of where its runs began,
// in input order. It holds live rows only, so the store's cap bounds it too.
type transcripts map[testID][]rowstore.Row

func (ts transcripts) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		te, _ := event.Get(e.Row)
		if te.Action != "run" && te.Action != "start" && te.Action != "output" {
			continue
		}
		id := testID{te.Package, te.Test}
		rows := ts[id]
		i, _ := slices.BinarySearchFunc(rows, e.Row, func(a, b rowstore.Row) int {
			return cmp.Or(cmp.Compare(lineOf(a), lineOf(b)), a.ID().Compare(b.ID()))
		})
		switch {
		case e.Kind == rowstore.Addition:
			ts[id] = slices.Insert(rows, i, e.Row)
		case len(rows) == 1:
			delete(ts, id)
		case i == 0: // retention takes the oldest, so make that O(1)
			rows[0] = rowstore.Row{}
			ts[id] = rows[1:]
		default:
			ts[id] = slices.Delete(rows, i, i+1)
		}
	}
}

// latestRun returns what GC has left of the output of a test's latest run.
func (ts transcripts) latestRun(id testID) (output []testEvent) {
	for _, row := range slices.Backward(ts[id]) {
		e, _ := event.Get(row)
		if e.Action != "output" {
			break
		}
		output = append(output, e)
	}
	slices.Reverse(output)
	return output
}

func lineOf(row rowstore.Row) int64 {
	line, _ := row.Time(inputLine)
	return line
}
