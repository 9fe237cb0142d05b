package journal

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if dir := os.Getenv(childDir); dir != "" {
		fmt.Fprintln(os.Stderr, writeUntilKilled(dir))
		os.Exit(childFailed)
	}
	goleak.VerifyTestMain(m)
}

var (
	frame = rowstore.SequenceTimeline("frame")
	text  = rowstore.NewComponent[string]("text")
)

// Most tests write one fixed history, so that a store's counters say exactly what
// it must hold. Each step is a commit that adds rows and removes an older step's.
const rowsPerStep, liveSteps = 3, 8

func stepRow(step, i int) rowstore.Row {
	id := rowstore.RowIDFrom(0, uint64(step*rowsPerStep+i+1))
	value := strings.Repeat(fmt.Sprint(step%10), 1+step%4*600) // some commits span two blocks
	return rowstore.NewRowWithID(id, rowstore.EntityPath(fmt.Sprint("robot/", i)), rowstore.TimePoint{frame.At(int64(step))}, text.Cell(value))
}

func stepsIn(s rowstore.Reader) int { return int(s.Generation().Inserts) / rowsPerStep }

func step(s *rowstore.Store) error {
	var diffs []rowstore.StoreDiff
	for n, i := stepsIn(s), 0; i < rowsPerStep; i++ {
		diffs = append(diffs, rowstore.Add(stepRow(n, i)))
		if n >= liveSteps {
			diffs = append(diffs, rowstore.Remove(stepRow(n-liveSteps, i)))
		}
	}
	_, err := s.Apply(diffs...)
	return err
}

func advance(t *testing.T, s *rowstore.Store, steps int) {
	t.Helper()
	for range steps {
		require.NoError(t, step(s))
	}
}

// requireSteps compares s with a store that took the steps in memory.
func requireSteps(t *testing.T, s rowstore.Reader, steps int) {
	t.Helper()
	inMemory.Lock()
	defer inMemory.Unlock()
	if inMemory.store == nil {
		store, err := rowstore.New()
		require.NoError(t, err)
		inMemory.store = store
	}
	for len(inMemory.after) <= steps {
		inMemory.after = append(inMemory.after, inMemory.store.Snapshot())
		advance(t, inMemory.store, 1)
	}
	requireSame(t, inMemory.after[steps], s)
}

// inMemory takes each step once, for all the tests.
var inMemory struct {
	sync.Mutex
	store *rowstore.Store
	after []*rowstore.Snapshot
}

func requireSame(t *testing.T, want, got rowstore.Reader) {
	t.Helper()
	require.Equal(t, want.LastEventID(), got.LastEventID())
	require.Equal(t, want.Generation(), got.Generation())
	all := rowstore.Query{}
	require.True(t, slices.EqualFunc(slices.Collect(want.Rows(all)), slices.Collect(got.Rows(all)), rowstore.Row.Equal), "the rows differ")
}

func mustOpen(t *testing.T, dir string, opts ...Option) *DB {
	t.Helper()
	db, err := Open(dir, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func tuned(change func(*config)) Option {
	return func(c *config) error {
		change(c)
		return nil
	}
}

func withFaults(f faults) Option { return tuned(func(c *config) { c.fault = f }) }

// eager makes checkpoints frequent.
var eager = tuned(func(c *config) { c.slack, c.rest, c.retry = 8<<10, 0, time.Millisecond })

// letCheckpointsRun is for a synctest bubble. Wait alone may return while the
// checkpointer sleeps until the store shows the last commit.
func letCheckpointsRun() {
	time.Sleep(time.Millisecond)
	synctest.Wait()
}

// contents holds a directory's files by name.
type contents map[string][]byte

// readFiles of an open, idle directory gives what a crash would leave of the store.
func readFiles(t *testing.T, dir string) contents {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := contents{}
	for _, e := range entries {
		if e.Name() != lockName && e.Name() != reserveName {
			files[e.Name()], err = os.ReadFile(filepath.Join(dir, e.Name()))
			require.NoError(t, err)
		}
	}
	return files
}

func (c contents) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	c.writeTo(t, dir)
	return dir
}

func (c contents) writeTo(t *testing.T, dir string) {
	t.Helper()
	for name, data := range c {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
}

// diskUse adds up the sizes of a directory's files, the reserve included.
func diskUse(dir string) (n int) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			n += int(info.Size())
		}
	}
	return n
}

// An origin is a directory that a test starts from, and the steps in it.
type origin struct {
	files contents
	steps int
}

func (o origin) dir(t *testing.T) string {
	t.Helper()
	return o.files.write(t)
}

// inEachVersion runs a test from a new directory, and from one of version 1 that crashed.
func inEachVersion(t *testing.T, test func(t *testing.T, from origin)) {
	t.Run("version 1", func(t *testing.T) {
		crashed, _ := version1Sample(t)
		test(t, origin{crashed, sampleSteps})
	})
	t.Run("version 2", func(t *testing.T) { test(t, origin{}) })
}

// inOwnProcess runs a test again in a child process, where alone it returns true.
// If the system will not start one with the attributes, the test is skipped.
func inOwnProcess(t *testing.T, attr *syscall.SysProcAttr) bool {
	t.Helper()
	const alone = "JOURNAL_TEST_ALONE"
	if os.Getenv(alone) != "" {
		return true
	}
	cmd := child(t, "", alone+"=1")
	cmd.Args, cmd.SysProcAttr = append(cmd.Args, "-test.v", "-test.run=^"+t.Name()+"$"), attr
	out, err := cmd.CombinedOutput()
	if attr != nil && cmd.Process == nil || strings.Contains(string(out), "--- SKIP: "+t.Name()+" ") {
		t.Skipf("%v\n%s", err, out)
	}
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS: "+t.Name()+" ")
	return false
}

func mustRead(t *testing.T, dir string) *rowstore.Snapshot {
	t.Helper()
	s, err := ReadSnapshot(dir)
	require.NoError(t, err)
	return s
}

// filler returns a row of about so many bytes.
func filler(n, bytes int) rowstore.Row {
	return rowstore.NewRow("filler", rowstore.TimePoint{frame.At(int64(n))}, text.Cell(strings.Repeat("x", bytes)))
}

func insert(t *testing.T, s *rowstore.Store, rows ...rowstore.Row) {
	t.Helper()
	_, err := s.InsertBatch(rows)
	require.NoError(t, err)
}

func afterCrash(t *testing.T, dir string) *rowstore.Store {
	t.Helper()
	return mustOpen(t, readFiles(t, dir).write(t)).Store()
}

// skipIfShort is for a test that opens very many directories, each in the way that other tests do.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
}
