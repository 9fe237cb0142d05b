package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/rowstore-go/rowstore"
)

const (
	manifestMagic = "rowstore.journal"
	formatVersion = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A manifest says which files make up the store, so that the loss of any of them
// is noticed: checkpoint first, and then logs first to last. The zero manifest
// marks a directory that is still being created.
type manifest struct {
	first, last uint64           // last is first-1 if there is no log
	event       rowstore.EventID // the files reach at least this event
}

func (m manifest) encode() []byte {
	b := binary.LittleEndian.AppendUint32([]byte(manifestMagic), formatVersion)
	for _, n := range []uint64{m.first, m.last, uint64(m.event)} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// decodeManifest checks the sum before the version, so that damage is not taken
// for a newer format. Every version must therefore end in this sum.
func decodeManifest(b []byte) (manifest, error) {
	le := binary.LittleEndian
	body, ok := bytes.CutPrefix(b, []byte(manifestMagic))
	if !ok || len(body) < 8 || crc32.Checksum(b[:len(b)-4], castagnoli) != le.Uint32(b[len(b)-4:]) {
		return manifest{}, corruptf("it is damaged, or not a journal's")
	}
	version, fields := le.Uint32(body), body[4:len(body)-4]
	if version > formatVersion {
		return manifest{}, fmt.Errorf("it is in format version %d, from a newer rowstore; this one reads up to %d: %w", version, formatVersion, errors.ErrUnsupported)
	}
	if version == 0 || len(fields) != 24 {
		return manifest{}, corruptf("it is malformed")
	}
	m := manifest{le.Uint64(fields), le.Uint64(fields[8:]), rowstore.EventID(le.Uint64(fields[16:]))}
	if m.first > m.last+1 || m.first == 0 && m != (manifest{}) {
		return manifest{}, corruptf("it names logs %d to %d", m.first, m.last)
	}
	return m, nil
}
