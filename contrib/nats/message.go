package rowstorenats

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/rowstore-go/rowstore"
)

// The stream's format, which contrib/nats/README.md sets out. Its version covers subjects,
// headers and announcements. Commits and checkpoints state their own.
const (
	formatVersion = 1

	headerVersion = "Rowstore-Version"
	headerLeader  = "Rowstore-Leader"
	headerEvent   = "Rowstore-Event"
	headerPart    = "Rowstore-Part"

	// A message's kind is the last token of its subject.
	kindClaim      = "claim"      // a leader begins; the body is the store id
	kindCommit     = "commit"     // the body is a part of a marshalled commit
	kindCheckpoint = "checkpoint" // the body is a checkpoint, in JSON

	maxMessageBytes = 1 << 20
	headerRoom      = 512 // headers count towards the server's limit
)

type message struct {
	kind        string
	leader      string
	event       rowstore.EventID // the last of the whole commits up to here; a claim has none
	part, parts int              // of a commit, from 1
	body        []byte
}

// A checkpoint names an object that holds the store as of a stream sequence.
type checkpoint struct {
	Object   string           `json:"object"`
	Chunks   int              `json:"chunks"`
	Bytes    int64            `json:"bytes"`
	Sequence uint64           `json:"sequence"`
	Event    rowstore.EventID `json:"event"`
}

func (m message) encode(prefix string) *nats.Msg {
	h := nats.Header{headerVersion: {strconv.Itoa(formatVersion)}, headerLeader: {m.leader}}
	if m.kind != kindClaim {
		h.Set(headerEvent, strconv.FormatUint(uint64(m.event), 10))
	}
	if m.kind == kindCommit {
		h.Set(headerPart, fmt.Sprintf("%d/%d", m.part, m.parts))
	}
	return &nats.Msg{Subject: prefix + m.kind, Header: h, Data: m.body}
}

func decode(raw *jetstream.RawStreamMsg) (message, error) {
	seq, subject, h := raw.Sequence, raw.Subject, raw.Header
	m := message{kind: subject[strings.LastIndexByte(subject, '.')+1:], leader: h.Get(headerLeader), body: raw.Data}
	switch version, _ := strconv.Atoi(h.Get(headerVersion)); {
	case version > formatVersion:
		return m, fmt.Errorf("message %d is in format version %d, from a newer rowstore; this one reads up to %d: %w",
			seq, version, formatVersion, errors.ErrUnsupported)
	case version < 1 || m.leader == "" || m.kind != kindClaim && m.kind != kindCommit && m.kind != kindCheckpoint:
		return m, corrupt("message %d, on %s, is not from a leader", seq, subject)
	case m.kind == kindClaim:
		return m, nil
	}
	event, err := strconv.ParseUint(h.Get(headerEvent), 10, 64)
	if err != nil {
		return m, corrupt("message %d has event id %q", seq, h.Get(headerEvent))
	}
	m.event = rowstore.EventID(event)
	if m.kind == kindCommit {
		if _, err := fmt.Sscanf(h.Get(headerPart), "%d/%d", &m.part, &m.parts); err != nil || m.part < 1 || m.part > m.parts {
			return m, corrupt("message %d is part %q", seq, h.Get(headerPart))
		}
	}
	return m, nil
}

func (m message) checkpoint(seq uint64) (checkpoint, error) {
	var c checkpoint
	if err := json.Unmarshal(m.body, &c); err != nil || !validName.MatchString(c.Object) || c.Sequence >= seq {
		return c, corrupt("message %d does not describe a checkpoint", seq)
	}
	return c, nil
}
