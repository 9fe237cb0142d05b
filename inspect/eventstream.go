package inspect

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore"
)

const eventStreamType = "text/event-stream"

// An eventStream writes server-sent events, each within a time limit.
type eventStream struct {
	w       http.ResponseWriter
	control *http.ResponseController

	// stalled is called when a write outlasts its limit. Middleware may hide the
	// connection's deadlines, and then nothing can interrupt the write itself.
	stalled func()

	mu    sync.Mutex
	fixed bool // the deadline must not change again
}

func newEventStream(w http.ResponseWriter, stalled func()) *eventStream {
	w.Header().Set("Content-Type", eventStreamType)
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	return &eventStream{w: w, control: http.NewResponseController(w), stalled: stalled}
}

// send gives the event, as its id, the position from which to resume after it.
func (s *eventStream) send(event string, data any, after rowstore.Position) error {
	return s.write(fmt.Appendf(nil, "event: %s\ndata: %s\nid: %s\n\n", event, encode(data), after))
}

// heartbeat writes a comment, which keeps proxies from closing a quiet stream, and
// the position, which moves on with the commits that the filter passes over.
func (s *eventStream) heartbeat(at rowstore.Position) error {
	return s.write(fmt.Appendf(nil, ":\nid: %s\n\n", at))
}

func (s *eventStream) write(b []byte) error {
	defer time.AfterFunc(tailWriteTimeout, s.stalled).Stop()
	s.setDeadline(time.Now().Add(tailWriteTimeout), false)
	defer s.setDeadline(time.Time{}, false) // in HTTP/2 a deadline ends even an idle stream
	if _, err := s.w.Write(b); err != nil {
		return err
	}
	return s.control.Flush()
}

// hurry leaves a moment for all remaining writes. Any goroutine may call it.
func (s *eventStream) hurry() { s.setDeadline(time.Now().Add(tailCloseTimeout), true) }

// finish bounds the server's last write, and keeps a late hurry from touching
// the connection after the handler has returned.
func (s *eventStream) finish() { s.setDeadline(time.Now().Add(tailWriteTimeout), true) }

func (s *eventStream) setDeadline(t time.Time, fix bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.fixed {
		s.fixed = fix
		_ = s.control.SetWriteDeadline(t) // see stalled
	}
}
