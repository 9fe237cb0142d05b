package wire

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASavedBacklogIsReadWholeOrNotAtAll(t *testing.T) {
	saved, err := os.ReadFile("../../journal/testdata/v2-backlog/backlog-00000002")
	require.NoError(t, err)
	h, events, err := ReadBacklog(bytes.NewReader(saved))
	require.NoError(t, err)
	var again bytes.Buffer
	require.NoError(t, WriteBacklog(&again, h, slices.Values(events)))
	require.Equal(t, saved, again.Bytes())

	for n := 0; n < len(saved); n += 1 + min(n, len(saved)-n)/64 { // every byte near the ends
		_, _, err = ReadBacklog(bytes.NewReader(saved[:n]))
		require.Error(t, err, "cut at %d", n)
		altered := slices.Clone(saved)
		altered[n] ^= 1
		_, _, err = ReadBacklog(bytes.NewReader(altered))
		require.Error(t, err, "altered at %d", n)
	}

	// These have good checksums.
	tooFew := h
	tooFew.LastEvent--
	for what, write := range map[string]func() error{
		"more rows than events": func() error { return WriteBacklog(&again, tooFew, slices.Values(events)) },
		"half a commit":         func() error { return WriteBacklog(&again, h, slices.Values(events[:len(events)-1])) },
	} {
		again.Reset()
		require.NoError(t, write())
		_, _, err = ReadBacklog(&again)
		require.Error(t, err, what)
	}
}
