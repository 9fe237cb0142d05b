package servertest

import (
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
)

// A backup is the messages of a store's bucket and then those of its stream. It is
// also the form of a golden file.
type backup []savedMessage

type savedMessage struct {
	Sequence uint64
	Subject  string
	Header   nats.Header
	Text     string `json:",omitempty"`
	Data     []byte `json:",omitempty"`
}

func backUp(t *testing.T, js jetstream.JetStream) (b backup) {
	for _, name := range []string{objectsName, streamName} {
		s := streamNamed(t, js, name)
		state := s.CachedInfo().State
		for seq := max(state.FirstSeq, 1); seq <= state.LastSeq; seq++ {
			m, err := s.GetMsg(deadline(t), seq)
			require.NoError(t, err)
			for _, added := range []string{jetstream.StreamHeader, jetstream.SubjectHeader, jetstream.SequenceHeader, jetstream.TimeStampHeaer} {
				m.Header.Del(added)
			}
			m.Header.Del(jetstream.ExpectedLastMsgIDHeader) // it is for the server, and would fail after a trim
			saved := savedMessage{Sequence: seq, Subject: m.Subject, Header: m.Header, Text: string(m.Data)}
			if strings.HasSuffix(m.Subject, ".commit") || strings.Contains(m.Subject, ".C.") {
				saved.Text, saved.Data = "", m.Data
			}
			b = append(b, saved)
		}
	}
	return b
}

// restore replaces the store's stream and bucket.
func (b backup) restore(t *testing.T, js jetstream.JetStream, changes ...change) {
	for name, prefix := range map[string]string{objectsName: "$O.", streamName: "rowstore."} {
		if err := js.DeleteStream(deadline(t), name); !errors.Is(err, jetstream.ErrStreamNotFound) {
			require.NoError(t, err)
		}
		var own backup
		for _, m := range b {
			if strings.HasPrefix(m.Subject, prefix) {
				own = append(own, m)
			}
		}
		create(t, js, name, append(changes, func(c *jetstream.StreamConfig) {
			if len(own) > 0 {
				c.FirstSeq = own[0].Sequence
			}
		})...)
		own.publish(t, js)
	}
}

func (b backup) publish(t *testing.T, js jetstream.JetStream) {
	for _, m := range b {
		_, err := js.PublishMsg(deadline(t), &nats.Msg{Subject: m.Subject, Header: m.Header, Data: append(m.Data, m.Text...)})
		require.NoError(t, err)
	}
}
