package viewtest_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/viewtest"
)

var (
	count = rowstore.NewComponent[int64]("count")
	now   = rowstore.SequenceTimeline("frame").At(math.MaxInt64)
)

// latest keeps each entity's latest count, which it asks its store for.
type latest struct {
	store  *rowstore.Store
	counts map[rowstore.EntityPath]int64
}

func newLatest(store *rowstore.Store) *latest {
	return &latest{store, map[rowstore.EntityPath]int64{}}
}

func (v *latest) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		entity := e.Row.Entity()
		delete(v.counts, entity)
		if n, ok := count.LatestAt(v.store, entity, now); ok {
			v.counts[entity] = n
		}
	}
}

func ExampleCheck_readingTheStore() {
	fmt.Println(viewtest.Check(viewtest.Config[*latest, map[rowstore.EntityPath]int64]{
		NewOn: func(stores []*rowstore.Store) *latest { return newLatest(stores[0]) },
		State: func(v *latest) map[rowstore.EntityPath]int64 { return v.counts },
	}))
	// Output: <nil>
}

// reading is a latest for each store, which hears of events through on.
type reading struct {
	byStore map[rowstore.StoreID]*latest
	on      func(*latest, events)
}

func (r *reading) OnEvents(es events) { r.on(r.byStore[es[0].StoreID], es) }

func readingConfig(on func(*latest, events)) viewtest.Config[*reading, map[rowstore.StoreID]any] {
	return viewtest.Config[*reading, map[rowstore.StoreID]any]{
		Stores: 2,
		NewOn: func(stores []*rowstore.Store) *reading {
			r := &reading{map[rowstore.StoreID]*latest{}, on}
			for _, store := range stores {
				r.byStore[store.ID()] = newLatest(store)
			}
			return r
		},
		State: func(r *reading) map[rowstore.StoreID]any {
			state := map[rowstore.StoreID]any{}
			for id, v := range r.byStore {
				state[id] = v.counts
			}
			return state
		},
	}
}

func TestAViewsStoreReadsAsOfTheCommitThatItHears(t *testing.T) {
	viewtest.Run(t, readingConfig(func(v *latest, es events) {
		last := es[len(es)-1]
		require.Equal(t, last.Generation, v.store.Generation())
		if !last.IsReplay() {
			require.Equal(t, last.EventID, v.store.LastEventID())
		}
		v.OnEvents(es)
	}))
}

func TestFaultsInAViewThatReadsItsStoreAreCaught(t *testing.T) {
	for want, on := range map[string]func(*latest, events){
		"differs from a fresh view": func(v *latest, es events) {
			if !isDeletion(es[0]) {
				v.OnEvents(es)
			}
		},
		"wrote to its store": func(v *latest, es events) {
			_, err := v.store.Delete(es[0].Row.ID())
			require.NoError(t, err)
		},
	} {
		require.ErrorContains(t, viewtest.Check(readingConfig(on)), want)
	}
}

func TestABadNewOnIsRefused(t *testing.T) {
	both, panics := readingConfig((*latest).OnEvents), readingConfig((*latest).OnEvents)
	both.New = func() *reading { return new(reading) }
	panics.NewOn = func([]*rowstore.Store) *reading { panic("boom") }
	for want, err := range map[string]error{"both set": viewtest.Check(both), "Config.NewOn panicked: boom": viewtest.Check(panics)} {
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.ErrorContains(t, err, want)
	}
}
