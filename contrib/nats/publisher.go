package rowstorenats

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// A publisher appends one leader's messages to the stream, each only if the one
// before is still the last. Only one is ever in flight: were two, the second could
// find its expected sequence filled by another leader's claim, and be accepted.
//
// A sequence alone does not identify that message, because JetStream uses sequences again
// after it has lost unsynced messages. A lone server can test the last message's id too.
// A cluster cannot: each server tests the id for itself, and one that has just caught up
// does not know it, so it would drop a message that the others store. There the publisher
// reads its last message back before it sends the next.
type publisher struct {
	*remote
	id     string // random, or the server would take two leaders' messages for duplicates
	sent   uint64
	seq    uint64    // of this leader's last message
	last   string    // that message's id
	alone  bool      // the stream is on a server that is in no cluster
	doubt  *nats.Msg // one that may or may not be at seq+1
	fenced error
}

func newPublisher(r *remote) publisher {
	cluster := r.log.CachedInfo().Cluster
	return publisher{remote: r, id: rand.Text(), alone: cluster == nil || cluster.Name == "" && len(cluster.Replicas) == 0}
}

func (p *publisher) encode(m message) *nats.Msg {
	m.leader = p.id
	p.sent++
	msg := m.encode(p.prefix())
	msg.Header.Set(jetstream.MsgIDHeader, p.id+"-"+strconv.FormatUint(p.sent, 10))
	return msg
}

// claim fences every earlier leader. It expects no sequence, so that a busy leader
// cannot starve its replacement.
func (p *publisher) claim(ctx context.Context, store rowstore.StoreID) error {
	msg := p.encode(message{kind: kindClaim, body: []byte(store)})
	ack, err := retry(ctx, p.timeout, func(ctx context.Context) (*jetstream.PubAck, error) { return p.js.PublishMsg(ctx, msg) })
	if err != nil {
		return fmt.Errorf("claiming the stream: %w", err)
	}
	p.seq, p.last = ack.Sequence, msg.Header.Get(jetstream.MsgIDHeader)
	return nil
}

// publish stores m at seq+1. If it fails, m is not stored unless the error wraps
// ErrOutcomeUnknown.
func (p *publisher) publish(ctx context.Context, m message) error {
	if p.fenced == nil && p.doubt != nil {
		if _, err := p.send(ctx, p.doubt); err != nil {
			return fmt.Errorf("settling an earlier message: %w", err)
		}
		p.doubt = nil
	}
	if p.fenced != nil {
		return p.fenced
	}
	msg := p.encode(m)
	msg.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(p.seq, 10))
	if p.alone && p.last != "" {
		msg.Header.Set(jetstream.ExpectedLastMsgIDHeader, p.last)
	}
	doubtful, err := p.send(ctx, msg)
	if err != nil && doubtful {
		p.doubt = msg
		return fmt.Errorf("%w: %w", err, rowstore.ErrOutcomeUnknown)
	}
	return err
}

// send repeats msg until its fate is known or the time is up. On failure, doubtful
// tells whether an attempt may have been, or may yet be, stored.
func (p *publisher) send(ctx context.Context, msg *nats.Msg) (doubtful bool, err error) {
	want := p.seq + 1
	p.seq, err = retry(ctx, p.timeout, func(ctx context.Context) (uint64, error) {
		if p.js.Conn().IsClosed() {
			return p.seq, nats.ErrConnectionClosed
		}
		if msg.Header.Get(jetstream.ExpectedLastMsgIDHeader) == "" {
			if err := p.checkLast(ctx); err != nil {
				return p.seq, err
			}
		}
		ack, err := p.js.PublishMsg(ctx, msg, jetstream.WithRetryAttempts(0))
		switch {
		case err == nil && ack.Sequence == want:
			return want, nil
		case hasCode(err, codeWrongLastMsgID):
			// Some servers forget the id when they restart, so the next attempt reads it back.
			msg.Header.Del(jetstream.ExpectedLastMsgIDHeader)
			return p.seq, fmt.Errorf("%w: %w", errNotYet, err)
		case err == nil, hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant):
			// What took the sequence may be an earlier attempt whose answer was lost.
			doubtful = doubtful || err == nil
			if err := p.checkLast(ctx); err != nil {
				return p.seq, err
			}
			holder, err := p.holder(ctx, want)
			if err != nil {
				return p.seq, err
			}
			if holder == msg.Header.Get(jetstream.MsgIDHeader) {
				return want, nil
			}
			doubtful = doubtful && holder == ""
			p.fenced = fmt.Errorf("the stream has gone past message %d: %w", p.seq, ErrFenced)
			return p.seq, p.fenced
		case !refused(err):
			doubtful = true
		}
		return p.seq, err
	})
	if err != nil {
		err = fmt.Errorf("publishing message %d: %w", want, err)
	} else {
		p.last = msg.Header.Get(jetstream.MsgIDHeader)
	}
	return doubtful, err
}

// checkLast stops the publisher for good if the stream has lost its last message. If that
// was only trimmed, a later leader has moved the sequence on, which the server will see.
func (p *publisher) checkLast(ctx context.Context) error {
	if p.last == "" {
		return nil
	}
	holder, err := p.holder(ctx, p.seq)
	if !errors.Is(err, errBeyondEnd) && (err != nil || holder == p.last || holder == "") {
		return err
	}
	p.fenced = fmt.Errorf("the stream has lost message %d, this leader's last, and perhaps others: %w: %w", p.seq, rowstore.ErrDiverged, ErrFenced)
	return p.fenced
}

// holder returns the id of the message at a sequence, or "" if it was trimmed.
func (p *publisher) holder(ctx context.Context, seq uint64) (string, error) {
	raw, err := p.lookUp(ctx, seq, true)
	if errors.Is(err, rowstore.ErrLagged) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return cmp.Or(raw.Header.Get(jetstream.MsgIDHeader), "a stranger's"), nil
}

// refused reports whether err proves that one attempt stored nothing.
func refused(err error) bool {
	return errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrNoResponders) ||
		tooLarge(err) || errors.Is(err, nats.ErrReconnectBufExceeded) ||
		hasCode(err, codeAccountFull, codeServerFull, codeSealed, codeNoTier) ||
		hasCode(err, codeStoreFailed) && strings.Contains(err.Error(), "maximum") // a limit, not a failed disk
}
