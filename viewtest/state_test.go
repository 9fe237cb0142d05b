package viewtest

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestStatesCompareByMeaning(t *testing.T) {
	type hidden struct{ v any }
	type ring struct {
		n    int
		next *ring
	}
	loop := func(n int) *ring {
		r := &ring{n: n}
		r.next = r
		return r
	}
	long := func(end string) rowstore.Cell { return label.Cell(strings.Repeat("x", 1000) + end) }
	row := func(end string) rowstore.Row { return rowstore.NewRowWithID(nthID(1), "a", nil, long(end)) }
	nan, now := math.NaN(), time.Unix(5, 0)

	for name, c := range map[string]struct{ a, same, other any }{
		"NaN":         {nan, nan, 0.0},
		"NaN keys":    {map[float64]int{nan: 1}, map[float64]int{nan: 1}, map[float64]int{nan: 1, math.NaN(): 1}},
		"signed zero": {0.0, math.Copysign(0, -1), 1e-300},
		"nil slice":   {[]int(nil), []int{}, []int{0}},
		"empty key":   {map[string][]int(nil), map[string][]int{}, map[string][]int{"a": nil}},
		"set":         {map[int]struct{}{1: {}}, map[int]struct{}{1: {}}, map[int]struct{}{2: {}}},
		"order":       {[]int{1, 2}, []int{1, 2}, []int{2, 1}},
		"type":        {1, 1, int8(1)},
		"cycle":       {loop(1), loop(1), loop(2)},
		"time":        {now.UTC(), now.In(time.FixedZone("", 60)), now.Add(1)},
		"row":         {row("a"), row("a"), row("b")},
		"zero row":    {rowstore.Row{}, rowstore.Row{}, row("a")},
		"cell":        {long("a"), long("a"), long("b")},
		"timeline":    {timelines[0], rowstore.SequenceTimeline("frame"), rowstore.DurationTimeline("frame")},
		"function":    {func() {}, func() {}, (func())(nil)},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, flatten(hidden{c.a}), flatten(hidden{c.same}))
			require.NotEqual(t, flatten(hidden{c.a}), flatten(hidden{c.other}))
		})
	}
}
