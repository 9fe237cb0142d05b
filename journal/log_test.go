package journal

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
)

// recordsOf returns where each of a log's records starts, and then where the last ends.
func recordsOf(log []byte) []int {
	offsets := []int{logHeaderBytes}
	for at := logHeaderBytes; le.Uint64(log[at+16:]) > 0; offsets = append(offsets, at) {
		at += recordHeaderBytes + int(le.Uint64(log[at+16:]))
	}
	return offsets
}

func blanked(data []byte, from, to int) []byte {
	data = slices.Clone(data)
	clear(data[from:to])
	return data
}

func TestAScalarRowTakesAtMost256BytesOfLog(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	insert(t, db.Store(), rowstore.NewRow("site/1/sensor/23", rowstore.TimePoint{frame.At(1)}, rowstore.NewComponent[float64]("temperature").Cell(1)))
	require.LessOrEqual(t, db.writer.log.end-logHeaderBytes, int64(256))
}

func TestOnlyAfterACrashCanTheLastCommitVanish(t *testing.T) {
	crashed, closed := sample(t)
	records := recordsOf(closed[logName(4)])
	bit := 8 * (records[len(records)-1] - 1)
	requireCorrupt(t, closed.with(logName(4), flipped(closed[logName(4)], bit)))
	requireSteps(t, mustOpen(t, crashed.with(logName(4), flipped(crashed[logName(4)], bit)).write(t)).Store(), sampleSteps-1)
}

// A disk may keep any of a write's sectors, and lose the others.
func TestATornGroupIsCutWhicheverPartsReachedTheDisk(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(seeds.Get(t), 2))
	db := mustOpen(t, dir, WithGroupCommit(time.Hour))
	for range 2 {
		advance(t, db.Store(), 4)
		require.NoError(t, db.Sync())
	}
	files := readFiles(t, dir)
	log := files[logName(1)]
	records := recordsOf(log)
	from, to := records[1], records[2]

	torn := [][]byte{blanked(log, from, from+1), blanked(log, from+recordHeaderBytes, to), blanked(log, to-8, to)}
	for range 10 {
		data := blanked(log, to-8, to)
		for at := from; at < to; at += 512 {
			if random.IntN(2) == 0 {
				clear(data[at:min(at+512, to)])
			}
		}
		torn = append(torn, data)
	}
	for _, data := range torn {
		dir := files.with(logName(1), data).write(t)
		requireSteps(t, mustRead(t, dir), 4)
		again := mustOpen(t, dir).Store()
		require.Len(t, readFiles(t, dir)[logName(1)], from+finishedTail)
		advance(t, again, 1)
		requireSteps(t, mustRead(t, dir), 5)
	}
}

func TestDamageWithARecordAfterItIsReported(t *testing.T) {
	crashed, _ := sample(t)
	log := crashed[logName(4)]
	records := recordsOf(log)
	tr := newTrial(t, crashed)
	try := func(data []byte) { tr.try(logName(4), data) }
	for at := range logHeaderBytes + recordHeaderBytes + 4 {
		try(flipped(log, 8*at+at%8))
	}
	last := records[len(records)-2]
	for i, at := range records[:len(records)-2] {
		try(flipped(log, 8*(records[i+1]-1)))
		try(blanked(log, at, last))
		try(slices.Concat(log[:at], log[at+1:]))
		try(slices.Concat(log[:at], log[records[i+1]:]))
	}
	// That the last record was begun is proof enough.
	try(blanked(flipped(log, 8*(last-1)), last+recordHeaderBytes, len(log)))
	require.Equal(t, tr.tries, tr.reported)
}

func TestARecordIsFoundWhereverItLies(t *testing.T) {
	s := newSalt()
	for at := readBufferBytes - 2*recordHeaderBytes; at <= readBufferBytes; at++ {
		data := slices.Concat(bytes.Repeat(s[:], at/8+1)[:at], s.encodeRecord(int64(at), [][]byte{{1}}).head)
		found, err := (&recordReader{file: bytesFile{Reader: bytes.NewReader(data)}, salt: s}).findLaterRecord()
		require.NoError(t, err)
		require.True(t, found, at)
	}
}

type bytesFile struct{ *bytes.Reader }

func (bytesFile) Stat() (os.FileInfo, error) { return nil, os.ErrInvalid }

func TestALogCutAtTheEndOfARecordIsReported(t *testing.T) {
	crashed, _ := sample(t)
	for _, end := range recordsOf(crashed[logName(4)]) {
		requireCorrupt(t, crashed.with(logName(4), crashed[logName(4)][:end]))
	}
}

func TestARowThatHoldsALogIsNotTakenForRecords(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	advance(t, db.Store(), 3)
	want := db.Store().Snapshot()
	other, _ := sample(t)
	own := readFiles(t, dir)[logName(1)]
	insert(t, db.Store(), rowstore.NewRow("logs", nil, text.Cell(string(own)+string(other[logName(4)]))))
	requireSame(t, db.Store(), afterCrash(t, dir))

	files := readFiles(t, dir)
	log := files[logName(1)]
	records := recordsOf(log)
	from, to := records[3], records[4]
	for _, torn := range [][]byte{blanked(log, from, from+recordHeaderBytes), blanked(log, to-8, to)} {
		requireSame(t, want, mustOpen(t, files.with(logName(1), torn).write(t)).Store())
	}
}

func TestRecordsLeftOverFromAnotherLogAreNotRead(t *testing.T) {
	dir := t.TempDir()
	advance(t, mustOpen(t, dir).Store(), 6)
	files := readFiles(t, dir)
	// The last four are good in every way, but for whose they are.
	log, other := files[logName(1)], newSalt()
	records := recordsOf(log)
	for i := 2; i < 6; i++ {
		require.NoError(t, eachCommit(log[records[i]+recordHeaderBytes:records[i+1]], func(commit []byte) error {
			copy(log[records[i]:], other.encodeRecord(int64(records[i]), [][]byte{commit}).head)
			return nil
		}))
	}
	requireSteps(t, mustOpen(t, files.write(t)).Store(), 2)
}

func TestALogIsReadWhileItsRecordsArriveInParts(t *testing.T) {
	random := rand.New(rand.NewPCG(seeds.Get(t), 2))
	for range 50 {
		dir, s := t.TempDir(), newSalt()
		f, err := os.Create(filepath.Join(dir, logName(1)))
		require.NoError(t, err)
		var all [][]byte
		var unwritten []byte
		at, whole := int64(logHeaderBytes), 0
		write := func() {
			if len(unwritten) == 0 {
				all = append(all, randomCommit(random))
				unwritten = s.encodeRecord(at, all[len(all)-1:]).head
				require.NoError(t, f.Truncate(at+int64(len(unwritten))+leastTail))
			}
			n := min(len(unwritten), []int{10, recordHeaderBytes, 1 << 20}[random.IntN(3)])
			require.NoError(t, writeAt(f, unwritten[:n], at))
			unwritten, at = unwritten[n:], at+int64(n)
			if len(unwritten) == 0 {
				whole++
			}
		}
		require.NoError(t, writeAt(f, encodeLogHeader(1, s), 0))
		for range 1 + random.IntN(10) {
			write()
		}
		before := whole
		got := readBusyLog(t, dir, 1, func() {
			for range random.IntN(5) {
				write()
			}
		})
		requirePrefix(t, all, got, before)
		require.NoError(t, f.Close())
	}
}

func TestNoRecordIsBegunBeforeTheFileIsDurablyLonger(t *testing.T) {
	var db *DB
	var synced int64
	db = mustOpen(t, t.TempDir(), tuned(func(c *config) { c.slack = 1 << 30 }), withFaults(func(op, _ string) error {
		if op == "append" {
			synced = db.writer.log.synced
		}
		return nil
	}))
	for i, size := range []int{1, 5000, 1, 100 << 10, 100 << 10, 2 << 20, 1} {
		insert(t, db.Store(), filler(i, size))
		require.Greater(t, synced, db.writer.log.end+finishedTail)
	}
}

// A busyFile lets a writer have a turn before each read.
type busyFile struct {
	*os.File
	turn func()
}

func (f busyFile) ReadAt(b []byte, offset int64) (int, error) {
	f.turn()
	return f.File.ReadAt(b, offset)
}

func readBusyLog(t *testing.T, dir string, number uint64, turn func()) (commits [][]byte) {
	t.Helper()
	f, err := os.Open(filepath.Join(dir, logName(number)))
	require.NoError(t, err)
	defer f.Close()
	_, err = readLog(busyFile{f, turn}, number, func(commit []byte) error {
		commits = append(commits, slices.Clone(commit))
		return nil
	})
	require.NoError(t, err)
	return commits
}

func randomCommit(random *rand.Rand) []byte {
	size := 1 + random.IntN([]int{100, 5000, 60_000}[random.IntN(3)])
	return bytes.Repeat([]byte{byte(random.Uint32())}, size)
}

func requirePrefix(t *testing.T, all, got [][]byte, atLeast int) {
	t.Helper()
	require.GreaterOrEqual(t, len(got), atLeast)
	require.True(t, slices.EqualFunc(all[:len(got)], got, bytes.Equal), "the commits differ")
}
