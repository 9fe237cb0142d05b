package browsertest

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func searchFindsAnEntity(browser context.Context, t *testing.T) {
	p := visit(browser, t, serve(t, robot(t)))
	p.enter("#search", "MOT")
	p.shows("#entity", "robot/motor")
	p.counts("#matches a", 1)
	p.enter("#search", "nothing")
	p.shows("#search-note", "No entity matches.")
	p.hides("#pages")
}

func rowOpensInFull(browser context.Context, t *testing.T) {
	var photo bytes.Buffer
	require.NoError(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 30, 20))))
	store := newStore(t, rowAt("a", 1, counter.Cell(math.MaxInt64), label.Cell(`<b>"]`), rowstore.NewComponent[[]byte]("photo").Cell(photo.Bytes())))
	p := visit(browser, t, serve(t, store)+"#entity=a")
	for _, from := range []string{"#rows", "#values"} {
		p.press(from+" .opener", kb.Enter)
		p.mentions("#row-fields", "9223372036854775807")
		p.mentions("#row-fields", "<b>")
		p.counts(`#row canvas[width="30"]`, 1)
		p.press("#row-close", kb.Enter)
		p.urlHas("row", "")
	}
}

func tablesFollowTheStore(browser context.Context, t *testing.T) {
	store := newStore(t, rowAt("a", 1, counter.Cell(11)), rowAt("b", 1, counter.Cell(22)))
	g := live.New(store)
	live.Map(live.Current(g, "", counter, frame), func(_ rowstore.EntityPath, n int64) (string, bool) { return fmt.Sprint("is ", n+0/n), true })
	require.NoError(t, g.Start())
	h := newHost(t, store)
	require.NoError(t, h.inspector.Load().AddGraph("counters", g))
	p := visit(browser, t, h.server.URL)
	p.press("#show-tables", kb.Enter)
	p.press("#graphs foreignObject:last-child button", kb.Enter)
	p.counts("#entries tr", 2)
	p.enter("#filter", "b")
	p.counts("#entries tr", 1)
	p.urlHas("filter", "b")
	insert(t, store, rowAt("b", 2, counter.Cell(33)))
	p.refresh()
	p.mentions("#entries", "is 33")

	insert(t, store, rowAt("b", 3, counter.Cell(0)))
	p.refresh()
	p.mentions("#graphs .banner", "divide by zero")
	p.mentions("#graphs .stopped", "stopped here")
}
