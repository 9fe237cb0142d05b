package rowstore

import (
	"fmt"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Registration is a view's or a trigger's place on a store.
type Registration struct {
	viewConfig
	view     StoreView
	list     *subscribers
	number   uint64 // in order of registration
	picks    []pick // of the commit being delivered, if there are filters; the writer's
	detached atomic.Bool
	err      atomic.Pointer[error]
}

// A ViewOption configures a [Registration].
type ViewOption func(*viewConfig) error

type viewConfig struct {
	name    string
	filters []query.Query // a row must match all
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
			// The search for an event's audience goes by the first alone.
			c.filters = append(c.filters, c.filters[0], filter)
			c.filters[0] = query.Narrowed(c.filters[0], filter)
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

func matchesAll(filters []query.Query, r *record.Record) bool {
	for i := range filters {
		if !filters[i].Matches(r) {
			return false
		}
	}
	return true
}
