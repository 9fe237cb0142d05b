package storetest_test

import (
	"fmt"

	"github.com/rowstore-go/rowstore"
)

// feedKinds are the ways to make a feed's next row.
var feedKinds = map[string]func(*feed) rowstore.Row{
	"regular": (*feed).regular, "shuffled": (*feed).shuffled, "mixed": (*feed).mixed, "jittered": (*feed).jittered,
	"alternating": (*feed).alternating, "named": (*feed).named, "manyComponents": (*feed).manyComponents,
	"rollingNames": (*feed).rollingNames, "recordings": (*feed).recordings, "someTimelines": (*feed).someTimelines,
	"ordered16":  func(f *feed) rowstore.Row { return f.on16Timelines(f.frame) },
	"shuffled16": func(f *feed) rowstore.Row { return f.on16Timelines(func() int64 { return f.rng.Int64N(1 << 20) }) },
}

// jittered is regular, but one row in 100 is late.
func (f *feed) jittered() rowstore.Row {
	if f.rng.IntN(100) == 0 {
		return f.rowAt(f.frame()-3, feedPosition.Cell(point{}), feedValue.Cell(1))
	}
	return f.regular()
}

// alternating is a position in one frame, and a value in the next.
func (f *feed) alternating() rowstore.Row {
	if f.frame()%2 == 0 {
		return f.rowAt(f.frame(), feedPosition.Cell(point{}))
	}
	return f.rowAt(f.frame(), feedValue.Cell(1))
}

// named is regular, after a static row for each entity.
func (f *feed) named() rowstore.Row {
	if f.frame() > 0 {
		return f.regular()
	}
	f.made++
	return rowstore.NewRow(f.paths[f.made-1], nil, feedLabel.Cell("a name"))
}

func numberedValue(n int) rowstore.Cell {
	return rowstore.NewComponent[float64](rowstore.ComponentName(fmt.Sprint("metric", n))).Cell(1)
}

// manyComponents is one of a thousand components in turn.
func (f *feed) manyComponents() rowstore.Row {
	return f.rowAt(f.frame(), numberedValue(int(f.frame()%1000)))
}

// rollingNames is the newest of ever-new components, and the one before.
func (f *feed) rollingNames() rowstore.Row {
	return f.rowAt(f.frame(), numberedValue(f.made/20), numberedValue(f.made/20+1))
}

// recordings is a value on a timeline that lasts for 20 rows.
func (f *feed) recordings() rowstore.Row {
	f.made++
	at := rowstore.TimePoint{rowstore.SequenceTimeline(fmt.Sprint("take", f.made/20)).At(int64(f.made)), feedClock.At(int64(f.made))}
	return rowstore.NewRow(f.paths[f.made%len(f.paths)], at, feedValue.Cell(1))
}

var feedTimelines = func() (timelines [16]rowstore.Timeline) {
	for i := range timelines {
		timelines[i] = rowstore.SequenceTimeline(fmt.Sprint("clock", i))
	}
	return timelines
}()

func (f *feed) on16Timelines(time func() int64) rowstore.Row {
	var at [len(feedTimelines)]rowstore.Stamp
	for i, tl := range feedTimelines {
		at[i] = tl.At(time())
	}
	f.made++
	return rowstore.NewRow(f.paths[f.made%len(f.paths)], at[:], feedValue.Cell(1))
}

// someTimelines is a value on the frames, and on any of five further timelines.
func (f *feed) someTimelines() rowstore.Row {
	at := rowstore.TimePoint{feedFrame.At(f.frame())}
	for _, tl := range feedTimelines[:5] {
		if f.rng.IntN(3) == 0 {
			at = append(at, tl.At(f.frame()))
		}
	}
	f.made++
	return rowstore.NewRow(f.paths[f.made%len(f.paths)], at, feedValue.Cell(1))
}
