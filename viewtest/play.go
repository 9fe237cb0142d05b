package viewtest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/rowstore-go/rowstore"
)

var (
	errKeptSlice    = errors.New("the view keeps the slice that it is lent: it passes only if that slice is never reused")
	errChangedSlice = errors.New("the view changed the slice that it was lent")
	errWrote        = errors.New("the view wrote to its store, which refuses that from a callback")
)

// lending says what becomes of a slice once the view has returned from it.
type lending int

const (
	overwriteLent lending = iota
	leaveLent
)

// stale is what a view finds in a slice that it should not have kept.
var stale = rowstore.StoreEvent{
	StoreID:   "stale",
	StoreDiff: rowstore.Add(rowstore.NewRowWithID(rowstore.RowIDFrom(0, 1), "viewtest/stale", nil, rowstore.Clear("stale"))),
}

type outcome struct {
	err     error
	played  int  // steps begun, so the last of them is the one that failed
	changed bool // the state was at some point not that of an empty view
}

// A player holds one view and its stores. It passes events on after each write
// rather than from within it, so that it owns the slice and sees any panic. The
// stores have no trigger or retention, so they are still as of that commit.
type player[V rowstore.StoreView, S any] struct {
	cfg        Config[V, S]
	lending    lending
	view       V
	stores     []*rowstore.Store
	registered []bool
	calling    string // the user's function last entered, to blame for a panic
}

// play takes a new view through the steps, and stops at the first failure.
func play[V rowstore.StoreView, S any](cfg Config[V, S], steps []step, l lending) (out outcome) {
	p := player[V, S]{cfg: cfg, lending: l, registered: make([]bool, cfg.Stores), calling: cfg.constructor()}
	defer func() {
		if r := recover(); r != nil {
			out.err = fmt.Errorf("%s panicked: %v%s", p.calling, r, panicSite())
		}
	}()
	p.view, p.stores = cfg.newView()

	empty, err := p.compare()
	if err != nil {
		return outcome{err: err}
	}
	for _, s := range steps {
		out.played++
		if out.err = p.do(s); out.err != nil {
			break
		}
		if !p.registered[s.store] {
			continue
		}
		var state []string
		if state, out.err = p.compare(); out.err != nil {
			break
		}
		out.changed = out.changed || !slices.Equal(state, empty)
	}
	return out
}

func (p *player[V, S]) do(s step) error {
	if s.kind == register {
		p.registered[s.store] = true
		return p.replay(p.stores[s.store], s.chunk)
	}
	events, err := s.write(p.stores[s.store])
	if err != nil || len(events) == 0 || !p.registered[s.store] {
		return err
	}
	return p.lend(p.stores[s.store], events)
}

// replay cuts up the store's own replay, as a store with many rows would.
func (p *player[V, S]) replay(store *rowstore.Store, chunk int) error {
	var replayed []rowstore.StoreEvent
	reg, err := store.RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		replayed = append(replayed, events...)
	}))
	if err != nil {
		return err
	}
	reg.Unregister()
	for events := range slices.Chunk(replayed, chunk) {
		if err := p.lend(store, events); err != nil {
			return err
		}
	}
	return nil
}

func (p *player[V, S]) lend(from *rowstore.Store, events []rowstore.StoreEvent) error {
	lent, last := slices.Clip(slices.Clone(events)), from.LastEventID()
	p.calling = "the view"
	p.view.OnEvents(lent)
	if from.LastEventID() != last {
		return errWrote
	}
	if !slices.EqualFunc(lent, events, sameEvent) {
		return errChangedSlice
	}
	if p.lending == overwriteLent {
		for i := range lent {
			lent[i] = stale
		}
	}
	return nil
}

func sameEvent(a, b rowstore.StoreEvent) bool {
	return a.StoreID == b.StoreID && a.Generation == b.Generation && a.EventID == b.EventID && a.Kind == b.Kind && a.Row.Equal(b.Row)
}

// compare returns the view's flattened state, and an error if it is wrong.
func (p *player[V, S]) compare() ([]string, error) {
	p.calling = "Config.State"
	got := flatten(p.cfg.State(p.view))
	source, state, err := p.expected()
	if err != nil {
		return nil, err
	}
	if want := flatten(state); !slices.Equal(got, want) {
		return nil, fmt.Errorf("the view differs from %s%s", source, difference(got, want))
	}
	return got, nil
}

func (p *player[V, S]) expected() (source string, state S, err error) {
	if p.cfg.Recount != nil {
		p.calling = "Config.Recount"
		return "the recount", p.cfg.Recount(p.live), nil
	}
	// The fresh view gets the easiest history there is: no replay, no batch,
	// no deletion, and slices that it may keep.
	p.calling = p.cfg.constructor()
	fresh, stores := p.cfg.newView()
	p.calling = "a fresh view"
	for id, row := range p.live {
		i := slices.IndexFunc(stores, func(s *rowstore.Store) bool { return s.ID() == id })
		event, err := stores[i].Insert(row)
		if err != nil {
			return "", state, err
		}
		fresh.OnEvents([]rowstore.StoreEvent{event})
	}
	p.calling = "Config.State"
	return "a fresh view of the live rows", p.cfg.State(fresh), nil
}

// live yields the rows of the stores that the view is registered on.
func (p *player[V, S]) live(yield func(rowstore.StoreID, rowstore.Row) bool) {
	for i, store := range p.stores {
		if !p.registered[i] {
			continue
		}
		for row := range store.Rows(rowstore.Query{}) {
			if !yield(store.ID(), row) {
				return
			}
		}
	}
}

// panicSite, called by the deferred function that recovers, lists the frames
// from the panic up to this package. Unlike a stack dump it has no addresses,
// so it is the same in every run.
func panicSite() string {
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	var b strings.Builder
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if strings.Contains(f.Function, "/rowstore/viewtest.") {
			break
		}
		if !strings.HasPrefix(f.Function, "runtime.") {
			fmt.Fprintf(&b, "\n  in %s at %s:%d", f.Function, f.File, f.Line)
		}
	}
	return b.String()
}
