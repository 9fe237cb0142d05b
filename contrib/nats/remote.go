package rowstorenats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// A remote is what JetStream holds of one store: its stream, and the stream
// behind its bucket of checkpoints.
type remote struct {
	config
	js           jetstream.JetStream
	name         string
	log, objects jetstream.Stream
	freshID      rowstore.StoreID // for the store, if it turns out to be new
}

func (r *remote) streamName() string { return "ROWSTORE_" + r.name }
func (r *remote) bucket() string     { return "rowstore_" + r.name }
func (r *remote) prefix() string     { return "rowstore." + r.name + "." }

// newRemote checks the arguments, and does not touch the server.
func newRemote(js jetstream.JetStream, name string, opts []Option) (*remote, error) {
	if js == nil {
		return nil, invalid("the JetStream handle is nil")
	}
	if !validName.MatchString(name) {
		return nil, invalid("a name is 1 to 64 ASCII letters, digits, hyphens and underscores")
	}
	c, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	trial, err := rowstore.New(c.store...)
	if err != nil {
		return nil, err
	}
	return &remote{config: c, js: js, name: name, freshID: trial.ID()}, nil
}

// open finds both streams.
func (r *remote) open(ctx context.Context) (err error) {
	if r.log, err = r.stream(ctx, r.streamName(), nil); err == nil {
		r.objects, err = r.stream(ctx, "OBJ_"+r.bucket(), nil)
	}
	return err
}

// create is open for a leader. The bucket comes first, so that whoever finds the
// stream finds both.
func (r *remote) create(ctx context.Context) (err error) {
	copies := cmp.Or(r.copies, 1)
	r.objects, err = r.stream(ctx, "OBJ_"+r.bucket(), func(ctx context.Context) error {
		_, err := r.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: r.bucket(), Replicas: copies})
		return err
	})
	if err != nil {
		return err
	}
	r.log, err = r.stream(ctx, r.streamName(), func(ctx context.Context) error {
		_, err := r.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: r.streamName(), Subjects: []string{r.prefix() + "*"}, Replicas: copies, Discard: jetstream.DiscardNew,
		})
		return err
	})
	if err != nil {
		return err
	}
	switch c := r.log.CachedInfo().Config; {
	case !slices.Equal(c.Subjects, []string{r.prefix() + "*"}):
		return invalid("stream %s has subjects %q, not %s*", c.Name, c.Subjects, r.prefix())
	case c.AllowDirect:
		return invalid("stream %s allows direct gets, whose answers may be stale", c.Name)
	}
	return cmp.Or(r.check(r.log), r.check(r.objects))
}

func (r *remote) stream(ctx context.Context, name string, create func(context.Context) error) (jetstream.Stream, error) {
	s, err := retry(ctx, r.timeout, func(ctx context.Context) (jetstream.Stream, error) {
		s, err := r.js.Stream(ctx, name)
		if create == nil || !errors.Is(err, jetstream.ErrStreamNotFound) {
			return s, err
		}
		if err := create(ctx); err != nil {
			return nil, err
		}
		if s, err = r.js.Stream(ctx, name); errors.Is(err, jetstream.ErrStreamNotFound) {
			err = fmt.Errorf("%w: %w", errNotYet, err)
		}
		return s, err
	})
	if err != nil {
		return nil, fmt.Errorf("opening stream %s: %w", name, err)
	}
	return s, nil
}

// check refuses settings under which acknowledged commits would be lost.
func (r *remote) check(s jetstream.Stream) error {
	switch c := s.CachedInfo().Config; {
	case c.Retention != jetstream.LimitsPolicy, c.MaxAge > 0, c.MaxMsgsPerSubject > 0,
		c.Discard == jetstream.DiscardOld && (c.MaxMsgs > 0 || c.MaxBytes > 0):
		return invalid("stream %s is set to drop messages by itself", c.Name)
	case c.NoAck, c.DenyPurge, c.Sealed:
		return invalid("stream %s must take messages, acknowledge them and allow purges", c.Name)
	case r.copies != 0 && c.Replicas != r.copies:
		return invalid("stream %s has %d replicas, not %d", c.Name, c.Replicas, r.copies)
	case r.bodyLimit(s) < headerRoom:
		return invalid("stream %s must take messages of %d bytes", c.Name, 2*headerRoom)
	}
	return nil
}

// bodyLimit returns how many bytes fit in one message to s.
func (r *remote) bodyLimit(s jetstream.Stream) int {
	limit := int64(maxMessageBytes)
	for _, n := range []int64{r.js.Conn().MaxPayload(), int64(s.CachedInfo().Config.MaxMsgSize)} {
		if n > 0 {
			limit = min(limit, n)
		}
	}
	return int(limit) - headerRoom
}

// last returns the latest message of a kind, and its sequence: 0 if there is none.
func (r *remote) last(ctx context.Context, kind string) (message, uint64, error) {
	raw, err := retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return r.log.GetLastMsgForSubject(ctx, r.prefix()+kind)
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return message{}, 0, nil
	}
	if err != nil {
		return message{}, 0, fmt.Errorf("finding the last %s: %w", kind, err)
	}
	m, err := decode(raw.Sequence, raw.Subject, raw.Header, raw.Data)
	return m, raw.Sequence, err
}

func (r *remote) state(ctx context.Context) (jetstream.StreamState, error) {
	return retry(ctx, r.timeout, func(ctx context.Context) (jetstream.StreamState, error) {
		info, err := r.log.Info(ctx)
		if err != nil {
			return jetstream.StreamState{}, err
		}
		if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return info.State, fmt.Errorf("%w: the stream is between leaders", errNotYet)
		}
		return info.State, nil
	})
}
