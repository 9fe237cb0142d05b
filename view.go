package rowstore

import (
	"reflect"

	"github.com/rowstore-go/rowstore/internal/index"
)

// A StoreView folds a store's events into an index or a summary.
type StoreView interface {
	// OnEvents gets one commit. A store calls it once for each commit, in event
	// order, on the writer's goroutine, and never twice at once; meanwhile the
	// store reads exactly as of that commit.
	//
	// The slice is lent: do not change or keep it. Its rows may be kept.
	// OnEvents must not write to or register on the calling store, and gets
	// [ErrReentrantWrite] after about a second if it tries; waiting for another
	// goroutine to do so deadlocks. If it panics, the view is detached.
	OnEvents(events []StoreEvent)
}

// A ViewFunc is a function used as a [StoreView].
type ViewFunc func(events []StoreEvent)

// OnEvents calls f.
func (f ViewFunc) OnEvents(events []StoreEvent) { f(events) }

// replayChunk is how many rows a late view gets in one call.
const replayChunk = 4096

// RegisterView feeds v every later commit. Views are called in order of
// registration.
//
// Before RegisterView returns, v gets each live row as a replayed addition, in
// id order and perhaps over several calls, with no gap and no overlap with
// later events; see [StoreEvent.IsReplay]. Writes wait meanwhile. If v panics
// in the replay, the registration is returned detached; see [Registration.Err].
//
// A nil view or a bad option gets [ErrInvalidArgument].
func (s *Store) RegisterView(v StoreView, opts ...ViewOption) (*Registration, error) {
	if isNil(v) {
		return nil, errorf(ErrInvalidArgument, "the view is nil")
	}
	reg, err := s.newRegistration(v, opts)
	if err != nil {
		return nil, err
	}
	reg.view = v
	return s.subscribe(reg, func() { s.replay(reg) })
}

func (s *Store) replay(reg *Registration) {
	var chunk []StoreEvent
	deliver := func() {
		s.delivery.start(chunk, &roster{unfiltered: []*Registration{reg}})
		s.resume()
		chunk = chunk[:0]
	}
	for r := range s.index.Select(&index.Request{}).All {
		if matchesAll(reg.filters, r) {
			chunk = append(chunk, StoreEvent{StoreID: s.state.id, Generation: s.state.generation, StoreDiff: Add(Row{rec: r})})
		}
		if len(chunk) == replayChunk {
			deliver()
		}
	}
	if len(chunk) > 0 {
		deliver()
	}
}

func isNil(v StoreView) bool {
	if g, ok := v.(interface{ guardsNil() bool }); ok {
		return g.guardsNil()
	}
	rv := reflect.ValueOf(v)
	return v == nil || (rv.Kind() == reflect.Pointer || rv.Kind() == reflect.Func || rv.Kind() == reflect.Map) && rv.IsNil()
}
