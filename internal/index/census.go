package index

import (
	"slices"

	"github.com/rowstore-go/rowstore/internal/record"
)

// A census is what the estimate needs to know of an irregular table. Each figure
// depends on the rows alone, and falls or stays when one is removed.
type census struct {
	stamps    int   // in all the rows
	timelines int   // that have rows
	squares   int64 // the sum of the squares of how many rows have the same slots

	// descents[i] counts the rows, in id order, whose i-th time is below that of the
	// row before, or that are on other timelines than it. The last is not 0.
	descents []int
}

func regularCensus(rows int, sh *record.Shape) census {
	return census{stamps: rows * len(sh.Timelines), timelines: len(sh.Timelines)}
}

func (c *census) countTimeline(cameOrWent bool, sign int) {
	if cameOrWent {
		c.timelines += sign
	}
}

// countVariant changes a variant's number of rows.
func (c *census) countVariant(v *variant, delta int) {
	alike := v.rows
	if v.alike != nil {
		alike = *v.alike
		*v.alike += delta
	}
	c.squares += int64(delta) * int64(2*alike+delta)
	v.rows += delta
}

// countRow counts a row in or out, at a rank among the table's others.
func (c *census) countRow(others *tree, rank int, r *record.Record, sign int) {
	c.stamps += sign * len(r.Shape().Timelines)
	if sign < 0 && len(c.descents) == 0 {
		return // spares fetching the neighbours
	}
	if sign > 0 && rank == others.Len() {
		c.countPair(others.Last(), r, +1)
		return
	}
	before, after := others.Around(rank)
	c.countPair(before, r, sign)
	c.countPair(r, after, sign)
	c.countPair(before, after, -sign)
	for n := len(c.descents); n > 0 && c.descents[n-1] == 0; n-- {
		c.descents = c.descents[:n-1]
	}
}

func (c *census) countPair(first, second *record.Record, sign int) {
	if first == nil || second == nil {
		return
	}
	a, b := first.Shape(), second.Shape()
	if a != b && !slices.Equal(a.Timelines, b.Timelines) {
		for i := range max(len(a.Timelines), len(b.Timelines)) {
			c.countDescent(i, sign)
		}
		return
	}
	c.countTimes(first.Times(a), second.Times(b), sign)
}

func (c *census) countTimes(earlier, later []int64, sign int) {
	for i, time := range later {
		if time < earlier[i] {
			c.countDescent(i, sign)
		}
	}
}

func (c *census) countDescent(i, sign int) {
	for len(c.descents) <= i {
		c.descents = append(c.descents, 0)
	}
	c.descents[i] += sign
}
