package frames

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/alloctest"
)

const magic = "test"

func write(t *testing.T, payloads ...string) []byte {
	var buf bytes.Buffer
	w := new(Writer)
	w.Start(&buf, magic, 7)
	for _, p := range payloads {
		require.NoError(t, w.Frame([]byte(p)))
	}
	n, err := w.Close()
	require.NoError(t, err)
	require.EqualValues(t, buf.Len(), n)
	return buf.Bytes()
}

func read(in io.Reader) (version uint32, payloads []string, err error) {
	r, version, err := NewReader(in, magic)
	for err == nil {
		var p []byte
		if p, err = r.Next(); p == nil {
			break
		}
		payloads = append(payloads, string(p))
	}
	return version, payloads, err
}

// summed follows each part with the checksum of the parts so far.
func summed(parts ...string) (stream []byte) {
	for i, p := range parts {
		sum := crc32.Checksum([]byte(strings.Join(parts[:i+1], "")), crc32.MakeTable(crc32.Castagnoli))
		stream = binary.LittleEndian.AppendUint32(append(stream, p...), sum)
	}
	return stream
}

func TestStreamsAreLaidOutAsDocumented(t *testing.T) {
	require.Equal(t, summed("test\x07\x00\x00\x00", "\x02\x00\x00\x00", "hi", "\x00\x00\x00\x00", ""), write(t, "hi"))
}

func TestPayloadsRoundTripThroughAnyReader(t *testing.T) {
	for _, want := range [][]string{nil, {"a"}, {"a", strings.Repeat("long", 10_000), "b"}} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			version, got, err := read(wrap(bytes.NewReader(write(t, want...))))
			require.NoError(t, err)
			require.EqualValues(t, 7, version)
			require.Equal(t, want, got)
		}
	}
}

func TestDamageIsFoundAndNoBadPayloadIsReturned(t *testing.T) {
	want := []string{"one", "two"}
	whole := write(t, want...)
	const startLen, frameLen = 12, 15
	start, one, two, end := whole[:startLen], whole[startLen:][:frameLen], whole[startLen+frameLen:][:frameLen], whole[startLen+2*frameLen:]
	streams := [][]byte{
		slices.Concat(start, one, end), slices.Concat(start, two, one, end), slices.Concat(start, one, one, two, end),
		slices.Concat(whole, []byte{0}), summed("tent\x07\x00\x00\x00", "\x00\x00\x00\x00", ""),
	}
	for bit := range 8 * len(whole) {
		flipped := slices.Clone(whole)
		flipped[bit/8] ^= 1 << (bit % 8)
		streams = append(streams, flipped, whole[:bit/8])
	}
	for _, stream := range streams {
		_, got, err := read(bytes.NewReader(stream))
		require.ErrorIs(t, err, ErrDamaged, "%q", stream)
		require.True(t, slices.Equal(want[:len(got)], got), "%q", got)
	}
}

func TestALengthCannotDemandMemory(t *testing.T) {
	stream := summed("test\x07\x00\x00\x00", string(binary.LittleEndian.AppendUint32(nil, math.MaxUint32)), "short")
	var err error
	require.Less(t, alloctest.Bytes(func() { _, _, err = read(bytes.NewReader(stream)) }), alloctest.Allowance(len(stream)))
	require.ErrorIs(t, err, ErrDamaged)
}

func TestAReadersErrorIsNotDamage(t *testing.T) {
	whole, broken := write(t, "one"), errors.New("broken")
	for n := range len(whole) + 1 {
		_, _, err := read(io.MultiReader(bytes.NewReader(whole[:n]), iotest.ErrReader(broken)))
		require.Equal(t, broken, err)
	}
}

// shortWriter takes one byte a call, and does not say why.
type shortWriter struct{}

func (shortWriter) Write([]byte) (int, error) { return 1, nil }

func TestNothingIsWrittenAfterAShortWrite(t *testing.T) {
	w := new(Writer)
	w.Start(shortWriter{}, magic, 1)
	require.ErrorIs(t, w.Frame([]byte("one")), io.ErrShortWrite)
	require.ErrorIs(t, w.Frame([]byte("two")), io.ErrShortWrite)
	n, err := w.Close()
	require.ErrorIs(t, err, io.ErrShortWrite)
	require.EqualValues(t, 1, n)
}
