package main

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCommandLineMistakesExitWith2(t *testing.T) {
	fails(t, 2, "Usage:")
	fails(t, 2, `unknown command "show"`, "show")
	fails(t, 2, "needs one FILE, and got 0", "info")
	fails(t, 2, "needs one FILE, and got 2", "info", "a", "b")
	fails(t, 2, "not defined: -x", "dump", "a", "-x")
	fails(t, 2, "-http takes a host and port", "serve", "a", "-http", "8080")
	fails(t, 2, "-http takes a host and port", "serve", "a", "-http", "")
}

func TestHelpSucceeds(t *testing.T) {
	require.Equal(t, usage, succeeds(t, "-h"))
	require.Contains(t, succeeds(t, "dump", "-h"), "-timeline name")
}

func TestBadFilesAreExplained(t *testing.T) {
	good := saved(t, "s", sampleRows()...)
	flipped := slices.Clone(good)
	flipped[len(good)/2] ^= 1
	newer := binary.LittleEndian.AppendUint32([]byte(storeMagic), 99)
	newer = binary.LittleEndian.AppendUint32(newer, crc32.Checksum(newer, crc32.MakeTable(crc32.Castagnoli)))

	missing := filepath.Join(t.TempDir(), "missing")
	for file, want := range map[string]string{
		missing:                        "open " + missing,
		t.TempDir():                    "if it is a journal",
		fileOf(t, nil):                 "is empty",
		fileOf(t, []byte("{}")):        "is not a saved store",
		fileOf(t, []byte(commitMagic)): "is a single commit",
		fileOf(t, good[:len(good)-1]):  "damaged",
		fileOf(t, flipped):             "damaged",
		fileOf(t, newer):               "version 99, from a newer rowstore",
	} {
		for name := range commands {
			fails(t, 1, want, name, file)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestWriteErrorsAreReported(t *testing.T) {
	for name := range commands {
		var stderr strings.Builder
		require.Equal(t, 1, run(t.Context(), []string{name, sampleFile(t)}, fullDisk{}, &stderr), name)
		require.Equal(t, "rowstore: writing the output: disk full\n", stderr.String())
	}
}
