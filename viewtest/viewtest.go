// Package viewtest checks that a [rowstore.StoreView] stays right while rows
// come and go.
//
//	viewtest.Run(t, viewtest.Config[*counter, int]{
//		New:   func() *counter { return new(counter) },
//		State: func(c *counter) int { return c.rows },
//	})
//
// [Run] and [Check] drive a view through seeded random inserts, batches,
// deletions, GC and late registration, and last of all empty its stores. After
// each step they compare the view's state with a recount, or with that of a
// fresh view fed only the live rows. They also check that the view neither
// changes nor keeps the slice that it is passed. A failure gives the seed, and a
// sequence shrunk until no one step or row of it can be left out.
//
// For a view that reads its store in its callback, give [Config.NewOn].
//
// # Caveats
//
//   - Only what [Config.State] returns is compared. To catch a leak of empty
//     keys, return the view's own maps, or their sizes.
//   - The state must depend on the live rows alone. Leave out totals over all
//     history, sort what is kept in order of arrival, and round float sums.
//   - A fresh view shares any mistake in handling an addition. Only
//     [Config.Recount] catches those.
//   - Everything runs on the calling goroutine, so locking is not tested.
package viewtest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/rowstore-go/rowstore"
)

// Run is [Check] for a test, which it ends with t.Fatal if there is an error.
func Run[V rowstore.StoreView, S any](t testing.TB, cfg Config[V, S]) {
	t.Helper()
	if err := Check(cfg); err != nil {
		t.Fatal(err)
	}
}

// Check tests the view that cfg describes, and returns the first failure as an
// error for people to read. The same cfg gives the same result every time,
// provided that its functions do. A panic in the view, or in one of cfg's
// functions, is a failure.
//
// A bad cfg gets [rowstore.ErrInvalidArgument], and so does one under which the
// state never changes, since it tests nothing. A bad row among [Config.Rows]
// gets the error that a store would give.
//
// Each step costs a pass over the live rows and the state, so the whole costs
// O(Runs · Steps²) at worst.
func Check[V rowstore.StoreView, S any](cfg Config[V, S]) error {
	if err := cfg.validate(); err != nil {
		return fmt.Errorf("viewtest: %w", err)
	}
	cfg.setDefaults()

	changed := false
	for i := range cfg.Runs {
		seed := cfg.Seed + uint64(i)
		steps := generate(seed, cfg.Steps, cfg.Stores, cfg.Rows)
		out := play(cfg, steps, overwriteLent)
		if out.err != nil {
			return explain(cfg, seed, steps, out)
		}
		changed = changed || out.changed
	}
	if !changed {
		return fmt.Errorf("viewtest: %w: the state never changed, so nothing was tested; "+
			"give Config.Rows that the view reacts to, and have Config.State return what it holds", rowstore.ErrInvalidArgument)
	}
	return nil
}

// explain shrinks a sequence that failed, and describes what is left.
func explain[V rowstore.StoreView, S any](cfg Config[V, S], seed uint64, steps []step, out outcome) error {
	steps = shrink(steps[:out.played], func(shorter []step) bool {
		o := play(cfg, shorter, overwriteLent)
		if o.err != nil {
			out = o
		}
		return o.err != nil
	})
	err := out.err
	if play(cfg, steps, leaveLent).err == nil {
		err = errors.Join(errKeptSlice, err)
	}
	return fmt.Errorf("viewtest: seed %d: %w\nafter these steps:%s\nTo repeat it, set Config.Seed to %d",
		seed, err, describe(steps[:min(out.played, len(steps))], cfg.Stores), seed)
}
