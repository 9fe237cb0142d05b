package browsertest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/inspect"
	"github.com/rowstore-go/rowstore/internal/tooling"
)

// A host serves one store after another at the same address. It holds on to the port
// meanwhile, and hangs up on whoever connects.
type host struct {
	t         *testing.T
	server    *httptest.Server
	inspector atomic.Pointer[inspect.Inspector]
}

func newHost(t *testing.T, store *rowstore.Store) *host {
	h := &host{t: t}
	h.start(store)
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inspector := h.inspector.Load()
		if inspector == nil {
			panic(http.ErrAbortHandler)
		}
		inspector.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		h.stop()
		h.server.Close()
	})
	return h
}

func (h *host) start(store *rowstore.Store) {
	inspector, err := inspect.New(store)
	require.NoError(h.t, err)
	h.inspector.Store(inspector)
}

func (h *host) stop() {
	if inspector := h.inspector.Swap(nil); inspector != nil {
		inspector.Close()
	}
}

// keeping returns a store from whose past a tail can resume.
func keeping(t *testing.T) *rowstore.Store {
	t.Helper()
	store, err := rowstore.New(rowstore.WithBacklog(1 << 20))
	require.NoError(t, err)
	insert(t, store, rowAt("a", 1, counter.Cell(1)))
	return store
}

func restartIsSurvived(browser context.Context, t *testing.T) {
	store := keeping(t)
	h := newHost(t, store)
	p := visit(browser, t, h.server.URL+"/#frozen=1", "network")
	p.shows("#tail-status", "live")
	p.shows("#rows-total", "1 of 1")

	h.stop()
	p.shows("#tail-status", "reconnecting")
	insert(t, store, rowAt("a", 2, counter.Cell(22)))
	h.start(store)
	p.mentions("#tail tr", "22")
	p.shows("#tail-status", "live")
	p.hides("#tail-behind")

	h.stop()
	p.press(`#tree [title="a"]`, kb.Enter)
	notes := []string{"#values-note", "#plot-note", "#rows-note", "#histogram-note"}
	for _, note := range notes {
		p.shows(note, "The server does not answer.")
	}
	h.start(store)
	p.shows("#plot-high", "22")
	for _, note := range notes {
		p.await(node(note) + `.textContent === ""`)
	}
	p.hides("#error")
	p.shows("#tail-status", "live")

	insert(t, store, rowAt("a", 3, counter.Cell(33)))
	p.mentions("#tail tr", "33")
	h.stop()
	h.start(keeping(t))
	p.mentions("#tail .gap", "another store or history")
	p.shows("#tail-status", "live")
}

// countTails is middleware that keeps the number of open tails.
func countTails(open *atomic.Int32) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/tail" {
				open.Add(1)
				defer open.Add(-1)
			}
			next.ServeHTTP(w, r)
		})
	}
}

func hiddenTabHoldsNoTail(browser context.Context, t *testing.T) {
	var tails atomic.Int32
	store := keeping(t)
	p := visit(browser, t, serve(t, store, countTails(&tails)))
	p.shows("#tail-status", "live")
	require.EqualValues(t, 1, tails.Load())

	cover, closeCover := chromedp.NewContext(browser, chromedp.WithNewWindow(false))
	defer closeCover()
	require.NoError(t, chromedp.Do(cover))
	_, err := chromedp.Call(cover, page.BringToFront, cdp.Empty{})
	require.NoError(t, err)
	p.await("document.hidden")
	require.Eventually(t, func() bool { return tails.Load() == 0 }, patience, 10*time.Millisecond)

	insert(t, store, rowAt("a", 2, label.Cell("meanwhile")))
	closeCover()
	p.mentions("#tail tr", "meanwhile")
	p.hides("#tail-behind")
}

func savedStoreHoldsNoTail(browser context.Context, t *testing.T) {
	var tails atomic.Int32
	p := visit(browser, t, serve(t, robot(t), countTails(&tails), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r.WithContext(tooling.WithSaved(r.Context()))) // as the command does
		})
	}))
	p.mentions("#tail-note", "saved store")
	p.shows("#rows-total", "25 of 102")
	require.Zero(t, tails.Load())
}

func worksBehindAProxyWithAPassword(browser context.Context, t *testing.T) {
	store := robot(t)
	backend, err := url.Parse(serve(t, store))
	require.NoError(t, err)
	forward := http.StripPrefix("/ops/inspector", httputil.NewSingleHostReverseProxy(backend))
	var revoked atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "admin" || password != "secret":
			w.Header().Set("WWW-Authenticate", `Basic realm="ops"`)
			w.WriteHeader(http.StatusUnauthorized)
		case revoked.Load():
			w.WriteHeader(http.StatusForbidden)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)

	p := visit(browser, t, strings.Replace(proxy.URL, "//", "//admin:secret@", 1)+"/ops/inspector/"+motor, "network")
	p.shows(motorDegrees, "1100")
	p.enter("#to", "50")
	p.shows("#plot-max", "50")
	p.urlHas("to", "50")
	p.shows("#tail-status", "live")
	insert(t, store, rowAt("robot/motor", 101, label.Cell("through")))
	p.mentions("#tail tr", "through")

	revoked.Store(true)
	p.refresh()
	p.mentions("#error", "reload the page to sign in (status 403)")
	revoked.Store(false)
	p.refresh()
	p.hides("#error")
}
