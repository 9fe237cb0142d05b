package rowstore_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/alloctest"
	"github.com/rowstore-go/rowstore/internal/frames"
)

// formatRows has every form of cell, and a shape and a path that come twice.
func formatRows() []rowstore.Row {
	return []rowstore.Row{
		frameRow(2, "car", -1),
		frameRow(3, "bus", 7),
		staticRow(4, "car", label.Cell("red"), rowstore.Clear("speed")),
		frameRow(5, "car", 9, speed.Cell(1, 2)),
		staticRow(6, "\xff", rowstore.NewComponent[struct{}]("\x00").Cell(struct{}{})),
		binaryGoldenRow(),
	}
}

// goldenHistory returns the store in testdata/store-v1.bin and its commits, the
// second of which is testdata/commit-v1.bin. What users have saved must stay
// readable, so those files never change.
func goldenHistory(t require.TestingT) (*rowstore.Store, []rowstore.Commit) {
	var log commitLog
	store, first := leaderWith(t, &log), frameRow(1, "car", 1)
	insertRows(t, store, first)
	diffs := []rowstore.StoreDiff{rowstore.Remove(first)}
	for _, row := range formatRows() {
		diffs = append(diffs, rowstore.Add(row))
	}
	_, err := store.Apply(diffs...)
	require.NoError(t, err)
	return store, log.commits
}

func readTestdata(t require.TestingT, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return data
}

// A format is one of the two kinds of stream.
type format struct {
	magic, golden string
	// recode reads data and, if it can, returns a way to write it again.
	recode func(t *testing.T, data []byte) (func() []byte, error)
}

var (
	storeFormat = format{"rowstore.store\n\x00", "store-v1.bin", func(t *testing.T, data []byte) (func() []byte, error) {
		replica, err := rowstore.LoadReplica(bytes.NewReader(data))
		if (replica == nil) == (err == nil) {
			t.Fatalf("got replica %v and error %v", replica, err)
		}
		return func() []byte {
			require.NoError(t, checkInvariants(replica.Store()))
			requireSameContents(t, replica.Store(), loadStore(t, data))
			return savedBytes(t, replica.Store().Snapshot())
		}, err
	}}
	commitFormat = format{"rowstore.commit\n", "commit-v1.bin", func(t *testing.T, data []byte) (func() []byte, error) {
		var c rowstore.Commit
		err := c.UnmarshalBinary(data)
		if err != nil {
			require.Zero(t, c, "an error leaves the commit alone")
		}
		return func() []byte { return commitBytes(t, c) }, err
	}}
	formats = []format{storeFormat, commitFormat}
)

// seal gives payloads good checksums. Empty ones are left out.
func (f format) seal(t require.TestingT, version uint32, payloads ...[]byte) []byte {
	var buf bytes.Buffer
	w := new(frames.Writer)
	w.Start(&buf, f.magic, version)
	for _, p := range payloads {
		if len(p) > 0 {
			require.NoError(t, w.Frame(p))
		}
	}
	_, err := w.Close()
	require.NoError(t, err)
	return buf.Bytes()
}

// goldenPayloads returns the golden file's header and its one block.
func (f format) goldenPayloads(t require.TestingT) (header, block []byte) {
	r, _, err := frames.NewReader(bytes.NewReader(readTestdata(t, f.golden)), f.magic)
	require.NoError(t, err)
	next := func() []byte {
		p, err := r.Next()
		require.NoError(t, err)
		return slices.Clone(p)
	}
	return next(), next()
}

func (f format) requireCorrupt(t *testing.T, data []byte, what ...any) {
	t.Helper()
	_, err := f.recode(t, data)
	require.ErrorIs(t, err, rowstore.ErrCorrupt, what...)
}

// requireSound holds for any input: reading it allocates in proportion, and
// gives a known error or something that can be written and read again.
func (f format) requireSound(t *testing.T, data []byte) {
	var write func() []byte
	var err error
	require.Less(t, alloctest.Bytes(func() { write, err = f.recode(t, data) }), alloctest.Allowance(len(data)))
	if err != nil {
		require.True(t, errors.Is(err, rowstore.ErrCorrupt) || errors.Is(err, errors.ErrUnsupported), "%v", err)
		return
	}
	_, err = f.recode(t, write())
	require.NoError(t, err)
}

func TestSavedStoreFormatIsStable(t *testing.T) {
	store, _ := goldenHistory(t)
	golden := readTestdata(t, storeFormat.golden)
	require.Equal(t, golden, savedBytes(t, store.Snapshot()))
	require.Equal(t, store.ID(), loadReplica(t, golden).Store().ID())

	loaded := loadStore(t, golden)
	requireSameContents(t, store, loaded)
	_, err := loaded.Insert(frameRow(1, "car", 1))
	requireCause(t, err, rowstore.ErrRowIDReused)
}

func TestCommitFormatIsStable(t *testing.T) {
	store, commits := goldenHistory(t)
	golden := readTestdata(t, commitFormat.golden)
	require.Equal(t, golden, commitBytes(t, commits[1]))

	var c rowstore.Commit
	require.NoError(t, c.UnmarshalBinary(golden))
	clear(golden)
	require.Equal(t, []any{store.ID(), rowstore.EventID(2), rowstore.EventID(8)}, []any{c.StoreID(), c.FirstEventID(), c.LastEventID()})
	replica := emptyReplica(t)
	applyCommits(t, replica, commits[0], c)
	requireSameContents(t, store, replica.Store())
}

func TestTheZeroCommitHasNoEventsAndNoBinaryForm(t *testing.T) {
	var c rowstore.Commit
	require.Zero(t, c.FirstEventID())
	_, err := c.MarshalBinary()
	requireCause(t, err, rowstore.ErrInvalidArgument)
}

func TestInputCutOrDamagedAtAnyByteIsCorrupt(t *testing.T) {
	for i, f := range formats {
		whole := readTestdata(t, f.golden)
		for n := range whole {
			f.requireCorrupt(t, whole[:n], "the first %d bytes of %s", n, f.golden)
			for _, mask := range []byte{0x01, 0x80, 0xff} {
				damaged := slices.Clone(whole)
				damaged[n] ^= mask
				f.requireCorrupt(t, damaged, "byte %d of %s", n, f.golden)
			}
		}
		f.requireCorrupt(t, append(whole, 0), "a trailing byte")
		f.requireCorrupt(t, readTestdata(t, formats[1-i].golden), "the other kind")
	}
}

func TestANewerFormatSaysSo(t *testing.T) {
	for _, f := range formats {
		_, err := f.recode(t, f.seal(t, 2, []byte("anything")))
		requireCause(t, err, errors.ErrUnsupported, "version 2", "newer")
		require.NotErrorIs(t, err, rowstore.ErrCorrupt)
	}
}

func countersOf(inserts, lastEvent uint64) []byte {
	le := binary.LittleEndian
	return le.AppendUint64(le.AppendUint64(le.AppendUint64([]byte("\x01s"), inserts), 0), lastEvent)
}

func TestMalformedContentsUnderGoodChecksumsAreCorrupt(t *testing.T) {
	const (
		id1, id2 = "0123456789abcde1", "0123456789abcde2"
		boolRow  = "\x01" + "\x00\x01\x01c\x01\x01\x01" + "\x01\x01e" + "\x01" // a shape, a path, true
		int8Row  = "\x02" + "\x00\x01\x01c\x01\x01\x02" + "\x01" + "\x01"
		sameRow  = "\x01\x01\x00"
	)
	noneRemoved := make([]byte, 12)
	for f, header := range map[*format][]byte{&storeFormat: append(countersOf(1, 1), noneRemoved...), &commitFormat: countersOf(1, 1)} {
		_, err := f.recode(t, f.seal(t, 1, header, []byte(id1+boolRow)))
		require.NoError(t, err)

		f.requireCorrupt(t, f.seal(t, 0, header, []byte(id1+boolRow)), "version 0")
		f.requireCorrupt(t, f.seal(t, 1), "no header")
		f.requireCorrupt(t, f.seal(t, 1, append(slices.Clone(header), 0), []byte(id1+boolRow)), "a long header")
		f.requireCorrupt(t, f.seal(t, 1, append([]byte{0}, header[2:]...), []byte(id1+boolRow)), "no store id")
		for name, block := range map[string]string{
			"too few rows":         "",
			"too many rows":        id1 + boolRow + id2 + sameRow,
			"zero id":              string(make([]byte, 16)) + boolRow,
			"unknown shape":        id1 + "\x02",
			"path 0":               id1 + "\x01\x00\x01\x01c\x00\x00",
			"unknown form":         id1 + "\x01\x00\x01\x01c\x03\x01\x01\x01\x01e",
			"fixed, but a string":  id1 + "\x01\x00\x01\x01c\x01\x01\x0e\x01\x01e\x00",
			"no values":            id1 + "\x01\x00\x01\x01c\x02\x01\x01\x01\x01e\x00\x00",
			"a bool that is 2":     id1 + boolRow[:len(boolRow)-1] + "\x02",
			"60 MiB of values due": id1 + "\x01\x00\x01\x01c\x02\x01\x01\x01\x01e\x01\x80\x80\x80\x1e",
		} {
			data := f.seal(t, 1, header, []byte(block))
			f.requireCorrupt(t, data, name)
			f.requireSound(t, data)
		}
	}
	for name, block := range map[string]string{
		"ids descend": id2 + boolRow + id1 + sameRow,
		"an id twice": id1 + boolRow + id1 + sameRow,
		"a removal":   id1 + boolRow + id2 + "\x00",
		"types clash": id1 + boolRow + id2 + int8Row,
	} {
		storeFormat.requireCorrupt(t, storeFormat.seal(t, 1, append(countersOf(2, 2), noneRemoved...), []byte(block)), name)
	}
}

// fuzz tries each input as it is, and as a header and a block with good checksums.
func (f format) fuzz(ff *testing.F) {
	ff.Add(readTestdata(ff, f.golden), []byte{})
	header, block := f.goldenPayloads(ff)
	ff.Add(header, block)
	ff.Fuzz(func(t *testing.T, first, second []byte) {
		f.requireSound(t, first)
		f.requireSound(t, f.seal(t, 1, first, second))
	})
}

func FuzzLoad(f *testing.F) { storeFormat.fuzz(f) }

func FuzzCommitUnmarshalBinary(f *testing.F) { commitFormat.fuzz(f) }
