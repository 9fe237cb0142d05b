package browsertest

import (
	"context"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// spiky has frames 0 to 10,000 of "heap", ten for each point that a plot may have, with
// one peak and one dip. A sibling and a child have a row each.
func spiky(t *testing.T) *rowstore.Store {
	t.Helper()
	rows := []rowstore.Row{rowAt("heap/child", 1, counter.Cell(1)), rowAt("other", 1, counter.Cell(1))}
	spikes := map[int64]int64{2503: 4_200_560, 7507: -3_000_001}
	for n := range int64(10_001) {
		rows = append(rows, rowAt("heap", n, counter.Cell(22_000_000+n%7+spikes[n])))
	}
	return newStore(t, rows...)
}

func peakIsReadByMouseKeysAndTouch(browser context.Context, t *testing.T) {
	const peak, dip = "26200564 at 2503", "19000002 at 7507"
	store := spiky(t)
	p := visit(browser, t, serve(t, store)+"#entity=heap&frozen=1")
	p.shows("#plot-high", "26200564")
	p.shows("#plot-highest", "Highest "+peak)
	// With auto-refresh off, no click may bring this in and move the line.
	insert(t, store, rowAt("heap", 20_000, counter.Cell(30_000_000)))

	// The area is 170 pixels high, so these are near each tip, and not on it.
	x, y := p.point("#plot-area", 0.255)
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y-80))
	p.shows("#plot-readout", peak)
	p.do(chromedp.MouseClickXY(x, y-80))
	p.shows("#values .value", "26200564")
	p.urlHas("time", "2503")

	for _, step := range [][2]string{{kb.ArrowDown, dip}, {kb.Home, "22000000 at 0"}, {kb.ArrowUp + kb.ArrowRight + kb.ArrowLeft, peak}} {
		p.press("#plot-area", step[0])
		p.shows("#plot-readout", step[1])
	}

	p.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateTouch))
	x, y = p.point("#plot-area", 0.74)
	p.do(chromedp.TapXY(x, y+75))
	p.shows("#plot-readout", dip)
	p.shows("#values .value", "19000002")
}

func cursorAtLatestEndsAPlotThatIsNewerThanThePage(browser context.Context, t *testing.T) {
	store := newStore(t, rowAt("a", 0, counter.Cell(1)), rowAt("a", 10, counter.Cell(2)))
	p := visit(browser, t, serve(t, store)+"#frozen=1")
	p.shows("#histogram-max", "10")
	insert(t, store, rowAt("a", 20, counter.Cell(3)))
	p.press(`#tree [title="a"]`, kb.Enter)
	p.shows("#plot-max", "20")
	require.Equal(t, "100%", eval[string](p, node("#plot-cursor")+".style.left"))
}

func zoomIsSharedAndUndone(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, spiky(t)))
	p.shows("#histogram-total", "10,003 rows.")
	p.follow("entity=heap")
	p.shows("#histogram-total", "10,002 rows.")
	p.press("#descendants", " ")
	p.shows("#histogram-total", "10,001 rows.")

	p.shows("#plot-max", "10000")
	fromX, y := p.point("#plot-area", 0.2)
	toX, _ := p.point("#plot-area", 0.3)
	p.do(chromedp.DragAndDropXY(fromX, y, toX, y))
	p.await(node("#to") + ".value")
	require.InDelta(t, 2000, eval[float64](p, "+"+node("#from")+".value"), 30)
	require.InDelta(t, 3000, eval[float64](p, "+"+node("#to")+".value"), 30)

	p.enter("#from", "2500")
	p.urlHas("from", "2500")
	p.enter("#to", "2509")
	p.urlHas("to", "2509")
	zoomed := func() {
		p.shows("#plot-min", "2500")
		p.shows("#plot-max", "2509")
		p.shows("#histogram-total", "10 rows in this range.")
		p.shows("#rows-total", "10 of 10")
		p.shows(firstRowTime, "2509")
	}
	zoomed()
	p.press("#zoom-all", kb.Enter)
	p.shows("#plot-max", "10000")
	p.shows("#rows-total", "25 of 10,001")
	eval[bool](p, "history.back(), true")
	zoomed()
	p.do(chromedp.Reload())
	zoomed()
	p.press("#plot-area", "-")
	p.shows("#rows-total", "19 of 19")
}

func numbersStayWholeOnAPhone(browser context.Context, t *testing.T) {
	at := rowstore.TimePoint{clock.At(1_700_000_000_123_456_789)}
	p := visit(browser, t, serve(t, newStore(t, rowstore.NewRow("robot/motor", at,
		temperature.Cell(98.7654), pose.Cell(position{-1234.5678901234, 0.000012345678}), counter.Cell(-1<<63),
		rowstore.NewComponent[float64]("winding_temperature_celsius").Cell(98.7654))))+motor)
	p.do(chromedp.EmulateViewport(390, 844))
	p.shows("#values tr:last-child .number", "98.7654")
	p.shows("#values .time", "2023-11-14T22:13:20.123456789Z")
	p.mentions("#rows .cells", "98.7654")
	p.shows("#plot-value", "-9223372036854775808")

	// Text that is broken across lines has a rectangle on each.
	require.Empty(t, eval[[]string](p, `[...document.querySelectorAll(".number, td.time, #values-body th, .readout > *, .extremes button > *, .axis > *, .scale > *")]
		.filter(e => {
			const text = new Range();
			text.selectNodeContents(e);
			const lines = new Set([...text.getClientRects()].map(r => Math.round(r.bottom)));
			return lines.size > 1 || text.getBoundingClientRect().right > e.closest("section").getBoundingClientRect().right;
		}).map(e => e.textContent)`))
	require.LessOrEqual(t, eval[int](p, "document.documentElement.scrollWidth"), 390)
}
