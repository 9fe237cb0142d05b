package rowstorenats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// An operator may change the settings of the stream and the bucket at any time, and
// the server tells nobody. The checks here go by what refresh, or info, last read.

const auditInterval = 2 * time.Second

func (r *remote) refresh(ctx context.Context) error {
	for _, s := range []jetstream.Stream{r.log, r.objects} {
		if _, err := r.info(ctx, s); err != nil {
			return fmt.Errorf("reading the settings of stream %s: %w", s.CachedInfo().Config.Name, err)
		}
	}
	return nil
}

// auditor returns a function that reads the settings again, and tells the error
// handler of each new fault in them.
func (r *remote) auditor() func(context.Context) {
	reported := ""
	return func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, auditInterval)
		defer cancel()
		if r.refresh(ctx) != nil {
			return // writes tell of an outage
		}
		fault := cmp.Or(r.checkLog(), r.checkBucket())
		if fault != nil && fault.Error() != reported {
			r.onError(named(r.name, fault))
		}
		reported = fmt.Sprint(fault)
	}
}

func (r *remote) checkLog() error {
	switch c := r.log.CachedInfo().Config; {
	case !slices.Equal(c.Subjects, []string{r.prefix() + "*"}):
		return invalid("stream %s has subjects %q, not %s*", c.Name, c.Subjects, r.prefix())
	case c.AllowDirect:
		return invalid("stream %s allows direct gets, whose answers may be stale", c.Name)
	}
	return r.checkKeeps(r.log)
}

func (r *remote) checkBucket() error {
	chunks, metas := r.chunkSubject(">"), "$O."+r.bucket()+".M.>"
	switch c, log := r.objects.CachedInfo().Config, r.log.CachedInfo().Config; {
	case !slices.Contains(c.Subjects, chunks) || !slices.Contains(c.Subjects, metas):
		return invalid("stream %s has subjects %q, not %s and %s", c.Name, c.Subjects, chunks, metas)
	case c.Replicas < log.Replicas:
		return invalid("stream %s has %d replicas, fewer than the %d of the commits that its checkpoints replace", c.Name, c.Replicas, log.Replicas)
	}
	return r.checkKeeps(r.objects)
}

// checkKeeps refuses settings under which a stream would not hold exactly what it has
// acknowledged. Those that act only on a header that no leader sends, such as
// roll-ups and a message's own TTL, do no harm.
func (r *remote) checkKeeps(s jetstream.Stream) error {
	switch c := s.CachedInfo().Config; {
	case c.Storage != jetstream.FileStorage:
		return invalid("stream %s is kept in memory, so a restart empties it", c.Name)
	case c.PersistMode != jetstream.DefaultPersistMode:
		return invalid("stream %s has the asynchronous persist mode, so it acknowledges what it has yet to write", c.Name)
	case c.Retention != jetstream.LimitsPolicy, c.MaxAge > 0, c.MaxMsgsPerSubject > 0,
		c.Discard == jetstream.DiscardOld && (c.MaxMsgs > 0 || c.MaxBytes > 0):
		return invalid("stream %s is set to drop messages by itself", c.Name)
	case len(c.Sources) > 0:
		return invalid("stream %s has sources, which add messages of their own", c.Name)
	case c.SubjectTransform != nil:
		return invalid("stream %s has a subject transform", c.Name)
	case c.AllowMsgCounter:
		return invalid("stream %s holds only counters", c.Name)
	case c.NoAck, c.DenyPurge, c.Sealed:
		return invalid("stream %s must take messages, acknowledge them and allow purges", c.Name)
	}
	_, err := r.bodyLimit(s)
	return err
}

// checkCopies is only for opening: an operator may add replicas under a leader.
func (r *remote) checkCopies(s jetstream.Stream) error {
	if c := s.CachedInfo().Config; r.copies != 0 && c.Replicas != r.copies {
		return invalid("stream %s has %d replicas, not %d", c.Name, c.Replicas, r.copies)
	}
	return nil
}

// payloadLimit returns the size of the largest message that the client's server takes,
// as far as this package would use it.
func (r *remote) payloadLimit() int {
	if n := r.js.Conn().MaxPayload(); n > 0 {
		return int(min(n, maxMessageBytes))
	}
	return maxMessageBytes
}

// bodyLimit returns how many bytes fit in one message to s.
func (r *remote) bodyLimit(s jetstream.Stream) (int, error) {
	c, limit := s.CachedInfo().Config, r.payloadLimit()
	if c.MaxMsgSize > 0 {
		limit = min(limit, int(c.MaxMsgSize))
	}
	if limit < 2*headerRoom {
		return 0, invalid("stream %s and its server must take messages of %d bytes", c.Name, 2*headerRoom)
	}
	return limit - headerRoom, nil
}

// inPieces calls send with the size of the bodies that it may publish to s. If the
// limit turns out to have changed, send starts again with the new one.
func (r *remote) inPieces(ctx context.Context, s jetstream.Stream, send func(size int) error) error {
	for {
		size, err := r.bodyLimit(s)
		if err == nil {
			err = send(size)
			if !tooLarge(err) || errors.Is(err, rowstore.ErrOutcomeUnknown) {
				return err
			}
		}
		if _, unread := r.info(ctx, s); unread != nil {
			return err
		}
		if now, _ := r.bodyLimit(s); now == size {
			return err
		}
	}
}

func tooLarge(err error) bool {
	return errors.Is(err, nats.ErrMaxPayload) || hasCode(err, jetstream.JSErrCodeStreamMessageExceedsMaximum)
}
