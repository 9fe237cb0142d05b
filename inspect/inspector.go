package inspect

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// An Inspector is a read-only [http.Handler] that shows one store. It opens no
// port, works under any prefix through [http.StripPrefix], and is safe for
// concurrent use. The number of live tails is bounded, and so is every response
// but a whole row and the list of graphs.
type Inspector struct {
	tree         *views.EntityTree
	times        *views.TimeHistogram
	atOneCommit  *rowstore.Guarded[counts] // tree and times, for reads that must agree
	store        *rowstore.Store
	registration *rowstore.Registration
	added        graphList
	tails        chan struct{}   // holds a token for each live tail
	open         context.Context // ends at Close
	cancel       context.CancelFunc
}

// New returns an inspector of store; close it when done. It registers two
// views, so it costs O(n log n), and writes wait meanwhile. A nil store gets
// [rowstore.ErrInvalidArgument], and a call from one of the store's callbacks
// [rowstore.ErrReentrantWrite].
func New(store *rowstore.Store) (*Inspector, error) {
	if store == nil {
		return nil, fmt.Errorf("inspect: nil store: %w", rowstore.ErrInvalidArgument)
	}
	in := &Inspector{
		tree:  views.NewEntityTree(),
		times: views.NewTimeHistogram(),
		store: store,
		tails: make(chan struct{}, maxTails),
	}
	in.atOneCommit = rowstore.Guard(counts{in.tree, in.times})
	var err error
	if in.registration, err = store.RegisterView(in.atOneCommit, rowstore.Named("inspect's views")); err != nil {
		return nil, fmt.Errorf("inspect: %w", err)
	}
	in.open, in.cancel = context.WithCancel(context.Background())
	return in, nil
}

// Close unregisters the views and ends the live tails, without waiting for
// them. Later requests get 503. It is safe anywhere, and more than once.
func (in *Inspector) Close() {
	in.cancel()
	in.registration.Unregister()
}

// Each route reads its parameters, and answers with a value for sendAnswer.
// Once a parameter has been refused, the value is ignored.
var routes = map[string]func(*Inspector, *params) any{
	"api/summary":    (*Inspector).summary,
	"api/children":   (*Inspector).children,
	"api/histogram":  (*Inspector).histogram,
	"api/components": (*Inspector).components,
	"api/plot":       (*Inspector).plot,
	"api/rows":       (*Inspector).rows,
	"api/time":       (*Inspector).time,
	"api/search":     (*Inspector).search,
	"api/row":        (*Inspector).wholeRow,
	"api/graphs":     (*Inspector).graphs,
	"api/table":      (*Inspector).table,
}

// ServeHTTP serves the page at "/", and what the page asks for below that.
// Methods other than GET and HEAD get 405, and a bad parameter gets a 400 that
// names it.
func (in *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentSecurityPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")

	path := strings.TrimPrefix(r.URL.Path, "/")
	switch route := routes[path]; {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		h.Set("Allow", "GET, HEAD")
		sendError(w, r, http.StatusMethodNotAllowed, "the inspector is read-only")
	case in.open.Err() != nil:
		sendError(w, r, http.StatusServiceUnavailable, "the inspector is closed")
	case route != nil:
		p := parseParams(r)
		if answer := route(in, p); p.refused != nil {
			sendJSON(w, r, http.StatusBadRequest, p.refused)
		} else {
			sendAnswer(w, r, answer)
		}
	case path == "api/tail":
		in.tail(w, r)
	default:
		serveAsset(w, r, path)
	}
}
