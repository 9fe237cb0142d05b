package wire

import (
	"errors"
	"fmt"
	"io"

	"github.com/rowstore-go/rowstore/internal/frames"
)

// Saved stores and commits are streams: a header, and then blocks of changes, each
// in a checksummed frame.

const streamVersion = 2

// A streamKind is one of the two.
type streamKind struct{ magic, name string }

var (
	savedStore = streamKind{"rowstore.store\n\x00", "saved store"}
	commit     = streamKind{"rowstore.commit\n", "commit"}
)

// A CorruptError says that a stream is damaged, or holds what no store could have written.
type CorruptError string

func (e CorruptError) Error() string { return string(e) }

// malformed only quotes its cause, whose own sentinel would mislead.
func (k streamKind) malformed(cause error) error {
	return CorruptError(fmt.Sprintf("the %s is malformed: %v", k.name, cause))
}

// explain tells damage from a failure to read.
func (k streamKind) explain(err error) error {
	if errors.Is(err, frames.ErrDamaged) {
		return CorruptError(fmt.Sprintf("the %s is %v", k.name, err))
	}
	return fmt.Errorf("reading the %s: %w", k.name, err)
}

// read hands a stream's header to header, which must use all of it, and each of
// its changes to change.
func (k streamKind) read(r io.Reader, header func(d *decoder, version uint32), change func(Change) error) error {
	in, version, err := frames.NewReader(r, k.magic)
	switch {
	case err != nil:
		return k.explain(err)
	case version > streamVersion:
		return fmt.Errorf("the %s is in format version %d, from a newer rowstore; this one reads up to %d: %w",
			k.name, version, streamVersion, errors.ErrUnsupported)
	case version == 0:
		return k.malformed(errors.New("there is no format version 0"))
	}

	payload, err := in.Next()
	if err != nil {
		return k.explain(err)
	}
	d := decoder{rest: payload}
	header(&d, version)
	if len(d.rest) > 0 {
		d.fail("%d bytes follow the header", len(d.rest))
	}
	if d.err != nil {
		return k.malformed(d.err)
	}

	blocks := &blockDecoder{version: version}
	for {
		payload, err := in.Next()
		if err != nil {
			return k.explain(err)
		}
		if payload == nil {
			return nil
		}
		if err := blocks.read(payload, change); err != nil {
			return k.malformed(err)
		}
	}
}
