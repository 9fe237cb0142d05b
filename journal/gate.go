package journal

import (
	"fmt"
	"slices"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// A gate is the store's Journal. It lets a commit through to the writer once the
// directory and the disk have room for it.
type gate struct {
	dir         *directory
	budget      *budget
	writer      *writer
	checkpoints *checkpointer
	openedAt    rowstore.EventID
}

// Append implements [rowstore.Journal].
func (g *gate) Append(c rowstore.Commit) error {
	data, err := c.MarshalBinary()
	if err != nil {
		return err
	}
	err = g.admit(data, int64(c.LastEventID()-c.FirstEventID())+1)
	if err == nil {
		err = g.writer.append(data, c.LastEventID())
	}
	if err != nil {
		return fmt.Errorf("writing to %q: %w", g.dir.path, err)
	}
	return nil
}

// admit has the reserve promise room for a commit. It must hold none of the writer's
// locks, which the checkpoints that it waits for need.
func (g *gate) admit(data []byte, events int64) error {
	at, err := g.writer.next()
	if err != nil {
		return err
	}
	g.budget.pace(at.bytes)
	size := loggedBytes(data)
	err = g.dir.reserve.promise(size, g.budget.needsAt(at.bytes).adding(events, size).whileOpen())
	if err != nil {
		return g.admitToFullDisk(data, events, at)
	}
	return nil
}

// admitToFullDisk spends the reserve on commits that lead out of the trouble, but
// never so much of it that no way out is left.
func (g *gate) admitToFullDisk(data []byte, events int64, at position) error {
	reserve, size, removes := g.dir.reserve, loggedBytes(data), onlyRemoves(data)
	if removes {
		err := reserve.promise(size, g.budget.needsAt(at.bytes).toSave())
		if err == nil {
			g.budget.wantCheckpointAt(at.bytes + 1) // to return the rows' space
			return nil
		}
	}

	// A checkpoint drops the logs, and the rows that have gone.
	if err := g.writer.flush(); err != nil {
		return err
	}
	g.budget.wantCheckpointAt(at.bytes)
	g.checkpoints.waitUntilIdle()

	now := g.budget.needsAt(at.bytes)
	keep := now.adding(events, size).whileOpen()
	switch {
	case removes && 2*events >= now.rows:
		keep = 0 // there can be few of these, and the reserve is there for them
	case removes:
		keep = min(now.toSave(), now.removing(events).toEmpty())
	case at.event == g.openedAt:
		// Retention runs only after a write, and this run's may remove a great deal.
		keep = now.adding(events, size).toEmpty()
	}
	err := reserve.promise(size, keep)
	if err != nil || removes {
		// This removal, or the one that answers this error, should return its rows' space.
		g.budget.wantCheckpointAt(at.bytes + 1)
	}
	if err != nil {
		return fmt.Errorf("the disk has no room for this commit and the next checkpoint; free some, or remove more rows in one commit: %w", err)
	}
	return nil
}

func onlyRemoves(commit []byte) bool {
	c, err := wire.DecodeCommit(commit)
	return err == nil && !slices.ContainsFunc(c.Changes, func(change wire.Change) bool { return change.Row != nil })
}
