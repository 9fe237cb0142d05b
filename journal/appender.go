package journal

import (
	"fmt"

	"github.com/rowstore-go/rowstore"
)

// An appender is the store's Journal. It passes a commit to the writer once the
// directory and the disk have room for it.
type appender struct {
	dir         *directory
	budget      *budget
	writer      *writer
	checkpoints *checkpointer
	openedAt    rowstore.EventID
}

// Append implements [rowstore.Journal].
func (a *appender) Append(c rowstore.Commit) error {
	data, err := c.MarshalBinary()
	if err != nil {
		return err
	}
	err = a.reserveRoom(c, loggedBytes(data))
	if err == nil {
		err = a.writer.append(data, c.LastEventID())
	}
	if err != nil {
		return fmt.Errorf("writing to %q: %w", a.dir.path, err)
	}
	return nil
}

// reserveRoom has the reserve promise room for a commit of a size. It must hold none of
// the writer's locks, which the checkpoints that it waits for need.
func (a *appender) reserveRoom(c rowstore.Commit, size int64) error {
	at, err := a.writer.next()
	if err != nil {
		return err
	}
	a.budget.pace(at.bytes)
	events := int64(c.LastEventID()-c.FirstEventID()) + 1
	err = a.dir.reserve.promise(size, a.budget.needsAt(at.bytes).adding(events, size).whileOpen())
	if err != nil {
		return a.reserveOnFullDisk(c, size, at)
	}
	return nil
}

// reserveOnFullDisk spends the reserve on commits that lead out of the trouble, but
// never so much of it that no way out is left.
func (a *appender) reserveOnFullDisk(c rowstore.Commit, size int64, at position) error {
	added, removed := c.Counts()
	reserve, events, onlyRemoves := a.dir.reserve, int64(added+removed), added == 0
	if onlyRemoves {
		err := reserve.promise(size, a.budget.needsAt(at.bytes).toSave())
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
	err := reserve.promise(size, keep)
	if err != nil || onlyRemoves {
		// This removal, or the one that answers this error, should return its rows' space.
		a.budget.wantCheckpointAt(at.bytes + 1)
	}
	if err != nil {
		return fmt.Errorf("the disk has no room for this commit and the next checkpoint; free some, or remove more rows in one commit: %w", err)
	}
	return nil
}
