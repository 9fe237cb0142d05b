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
	p := parseParams(r.URL.RawQuery)
	filter := rowstore.Query{Entity: p.entity(), Subtree: p.flag("subtree")}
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
	snap, watcher, err := in.store.Watch(rowstore.WatchOptions{Filter: filter, MaxLagBytes: maxTailLagBytes})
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
	if s.send("ready", readyJSON{snap.LastEventID()}) == nil {
		follow(ctx, watcher, s)
	}
}

// follow passes commits on until ctx, the watcher or the stream ends.
func follow(ctx context.Context, watcher *rowstore.Watcher, s *eventStream) {
	for {
		beat, cancel := context.WithTimeout(ctx, tailHeartbeat)
		events, err := watcher.Next(beat)
		cancel()
		switch {
		case errors.Is(err, rowstore.ErrLagged):
			_ = s.send("lagged", struct{}{}) // the stream ends either way
			return
		case errors.Is(err, rowstore.ErrClosed) || ctx.Err() != nil:
			_ = s.send("closed", struct{}{})
			return
		case err != nil:
			err = s.heartbeat()
		default:
			err = s.send("events", commitOf(events))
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
