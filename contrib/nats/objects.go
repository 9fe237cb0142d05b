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
	c := checkpoint{Object: fmt.Sprintf("%020d-%s", seq, rand.Text()), Sequence: seq, Event: snap.LastEventID()}
	put := func(m *nats.Msg) error {
		_, err := retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.PubAck, error) {
			return r.js.PublishMsg(ctx, m, jetstream.WithMsgID(fmt.Sprintf("%s-%d", c.Object, c.Chunks)))
		})
		return err
	}
	size, sum := min(chunkBytes, r.bodyLimit(r.objects)), sha256.New()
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
	if c.Bytes, err = snap.WriteTo(out); err != nil {
		return c, err
	}
	if err := out.Flush(); err != nil {
		return c, err
	}
	meta, err := json.Marshal(jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: c.Object},
		Bucket:     r.bucket(), NUID: c.Object, Size: uint64(c.Bytes), Chunks: uint32(c.Chunks),
		Digest: jetstream.GetObjectDigestValue(sum),
	})
	if err != nil {
		return c, err
	}
	err = put(&nats.Msg{Subject: r.metaSubject(c.Object), Data: meta})
	return c, err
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
	chunk, err := d.remote.objects.GetMsg(ctx, d.seq+1, jetstream.WithGetMsgSubject(d.remote.chunkSubject(d.object)))
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return chunk, err
	}
	_, latest, err := d.remote.last(ctx, kindCheckpoint)
	if err != nil {
		return nil, err
	}
	if latest != d.notice {
		return nil, fmt.Errorf("checkpoint %s was replaced: %w", d.object, rowstore.ErrLagged)
	}
	// Any server may answer for a bucket, even one that is behind.
	return nil, fmt.Errorf("%w: %w", errNotYet, corrupt("checkpoint %s lacks %d chunks", d.object, d.left))
}

// garbage lists the bucket's subjects, but for those of some checkpoints. Unlike
// a list of objects, it includes uploads that were never finished.
func (r *remote) garbage(ctx context.Context, keep ...checkpoint) (map[string]uint64, error) {
	info, err := retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		return r.objects.Info(ctx, jetstream.WithSubjectFilter(">"))
	})
	if err != nil {
		return nil, err
	}
	for _, c := range keep {
		delete(info.State.Subjects, r.chunkSubject(c.Object))
		delete(info.State.Subjects, r.metaSubject(c.Object))
	}
	return info.State.Subjects, nil
}
