package journal

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/rowstore-go/rowstore"
)

const (
	manifestMagic = "rowstore.journal"
	formatVersion = 2
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A manifest says which files make up the store, so that the loss of any of them
// is noticed: checkpoint first, and then logs first to last. A first of 0 marks a
// directory that is still being created.
type manifest struct {
	version     uint32
	first, last uint64           // last is first-1 if there is no log
	event       rowstore.EventID // the files reach at least this event
}

func (m manifest) encode() []byte {
	b := le.AppendUint32([]byte(manifestMagic), m.version)
	for _, n := range []uint64{m.first, m.last, uint64(m.event)} {
		b = le.AppendUint64(b, n)
	}
	return le.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// decodeManifest checks the sum before the version, so that damage is not taken
// for a newer format. Every version must therefore end in this sum.
func decodeManifest(b []byte) (manifest, error) {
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
	m := manifest{version, le.Uint64(fields), le.Uint64(fields[8:]), rowstore.EventID(le.Uint64(fields[16:]))}
	if m.first > m.last+1 || m.first == 0 && m != (manifest{version: version}) {
		return manifest{}, corruptf("it names logs %d to %d", m.first, m.last)
	}
	return m, nil
}

// readManifest returns the zero manifest for a directory with none of a journal's files.
func readManifest(root *os.Root) (manifest, error) {
	f, err := openExisting(root, manifestName, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{}, checkNoStore(root)
	}
	if err != nil {
		return manifest{}, err
	}
	defer f.Close()
	b, err := io.ReadAll(f)
	if err != nil {
		return manifest{}, err
	}
	m, err := decodeManifest(b)
	return m, inFile(manifestName, err)
}

func checkNoStore(root *os.Root) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, e := range entries {
		if _, ours := numberOf(e.Name()); ours {
			return corruptf("%s is missing, though %s is there", manifestName, e.Name())
		}
	}
	return err
}
