package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// schedule is the control loop, which runs until ctx ends. Its work queue is a feed.
// The first batch is the whole table, so a loop that starts late needs no catching up,
// and a pod that did not fit enters the table when there is room, with no retry timer.
func (c *cluster) schedule(ctx context.Context) error {
	feed := c.placeable.Feed()
	defer feed.Close()
	poll, cancel := context.WithCancel(ctx)
	cancel()
	todo := map[path]Pod{}
	for ctx.Err() == nil {
		// Only the feed takes a pod off the list, and the loop waits only when the list is
		// empty. A feed gives net changes, so it would not mention a pod that was placed
		// and then became just as it was before.
		wait := ctx
		if len(todo) > 0 {
			wait = poll
		}
		changes, err := feed.Next(wait)
		if err != nil && !errors.Is(err, context.Canceled) {
			return err
		}
		apply(todo, changes)
		for _, name := range slices.Sorted(maps.Keys(todo)) {
			if err := c.place(name); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// watch is a node's own loop. It calls run with the node's pods whenever they change,
// and is never woken for another node's.
func (c *cluster) watch(ctx context.Context, node path, run func(map[path]Pod)) error {
	feed := c.byNode.Feed(node)
	defer feed.Close()
	pods := map[path]Pod{}
	for {
		changes, err := feed.Next(ctx)
		if err != nil {
			return err
		}
		apply(pods, changes)
		run(pods)
	}
}

func apply(pods map[path]Pod, changes []live.Change[path, Pod]) {
	for _, change := range changes {
		if change.Has {
			pods[change.Key] = change.New
		} else {
			delete(pods, change.Key)
		}
	}
}

// beat sends a node's heartbeats until ctx ends.
func (c *cluster) beat(ctx context.Context, node path) error {
	for ctx.Err() == nil {
		if _, err := c.store.Insert(rowstore.NewRow(node, rowstore.TimePoint{wall.AtTime(time.Now())}, heartbeat.Cell(true))); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(beatEvery):
		}
	}
	return ctx.Err()
}
