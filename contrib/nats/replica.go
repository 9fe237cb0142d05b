package rowstorenats

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// A Replica keeps a read-only store in step with a [Leader]'s, across changes of
// leader and outages of the server. It is safe for concurrent use.
type Replica struct {
	remote *remote
	store  *rowstore.Store
	cancel context.CancelFunc
	done   chan struct{}

	mu      sync.Mutex
	applied rowstore.EventID // views have seen this much
	seq     uint64           // of the last message acted on
	changed chan struct{}    // closed and replaced when applied or err changes
	err     error
}

// OpenReplica loads the named store's last checkpoint and the commits after it,
// and then follows it on a goroutine of its own until [Replica.Close]. When it
// returns, the replica has every commit acknowledged before the call. ctx bounds
// only the opening.
//
// If no leader has ever opened the name, the error wraps
// [jetstream.ErrStreamNotFound], and without JetStream
// [jetstream.ErrJetStreamNotEnabled].
func OpenReplica(ctx context.Context, js jetstream.JetStream, name string, opts ...Option) (*Replica, error) {
	remote, err := newRemote(js, name, opts)
	if err == nil {
		err = remote.open(ctx)
	}
	if err != nil {
		return nil, named(name, err)
	}
	f, err := restore(ctx, remote)
	if err != nil {
		return nil, named(name, err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	store := f.replica.Store()
	r := &Replica{
		remote: remote, store: store, cancel: cancel, done: make(chan struct{}),
		applied: store.LastEventID(), seq: f.seq, changed: make(chan struct{}),
	}
	go r.follow(ctx, f)
	return r, nil
}

func (r *Replica) follow(ctx context.Context, f *follower) {
	err := fmt.Errorf("a view ended the replica's goroutine: %w", rowstore.ErrViewPanic)
	defer func() {
		f.stop()
		r.report(f.seq, named(r.remote.name, err))
		close(r.done)
	}()
	for {
		switch failure := f.step(ctx); {
		case ctx.Err() != nil:
			err = fmt.Errorf("the replica is %w", rowstore.ErrClosed)
			return
		case failure == nil:
			r.report(f.seq, nil)
		case errors.Is(failure, jetstream.ErrMaximumConsumersLimit):
			_ = pause(ctx, idleCheck) // until one is free; the next step checks ctx
		case errors.Is(failure, rowstore.ErrLagged) && f.overtakenByAnother(ctx):
			err = fmt.Errorf("%w; the checkpoint that replaced it is of another history: %w", failure, rowstore.ErrDiverged)
			return
		case !transient(failure):
			err = failure
			return
		}
	}
}

func (r *Replica) report(seq uint64, err error) {
	applied := r.store.LastEventID()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.applied, r.seq, r.err = applied, seq, err
	close(r.changed)
	r.changed = make(chan struct{})
}

// Store returns the store, to read and to register on. Its views run on the
// replica's goroutine, so a slow one makes the replica lag, and none may call
// [Replica.WaitFor] or [Replica.Close]. Writes get [rowstore.ErrReadOnly].
func (r *Replica) Store() *rowstore.Store { return r.store }

// WaitFor waits until the store and its views have seen an event. With the id
// that a write to the leader returned, it lets a caller read its own write. If the
// replica stops short of the event, WaitFor returns [Replica.Err].
func (r *Replica) WaitFor(ctx context.Context, id rowstore.EventID) error {
	for {
		r.mu.Lock()
		applied, changed, err := r.applied, r.changed, r.err
		r.mu.Unlock()
		if applied >= id {
			return nil
		}
		if err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return named(r.remote.name, fmt.Errorf("waiting for event %d, at event %d: %w", id, applied, ctx.Err()))
		}
	}
}

// Lag returns how many of the stream's events the store has yet to apply. It asks
// the server, so a replica that is cut off gets an error rather than 0. One that has
// stopped gets [Replica.Err]. A replica that is behind reads the stream's last
// message too, for which it needs a second consumer if it is beyond a leaf node.
func (r *Replica) Lag(ctx context.Context) (events uint64, err error) {
	r.mu.Lock()
	seq, err := r.seq, r.err
	r.mu.Unlock()
	if err != nil {
		return 0, err
	}
	last, err := r.remote.lastEvent(ctx, seq)
	if err != nil {
		return 0, named(r.remote.name, fmt.Errorf("finding the last event: %w", err))
	}
	return uint64(last - min(last, r.store.LastEventID())), nil
}

// Done returns a channel that is closed once the replica has stopped following.
func (r *Replica) Done() <-chan struct{} { return r.done }

// Err returns nil while the replica follows, and afterwards why it stopped:
//
//   - [rowstore.ErrLagged] if the stream was trimmed past it.
//   - [rowstore.ErrCorrupt] if the stream is damaged or has lost messages.
//   - [rowstore.ErrDiverged], with one of those two, if the stream holds another
//     history, as after a restore from a backup. The replica's rows and positions
//     are then not the leader's.
//   - [errors.ErrUnsupported] for a newer format.
//   - [rowstore.ErrClosed] after Close.
//   - The client's error if the stream was deleted, the connection was closed, or a
//     message is too large for the leaf node that the client uses.
//
// To go on, open a new replica with new views. To tell lag from divergence, a replica
// that a later leader overtakes loads that leader's checkpoint before it stops.
func (r *Replica) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Close stops the replica and waits for its goroutine. It returns [Replica.Err] if
// the replica had already failed. The store stays readable, and the connection open.
func (r *Replica) Close() error {
	r.cancel()
	<-r.done
	if err := r.Err(); !errors.Is(err, rowstore.ErrClosed) {
		return err
	}
	return nil
}
