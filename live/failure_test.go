package live_test

import (
	"errors"
	"math"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func requireStopped(t *testing.T, g *live.Graph, table *table, sentinel error, message string) {
	t.Helper()
	_, fromFeed := table.Feed().Next(t.Context())
	fromRead := g.Read(func(live.Tx) { t.Error("Read called its function") })
	for _, err := range []error{g.Err(), fromRead, fromFeed} {
		require.ErrorIs(t, err, sentinel)
		require.ErrorContains(t, err, message)
	}
}

// hooked has a way to declare a table for each function that a user gives, which
// calls hook first.
var hooked = map[string]func(in *table, hook func()){
	"Map": func(in *table, hook func()) {
		live.Map(in, func(path, int) (int, bool) { hook(); return 0, true })
	},
	"Join/on": func(in *table, hook func()) {
		live.Join(in, in, func(path, int) path { hook(); return "" }, add)
	},
	"Join/f": func(in *table, hook func()) {
		live.Join(in, in, itself, func(path, int, int, bool) (int, bool) { hook(); return 0, true })
	},
	"Fold/by": func(in *table, hook func()) {
		live.Fold(in, func(path, int) int { hook(); return 0 }, sum)
	},
	"Fold/f": func(in *table, hook func()) {
		live.Fold(in, together, func(int, int, int) int { hook(); return 0 })
	},
	"Derive": func(in *table, hook func()) {
		live.Derive(in, func(tx live.Tx, key path, _ int) (int, bool) { hook(); return in.Get(tx, key) })
	},
	"Expand": func(in *table, hook func()) {
		live.Expand(in, func(_ live.Tx, _ path, n int, emit func(int, int)) { emit(n, n); hook() })
	},
	"Reduce/by": func(in *table, hook func()) {
		live.Reduce(in, func(path, int) int { hook(); return 0 }, value, greater)
	},
	"Reduce/one": func(in *table, hook func()) {
		live.Reduce(in, itself, func(path, int) int { hook(); return 0 }, greater)
	},
	"Reduce/merge": func(in *table, hook func()) {
		live.Reduce(in, together, value, func(int, int) int { hook(); return 0 })
	},
	"SortEach/by": func(in *table, hook func()) {
		live.SortEach(in, func(_ path, n int) int { hook(); return n }, byValue)
	},
	"SortEach/compare": func(in *table, hook func()) {
		live.SortEach(in, together, func(a, b entry) int { hook(); return byValue(a, b) })
	},
	"Group": func(in *table, hook func()) {
		live.Group(in, func(path, int) []int { hook(); return nil })
	},
	"Sort": func(in *table, hook func()) {
		live.Sort(in, func(a, b entry) int { hook(); return byValue(a, b) })
	},
}

// aside runs f on a goroutine that it is free to exit.
func aside(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

func TestAFunctionThatFailsStopsTheGraphAndNotTheStore(t *testing.T) {
	for name, declare := range hooked {
		for message, hook := range map[string]func(){"panicked: boom": func() { panic("boom") }, "exited its goroutine": runtime.Goexit} {
			t.Run(name+"/"+message+"/in Start", func(t *testing.T) {
				f := newFixture(t)
				declare(f.sizes, hook)
				f.setMany(2)
				aside(func() { require.ErrorIs(t, f.g.Start(), rowstore.ErrViewPanic) })
				f.set("later", 1)
				requireStopped(t, f.g, f.sizes, rowstore.ErrViewPanic, message)
			})
			t.Run(name+"/"+message+"/in a write", func(t *testing.T) {
				f := newFixture(t)
				declare(f.sizes, hook)
				feed := following(t, f.start().sizes)
				aside(func() { f.setMany(2) })
				f.set("later", 1)
				require.Equal(t, 3, f.store.Len())
				requireStopped(t, f.g, f.sizes, rowstore.ErrViewPanic, message)
				changes, err := feed.Next(t.Context())
				require.ErrorIs(t, err, rowstore.ErrViewPanic)
				require.Empty(t, changes, "a feed hears nothing of a commit that is half done")
			})
		}
	}
}

func TestAFailureNamesTheTableAndKeepsItsCause(t *testing.T) {
	f, cause := newFixture(t), errors.New("boom")
	hooked["Fold/f"](f.sizes, func() { panic(cause) })
	f.start().set("a", 1)
	require.ErrorIs(t, f.g.Err(), cause)
	require.Regexp(t, `(?s)^live: Fold at failure_test.go:\d+ panicked: boom.*TestAFailureNamesTheTable`, f.g.Err().Error())

	f.g.Close()
	requireStopped(t, f.g, f.sizes, cause, "boom")
	require.ErrorIs(t, f.g.Read(func(live.Tx) {}), rowstore.ErrClosed)
}

func TestTheErrorHandlerHearsWhichTableAndKeyStoppedTheGraph(t *testing.T) {
	for name, declare := range hooked {
		t.Run(name, func(t *testing.T) {
			var heard []error
			f, divisor := newFixture(t, rowstore.WithErrorHandler(func(err error) { heard = append(heard, err) })), 1
			declare(f.sizes, func() { _ = 1 / divisor })
			f.start().setMany(2)
			divisor = 0
			f.set("culprit", 5)
			f.set("later", 5)
			require.Len(t, heard, 1)
			require.ErrorIs(t, heard[0], rowstore.ErrViewPanic)
			require.ErrorContains(t, heard[0], "divide by zero")
			require.ErrorContains(t, heard[0], f.g.Tables()[1].Name)
			require.ErrorContains(t, heard[0], "key culprit")
		})
	}
}

func TestAFailureWakesAFeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		hooked["Map"](f.sizes, func() { panic("boom") })
		result := nextAside(t, following(t, f.start().sizes))
		f.set("a", 1)
		require.ErrorIs(t, (<-result).err, rowstore.ErrViewPanic)
	})
}

func TestAReaderThatWaitedForAFailingCommitSeesNoTables(t *testing.T) {
	f, result := newFixture(t), make(chan error)
	hooked["Map"](f.sizes, func() {
		go func() { result <- f.g.Read(func(live.Tx) {}) }()
		awaitGoroutineIn("Lock).RLock")
		panic("boom")
	})
	f.start().set("a", 1)
	require.ErrorIs(t, <-result, rowstore.ErrViewPanic)
}

func TestANaNKeyStopsTheGraph(t *testing.T) {
	type point struct{ x, y float64 }
	nan := func(path, int) point { return point{1, math.NaN()} }
	for name, declare := range map[string]func(*table){
		"Fold":     func(in *table) { live.Fold(in, nan, sum) },
		"Group":    func(in *table) { live.Group(in, func(path, int) []any { return []any{1, math.NaN()} }) },
		"Reduce":   func(in *table) { live.Reduce(in, nan, value, greater) },
		"SortEach": func(in *table) { live.SortEach(in, nan, byValue) },
		"Expand": func(in *table) {
			live.Expand(in, func(_ live.Tx, key path, n int, emit func(point, int)) { emit(nan(key, n), n) })
		},
		"Join": func(in *table) { live.Join(in, live.Fold(in, func(path, int) point { return point{} }, sum), nan, add) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			declare(f.sizes)
			f.start().set("a", 1)
			requireStopped(t, f.g, f.sizes, rowstore.ErrInvalidArgument, "does not equal itself")
		})
	}
}
