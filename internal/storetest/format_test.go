package storetest_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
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

// goldenHistory returns the like of the store in testdata/store-vN.bin, and of its
// two commits there. What users have saved must stay readable, so those files never
// change.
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
	data, err := os.ReadFile("../../testdata/" + name)
	require.NoError(t, err)
	return data
}

// A format is one of the two kinds of stream.
type format struct {
	magic, kind string
	version     uint32
	// recode reads data and, if it can, returns a way to write it again.
	recode func(t *testing.T, data []byte) (func() []byte, error)
}

var (
	storeFormat = format{"rowstore.store\n\x00", "store", latestVersion, func(t *testing.T, data []byte) (func() []byte, error) {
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
	commitFormat = format{"rowstore.commit\n", "commit", latestVersion, func(t *testing.T, data []byte) (func() []byte, error) {
		var c rowstore.Commit
		err := c.UnmarshalBinary(data)
		if err != nil {
			require.Zero(t, c, "an error leaves the commit alone")
		}
		return func() []byte { return commitBytes(t, c) }, err
	}}
	formats = []format{storeFormat.in(1), commitFormat.in(1), storeFormat, commitFormat}
)

const latestVersion = 2

func (f format) in(version uint32) format {
	f.version = version
	return f
}

func (f format) golden() string { return fmt.Sprintf("%s-v%d.bin", f.kind, f.version) }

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
	r, _, err := frames.NewReader(bytes.NewReader(readTestdata(t, f.golden())), f.magic)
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

// goldenPositions are where each version's golden history ends.
var goldenPositions = map[uint32]string{1: "4d5b660943625c0a-8", 2: "feef35e51863623a-8"}

func TestSavedStoreFormatIsStable(t *testing.T) {
	store, _ := goldenHistory(t)
	for version, position := range goldenPositions {
		golden := readTestdata(t, storeFormat.in(version).golden())
		replica := loadReplica(t, golden).Store()
		require.Equal(t, store.ID(), replica.ID())
		require.Equal(t, position, replica.Snapshot().Position().String())
		saved := savedBytes(t, replica.Snapshot())
		require.Equal(t, version == latestVersion, bytes.Equal(golden, saved))
		require.Equal(t, position, loadReplica(t, saved).Store().Snapshot().Position().String())

		loaded := loadStore(t, golden)
		requireSameContents(t, store, loaded)
		_, err := loaded.Insert(frameRow(1, "car", 1))
		requireCause(t, err, rowstore.ErrRowIDReused)
	}
}

func TestCommitFormatIsStable(t *testing.T) {
	store, _ := goldenHistory(t)
	for version, position := range goldenPositions {
		replica := emptyReplica(t)
		var c rowstore.Commit
		for _, prefix := range []string{"first-", ""} {
			golden := readTestdata(t, prefix+commitFormat.in(version).golden())
			require.NoError(t, c.UnmarshalBinary(golden))
			require.Equal(t, version == latestVersion, bytes.Equal(golden, commitBytes(t, c)))
			clear(golden)
			applyCommits(t, replica, c)
		}
		require.Equal(t, []any{store.ID(), rowstore.EventID(2), rowstore.EventID(8)}, []any{c.StoreID(), c.FirstEventID(), c.LastEventID()})
		requireSameContents(t, store, replica.Store())
		require.Equal(t, position, replica.Store().Snapshot().Position().String())
	}
}

func TestAVersion1HistoryGoesOnInVersion2ButNotTheOtherWay(t *testing.T) {
	var first, second rowstore.Commit
	require.NoError(t, first.UnmarshalBinary(readTestdata(t, "first-commit-v1.bin")))
	require.NoError(t, second.UnmarshalBinary(readTestdata(t, "commit-v1.bin")))
	var log commitLog
	upgraded, follower := loadReplica(t, readTestdata(t, "store-v1.bin")), emptyReplica(t)
	require.NoError(t, upgraded.Promote(&log))
	insertRows(t, upgraded.Store(), frameRow(99, "car", 99))

	applyCommits(t, follower, first, second, log.commits[0])
	require.Equal(t, upgraded.Store().Snapshot().Position(), follower.Store().Snapshot().Position())

	_, newer := goldenHistory(t)
	follower = emptyReplica(t)
	applyCommits(t, follower, newer[0])
	requireCause(t, follower.Apply(second), rowstore.ErrDiverged)
}

func TestLongNamesDoNotBloatASavedStore(t *testing.T) {
	skipIfShort(t)
	var wide []rowstore.Cell
	for i := range 4000 {
		wide = append(wide, rowstore.NewComponent[float64](rowstore.ComponentName(fmt.Sprintf("%070d", i))).Cell(1))
	}
	for name, tc := range map[string]struct {
		rows uint64
		row  func(n uint64) rowstore.Row
	}{
		"one wide shape":   {100, func(n uint64) rowstore.Row { return staticRow(n, "a", wide...) }},
		"many wide shapes": {100, func(n uint64) rowstore.Row { return staticRow(n, "a", wide[n:]...) }},
		"long paths":       {50_000, func(n uint64) rowstore.Row { return staticRow(n, rowstore.EntityPath(fmt.Sprintf("%01000d", n%500))) }},
	} {
		store, size := storeOf(t), int64(0)
		for n := uint64(1); n <= tc.rows; n++ {
			size += insertRows(t, store, tc.row(n))[0].Row.SizeBytes()
		}
		saved := savedBytes(t, store.Snapshot())
		require.Less(t, int64(len(saved)), size*3/2, name)
		requireSameContents(t, store, loadStore(t, saved))
	}
}

func TestTheZeroCommitHasNoEventsAndNoBinaryForm(t *testing.T) {
	var c rowstore.Commit
	require.Zero(t, c.FirstEventID())
	_, err := c.MarshalBinary()
	requireCause(t, err, rowstore.ErrInvalidArgument)
}

func TestInputCutOrDamagedAtAnyByteIsCorrupt(t *testing.T) {
	for i, f := range formats {
		whole := readTestdata(t, f.golden())
		for n := range whole {
			f.requireCorrupt(t, whole[:n], "the first %d bytes of %s", n, f.golden())
			for _, mask := range []byte{0x01, 0x80, 0xff} {
				damaged := slices.Clone(whole)
				damaged[n] ^= mask
				f.requireCorrupt(t, damaged, "byte %d of %s", n, f.golden())
			}
		}
		f.requireCorrupt(t, append(whole, 0), "a trailing byte")
		f.requireCorrupt(t, readTestdata(t, formats[i^1].golden()), "the other kind")
	}
}

func TestANewerFormatSaysSo(t *testing.T) {
	for _, f := range formats {
		_, err := f.recode(t, f.seal(t, latestVersion+1, []byte("anything")))
		requireCause(t, err, errors.ErrUnsupported, fmt.Sprint("version ", latestVersion+1), "newer")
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
	for version := range goldenPositions {
		ff.Add(readTestdata(ff, f.in(version).golden()), []byte{})
		header, block := f.in(version).goldenPayloads(ff)
		ff.Add(header, block)
	}
	ff.Fuzz(func(t *testing.T, first, second []byte) {
		f.requireSound(t, first)
		for version := range goldenPositions {
			f.requireSound(t, f.seal(t, version, first, second))
		}
	})
}

func FuzzLoad(f *testing.F) { storeFormat.fuzz(f) }

func FuzzCommitUnmarshalBinary(f *testing.F) { commitFormat.fuzz(f) }
