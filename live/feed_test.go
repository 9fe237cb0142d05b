package live_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
	"github.com/rowstore-go/rowstore/live"
)

type nextResult struct {
	changes []change
	err     error
}

// nextAside calls Next on another goroutine of a synctest bubble, and lets it block.
func nextAside(t *testing.T, feed *live.Feed[path, int]) <-chan nextResult {
	result := make(chan nextResult, 1)
	go func() {
		changes, err := feed.Next(t.Context())
		result <- nextResult{changes, err}
	}()
	synctest.Wait()
	return result
}

func TestTheFirstNextGivesEveryEntryEvenIfThereAreNone(t *testing.T) {
	f := newFixture(t)
	early, late := f.sizes.Feed(), f.sizes.Feed()
	_, err := early.Next(t.Context())
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument, "before Start")

	f.start()
	require.Empty(t, must(early.Next(t.Context())))

	f.setMany(2)
	f.set("e/0", 5)
	want := []change{{Key: "e/0", New: 5, Has: true}, {Key: "e/1", New: 1, Has: true}}
	require.Equal(t, want, poll(t, late))
	require.Equal(t, want, poll(t, early))
}

func TestNextGivesEachKeysNetChange(t *testing.T) {
	f := newFixture(t).start()
	f.write(sized("changed", 0, 1), sized("gone", 0, 1), sized("restored", 0, 1), sized("back", 0, 1))
	feed := following(t, f.sizes)
	f.write(sized("changed", 1, 2), sized("gone", 1, 2), sized("restored", 1, 2), cleared("back", 1), sized("new", 1, 1), sized("passing", 1, 1))
	f.write(sized("changed", 2, 3), cleared("gone", 2), sized("restored", 2, 1), sized("back", 2, 1), sized("new", 2, 2), cleared("passing", 2))
	require.Equal(t, []change{
		{Key: "changed", Old: 1, New: 3, Had: true, Has: true},
		{Key: "gone", Old: 1, Had: true},
		{Key: "new", New: 2, Has: true},
	}, poll(t, feed))
}

func TestNextWaitsForARealChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t).start()
		f.set("a", 1)
		feed := following(t, f.sizes)
		f.set("a", 2)
		f.set("a", 1)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := feed.Next(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		result := nextAside(t, feed)
		require.Empty(t, result)
		f.set("a", 3)
		require.Equal(t, nextResult{changes: []change{{Key: "a", Old: 1, New: 3, Had: true, Has: true}}}, <-result)
	})
}

func TestCloseEndsEveryNext(t *testing.T) {
	for _, whole := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t).start()
			feed, behind, unread := following(t, f.sizes), following(t, f.sizes), f.sizes.Feed()
			f.set("a", 1)
			poll(t, feed)
			first, second := nextAside(t, feed), nextAside(t, feed)
			if whole {
				f.g.Close()
			} else {
				for _, each := range []*live.Feed[path, int]{feed, feed, behind, unread} {
					each.Close()
				}
			}
			for _, result := range []<-chan nextResult{first, second, nextAside(t, behind), nextAside(t, unread)} {
				require.ErrorIs(t, (<-result).err, rowstore.ErrClosed)
			}
		})
	}
}

func TestClosingAFeedLeavesTheOthers(t *testing.T) {
	f := newFixture(t).start()
	first, second := following(t, f.sizes), following(t, f.sizes)
	first.Close()
	f.set("a", 1)
	require.Len(t, poll(t, second), 1)
}

func TestWorkersThatShareAFeedGetEachChangeOnce(t *testing.T) {
	const keys = 500
	f := newFixture(t).start()
	f.setMany(keys / 2)
	feed, got := f.sizes.Feed(), make(chan path, 2*keys)
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for changes, err := feed.Next(t.Context()); err == nil; changes, err = feed.Next(t.Context()) {
				for _, c := range changes {
					got <- c.Key
				}
			}
		})
	}
	for i := keys / 2; i < keys; i++ {
		f.set(numbered(i), i)
	}
	seen := map[path]bool{}
	for range keys {
		seen[<-got] = true
	}
	feed.Close()
	workers.Wait()
	require.Len(t, seen, keys)
	require.Empty(t, got)
}

func TestAGroupsFeedHearsOnlyOfItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		even := live.Group(f.sizes, parity).Feed(0)
		f.start().write(sized("a", 0, 2), sized("b", 0, 1))
		require.Equal(t, []change{{Key: "a", New: 2, Has: true}}, poll(t, even))

		result := nextAside(t, even)
		f.set("b", 3)
		synctest.Wait()
		require.Empty(t, result)
		f.set("a", 5)
		require.Equal(t, nextResult{changes: []change{{Key: "a", Old: 2, Had: true}}}, <-result)
	})
}

func TestAFeedsValuesCanBeEditedAndWrittenBack(t *testing.T) {
	type job struct {
		Labels map[string]string
		Steps  []*[]byte
	}
	queued := func() job { return job{map[string]string{"state": "queued"}, []*[]byte{{1}}} }
	f, c := newFixture(t), rowstore.NewComponent[job]("job")
	jobs := live.Current(f.g, "", c, tick)
	states := live.Fold(jobs, func(_ path, j job) string { return j.Labels["state"] }, func(n int, _ job, delta int) int { return n + delta })
	feeds := []*live.Feed[path, job]{jobs.Feed(), jobs.Feed(), live.Group(jobs, func(path, job) []int { return []int{0} }).Feed(0)}
	f.start()
	for i := range 2 { // the first Next, and a later one
		key := numbered(i)
		f.write(rowstore.NewRow(key, nil, c.Cell(queued())))
		var edited job
		for _, feed := range feeds {
			changes := poll(t, feed)
			edited = changes[len(changes)-1].New
			require.Equal(t, queued(), edited)
			edited.Labels["state"], (*edited.Steps[0])[0] = "done", 2
		}
		require.Equal(t, queued(), contents(f, jobs)[key])
		f.write(rowstore.NewRow(key, nil, c.Cell(edited)))
		require.Equal(t, map[string]int{"done": i + 1}, contents(f, states))
	}

	for _, feed := range feeds {
		old := poll(t, feed)[0].Old
		require.Equal(t, queued(), old)
		clear(old.Labels)
	}
}

func TestAFeedThatNothingCanReachIsClosed(t *testing.T) {
	f := newFixture(t)
	groups := live.Group(f.sizes, parity)
	kept := following(t, f.start().sizes)
	before := alloctest.Heap()
	var dropped []*live.Feed[path, int]
	for range 50 {
		dropped = append(dropped, following(t, f.sizes), groups.Feed(0))
		poll(t, dropped[len(dropped)-1])
	}
	f.setMany(2000)
	held := alloctest.Heap() - before
	runtime.KeepAlive(dropped)
	require.Eventually(t, func() bool { return alloctest.Heap()-before < held/4 }, 10*time.Second, time.Millisecond)
	require.Len(t, poll(t, kept), 2000)
}
