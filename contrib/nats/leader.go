package rowstorenats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// A Leader is a writable store whose commits are in a JetStream stream before they
// are visible or acknowledged. It is safe for concurrent use.
type Leader struct {
	remote *remote
	store  *rowstore.Store
	life   context.Context // ends with Close
	cancel context.CancelFunc
	worker sync.WaitGroup
	due    chan struct{} // asks for a background checkpoint
	turn   chan struct{} // held throughout a checkpoint; taken before mu

	mu         sync.Mutex
	out        publisher
	event      rowstore.EventID // the last in the stream
	before     uint64           // the sequence before the last commit's first part
	logged     int64            // bytes of commits since a checkpoint last began
	checkpoint checkpoint       // the last announced; written with turn held too
}

// OpenLeader resumes the named store from its last checkpoint and the commits
// after it, with the same store id, event ids, generation and positions, and fences
// any earlier leader. If the name is new, it creates the stream ROWSTORE_<name>, on
// the subjects rowstore.<name>.*, and the bucket rowstore_<name>. ctx bounds only the
// opening.
//
// A name is 1 to 64 ASCII letters, digits, hyphens and underscores. A bad name or
// option gets [rowstore.ErrInvalidArgument]. So does a stream or bucket set up so as
// to lose commits, such as one kept in memory; contrib/nats/README.md lists the settings.
// A bucket whose checkpoints have lost their stream gets [rowstore.ErrCorrupt], and is
// left alone. Without JetStream, the error wraps [jetstream.ErrJetStreamNotEnabled].
func OpenLeader(ctx context.Context, js jetstream.JetStream, name string, opts ...Option) (*Leader, error) {
	remote, err := newRemote(js, name, opts)
	if err == nil {
		err = remote.create(ctx)
	}
	if err != nil {
		return nil, named(name, err)
	}
	l := &Leader{remote: remote, due: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	if err := l.takeOver(ctx); err != nil {
		return nil, named(name, err)
	}
	l.life, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
	l.worker.Go(l.work)
	return l, nil
}

// work does all that happens in the background, so the error handler never runs twice
// at once.
func (l *Leader) work() {
	audit, ticker := l.remote.auditor(), time.NewTicker(auditInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.life.Done():
			return
		case <-l.due:
			l.checkpointIfDue()
		case <-ticker.C:
			audit(l.life)
		}
	}
}

// takeOver loads before it claims, so that the old leader serves meanwhile, and is
// left alone if loading fails.
func (l *Leader) takeOver(ctx context.Context) error {
	founded, err := l.found(ctx)
	if err != nil {
		return err
	}
	f, err := restore(ctx, l.remote)
	if err != nil {
		return err
	}
	if !founded || f.seq != l.out.seq {
		l.out = newPublisher(l.remote)
		err = l.out.claim(ctx, f.replica.Store().ID())
		if err == nil {
			err = f.readTo(ctx, l.out.seq)
		}
	}
	f.stop()
	if errors.Is(err, rowstore.ErrLagged) {
		return l.takeOver(ctx)
	}
	if err != nil {
		return err
	}
	l.store = f.replica.Store()
	l.event, l.logged, l.checkpoint = l.store.LastEventID(), f.logged, f.checkpoint
	return f.replica.Promote(journal{l})
}

// found tries to make an empty stream's first claim, which fixes the store id.
func (l *Leader) found(ctx context.Context) (bool, error) {
	unclaimed, err := l.remote.unclaimed(ctx)
	if !unclaimed {
		return false, err
	}
	l.out = newPublisher(l.remote)
	err = l.out.publish(ctx, message{kind: kindClaim, body: []byte(l.remote.freshID)})
	if errors.Is(err, ErrFenced) {
		return false, nil
	}
	return err == nil, err
}

// Store returns the store. Each of its commits waits for JetStream, retrying for as
// long as [WithTimeout] allows. A write that fails shows nothing. Its error wraps
// [ErrFenced] if a later leader has opened or the stream has lost this one's last message, and
// [rowstore.ErrOutcomeUnknown] if the
// commit may be in the stream all the same. After either, open a new leader.
//
// A fenced leader learns of it only by writing; until then its reads are stale.
func (l *Leader) Store() *rowstore.Store { return l.store }

// Close waits for a write under way, with the commits of its triggers and
// retention, and abandons any checkpoint. Later writes get [rowstore.ErrClosed]. The
// store stays readable, and the connection open.
//
// One of the store's own callbacks may call Close, which then refuses the rest of that
// write's commits. Any other caller waits for the write's callbacks however long they
// take, so unblock them first: a view that sends on a channel that nobody reads holds
// Close up for good. Where a write would get [rowstore.ErrReentrantWrite] for another
// reason, as inside the Read of a guard or a live graph, so does Close, and the leader stays open.
func (l *Leader) Close() error {
	// If the store has stopped, this fails once there is no commit left to wait for.
	_, err := l.store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
		l.cancel()
		return nil, nil
	})
	if errors.Is(err, rowstore.ErrReentrantWrite) && !errors.Is(err, lock.ErrHeld) && l.life.Err() == nil {
		return named(l.remote.name, err)
	}
	l.cancel()
	l.worker.Wait()
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	l.mu.Lock()
	defer l.mu.Unlock()
	return nil
}

var errLeaderClosed = fmt.Errorf("the leader is %w", rowstore.ErrClosed)

// journal keeps Append out of Leader's methods.
type journal struct{ *Leader }

func (j journal) Append(c rowstore.Commit) error { return named(j.remote.name, j.append(c)) }

func (l *Leader) append(c rowstore.Commit) error {
	data, err := c.MarshalBinary()
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.life.Err() != nil {
		return errLeaderClosed
	}
	err = l.remote.inPieces(context.Background(), l.remote.log, func(size int) error { return l.publish(data, size, c.LastEventID()) })
	if err != nil {
		return err
	}
	l.logged += int64(len(data))
	if l.checkpointIsDue() {
		select {
		case l.due <- struct{}{}:
		default:
		}
	}
	return nil
}

// publish sends a commit, whose last event is given, in parts of a size.
func (l *Leader) publish(data []byte, size int, last rowstore.EventID) error {
	m := message{kind: kindCommit, event: l.event, parts: (len(data) + size - 1) / size}
	for m.body = range slices.Chunk(data, size) {
		m.part++
		if m.part == m.parts {
			m.event = last
		}
		if err := l.out.publish(context.Background(), m); err != nil {
			return err
		}
	}
	l.event, l.before = last, l.out.seq-uint64(m.parts)
	return nil
}
