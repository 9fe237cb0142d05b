package servertest

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

var update = flag.Bool("update", false, "rewrite the golden file of the current versions")

// Every file holds the same store. Those that a release wrote never change.
const (
	wholeV1   = "../testdata/stream-v1.json"  // a stream from its start, without the bucket
	trimmedV1 = "../testdata/trimmed-v1.json" // a bucket and a trimmed stream
	trimmedV2 = "../testdata/trimmed-v2.json" // the same, with commits and checkpoints of version 2
)

func golden(t *testing.T, path string) (b backup) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &b))
	return b
}

// goldenHistory makes every kind of message.
func goldenHistory(t *testing.T) (*rowstorenats.Leader, jetstream.JetStream) {
	opts := serverOptions(t)
	opts.MaxPayload = 1024
	js := connect(t, startServer(t, opts))
	l := lead(t, js, rowstorenats.WithStoreOptions(rowstore.WithID("golden")))
	for i, s := range []string{"short", strings.Repeat("long", 150)} {
		_, err := l.Store().Insert(rowstore.NewRowWithID(rowstore.RowIDFrom(0, uint64(i+1)), "a/b", rowstore.TimePoint{frame.At(7)}, text.Cell(s)))
		require.NoError(t, err)
		checkpoint(t, l)
	}
	l = lead(t, js)
	_, err := l.Store().Delete(rowstore.RowIDFrom(0, 1))
	require.NoError(t, err)
	return l, js
}

// steady returns the messages as JSON, less what is random: the names of leaders and
// objects, and the histories' ids inside commits and checkpoints. Of those it keeps
// the magic and the version; the root's golden files pin the rest.
func (b backup) steady(t *testing.T) string {
	b = slices.Clone(b)
	for i, m := range b {
		b[i].Data = nil
		if bytes.HasPrefix(m.Data, []byte("rowstore.")) {
			b[i].Data = m.Data[:20]
		}
		if prefix, encoded, ok := strings.Cut(m.Subject, ".M."); ok {
			object, err := base64.URLEncoding.DecodeString(encoded)
			require.NoError(t, err)
			b[i].Subject = prefix + ".M." + string(object)
		}
	}
	out, err := json.Marshal(b)
	require.NoError(t, err)
	names := map[string]string{}
	return regexp.MustCompile(`\b[A-Z2-7]{26}\b|SHA-256=[\w=-]+`).ReplaceAllStringFunc(string(out), func(random string) string {
		if names[random] == "" {
			names[random] = fmt.Sprint("RANDOM", len(names)+1)
		}
		return names[random]
	})
}

func TestGoldenStream(t *testing.T) {
	l, js := goldenHistory(t)
	got := backUp(t, js)
	if *update {
		data, err := json.MarshalIndent(got, "", "\t")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(trimmedV2, append(data, '\n'), 0o644))
	}
	require.JSONEq(t, golden(t, trimmedV2).steady(t), got.steady(t))

	// A replica that is running needs no checkpoint's object, only the messages.
	js, messages := single(t), golden(t, wholeV1)
	messages[:1].restore(t, js)
	r := follow(t, js)
	messages[1:].publish(t, js)
	require.NoError(t, r.WaitFor(deadline(t), l.Store().LastEventID()))
	requireEqual(t, l.Store(), r.Store())
	require.Equal(t, []int{1, 1, 1}, r.commits)
}

func TestGoldenStoresOpenWhole(t *testing.T) {
	l, _ := goldenHistory(t)
	for _, path := range []string{trimmedV1, trimmedV2} {
		js := single(t)
		golden(t, path).restore(t, js)
		requireEqual(t, l.Store(), follow(t, js).Store())
		requireEqual(t, l.Store(), lead(t, js).Store())
	}
}

func TestALeaderWritesOnFromAGoldenStore(t *testing.T) {
	for what, saved := range map[string]backup{
		"version 1, before a checkpoint": golden(t, wholeV1)[:4],
		"version 1, trimmed":             golden(t, trimmedV1),
		"version 2, trimmed":             golden(t, trimmedV2),
	} {
		t.Run(what, func(t *testing.T) {
			js := single(t)
			saved.restore(t, js)
			r := follow(t, js, withBacklog)
			before := position(r.Store())
			l := lead(t, js, withBacklog)
			for range 3 {
				write(t, l, 2)
				r.agrees(t, l)
				checkpoint(t, l)
			}
			for _, s := range []*rowstore.Store{l.Store(), r.Store()} {
				requireResumes(t, s, before)
			}
			follow(t, js).agrees(t, l)
			_, objects := bucket(t, js)
			require.Len(t, objects, 2, "the inherited checkpoints were deleted in their turn")
		})
	}
}

func TestACommitOfALaterVersionStopsAReplica(t *testing.T) {
	js := single(t)
	messages := golden(t, wholeV1)
	messages[:1].restore(t, js)
	r := follow(t, js)

	// Every version starts with the magic, the version and their checksum.
	later := binary.LittleEndian.AppendUint32([]byte("rowstore.commit\n"), 3)
	messages[1].Data = binary.LittleEndian.AppendUint32(later, crc32.Checksum(later, crc32.MakeTable(crc32.Castagnoli)))
	messages[1:2].publish(t, js)

	r.stopsWith(t, errors.ErrUnsupported)
	require.NotErrorIs(t, r.Err(), rowstore.ErrCorrupt)
	_, err := rowstorenats.OpenLeader(deadline(t), js, name)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.EqualValues(t, 2, stream(t, js).CachedInfo().State.LastSeq, "it made no claim")
}
