package rowstorenats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// unheardLimit is how long an opening lets nobody listen for JetStream's requests. A
// cluster listens even during an election, but a leaf node may be reconnecting.
const unheardLimit = 2 * time.Second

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
	r.log, err = r.stream(ctx, r.streamName(), nil)
	if err != nil {
		return err
	}
	r.objects, err = r.stream(ctx, "OBJ_"+r.bucket(), nil)
	if err != nil {
		return err
	}
	_, err = r.unclaimed(ctx)
	return err
}

// create is open for a leader. The bucket comes first, so that whoever finds the
// stream finds both.
func (r *remote) create(ctx context.Context) (err error) {
	r.objects, err = r.stream(ctx, "OBJ_"+r.bucket(), r.createBucket)
	if err != nil {
		return err
	}
	r.log, err = r.stream(ctx, r.streamName(), r.createLog)
	if err != nil {
		return err
	}
	return cmp.Or(r.checkLog(), r.checkCopies(r.log), r.checkBucket(), r.checkCopies(r.objects))
}

func (r *remote) createBucket(ctx context.Context) error {
	copies := cmp.Or(r.copies, 1)
	log, err := r.js.Stream(ctx, r.streamName())
	if err == nil {
		copies = log.CachedInfo().Config.Replicas
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	_, err = r.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: r.bucket(), Replicas: copies})
	return err
}

func (r *remote) createLog(ctx context.Context) error {
	if err := r.checkNoCheckpoints(); err != nil {
		return err
	}
	_, err := r.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: r.streamName(), Subjects: []string{r.prefix() + "*"}, Replicas: cmp.Or(r.copies, 1), Discard: jetstream.DiscardNew,
	})
	return err
}

// stream finds a stream. If there is none, it calls create, unless that is nil.
func (r *remote) stream(ctx context.Context, name string, create func(context.Context) error) (jetstream.Stream, error) {
	heard := time.Now()
	s, err := retry(ctx, r.timeout, func(ctx context.Context) (jetstream.Stream, error) {
		s, err := r.js.Stream(ctx, name)
		if !errors.Is(err, nats.ErrNoResponders) {
			heard = time.Now()
		} else if time.Since(heard) > min(unheardLimit, r.timeout/2) {
			return nil, fmt.Errorf("%w on this server, or in the handle's domain, or a leaf node's link is down (%w)", jetstream.ErrJetStreamNotEnabled, err)
		}
		if create == nil || !errors.Is(err, jetstream.ErrStreamNotFound) {
			return s, err
		}
		if err := create(ctx); err != nil {
			return nil, err
		}
		s, err = r.js.Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			err = fmt.Errorf("%w: %w", errNotYet, err)
		}
		return s, err
	})
	if err != nil {
		return nil, fmt.Errorf("opening stream %s: %w", name, err)
	}
	return s, nil
}

// unclaimed reports whether the stream has yet to get its first message. It fails if
// no store may be founded there.
func (r *remote) unclaimed(ctx context.Context) (bool, error) {
	info, err := r.info(ctx, r.log)
	if err != nil {
		return false, err
	}
	first := max(info.Config.FirstSeq, 1)
	if info.State.LastSeq >= first {
		return false, nil
	}
	if err := r.checkNoCheckpoints(); err != nil {
		return false, err
	}
	if first > 1 {
		return false, invalid("stream %s starts at sequence %d, not 1", r.streamName(), first)
	}
	return true, nil
}

// checkNoCheckpoints is for a stream that is missing or has never had a message. It
// goes by the bucket as that was found, before the stream was looked at: a later look
// might show the checkpoint of a rival that has founded the store meanwhile.
func (r *remote) checkNoCheckpoints() error {
	if r.objects.CachedInfo().State.Msgs > 0 {
		return corrupt("bucket %s holds checkpoints, but their stream was lost; restore it, or delete the bucket to start a new store", r.bucket())
	}
	return nil
}

// info asks a stream's leader. It also brings the stream's CachedInfo up to date.
func (r *remote) info(ctx context.Context, s jetstream.Stream, opts ...jetstream.StreamInfoOpt) (*jetstream.StreamInfo, error) {
	return retry(ctx, r.timeout, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		info, err := s.Info(ctx, opts...)
		if err == nil && info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return nil, fmt.Errorf("%w: stream %s is between leaders", errNotYet, info.Config.Name)
		}
		return info, err
	})
}

func (r *remote) state(ctx context.Context) (jetstream.StreamState, error) {
	info, err := r.info(ctx, r.log)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return info.State, nil
}

// tidy makes a request whose failure only leaves something to be cleared up later. So
// it does not wait long, nor for a connection.
func (r *remote) tidy(request func(context.Context) error) {
	if r.js.Conn().IsConnected() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = request(ctx)
	}
}
