package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/rowstore-go/rowstore"
)

type readyJSON struct {
	LastEvent rowstore.EventID `json:"lastEvent,string"`
	Gap       string           `json:"gap,omitempty"`
}

type commitJSON struct {
	Events  []json.RawMessage `json:"events"`
	Skipped int               `json:"skipped"`
}

type eventJSON struct {
	ID   rowstore.EventID  `json:"id,string"`
	Kind rowstore.DiffKind `json:"kind"`
	Row  rowJSON           `json:"row"`
}

// tail streams commits. Writers only ever touch the watcher's bounded queue, so
// a stalled browser cannot slow them.
func (in *Inspector) tail(w http.ResponseWriter, r *http.Request) {
	p := parseParams(r)
	filter := rowstore.Query{Entity: p.entity(), Subtree: p.flag("subtree")}
	from := resumePosition(p, r)
	if p.refused != nil {
		sendJSON(w, r, http.StatusBadRequest, p.refused)
		return
	}
	if r.Method == http.MethodHead {
		w.Header().Set("Content-Type", eventStreamType)
		return
	}
	select {
	case in.tails <- struct{}{}:
	default:
		w.Header().Set("Retry-After", "10")
		sendError(w, r, http.StatusServiceUnavailable, fmt.Sprintf("%d live tails are open already", maxTails))
		return
	}
	watcher, start, gap, err := in.watch(from, filter)
	if err != nil {
		<-in.tails
		sendError(w, r, http.StatusServiceUnavailable, err.Error())
		return
	}
	release := sync.OnceFunc(func() {
		watcher.Close()
		<-in.tails
	})
	defer release()
	defer context.AfterFunc(in.open, release)()

	// On a quiet store no write ever blocks, so only age exposes a browser that
	// has stopped reading.
	ctx, cancel := context.WithTimeout(r.Context(), maxTailAge)
	defer cancel()
	s := newEventStream(w, release)
	defer s.finish()
	defer context.AfterFunc(in.open, s.hurry)()
	if s.send("ready", readyJSON{start.EventID(), gap}, start) == nil {
		follow(ctx, watcher, s)
	}
}

// resumePosition is zero for a tail that starts afresh. An EventSource reconnects
// to its first URL, so its header is the newer of the two.
func resumePosition(p *params, r *http.Request) (from rowstore.Position) {
	name, text := "from", p.values["from"]
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		name, text = "Last-Event-ID", id
	}
	if from.UnmarshalText([]byte(text)) != nil {
		p.refuse(name, "%.60q is not a position", text)
	}
	return from
}

// watch goes on from a position if it can. Otherwise it starts at the present, and
// names the gap.
func (in *Inspector) watch(from rowstore.Position, filter rowstore.Query) (w *rowstore.Watcher, start rowstore.Position, gap string, err error) {
	opts := rowstore.WatchOptions{Filter: filter, MaxLagBytes: maxTailLagBytes}
	if from != (rowstore.Position{}) {
		switch w, err = in.store.WatchFrom(from, opts); {
		case errors.Is(err, rowstore.ErrLagged):
			gap = "lagged"
		case errors.Is(err, rowstore.ErrDiverged):
			gap = "diverged"
		case errors.Is(err, rowstore.ErrInvalidArgument):
			gap = "ahead" // of a replica, which may never catch up
		default:
			return w, from, "", err
		}
	}
	snap, w, err := in.store.Watch(opts)
	if err != nil {
		return nil, start, "", err
	}
	return w, snap.Position(), gap, nil
}

// follow passes commits on until ctx, the watcher or the stream ends.
func follow(ctx context.Context, watcher *rowstore.Watcher, s *eventStream) {
	for {
		beat, cancel := context.WithTimeout(ctx, tailHeartbeat)
		events, err := watcher.Next(beat)
		cancel()
		switch at := watcher.Position(); {
		case errors.Is(err, rowstore.ErrLagged):
			_ = s.send("lagged", struct{}{}, at) // the stream ends either way
			return
		case errors.Is(err, rowstore.ErrClosed) || ctx.Err() != nil:
			_ = s.send("closed", struct{}{}, at)
			return
		case err != nil:
			err = s.heartbeat(at)
		default:
			err = s.send("events", commitOf(events), at)
		}
		if err != nil {
			return
		}
	}
}

// commitOf keeps as many of a commit's last events as fit.
func commitOf(events []rowstore.StoreEvent) commitJSON {
	var last list
	for _, e := range slices.Backward(events) {
		if last.full(maxTailEvents, maxListBytes) {
			break
		}
		last.add(eventJSON{e.EventID, e.Kind, rowOf(e.Row)})
	}
	slices.Reverse(last.items)
	return commitJSON{last.array(), len(events) - len(last.items)}
}
