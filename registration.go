package rowstore

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A Registration is a view's or a trigger's place on a store.
type Registration struct {
	viewConfig
	view     StoreView
	list     *subscribers
	detached atomic.Bool
	err      atomic.Pointer[error]
}

// A ViewOption configures a [Registration].
type ViewOption func(*viewConfig) error

type viewConfig struct {
	name    string
	filters []Query // clean; a row must match all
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
	q = q.clean()
	return func(c *viewConfig) error {
		if !q.filtersNothing() {
			c.filters = append(c.filters, q)
		}
		return q.check()
	}
}

// newRegistration returns a registration that lacks only its view.
func (s *Store) newRegistration(callback any, opts []ViewOption) (*Registration, error) {
	reg := &Registration{viewConfig: viewConfig{name: fmt.Sprintf("%T", callback)}, list: &s.subscribers}
	return reg, applyOptions(&reg.viewConfig, opts)
}

// subscribe adds a registration, and calls catchUp before any further commit.
func (s *Store) subscribe(reg *Registration, catchUp func()) (*Registration, error) {
	if err := s.lock(); err != nil {
		return nil, err
	}
	defer s.unlock()
	s.subscribers.add(reg)
	catchUp()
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

// matching appends the events that pass the filters to dst.
func (c *viewConfig) matching(dst, events []StoreEvent) []StoreEvent {
next:
	for i := range events {
		for f := range c.filters {
			if !c.filters[f].matches(events[i].Row.rec) {
				continue next
			}
		}
		dst = append(dst, events[i])
	}
	return dst
}

// subscribers lists a store's registrations in order. The list is replaced and
// never modified, so that a commit reads it without a lock.
type subscribers struct {
	mu   sync.Mutex
	list atomic.Pointer[[]*Registration]
}

func (s *subscribers) all() []*Registration {
	if list := s.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (s *subscribers) add(r *Registration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list.Store(new(append(slices.Clip(s.all()), r)))
}

func (s *subscribers) remove(r *Registration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list.Store(new(slices.DeleteFunc(slices.Clone(s.all()), func(o *Registration) bool { return o == r })))
}
