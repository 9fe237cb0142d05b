package rowstorenats

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowstore-go/rowstore"
)

// A follower turns a stream's messages into a store's commits.
type follower struct {
	tail
	replica    *rowstore.Replica
	leader     string     // whose claim was the last
	checkpoint checkpoint // the last announced
	logged     int64      // bytes of commits applied

	partial     []byte // the commit being put together
	part, parts int
}

// restore returns a follower that has every commit acknowledged before the call.
// The caller must stop it.
func restore(ctx context.Context, r *remote) (*follower, error) {
	tried, failure := uint64(0), error(nil)
	for {
		m, notice, err := r.lastCheckpoint(ctx)
		if err != nil {
			return nil, err
		}
		if failure != nil && notice == tried {
			return nil, failure
		}
		f := &follower{tail: newTail(r)}
		if notice == 0 {
			err = f.startEmpty(ctx)
		} else {
			err = f.startFrom(ctx, m, notice)
		}
		if err == nil {
			err = f.catchUp(ctx)
		}
		if err == nil {
			return f, nil
		}
		f.stop()
		if !errors.Is(err, rowstore.ErrLagged) {
			return nil, err
		}
		tried, failure = notice, err // a later checkpoint may have trimmed this one's messages
	}
}

func (f *follower) startEmpty(ctx context.Context) error {
	m, err := f.next(ctx)
	if err != nil {
		return err
	}
	if m.kind != kindClaim {
		return corrupt("the stream does not begin with a claim")
	}
	f.leader = m.leader
	f.replica, err = rowstore.NewReplica(rowstore.StoreID(m.body), f.store...)
	return err
}

func (f *follower) startFrom(ctx context.Context, m message, notice uint64) error {
	c, err := m.checkpoint(notice)
	if err != nil {
		return err
	}
	f.replica, err = f.load(ctx, c, notice, f.store...)
	if err != nil {
		return err
	}
	f.seq, f.leader, f.checkpoint = c.Sequence, m.leader, c
	return nil
}

func (f *follower) catchUp(ctx context.Context) error {
	state, err := f.state(ctx)
	if err != nil {
		return err
	}
	return f.readTo(ctx, state.LastSeq)
}

func (f *follower) readTo(ctx context.Context, seq uint64) error {
	for f.seq < seq {
		if err := f.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// step waits for one message and acts on it. Whatever interrupts a commit's parts
// shows that its leader died or gave up, so those parts are dropped.
func (f *follower) step(ctx context.Context) error {
	m, err := f.next(ctx)
	if err != nil {
		return err
	}
	if m.kind != kindCommit || m.part == 1 {
		f.partial, f.part, f.parts = nil, 0, m.parts
	}
	switch {
	case m.kind == kindClaim:
		if id := f.replica.Store().ID(); rowstore.StoreID(m.body) != id {
			return diverged("message %d claims store %q, not %q", f.seq, m.body, string(id))
		}
		f.leader = m.leader
		return nil
	case m.leader != f.leader:
		return diverged("message %d is from a leader whose claim is not the last, so the stream's history has changed", f.seq)
	case m.kind == kindCheckpoint:
		f.checkpoint, err = m.checkpoint(f.seq)
		return err
	case m.part != f.part+1 || m.parts != f.parts:
		return corrupt("message %d is part %d of %d, after part %d of %d", f.seq, m.part, m.parts, f.part, f.parts)
	case m.parts == 1:
		return f.apply(m.body)
	}
	f.partial, f.part = append(f.partial, m.body...), m.part
	if m.part < m.parts {
		return nil
	}
	return f.apply(f.partial)
}

func (f *follower) apply(data []byte) error {
	f.partial, f.part, f.parts = nil, 0, 0
	var c rowstore.Commit
	if err := c.UnmarshalBinary(data); err != nil {
		return fmt.Errorf("message %d: %w", f.seq, err)
	}
	if err := f.replica.Apply(c); err != nil {
		fault := corrupt
		// No message was skipped, so events that were are those of another history.
		if errors.Is(err, rowstore.ErrDiverged) || c.FirstEventID() > f.replica.Store().LastEventID()+1 {
			fault = diverged
		}
		return fault("message %d does not follow from those before it (%v)", f.seq, err)
	}
	f.logged += int64(len(data))
	return nil
}

// overtakenByAnother reports whether the checkpoint that has overtaken the follower is
// known to be of another history. After a change of leader, only the checkpoint itself
// can tell, so it is loaded.
func (f *follower) overtakenByAnother(ctx context.Context) bool {
	m, notice, err := f.lastCheckpoint(ctx)
	if err != nil || notice == 0 || m.leader == f.leader {
		return false
	}
	c, err := m.checkpoint(notice)
	if err != nil || c.Sequence < f.seq {
		return false
	}
	later, err := f.load(ctx, c, notice)
	// Unless it is promoted, a replica expects to reach any position beyond its own.
	if err != nil || later.Promote(nil) != nil {
		return false
	}
	w, err := later.Store().WatchFrom(f.replica.Store().Snapshot().Position(), rowstore.WatchOptions{})
	if err == nil {
		w.Close()
	}
	return errors.Is(err, rowstore.ErrDiverged)
}
