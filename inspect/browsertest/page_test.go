package browsertest

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

const (
	motor        = "#entity=robot/motor"
	motorDegrees = "#values tr:last-child .value"
	firstRowTime = "#rows tr:first-child .time"
)

// TestPage shares one tab among its cases, since opening one is the slow part.
func TestPage(t *testing.T) {
	browser := startBrowser(t)
	for _, c := range []struct {
		name string
		run  func(context.Context, *testing.T)
	}{
		{"TreeCountsRowsAndWorksByKeyboard", treeCountsRowsAndWorksByKeyboard},
		{"TreeLoadsChildrenByThePage", treeLoadsChildrenByThePage},
		{"CursorChoosesTheValues", cursorChoosesTheValues},
		{"URLRestoresTheView", urlRestoresTheView},
		{"RowsPageBothWays", rowsPageBothWays},
		{"TailFollowsPausesAndStaysBounded", tailFollowsPausesAndStaysBounded},
		{"TailSaysWhenItFellBehind", tailSaysWhenItFellBehind},
		{"MarkupStaysText", markupStaysText},
		{"ExtremeValuesAreExact", extremeValuesAreExact},
		{"EmptyStoreFillsIn", emptyStoreFillsIn},
		{"FailuresAreShownAndPass", failuresAreShownAndPass},
		{"FitsANarrowWindowInBothSchemes", fitsANarrowWindowInBothSchemes},
		{"NumbersStayWholeOnAPhone", numbersStayWholeOnAPhone},
		{"PeakIsReadByMouseKeysAndTouch", peakIsReadByMouseKeysAndTouch},
		{"CursorAtLatestEndsAPlotThatIsNewerThanThePage", cursorAtLatestEndsAPlotThatIsNewerThanThePage},
		{"ZoomIsSharedAndUndone", zoomIsSharedAndUndone},
		{"TimeBoxReadsWhatTheCommandReads", timeBoxReadsWhatTheCommandReads},
		{"RefreshKeepsTheReadersPlace", refreshKeepsTheReadersPlace},
		{"TreeRevealsALinkAndAddsUp", treeRevealsALinkAndAddsUp},
		{"WhatIsMissingIsExplained", whatIsMissingIsExplained},
		{"PlotShowsOnlyWhatIsSo", plotShowsOnlyWhatIsSo},
		{"SlowAnswerLeavesNothingStale", slowAnswerLeavesNothingStale},
		{"PageKeepsUpWithTheReader", pageKeepsUpWithTheReader},
		{"SearchFindsAnEntity", searchFindsAnEntity},
		{"RowOpensInFull", rowOpensInFull},
		{"TablesFollowTheStore", tablesFollowTheStore},
		{"RestartIsSurvived", restartIsSurvived},
		{"HiddenTabHoldsNoTail", hiddenTabHoldsNoTail},
		{"SavedStoreHoldsNoTail", savedStoreHoldsNoTail},
		{"WorksBehindAProxyWithAPassword", worksBehindAProxyWithAPassword},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(browser, t) })
	}
}

func (p tab) useScheme(scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.t, err)
}

func treeCountsRowsAndWorksByKeyboard(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, robot(t)))
	p.shows("#stat-rows", "102")
	p.shows("#stat-entities", "2")
	p.shows("#stat-generation", "+102 −0")
	p.mentions("#stat-bytes", "KiB")
	p.shows(`#tree [title="robot"] .count`, "102")
	p.counts("#tree li", 2)

	p.press("#refresh", kb.Tab+kb.Tab+kb.ArrowDown+kb.ArrowRight)
	p.shows(`#tree [title="robot/motor"] .count`, "101")
	p.do(chromedp.KeyEvent(kb.End + kb.Enter))
	p.shows("#entity", "robot/motor")
	p.shows(motorDegrees, "1100")
	p.urlHas("entity", "robot/motor")

	p.do(chromedp.KeyEvent(kb.ArrowLeft + kb.ArrowLeft))
	p.counts("#tree li", 2)
}

func treeLoadsChildrenByThePage(browser context.Context, t *testing.T) {
	var rows []rowstore.Row
	for n := range int64(150) {
		rows = append(rows, rowAt(rowstore.EntityPath(fmt.Sprintf("e%03d", n)), n, counter.Cell(n)))
	}
	p := visit(browser, t, serve(t, newStore(t, rows...)))
	p.shows("#tree .more", "Show more (50)")
	p.press("#tree .more", kb.Enter)
	p.counts("#tree li", 151)
	p.shows("#tree :focus .name", "e100")
}

func cursorChoosesTheValues(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, robot(t))+motor)
	p.shows(motorDegrees, "1100")
	p.await(node("#bars rect"))

	fromX, y := p.point("#histogram", 0.9)
	toX, _ := p.point("#histogram", 0.25)
	p.do(chromedp.DragAndDropXY(fromX, y, toX, y))
	p.shows(motorDegrees, "1025")
	p.urlHas("time", "25")

	for _, step := range [][2]string{{kb.ArrowRight, "1026"}, {kb.PageUp, "1036"}, {kb.Home + kb.ArrowLeft, "1000"}} {
		p.press("#histogram", step[0])
		p.shows(motorDegrees, step[1])
	}
	p.press("#latest", kb.Enter)
	p.shows(motorDegrees, "1100")
	p.press("#time", "soon"+kb.Enter)
	p.await(node("#time:invalid"))
	p.press("#time", strings.Repeat(kb.Backspace, 4)+"-1"+kb.Enter)
	p.shows("#values td .absent", "no value")
}

func urlRestoresTheView(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, robot(t))+motor)
	p.shows("#plot-high", "100")
	p.press("#component", kb.ArrowDown)
	p.shows("#plot-low", "-200")
	p.press("#timeline", kb.ArrowDown)
	p.shows("#plot-min", "2023-11-14T22:13:20.000000001Z")
	p.enter("#time", "2023-11-14T22:13:27Z")
	p.urlHas("time", "1700000007000000000")

	p.open(eval[string](p, "location.href"))
	p.shows(motorDegrees, "1006")
	p.shows("#plot-low", "-200")
	p.shows(`#tree [aria-selected="true"] .name`, "motor")

	p.click(`#tree [title="robot/camera"]`)
	p.shows("#entity", "robot/camera")
	eval[bool](p, "history.back(), true")
	p.shows("#entity", "robot/motor")
	p.shows(motorDegrees, "1006")
}

func rowsPageBothWays(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, robot(t))+motor+"&time=40")
	p.shows("#rows-total", "25 of 101")
	for _, step := range [][2]string{
		{"older", "75"}, {"older", "50"}, {"newer", "75"}, {"oldest", "24"}, {"newer", "49"}, {"older", "24"}, {"newest", "100"},
	} {
		p.press("#rows-"+step[0], kb.Enter)
		p.shows(firstRowTime, step[1])
	}
	p.press("#order", kb.End)
	p.shows(firstRowTime, "40")
	p.press("#rows-older", kb.Enter)
	p.shows(firstRowTime, "15")
	p.do(chromedp.Reload())
	p.shows(firstRowTime, "15")
}

func tailFollowsPausesAndStaysBounded(browser context.Context, t *testing.T) {
	store := robot(t)
	p := visit(browser, t, serve(t, store)+motor)
	p.shows("#tail-status", "live")
	added, err := store.Insert(rowAt("robot/motor", 101, label.Cell("fresh")))
	require.NoError(t, err)
	insert(t, store, rowAt("elsewhere", 0, label.Cell("unrelated")))
	_, err = store.Delete(added.Row.ID())
	require.NoError(t, err)
	p.mentions("#tail .deleted", "fresh")
	p.mentions("#tail .added", "fresh")
	p.counts("#tail tr", 2)

	p.press("#tail-toggle", kb.Enter)
	p.shows("#tail-status", "paused")
	insert(t, store, rowAt("robot/motor", 102, label.Cell("unseen")))
	p.press("#tail-toggle", kb.Enter)
	p.shows("#tail-status", "live")
	insert(t, store, rowAt("robot/motor", 103, label.Cell("resumed")))
	p.mentions("#tail tr", "resumed")
	p.counts("#tail tr", 3)
	p.mentions("#tail .deleted .gap", "while paused are missing")

	for n := range int64(250) {
		insert(t, store, rowAt("robot/motor", 1000+n, counter.Cell(n)))
	}
	p.shows("#tail .time", "1249")
	p.counts("#tail tr", 200)
}

// A stalledWriter stands for a browser that has stopped reading.
type stalledWriter struct {
	http.ResponseWriter
	gate *sync.RWMutex
}

func (w stalledWriter) Write(p []byte) (int, error) {
	w.gate.RLock()
	defer w.gate.RUnlock()
	return w.ResponseWriter.Write(p)
}

func (w stalledWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func tailSaysWhenItFellBehind(browser context.Context, t *testing.T) {
	var gate sync.RWMutex
	store := robot(t)
	p := visit(browser, t, serve(t, store, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(stalledWriter{w, &gate}, r) })
	}))
	p.shows("#tail-status", "live")
	func() {
		gate.Lock()
		defer gate.Unlock()
		for n := range int64(64) {
			insert(t, store, rowAt("flood", n, label.Cell(strings.Repeat("x", 100<<10))))
		}
	}()
	p.mentions("#tail-behind", "fell behind")
	p.shows("#tail-status", "live")
	insert(t, store, rowAt("calm", 0, label.Cell("recovered")))
	p.mentions("#tail tr", "recovered")
}

func markupStaysText(browser context.Context, t *testing.T) {
	const markup = `<img src=x class=made> & #50% "é"`
	row := func() rowstore.Row {
		return rowstore.NewRow(markup, rowstore.TimePoint{rowstore.SequenceTimeline(markup).At(1)},
			rowstore.NewComponent[int64](markup).Cell(7), label.Cell("<b class=made>bold</b>"))
	}
	store := newStore(t, row())
	p := visit(browser, t, serve(t, store))
	p.shows("#tree li:last-child .name", markup)
	p.press("#rows .path a", kb.Enter)
	for _, selector := range []string{"#entity", "#timeline", "#component", "#values td", "#rows .path"} {
		p.shows(selector, markup)
	}
	p.mentions("#values", "<b class=made>bold</b>")
	p.shows("#tail-status", "live")
	insert(t, store, row())
	p.shows("#tail .path", markup)
	p.counts(".made", 0)
}

func extremeValuesAreExact(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, newStore(t,
		rowAt("edge", math.MinInt64+1, counter.Cell(0), temperature.Cell(math.NaN())),
		rowAt("edge", math.MaxInt64-1, counter.Cell(1<<53+1)),
		rowAt("edge", math.MaxInt64, counter.Cell(math.MaxInt64)),
	))+"#entity=edge")
	p.shows("#histogram-min", "-9223372036854775807")
	p.shows("#histogram-max", "9223372036854775807")
	p.shows("#values .value", "9223372036854775807")
	p.shows("#values tr:last-child .value", "NaN")

	p.press("#histogram", kb.End)
	p.do(chromedp.KeyEvent(kb.ArrowLeft, chromedp.KeyModifiers(kb.ModifierShift)))
	p.shows("#values .value", "9007199254740993")
	p.urlHas("time", "9223372036854775806")
}

func emptyStoreFillsIn(browser context.Context, t *testing.T) {
	store := newStore(t)
	p := visit(browser, t, serve(t, store))
	p.shows("#histogram-note", "The store is empty.")
	p.shows("#rows-note", "No rows.")
	insert(t, store, rowAt("first", 7, counter.Cell(1)))
	p.shows("#stat-rows", "1")
	p.shows("#histogram-max", "7")
	p.shows("#tree li:last-child .name", "first")
}

func failuresAreShownAndPass(browser context.Context, t *testing.T) {
	var down atomic.Bool
	url := serve(t, robot(t), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if down.Load() {
				http.Error(w, "down", http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	p := visit(browser, t, url+motor+"&after=nonsense", "network")
	p.mentions("#rows-note", `"after"`)
	p.press("#rows-newest", kb.Enter)
	p.shows(firstRowTime, "100")

	down.Store(true)
	p.refresh()
	p.mentions("#error", "502")
	down.Store(false)
	p.refresh()
	p.hides("#error")
}

func fitsANarrowWindowInBothSchemes(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, robot(t))+motor+"&timeline=log_time")
	p.do(chromedp.EmulateViewport(360, 800))
	p.shows("#rows-total", "25 of 101")
	p.shows("#plot-high", "100")
	require.Empty(t, eval[[]string](p, `[...document.querySelectorAll("section, button, select, input")]
		.filter(e => e.getBoundingClientRect().right > 360).map(e => e.id || e.tagName)`))

	const background = "getComputedStyle(document.body).backgroundColor"
	defer p.useScheme("")
	p.useScheme("light")
	light := eval[string](p, background)
	p.useScheme("dark")
	p.await(fmt.Sprintf("%s !== %q", background, light))
}
