package storetest_test

import (
	"math"
	"math/big"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

// windowsCall is the arguments of Windows.
type windowsCall struct {
	series rowstore.Series
	during rowstore.TimeRange
	width  int64
}

func (s *rowSource) drawWindows(t *rapid.T) windowsCall {
	at := s.drawStamp(t)
	return windowsCall{
		rowstore.Series{Entity: drawFrom(t, "entity", modelEntities...), Component: drawFrom(t, "component", modelComponents...)},
		drawFrom(t, "during", frameLine.All(), at.Timeline.Since(at.Time), at.Timeline.Between(at.Time, s.drawTime(t))),
		drawFrom[int64](t, "width", 0, 100, 1, 7, math.MaxInt64),
	}
}

// scan returns the windows, or false if the series is not a number.
func (c windowsCall) scan(rows modelRows) (windows []rowstore.Window, ok bool) {
	tl := c.during.Timeline
	for _, r := range rows.query(rowstore.Query{Entity: c.series.Entity, Component: c.series.Component, During: tl.All()}) {
		cell, _ := r.cell(c.series.Component)
		if _, isText := cell.(string); isText {
			return nil, false
		}
		at, _ := r.time(tl)
		if cell == nil || at < c.during.Min || at > c.during.Max {
			continue
		}
		if len(windows) == 0 || windows[len(windows)-1].During.Max < at {
			windows = append(windows, rowstore.Window{During: c.around(at)})
		}
		addSample(&windows[len(windows)-1], rowstore.Sample{Time: at, Value: cell.(float64)})
	}
	return windows, true
}

// around returns a time's window, by arithmetic that cannot overflow.
func (c windowsCall) around(at int64) rowstore.TimeRange {
	during := c.during
	if c.width == 0 {
		return during
	}
	from, width := big.NewInt(at), big.NewInt(c.width)
	from.Mul(from.Div(from, width), width)
	if from.IsInt64() {
		during.Min = max(during.Min, from.Int64())
	}
	if to := from.Add(from, big.NewInt(c.width-1)); to.IsInt64() {
		during.Max = min(during.Max, to.Int64())
	}
	return during
}

func addSample(w *rowstore.Window, s rowstore.Sample) {
	if math.IsNaN(s.Value) {
		w.NaNs++
		return
	}
	if w.Count == 0 {
		w.First = s
	}
	if w.Count == 0 || s.Value < w.Min.Value {
		w.Min = s
	}
	if w.Count == 0 || s.Value > w.Max.Value {
		w.Max = s
	}
	w.Count, w.Sum, w.Last = w.Count+1, w.Sum+s.Value, s
}

func (c windowsCall) check(t *rapid.T, r rowstore.Reader, rows modelRows) {
	got, err := r.Windows(c.series, c.during, c.width)
	if want, ok := c.scan(rows); ok {
		require.NoError(t, err)
		requireSameList(t, want, got, "Windows")
	} else {
		require.ErrorIs(t, err, rowstore.ErrTypeMismatch)
	}
}

// WindowsDuringWrites has readers ask while the store changes. Each answer must be
// that of one commit.
func (m *storeMachine) WindowsDuringWrites(t *rapid.T) {
	call := m.source.drawWindows(t)
	states, first := []modelRows{m.model.rows}, len(m.model.commits)

	var readers sync.WaitGroup
	var done atomic.Bool
	answers := make([][][]rowstore.Window, 3)
	for i, r := range []rowstore.Reader{m.store.Snapshot(), m.store, m.store} {
		readers.Go(func() {
			for n := 0; n == 0 || n < 50 && !done.Load(); n++ {
				windows, _ := r.Windows(call.series, call.during, call.width)
				answers[i] = append(answers[i], windows)
			}
		})
	}
	func() {
		defer readers.Wait()
		defer done.Store(true)
		drawFrom(t, "write", m.AppendSeries, m.Thin, m.Collect, m.SpoiledSeries)(t)
	}()

	for _, commit := range m.model.commits[first:] {
		states = append(states, commit.after.rows)
	}
	for i, all := range answers {
		possible := states
		if i == 0 {
			possible = states[:1]
		}
		want, _ := call.scan(possible[0])
		for _, got := range all {
			for !slices.Equal(want, got) {
				possible = possible[1:]
				require.NotEmpty(t, possible, "reader %d got windows of no commit, or went back: %v", i, got)
				want, _ = call.scan(possible[0])
			}
		}
	}
}
