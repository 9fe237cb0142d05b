package browsertest

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func plotShowsOnlyWhatIsSo(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, newStore(t, rowAt("other", 0, counter.Cell(0)),
		rowAt("a", 92, counter.Cell(1<<60, 5), rowstore.NewComponent[[40]int]("vector").Cell([40]int{39: 7})),
		rowAt("a", 93, rowstore.Clear("counter")), rowAt("a", 96, counter.Cell(1<<60+1)), rowAt("a", 99, counter.Cell(1<<60)),
	))+"#entity=a&time=95")
	p.shows("#plot-highest-time", "96")
	p.shows("#plot-time", "92")
	p.mentions("#plot-caption", "only the first")
	require.Regexp(t, "^M[^L]*M[^L]*L", eval[string](p, node("#plot .line")+".getAttribute('d')"))
	p.press("#plot-area", "+")
	p.shows("#plot-min", "94")
	p.shows("#plot-max", "97")
	p.shows("#plot-value", "no point")
	p.follow("entity=a&from=1&to=2")
	p.press("#plot-note:focus", "0")
	p.await(node("#plot-area:focus"))

	p.follow("entity=a&plot=nothing")
	p.mentions("#plot-note", "no component named nothing")
	p.follow("entity=a&plot=vector&field=0")
	p.enter("#field", "39")
	p.shows("#plot-value", "7")
}

func slowAnswerLeavesNothingStale(browser context.Context, t *testing.T) {
	var gate sync.RWMutex
	p := visit(browser, t, serve(t, robot(t), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(stalledWriter{w, &gate}, r) })
	})+motor)
	p.shows("#plot-high", "100")
	p.shows("#rows-total", "25 of 101")
	gate.Lock()
	defer gate.Unlock()
	p.follow("entity=robot/camera")
	p.shows("#entity", "robot/camera")
	require.False(t, eval[bool](p, node("#plot")+".checkVisibility({visibilityProperty: true})"))
	require.Equal(t, "true", eval[string](p, node("#rows-older")+".ariaDisabled"))
}

func pageKeepsUpWithTheReader(browser context.Context, t *testing.T) {
	store := robot(t)
	for n := range 2001 {
		insert(t, store, rowAt(rowstore.EntityPath(fmt.Sprint("wide/", n)), 1, counter.Cell(1)))
	}
	h := newHost(t, store)
	p := visit(browser, t, h.server.URL+"/#entity=wide&order=time", "network")
	p.holds("#order", "time")
	p.await(node("#order :checked") + `.text.startsWith("By id")`)

	p.shows("#tail-status", "live")
	p.press("#tail-toggle", kb.Enter)
	p.shows("#tail-status", "paused")
	p.follow("entity=robot/motor&paused=1")
	p.shows(motorDegrees, "1100")
	one, two := rowAt("robot/motor", 1, label.Cell("x")), rowAt("robot/motor", 2, label.Cell("y"))
	insert(t, store, one, two)
	_, err := store.Delete(one.ID(), two.ID())
	require.NoError(t, err)
	p.press("#tail-toggle", kb.Enter)
	p.mentions("#tail-behind", "while paused are missing")
	p.refresh()
	p.shows("#stat-generation", "+2,105 −2")

	require.Zero(t, eval[int](p, node("#values-body")+".tabIndex"))
	for _, time := range []string{"10", "20"} {
		p.enter("#time", time)
		p.urlHas("time", time)
	}
	eval[bool](p, "history.back(), true")
	p.shows(motorDegrees, "1010")

	p.do(chromedp.EmulateViewport(390, 600, chromedp.EmulateTouch))
	p.swipe("#histogram", -15, 0)
	p.await("+" + node("#time") + ".value > 10")
	before, top := eval[string](p, node("#time")+".value"), eval[float64](p, "scrollY")
	p.swipe("#histogram", 0, -15)
	p.await(fmt.Sprint("scrollY > ", top))
	require.Equal(t, before, eval[string](p, node("#time")+".value"))

	h.stop()
	p.refresh()
	p.mentions("#error", "Cannot read")
	p.await("(scrollTo(0, 1e6), scrollY > 100 && " + node("#error") + ".getBoundingClientRect().top === 0)")
}

// swipe moves a finger in steps of dx and dy, from near the right of an element.
func (p tab) swipe(selector string, dx, dy float64) {
	p.t.Helper()
	touch := func(event input.DispatchTouchEventParams) {
		_, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, event)
		require.NoError(p.t, err)
	}
	x, y := p.point(selector, 0.8)
	touch(input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}})
	for range 6 {
		x, y = x+dx, y+dy
		touch(input.DispatchTouchEventParams{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}})
	}
	touch(input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}})
}
