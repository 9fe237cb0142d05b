package rowstore

import (
	"reflect"
	"sync"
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
	now := s.summary()
	sel := s.selection(Query{}, nil)
	chunk := make([]StoreEvent, 0, min(sel.count(), replayChunk))
	for r := range sel.each {
		chunk = append(chunk, StoreEvent{StoreID: now.id, Generation: now.generation, StoreDiff: Add(r.row())})
		if len(chunk) == replayChunk {
			s.deliver(chunk, []*Registration{reg})
			chunk = chunk[:0]
		}
	}
	if len(chunk) > 0 {
		s.deliver(chunk, []*Registration{reg})
	}
}

func isNil(v StoreView) bool {
	if g, ok := v.(interface{ guardsNil() bool }); ok {
		return g.guardsNil()
	}
	rv := reflect.ValueOf(v)
	return v == nil || (rv.Kind() == reflect.Pointer || rv.Kind() == reflect.Func || rv.Kind() == reflect.Map) && rv.IsNil()
}

// Guarded is a view behind a mutex; see [Guard].
type Guarded[V StoreView] struct {
	mu   sync.Mutex
	view V
}

// Guard wraps a view so that several stores may feed it and any goroutine may
// read it. Register the result, and reach v only through [Guarded.Read].
func Guard[V StoreView](v V) *Guarded[V] { return &Guarded[V]{view: v} }

// OnEvents passes a commit to the view.
func (g *Guarded[V]) OnEvents(events []StoreEvent) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.view.OnEvents(events)
}

// Read calls f with the view, between commits. Writes to the stores that feed
// the view wait meanwhile, so f should be quick, and must not write to them.
func (g *Guarded[V]) Read(f func(V)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f(g.view)
}

func (g *Guarded[V]) guardsNil() bool { return g == nil || isNil(g.view) }
