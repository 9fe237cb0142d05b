package servertest

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

var update = flag.Bool("update", false, "rewrite the golden file")

const goldenPath = "../testdata/stream-v1.json"

type goldenMessage struct {
	Subject string
	Header  nats.Header
	Text    string `json:",omitempty"`
	Data    []byte `json:",omitempty"`
}

// goldenHistory makes every kind of message, and returns those of the stream.
func goldenHistory(t *testing.T) (*rowstorenats.Leader, []byte) {
	opts := serverOptions(t)
	opts.MaxPayload = 1024
	js := connect(t, startServer(t, opts))
	l := lead(t, js, rowstorenats.WithStoreOptions(rowstore.WithID("golden")))
	for i, s := range []string{"short", strings.Repeat("long", 150)} {
		_, err := l.Store().Insert(rowstore.NewRowWithID(rowstore.RowIDFrom(0, uint64(i+1)), "a/b", rowstore.TimePoint{frame.At(7)}, text.Cell(s)))
		require.NoError(t, err)
	}
	require.NoError(t, l.Checkpoint(deadline(t)))
	l = lead(t, js)
	_, err := l.Store().Delete(rowstore.RowIDFrom(0, 1))
	require.NoError(t, err)

	var messages []goldenMessage
	s := stream(t, js)
	for seq := range s.CachedInfo().State.LastSeq {
		m, err := s.GetMsg(deadline(t), seq+1)
		require.NoError(t, err)
		g := goldenMessage{Subject: m.Subject, Header: m.Header, Text: string(m.Data)}
		if strings.HasSuffix(m.Subject, ".commit") {
			g.Text, g.Data = "", m.Data
		}
		messages = append(messages, g)
	}
	out, err := json.MarshalIndent(messages, "", "\t")
	require.NoError(t, err)
	names := map[string]string{}
	return l, regexp.MustCompile(`["-][A-Z2-7]{26}\b`).ReplaceAllFunc(append(out, '\n'), func(b []byte) []byte {
		random := string(b[1:])
		if names[random] == "" {
			names[random] = fmt.Sprint("RANDOM", len(names)+1)
		}
		return []byte(string(b[:1]) + names[random])
	})
}

func TestGoldenStream(t *testing.T) {
	l, got := goldenHistory(t)
	if *update {
		require.NoError(t, os.WriteFile(goldenPath, got, 0o644))
	}
	want, err := os.ReadFile(goldenPath)
	require.NoError(t, err)
	require.JSONEq(t, string(want), string(got))

	// A replica that is running needs no checkpoint's object, only the messages.
	var messages []goldenMessage
	require.NoError(t, json.Unmarshal(want, &messages))
	js := single(t)
	_, err = js.CreateStream(deadline(t), jetstream.StreamConfig{Name: "ROWSTORE_test", Subjects: []string{"rowstore.test.*"}})
	require.NoError(t, err)
	_, err = js.CreateObjectStore(deadline(t), jetstream.ObjectStoreConfig{Bucket: "rowstore_test"})
	require.NoError(t, err)
	var r *witness
	for _, m := range messages {
		_, err := js.PublishMsg(deadline(t), &nats.Msg{Subject: m.Subject, Header: m.Header, Data: append(m.Data, m.Text...)})
		require.NoError(t, err)
		if r == nil {
			r = follow(t, js)
		}
	}
	r.agrees(t, l)
}
