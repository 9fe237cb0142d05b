package live_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

var wall = rowstore.TimestampTimeline("wall")

func (f *fixture) timeOf(clock *live.Clock) (now int64) {
	f.t.Helper()
	f.read(func(tx live.Tx) { now = clock.Time(tx) })
	return now
}

func TestReachedRunsAFunctionAgainOnlyWhenItsAnswerFlips(t *testing.T) {
	f := newFixture(t)
	clock := live.NewClock(f.g, tick.At(-1))
	var ran []int
	due := live.Derive(f.sizes, func(tx live.Tx, _ path, n int) (int, bool) {
		ran = append(ran, n)
		return n, clock.Reached(tx, int64(10*n))
	})
	f.start().setMany(100)
	generation := f.store.Generation()
	for _, step := range []struct {
		time int64
		ran  []int
	}{{0, []int{0}}, {9, nil}, {9, nil}, {30, []int{1, 2, 3}}, {29, []int{3}}, {20, nil}, {9, []int{1, 2}}} {
		ran = nil
		require.NoError(t, clock.Set(step.time))
		require.ElementsMatch(t, step.ran, ran, "at %d", step.time)
		require.Len(t, contents(f, due), int(step.time/10+1))
	}
	require.Equal(t, generation, f.store.Generation(), "the store knows nothing of a clock")
}

func TestSetIsRefusedWhereItWouldDeadlock(t *testing.T) {
	var clock *live.Clock
	errs := map[string]error{}
	f := newFixture(t, rowstore.WithRule(func(rowstore.Reader, []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
		errs["a rule"] = clock.Set(1)
		return nil, nil
	}))
	clock = live.NewClock(f.g, tick.At(0))
	hooked["Map"](f.sizes, func() { errs["a table's function"] = clock.Set(1) })
	f.start()
	must(f.store.RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { errs["a view"] = clock.Set(1) })))
	f.set("a", 1)
	f.read(func(live.Tx) { errs["Read"] = clock.Set(1) })
	require.NoError(t, f.store.Hold(func(rowstore.Reader) { errs["Hold"] = clock.Set(1) }))
	require.Len(t, errs, 5)
	for where, err := range errs {
		require.ErrorIs(t, err, rowstore.ErrReentrantWrite, "in %s", where)
	}
	require.Zero(t, f.timeOf(clock))
}

func TestSetWaitsForAnUpdate(t *testing.T) {
	f, result := newFixture(t), make(chan error)
	clock := live.NewClock(f.g, tick.At(0))
	f.start()
	must(f.store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
		require.ErrorIs(t, clock.Set(1), rowstore.ErrReentrantWrite)
		go func() { result <- clock.Set(2) }()
		awaitGoroutineIn("Store).Hold")
		require.Zero(t, f.timeOf(clock))
		return nil, nil
	}))
	require.NoError(t, <-result)
	require.EqualValues(t, 2, f.timeOf(clock))
}

func TestSetOnAStoppedGraphGetsWhatReadWould(t *testing.T) {
	f := newFixture(t)
	clock := live.NewClock(f.g, tick.At(0))
	live.Derive(f.sizes, func(tx live.Tx, _ path, n int) (int, bool) { return n / int(clock.Time(tx)-1), true })
	f.start().set("a", 1)
	for _, time := range []int64{1, 1, 2} {
		err := clock.Set(time)
		require.ErrorIs(t, err, rowstore.ErrViewPanic)
		require.ErrorContains(t, err, "key a")
	}
	f.set("b", 1)
	f.g.Close()
	require.ErrorIs(t, clock.Set(3), rowstore.ErrClosed)
}

func TestRunFollowsTheWallClockUntilItIsStopped(t *testing.T) {
	for want, stop := range map[error]func(*fixture, context.CancelFunc){
		context.Canceled:      func(_ *fixture, cancel context.CancelFunc) { cancel() },
		rowstore.ErrClosed:    func(f *fixture, _ context.CancelFunc) { f.g.Close() },
		rowstore.ErrViewPanic: func(f *fixture, _ context.CancelFunc) { f.set("a", 1) },
	} {
		synctest.Test(t, func(t *testing.T) {
			f, result := newFixture(t), make(chan error)
			clock := live.NewClock(f.g, wall.At(0))
			hooked["Map"](f.sizes, func() { panic("boom") })
			f.start()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			began := time.Now()
			go func() { result <- clock.Run(ctx, time.Minute) }()
			synctest.Wait()
			require.Equal(t, began.UnixNano(), f.timeOf(clock))

			time.Sleep(150 * time.Second)
			require.Equal(t, began.Add(2*time.Minute).UnixNano(), f.timeOf(clock))
			stop(f, cancel)
			require.ErrorIs(t, <-result, want)
			require.Equal(t, 150*time.Second, time.Since(began), "it does not wait for a tick")
		})
	}
}

func TestRunNeedsATimestampTimelineAndAPositiveTick(t *testing.T) {
	g := newFixture(t).g
	for _, tl := range []rowstore.Timeline{tick, rowstore.DurationTimeline("uptime"), {}} {
		require.ErrorIs(t, live.NewClock(g, tl.At(0)).Run(ended, time.Second), rowstore.ErrInvalidArgument)
	}
	for _, d := range []time.Duration{0, -1} {
		require.ErrorIs(t, live.NewClock(g, wall.At(0)).Run(ended, d), rowstore.ErrInvalidArgument)
	}
}
