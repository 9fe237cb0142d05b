package viewtest

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/rowstore-go/rowstore"
)

// A Config describes a view of type V, whose state can be read as an S. State
// is required, and so is one of New and NewOn.
type Config[V rowstore.StoreView, S any] struct {
	// New returns an empty view that shares nothing with earlier ones.
	New func() V

	// NewOn is New for a view that reads its store in its callback. It gets the
	// stores that will feed the view, as many as [Config.Stores] says and all empty.
	// It must not register the view, and the view must not write to them.
	//
	// Whenever the view hears a commit, its store reads exactly as of that commit.
	// A fresh view gets stores of its own, which only ever hold the live rows.
	NewOn func(stores []*rowstore.Store) V

	// State returns what is to be compared, which may be the view's own maps
	// and need not be a copy. It is called after every step.
	//
	// States are compared deeply, unexported fields included, as by
	// [reflect.DeepEqual], except that NaN equals NaN, even as a key; a nil map
	// or slice equals an empty one; times are compared as instants and rows by
	// content; and functions and channels only by whether they are nil.
	State func(view V) S

	// Recount works out the right state from the live rows, which come store by
	// store, in id order. If it is nil, the right state is that of a new view
	// that has been given those rows as ordinary additions.
	Recount func(live iter.Seq2[rowstore.StoreID, rowstore.Row]) S

	// Rows are the rows to draw from; each is inserted any number of times,
	// under other ids. They must be able to share a store.
	//
	// If Rows is nil, rows are made up: static and timed, on nested entities,
	// with tied and extreme times on the sequence timeline "frame" and the
	// timestamp timeline "clock", and with the components "value" (float64, NaN
	// and infinities included), "count" (int64) and "label" (string), whose
	// cells hold one value, several or none.
	Rows []rowstore.Row

	// Stores is how many stores feed the view; the default is 1. They use the
	// same row ids, so the view must know a row by StoreID and RowID together.
	Stores int

	// Seed is the seed of the first sequence. Each later one takes the next.
	Seed uint64

	// Runs is the number of sequences, each with a new view; the default is 20.
	Runs int

	// Steps is the number of random writes in a sequence; the default is 40.
	Steps int
}

func (c *Config[V, S]) setDefaults() {
	c.Stores = cmp.Or(c.Stores, 1)
	c.Runs = cmp.Or(c.Runs, 20)
	c.Steps = cmp.Or(c.Steps, 40)
}

func (c *Config[V, S]) validate() error {
	var problem string
	switch {
	case c.New == nil && c.NewOn == nil:
		problem = "Config.New is nil, and so is Config.NewOn"
	case c.New != nil && c.NewOn != nil:
		problem = "Config.New and Config.NewOn are both set"
	case c.State == nil:
		problem = "Config.State is nil"
	case c.Stores < 0:
		problem = "Config.Stores is negative"
	case c.Runs < 0:
		problem = "Config.Runs is negative"
	case c.Steps < 0:
		problem = "Config.Steps is negative"
	case c.Rows != nil && len(c.Rows) == 0:
		problem = "Config.Rows is empty; leave it nil for made-up rows"
	default:
		problem = c.checkNew()
	}
	if problem != "" {
		return fmt.Errorf("%w: %s", rowstore.ErrInvalidArgument, problem)
	}
	return checkRows(c.Rows)
}

// constructor names the function that makes views.
func (c *Config[V, S]) constructor() string {
	if c.NewOn != nil {
		return "Config.NewOn"
	}
	return "Config.New"
}

// newView returns an empty view, and empty stores to feed it.
func (c *Config[V, S]) newView() (V, []*rowstore.Store) {
	stores := make([]*rowstore.Store, max(c.Stores, 1))
	for i := range stores {
		stores[i], _ = rowstore.New(rowstore.WithID(storeID(i))) // only a bad option fails
	}
	if c.NewOn != nil {
		return c.NewOn(slices.Clone(stores)), stores
	}
	return c.New(), stores
}

// checkNew returns what is wrong with the constructor, or "". A view compared
// with itself could pass whatever it did.
func (c *Config[V, S]) checkNew() (problem string) {
	defer func() {
		if r := recover(); r != nil {
			problem = fmt.Sprintf("%s panicked: %v%s", c.constructor(), r, panicSite())
		}
	}()
	first, _ := c.newView()
	second, _ := c.newView()
	a, b := reflect.ValueOf(first), reflect.ValueOf(second)
	// Pointers to values of no size may be equal without being shared.
	hasIdentity := a.Kind() == reflect.Map || a.Kind() == reflect.Pointer && a.Type().Elem().Size() > 0
	switch {
	case !a.IsValid() || !b.IsValid() || hasIdentity && a.IsNil():
		return c.constructor() + " returned nil"
	case hasIdentity && a.Type() == b.Type() && a.UnsafePointer() == b.UnsafePointer():
		return c.constructor() + " returned the same view twice"
	}
	return ""
}

// checkRows makes sure that any mix of the rows can be live at once.
func checkRows(rows []rowstore.Row) error {
	store, err := rowstore.New()
	if err != nil {
		return err
	}
	for i, row := range rows {
		err := row.Err()
		if err == nil {
			_, err = store.Insert(withID(row, rowstore.RowIDFrom(0, uint64(i)+1)))
		}
		if err != nil {
			return fmt.Errorf("Config.Rows[%d]: %w", i, err)
		}
	}
	return nil
}

func withID(row rowstore.Row, id rowstore.RowID) rowstore.Row {
	return rowstore.NewRowWithID(id, row.Entity(), slices.Collect(row.Stamps()), slices.Collect(row.Cells())...)
}
