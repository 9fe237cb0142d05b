package main

import "github.com/rowstore-go/rowstore"

// extent returns the times of the first and the last row on a timeline that has rows.
func extent(store *rowstore.Snapshot, tl rowstore.Timeline) rowstore.TimeRange {
	end := func(descending bool) int64 {
		for row := range store.Rows(rowstore.Query{During: tl.All(), Descending: descending}) {
			t, _ := row.Time(tl)
			return t
		}
		return 0
	}
	return tl.Between(end(false), end(true))
}
