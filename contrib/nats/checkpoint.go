package rowstorenats

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// Checkpoint saves the store to the object store, for replicas and leaders to start
// from. Then it trims the stream up to the checkpoint before this one, and deletes
// those older still. So a replica is overtaken only if it is two checkpoints behind.
//
// It takes time in proportion to the live rows, while writes go on, and does nothing
// if there has been no commit since the last. A failure loses nothing, and the next
// checkpoint clears up after it. While the bucket has a setting that [OpenLeader] would
// refuse, Checkpoint gets [rowstore.ErrInvalidArgument] and trims nothing.
func (l *Leader) Checkpoint(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	var err error
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
		err = l.life.Err()
		if err == nil {
			err = l.save(ctx)
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err == nil {
		return nil
	}
	if l.life.Err() != nil {
		err = errLeaderClosed
	}
	return named(l.remote.name, fmt.Errorf("checkpoint: %w", err))
}

// checkpointIsDue is called with mu held. Waiting for as many bytes as the last
// checkpoint had keeps the cost of checkpoints in proportion to that of commits.
func (l *Leader) checkpointIsDue() bool {
	return l.remote.checkpointBytes > 0 && l.logged >= max(l.remote.checkpointBytes, l.checkpoint.Bytes)
}

func (l *Leader) checkpointIfDue() {
	l.mu.Lock()
	due := l.checkpointIsDue()
	l.mu.Unlock()
	if !due {
		return
	}
	err := l.Checkpoint(l.life)
	if err != nil && l.life.Err() == nil {
		l.remote.onError(err)
	}
}

// save deletes only what is older than its own upload, and only once it has announced
// that. An announcement that is accepted proves that no later leader had begun by then,
// so nobody will announce anything older.
func (l *Leader) save(ctx context.Context) error {
	snap, seq, err := l.cut()
	previous, r := l.checkpoint, l.remote
	if err != nil || snap.LastEventID() == previous.Event {
		return err
	}
	if err := r.refresh(ctx); err != nil {
		return err
	}
	// Trimming leaves the bucket with the only copy.
	if err := r.checkBucket(); err != nil {
		return err
	}
	older := r.objects.CachedInfo().State.LastSeq
	c, err := r.upload(ctx, snap, seq)
	if err != nil {
		return err
	}
	if err := l.announce(ctx, c); err != nil {
		return err
	}
	if previous.Sequence > 0 {
		if err := r.purge(ctx, r.log, jetstream.WithPurgeSequence(previous.Sequence+1)); err != nil {
			return err
		}
	}
	return r.sweep(ctx, older, previous)
}

// cut returns a snapshot, and the sequence after which the stream continues it.
func (l *Leader) cut() (*rowstore.Snapshot, uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.logged = 0
	snap, seq := l.store.Snapshot(), l.out.seq
	if snap.LastEventID() != l.event {
		seq = l.before // the last commit is in the stream, but not yet visible
	}
	return snap, seq, l.out.fenced
}

func (l *Leader) announce(ctx context.Context, c checkpoint) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// Settling a commit here would store it behind the back of the store, which
	// has stopped without it.
	if doubt := l.out.doubt; doubt != nil && doubt.Subject == l.remote.prefix()+kindCommit {
		return fmt.Errorf("the leader must be reopened after a write's %w", rowstore.ErrOutcomeUnknown)
	}
	if err := l.out.publish(ctx, message{kind: kindCheckpoint, event: l.event, body: body}); err != nil {
		return err
	}
	l.checkpoint = c
	return nil
}

func (r *remote) purge(ctx context.Context, s jetstream.Stream, what jetstream.StreamPurgeOpt) error {
	_, err := retry(ctx, r.timeout, func(ctx context.Context) (struct{}, error) { return struct{}{}, s.Purge(ctx, what) })
	if err != nil {
		return fmt.Errorf("trimming stream %s: %w", s.CachedInfo().Config.Name, err)
	}
	return nil
}
