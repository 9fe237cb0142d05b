package storetest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

var (
	// The names sort between and around each other's subtrees.
	modelEntities = []rowstore.EntityPath{"cam1", "cam1/x", "cam10", "cam1-old", "cam1/x/y", "imu"}
	// Rows disagree on the kind of "lap" and on the type of "mode".
	modelTimelines  = []rowstore.Timeline{frameLine, wallLine, rowstore.SequenceTimeline("lap"), rowstore.DurationTimeline("lap")}
	modelComponents = []rowstore.ComponentName{"speed", "label", "torque", "mode"}
	extremeTimes    = []int64{math.MinInt64, math.MinInt64 + 1, -1, 0, math.MaxInt64 - 1, math.MaxInt64}
)

// The high halves of ids that are far from the present, so that MaxAge is
// not a race with the clock.
const (
	ancientClock = 5e17 // 1985
	pastClock    = 1e18 // 2001
	futureClock  = 9e18 // 2255
)

func drawFrom[T any](t *rapid.T, name string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, name)
}

// oneIn is true about once in n draws, and shrinks to false.
func oneIn(t *rapid.T, n int, name string) bool {
	return rapid.IntRange(0, n).Draw(t, name) == n-1
}

// drawNoise returns a generator for choices too many to draw one by one.
func drawNoise(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "noise"), 0))
}

func newModelRow(id rowstore.RowID, entity rowstore.EntityPath, stamps []rowstore.Stamp, cells []modelCell) *modelRow {
	built := make([]rowstore.Cell, len(cells))
	for i, c := range cells {
		switch value := c.value.(type) {
		case float64:
			built[i] = rowstore.NewComponent[float64](c.name).Cell(value)
		case string:
			built[i] = rowstore.NewComponent[string](c.name).Cell(value)
		default:
			built[i] = rowstore.Clear(c.name)
		}
	}
	return &modelRow{
		row: rowstore.NewRowWithID(id, entity, stamps, built...),
		id:  id, entity: entity, stamps: stamps, cells: cells,
		malformed: len(cells) == 0,
	}
}

// rowSource makes rows whose ids and times mostly rise.
type rowSource struct {
	serial uint64
	now    int64
}

// idSpacing leaves room between rising ids for rows that arrive late.
const idSpacing = 1 << 20

func (s *rowSource) nextID() rowstore.RowID {
	s.serial++
	return rowstore.RowIDFrom(pastClock, s.serial*idSpacing)
}

// lateID returns an unused id just above the one that nextID gave its nth row.
func (s *rowSource) lateID(hi, n uint64) rowstore.RowID {
	s.serial++
	return rowstore.RowIDFrom(hi, n*idSpacing+s.serial)
}

func (s *rowSource) value(name rowstore.ComponentName) modelCell {
	switch {
	case name == "label":
		return modelCell{name, "a label of some length"[:s.serial%23]}
	case name == "torque" && s.serial%7 == 0:
		return modelCell{name, math.NaN()}
	}
	return modelCell{name, float64(s.serial*s.serial%101) - 30} // whole, so that sums are exact
}

func (s *rowSource) drawTime(t *rapid.T) int64 {
	if oneIn(t, 8, "extreme") {
		return drawFrom(t, "time", extremeTimes...)
	}
	if back := rapid.Int64Range(0, s.now+2).Draw(t, "ago"); rapid.Bool().Draw(t, "recent") {
		return s.now + 1 - back
	}
	return rapid.Int64Range(0, s.now).Draw(t, "time")
}

// drawRow returns a row of any shape, at any time, under any id.
func (s *rowSource) drawRow(t *rapid.T) *modelRow {
	id := s.nextID()
	if oneIn(t, 3, "late id") {
		id = s.lateID(drawFrom[uint64](t, "clock", pastClock, 0, futureClock, ancientClock), rapid.Uint64Range(0, s.serial).Draw(t, "after"))
	}
	var stamps []rowstore.Stamp
	for _, i := range drawFrom(t, "timelines", []int{0}, []int{1, 0}, nil, []int{1}, []int{0, 2}, []int{3}) {
		stamps = append(stamps, modelTimelines[i].At(s.drawTime(t)))
	}
	var cells []modelCell
	mask := rapid.IntRange(1, 1<<len(modelComponents)-1).Draw(t, "components")
	for i, name := range modelComponents {
		switch {
		case mask&(1<<i) == 0:
		case oneIn(t, 3, "cleared"):
			cells = append(cells, modelCell{name, nil})
		case name == "mode" && oneIn(t, 3, "as text"):
			cells = append(cells, modelCell{name, "text"})
		default:
			cells = append(cells, s.value(name))
		}
	}
	return newModelRow(id, drawFrom(t, "entity", modelEntities...), stamps, cells)
}

// drawSeries returns rows that fill several index nodes. Each entity has a
// usual shape, so that one series continues another; a series keeps to that
// shape and to time order, unless it draws ways to stray from them.
func (s *rowSource) drawSeries(t *rapid.T) []*modelRow {
	first := rapid.IntRange(0, len(modelEntities)-1).Draw(t, "entity")
	entities := drawFrom(t, "entities", 1, 2)
	step := drawFrom[int64](t, "step", 1, 0, 3)
	var noise *rand.Rand
	var ways int
	if oneIn(t, 2, "irregular") {
		noise, ways = drawNoise(t), rapid.IntRange(1, 63).Draw(t, "ways")
	}
	strays := func(way int) bool { return ways&(1<<way) != 0 && noise.IntN(4) == 0 }

	rows := make([]*modelRow, drawFrom(t, "rows", 5, 65, 130, 20, 64, 300))
	for i := range rows {
		e := (first + i%entities) % len(modelEntities)
		id := s.nextID()
		s.now += step
		stamps := []rowstore.Stamp{frameLine.At(s.now), wallLine.At(s.now)}[:2-e%2]
		cells := []modelCell{s.value("speed"), s.value("label"), s.value("torque")}[:1+(e+1)%3]
		if strays(0) {
			stamps[noise.IntN(len(stamps))].Time = noise.Int64N(s.now + 1)
		}
		if strays(1) {
			cells[noise.IntN(len(cells))].value = nil
		}
		if strays(2) {
			cells = []modelCell{s.value(modelComponents[noise.IntN(3)])}
		}
		if strays(3) {
			id = s.lateID(pastClock, noise.Uint64N(s.serial))
		}
		if strays(4) {
			stamps = stamps[1:]
		}
		rows[i] = newModelRow(id, modelEntities[e], stamps, cells)
		if strays(5) {
			j := noise.IntN(i + 1)
			rows[i], rows[j] = rows[j], rows[i]
		}
	}
	return rows
}

// drawOddRow returns a row that is wide, large, or on a timeline of its own.
func (s *rowSource) drawOddRow(t *rapid.T) *modelRow {
	r := s.drawRow(t)
	switch drawFrom(t, "oddity", "wide", "take", "large") {
	case "wide":
		first := rapid.IntRange(0, 40).Draw(t, "first")
		for i := range drawFrom(t, "width", 1, 33, 70) {
			r.cells = append(r.cells, s.value(rowstore.ComponentName(fmt.Sprint("extra", first+i))))
		}
	case "take":
		r.stamps = append(r.stamps, rowstore.SequenceTimeline(fmt.Sprint("take", s.serial/8)).At(s.drawTime(t)))
	case "large":
		r.cells = append(r.cells, modelCell{"image", strings.Repeat("x", drawFrom(t, "bytes", 3000, 13000))})
	}
	return newModelRow(r.id, r.entity, r.stamps, r.cells)
}

func (s *rowSource) drawStamp(t *rapid.T) rowstore.Stamp {
	return drawFrom(t, "timeline", modelTimelines...).At(s.drawTime(t))
}

func (s *rowSource) drawQuery(t *rapid.T) rowstore.Query {
	q := rowstore.Query{
		Entity:     drawFrom(t, "entity", append([]rowstore.EntityPath{"", "/cam1/", "cam"}, modelEntities...)...),
		Subtree:    oneIn(t, 3, "subtree"),
		Descending: rapid.Bool().Draw(t, "descending"),
	}
	if oneIn(t, 3, "by component") {
		q.Component = drawFrom(t, "component", modelComponents...)
	}
	if rapid.Bool().Draw(t, "by time") {
		at, other := s.drawStamp(t), s.drawTime(t)
		tl := at.Timeline
		ranges := []rowstore.TimeRange{tl.All(), tl.Since(at.Time), tl.Until(at.Time), tl.Between(at.Time, other)}
		q.During = drawFrom(t, "during", ranges...)
	}
	return q
}
