package journal

import (
	"fmt"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// An appender is the store's Journal. It passes a commit to the writer once the
// directory and the disk have room for it.
type appender struct {
	dir         *directory
	budget      *budget
	writer      *writer
	checkpoints *checkpointer
	backlog     *savedBacklog
	openedAt    rowstore.EventID
}

// KeepBacklog implements [wire.BacklogKeeper].
func (a *appender) KeepBacklog(b wire.Backlog) { a.backlog.restore(b) }

// Append implements [rowstore.Journal].
func (a *appender) Append(c rowstore.Commit) error { return a.AppendAll([]rowstore.Commit{c}) }

// AppendAll stores commits with one sync.
func (a *appender) AppendAll(commits []rowstore.Commit) error {
	b := &batch{commits: make([][]byte, len(commits)), shown: commits[0].LastEventID()}
	for i, c := range commits {
		data, err := c.MarshalBinary()
		if err != nil {
			return err
		}
		added, removed := c.Counts()
		b.commits[i], b.bytes, b.last = data, b.bytes+loggedBytes(data), c.LastEventID()
		b.added, b.removed = b.added+added, b.removed+removed
	}
	err := a.reserveRoom(b)
	if err == nil {
		err = a.writer.append(b)
	}
	if err != nil {
		return fmt.Errorf("writing to %q: %w", a.dir.path, err)
	}
	return nil
}

// reserveRoom has the reserve promise room for a batch. It must hold none of
// the writer's locks, which the checkpoints that it waits for need.
func (a *appender) reserveRoom(b *batch) error {
	at, err := a.writer.next()
	if err != nil {
		return err
	}
	a.budget.pace(at.bytes)
	keep := func() int64 { return a.budget.needsAt(at.bytes).adding(int64(b.added), b.bytes).whileOpen() }
	err = a.dir.reserve.promise(b.bytes, keep)
	if err != nil && a.backlog.giveUp(err) {
		err = a.dir.reserve.promise(b.bytes, keep)
	}
	if err != nil {
		return a.reserveOnFullDisk(b, at)
	}
	return nil
}

// reserveOnFullDisk spends the reserve on commits that lead out of the trouble, but
// never so much of it that no way out is left.
func (a *appender) reserveOnFullDisk(b *batch, at position) error {
	reserve, size, events, onlyRemoves := a.dir.reserve, b.bytes, int64(b.added+b.removed), b.added == 0
	if onlyRemoves {
		err := reserve.promise(size, func() int64 { return a.budget.needsAt(at.bytes).toSave() })
		if err == nil {
			a.budget.wantCheckpointAt(at.bytes + 1) // to return the rows' space
			return nil
		}
	}

	// A checkpoint drops the logs, and the rows that have gone.
	if err := a.writer.flush(); err != nil {
		return err
	}
	a.budget.wantCheckpointAt(at.bytes)
	a.checkpoints.waitUntilIdle()

	now := a.budget.needsAt(at.bytes)
	a.backlog.giveUp(errDiskIsFull) // one may have been under way
	keep := now.adding(events, size).whileOpen()
	switch {
	case onlyRemoves && 2*events >= now.rows:
		keep = 0 // there can be few of these, and the reserve is there for them
	case onlyRemoves:
		keep = min(now.toSave(), now.removing(events).toEmpty())
	case at.event == a.openedAt:
		// Retention runs only after a write, and this run's may remove a great deal.
		keep = now.adding(events, size).toEmpty()
	}
	err := reserve.promise(size, func() int64 { return keep })
	if err != nil || onlyRemoves {
		// This removal, or the one that answers this error, should return its rows' space.
		a.budget.wantCheckpointAt(at.bytes + 1)
	}
	if err != nil {
		return fmt.Errorf("the disk has no room for this commit and the next checkpoint; free some, or remove more rows in one commit: %w", err)
	}
	return nil
}
