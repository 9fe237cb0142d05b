package rowstore

import (
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/lock"

	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A StoreView keeps an index or a summary up to date from a store's events.
type StoreView interface {
	// OnEvents gets one commit. A store calls it once for each commit, in event
	// order, on the writer's goroutine, and never twice at once; meanwhile the
	// store reads exactly as of that commit.
	//
	// The slice is valid only during the call, so do not change or keep it. Its rows may be
	// kept. OnEvents must not write to or register on the calling store, and gets
	// [ErrReentrantWrite] if it tries. If it waits for another goroutine that writes to the
	// store, the program deadlocks, since the store cannot detect that. If it panics, the view
	// is detached.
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
	switch v := v.(type) {
	case guard:
		reg.lock = v.heldLock()
	case lock.Holder:
		reg.lock = v.HeldLock()
	}
	return s.subscribe(reg)
}

func (s *Store) replay(reg *Registration) {
	var chunk []StoreEvent
	deliver := func() {
		s.write.start(chunk, &subscriberList{unfiltered: []*Registration{reg}})
		s.resume()
		chunk = chunk[:0]
	}
	for r := range s.txn.index.Select(&index.Request{}).All {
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
	if g, ok := v.(guard); ok {
		return g.guardsNil()
	}
	rv := reflect.ValueOf(v)
	return v == nil || (rv.Kind() == reflect.Pointer || rv.Kind() == reflect.Func || rv.Kind() == reflect.Map) && rv.IsNil()
}

// A Registration is a view's or a trigger's place on a store.
type Registration struct {
	viewConfig
	view      StoreView
	lock      *lock.Lock // the one that the view takes, if that is known
	list      *subscribers
	isTrigger bool
	isFeed    bool
	number    uint64 // in order of registration
	picks     []pick // of the commit being delivered, if there are filters; the writer's
	detached  atomic.Bool
	err       atomic.Pointer[error]
}

// A ViewOption configures a [Registration].
type ViewOption func(*viewConfig) error

type viewConfig struct {
	name     string
	filters  []query.Query // a row must match all
	noReplay bool
	start    func(Reader)
}

// Named gives the callback a name for error messages. The default is its type.
func Named(name string) ViewOption {
	return func(c *viewConfig) error {
		c.name = name
		return nil
	}
}

// Matching passes on only the events whose rows match q, and skips a commit
// that has none. Given more than once, a row must match every query.
func Matching(q Query) ViewOption {
	filter := q.filter()
	return func(c *viewConfig) error {
		switch {
		case filter.PicksAll():
		case c.filters == nil:
			c.filters = []query.Query{filter}
		default:
			// The search for an event's recipients goes by the first alone.
			c.filters = append(c.filters, c.filters[0], filter)
			c.filters[0] = query.Narrowed(c.filters[0], filter)
		}
		return q.check()
	}
}

// WithoutReplay registers a view without giving it the rows that are already there.
// Instead start, unless it is nil, reads the store exactly as the view's first commit
// will find it. That suits a view that needs only a few of the rows, such as the latest.
//
// start is a callback: writes wait for it, and one from it gets [ErrReentrantWrite]. If
// it panics, so does [Store.RegisterView], and the view is not registered. A trigger has
// no replay, so there the option gets [ErrInvalidArgument].
func WithoutReplay(start func(Reader)) ViewOption {
	return func(c *viewConfig) error {
		c.noReplay, c.start = true, start
		return nil
	}
}

// newRegistration returns a registration that lacks only its view.
func (s *Store) newRegistration(callback any, opts []ViewOption) (*Registration, error) {
	reg := &Registration{viewConfig: viewConfig{name: fmt.Sprintf("%T", callback)}, list: &s.subscribers}
	return reg, applyOptions(&reg.viewConfig, opts)
}

// subscribe adds a registration, and brings its view up to date before any further commit.
func (s *Store) subscribe(reg *Registration) (*Registration, error) {
	err := s.hold(func() error {
		if !reg.noReplay && reg.lock != nil && !lock.Await([]*lock.Lock{reg.lock}) {
			return s.wouldDeadlock()
		}
		s.subscribers.add(reg)
		started := false
		defer func() {
			if !started {
				reg.Unregister()
			}
		}()
		switch {
		case !reg.noReplay:
			s.replay(reg)
		case reg.start != nil:
			reg.start(s)
		}
		reg.start, started = nil, true
		return nil
	})
	if err != nil {
		return nil, err
	}
	return reg, nil
}

// Unregister stops the callback from being called. It is safe anywhere, in a
// callback too, and more than once. A call already under way may finish.
func (r *Registration) Unregister() {
	if !r.detached.Swap(true) {
		r.list.remove(r)
	}
}

// Err returns why the store detached the callback, wrapping [ErrViewPanic] and
// with the stack, or nil if it has not.
func (r *Registration) Err() error {
	if err := r.err.Load(); err != nil {
		return *err
	}
	return nil
}

func matchesAll(filters []query.Query, r *record.Record) bool {
	for i := range filters {
		if !filters[i].Matches(r) {
			return false
		}
	}
	return true
}
