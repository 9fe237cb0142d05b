package inspect

import (
	"encoding/json"
	"net/http"
	"strconv"
)

type errorJSON struct {
	Error     string `json:"error"`
	Parameter string `json:"parameter,omitempty"`
}

func send(w http.ResponseWriter, r *http.Request, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if r.Method != http.MethodHead {
		_, _ = w.Write(body) // if this fails, there is nobody left to tell
	}
}

func sendJSON(w http.ResponseWriter, r *http.Request, status int, v any) {
	send(w, r, status, "application/json", encode(v))
}

func sendError(w http.ResponseWriter, r *http.Request, status int, message string) {
	sendJSON(w, r, status, errorJSON{Error: message})
}

// A failure is a route's answer when its parameters are sound, but it has nothing to show.
type failure struct {
	status  int
	message string
}

// An encoded is a route's answer that is JSON already.
type encoded []byte

func sendAnswer(w http.ResponseWriter, r *http.Request, answer any) {
	switch a := answer.(type) {
	case failure:
		sendError(w, r, a.status, a.message)
	case encoded:
		send(w, r, http.StatusOK, "application/json", a)
	default:
		sendJSON(w, r, http.StatusOK, a)
	}
}

// encode is for this package's answers, which hold no NaN or infinity and so cannot fail.
func encode(v any) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return b
}

// A list is a JSON array that knows its encoded size. Its users stop adding once
// it is full, so it passes its size by at most one item, and paging always advances.
type list struct {
	items []json.RawMessage
	bytes int
}

func (l *list) add(v any) {
	item := encode(v)
	l.items = append(l.items, item)
	l.bytes += len(item)
}

func (l *list) full(items, bytes int) bool { return len(l.items) >= items || l.bytes >= bytes }

// array is never nil, which would encode as null.
func (l *list) array() []json.RawMessage {
	if l.items == nil {
		return []json.RawMessage{}
	}
	return l.items
}
