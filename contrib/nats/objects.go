package rowstorenats

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// Checkpoints are ordinary objects, which any NATS client can fetch. But they are
// moved here a chunk at a time, because the client's Put and Get cannot retry a
// chunk across an election, and a Get that waits for one cannot be cancelled.

const chunkBytes = 256 << 10

func (r *remote) chunkSubject(object string) string { return "$O." + r.bucket() + ".C." + object }

func (r *remote) metaSubject(object string) string {
	return "$O." + r.bucket() + ".M." + base64.URLEncoding.EncodeToString([]byte(object))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// upload stores a snapshot under a name never used before: replacing an object
// would break those who are reading it.
func (r *remote) upload(ctx context.Context, snap *rowstore.Snapshot, seq uint64) (checkpoint, error) {
	var c checkpoint
	err := r.inPieces(ctx, r.objects, func(size int) error {
		c = checkpoint{Object: fmt.Sprintf("%020d-%s", seq, rand.Text()), Sequence: seq, Event: snap.LastEventID()}
		err := r.writeObject(ctx, &c, snap, min(size, chunkBytes))
		if err != nil {
			// A sweep follows only an upload that succeeds, for which these chunks may leave no room.
			r.tidy(func(ctx context.Context) error {
				return r.objects.Purge(ctx, jetstream.WithPurgeSubject(r.chunkSubject(c.Object)))
			})
		}
		return err
	})
	return c, err
}

// writeObject fills in c's chunks and bytes.
func (r *remote) writeObject(ctx context.Context, c *checkpoint, snap *rowstore.Snapshot, size int) error {
	put := func(m *nats.Msg) error {
		_, err := retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.PubAck, error) {
			return r.js.PublishMsg(ctx, m, jetstream.WithMsgID(fmt.Sprintf("%s-%d", c.Object, c.Chunks)))
		})
		return err
	}
	sum := sha256.New()
	out := bufio.NewWriterSize(writerFunc(func(p []byte) (int, error) {
		for at := 0; at < len(p); at += size {
			if err := put(&nats.Msg{Subject: r.chunkSubject(c.Object), Data: p[at:min(at+size, len(p))]}); err != nil {
				return at, err
			}
			c.Chunks++
		}
		return sum.Write(p)
	}), size)
	var err error
	c.Bytes, err = snap.WriteTo(out)
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if err := r.checkChunks(ctx, *c); err != nil {
		return err
	}
	meta, err := json.Marshal(jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: c.Object},
		Bucket:     r.bucket(), NUID: c.Object, Size: uint64(c.Bytes), Chunks: uint32(c.Chunks),
		Digest: jetstream.GetObjectDigestValue(sum),
	})
	if err != nil {
		return err
	}
	return put(&nats.Msg{Subject: r.metaSubject(c.Object), Data: meta})
}

// checkChunks counts an upload's chunks. One is stored twice if its acknowledgement is
// lost, and its retry comes after the bucket's duplicate window.
func (r *remote) checkChunks(ctx context.Context, c checkpoint) error {
	subject := r.chunkSubject(c.Object)
	info, err := r.info(ctx, r.objects, jetstream.WithSubjectFilter(subject))
	if err != nil {
		return err
	}
	if stored := info.State.Subjects[subject]; stored != uint64(c.Chunks) {
		return corrupt("bucket %s has %d chunks of %s, where %d were sent", r.bucket(), stored, c.Object, c.Chunks)
	}
	return nil
}

// load reads the checkpoint that was announced at a sequence.
func (r *remote) load(ctx context.Context, c checkpoint, notice uint64, opts ...rowstore.Option) (*rowstore.Replica, error) {
	replica, err := rowstore.LoadReplica(&download{ctx: ctx, remote: r, object: c.Object, notice: notice, left: c.Chunks}, opts...)
	if err != nil {
		return nil, err
	}
	if got := replica.Store().LastEventID(); got != c.Event {
		return nil, corrupt("checkpoint %s ends at event %d, not %d", c.Object, got, c.Event)
	}
	return replica, nil
}

// A download reads a checkpoint's bytes. Their checksums are the loader's to verify.
type download struct {
	ctx    context.Context
	remote *remote
	object string
	notice uint64 // the sequence of the message that announced it
	left   int    // chunks
	seq    uint64 // of the last chunk read
	rest   []byte
}

func (d *download) Read(p []byte) (int, error) {
	for len(d.rest) == 0 {
		if d.left <= 0 {
			return 0, io.EOF
		}
		chunk, err := retry(d.ctx, d.remote.timeout, d.next)
		if err != nil {
			return 0, err
		}
		d.rest, d.seq, d.left = chunk.Data, chunk.Sequence, d.left-1
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}

func (d *download) next(ctx context.Context) (*jetstream.RawStreamMsg, error) {
	chunk, err := d.remote.first(ctx, d.remote.objects, chunkBytes, query{from: d.seq + 1, subject: d.remote.chunkSubject(d.object)})
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return chunk, err
	}
	_, latest, err := d.remote.lastCheckpoint(ctx)
	if err != nil {
		return nil, err
	}
	if latest != d.notice {
		return nil, fmt.Errorf("checkpoint %s was replaced: %w", d.object, rowstore.ErrLagged)
	}
	// Any server may answer for a bucket, even one that is behind.
	return nil, fmt.Errorf("%w: %w", errNotYet, corrupt("checkpoint %s lacks %d chunks", d.object, d.left))
}

// sweep deletes the objects and unfinished uploads that began at or before a sequence
// of the bucket, but for one checkpoint. It walks from one to the next, because a list
// of them has no bound, and could pass a leaf node's max_payload.
func (r *remote) sweep(ctx context.Context, last uint64, keep checkpoint) error {
	stride := uint64(max(keep.Chunks, 1))
	for seq := uint64(1); seq <= last; {
		m, err := retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return r.first(ctx, r.objects, chunkBytes, query{from: seq, headersOnly: true})
		})
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && m.Sequence > last {
			return nil
		}
		if err != nil {
			return fmt.Errorf("looking for old checkpoints in bucket %s: %w", r.bucket(), err)
		}
		seq = m.Sequence + 1
		switch m.Subject {
		case r.chunkSubject(keep.Object):
			// What a fenced leader stored among these chunks goes with the next sweep.
			seq, stride = m.Sequence+stride, 1
		case r.metaSubject(keep.Object):
		default:
			if err := r.purge(ctx, r.objects, jetstream.WithPurgeSubject(m.Subject)); err != nil {
				return err
			}
		}
	}
	return nil
}
