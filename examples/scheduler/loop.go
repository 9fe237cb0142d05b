package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rowstore-go/rowstore/live"
)

// retry is how long a pod that did not fit waits for its next try.
const retry = 35 * time.Millisecond

// schedule is the control loop, which runs until ctx ends. Its work queue is a feed.
// The first batch is the whole table, so a loop that starts late needs no catching
// up; and a pod that comes and goes while the loop is busy is no work at all.
func (c *cluster) schedule(ctx context.Context) error {
	feed := c.homeless.Feed()
	defer feed.Close()
	todo := map[path]bool{}
	for ctx.Err() == nil {
		changes, err := next(ctx, feed, len(todo) > 0)
		if err != nil {
			return err
		}
		// Only the feed takes a pod off the list. It gives net changes, so it would not
		// mention one that was placed and then became homeless just as before.
		for _, change := range changes {
			if change.Has {
				todo[change.Key] = true
			} else {
				delete(todo, change.Key)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(todo)) {
			if err := c.place(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// next waits for changes, but only until the next retry if there is work left over.
func next(ctx context.Context, feed *live.Feed[path, Pod], leftOver bool) ([]live.Change[path, Pod], error) {
	if leftOver {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, retry)
		defer cancel()
	}
	changes, err := feed.Next(ctx)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return nil, nil
	}
	return changes, err
}
