package journal

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// The test binary becomes a writing child if its environment names a directory.
const (
	childDir     = "JOURNAL_TEST_DIR"
	childGrouped = "JOURNAL_TEST_GROUPED"
	childDiesAt  = "JOURNAL_TEST_DIES_AT" // the number of a file operation
	childRuled   = "JOURNAL_TEST_RULED"
	childFailed  = 3 // an exit code
)

func child(t *testing.T, dir string, env ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(append(os.Environ(), childDir+"="+dir), env...)
	return cmd
}

// writeUntilKilled prints the number of steps taken after each one.
func writeUntilKilled(dir string) error {
	diesAt, _ := strconv.ParseInt(os.Getenv(childDiesAt), 10, 64)
	var ops atomic.Int64
	opts := []Option{eager, withFaults(func(op, _ string) error {
		if op != "append" && op != "appended" && ops.Add(1) == diesAt {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
		return nil
	})}
	if os.Getenv(childGrouped) != "" {
		opts = append(opts, WithGroupCommit(time.Millisecond), tuned(func(c *config) { c.maxPending = 32 << 10 }))
	}
	if os.Getenv(childRuled) != "" {
		return writeSamples(dir, opts)
	}
	db, err := Open(dir, opts...)
	for err == nil {
		if err = step(db.Store()); err == nil {
			_, err = fmt.Println(stepsIn(db.Store()))
		}
	}
	return err
}

// runChild returns the steps that a child acknowledged before it died. If kill is
// set, that is a random moment after its first.
func runChild(t *testing.T, cmd *exec.Cmd, kill bool) (acknowledged int) {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); kill = false {
		acknowledged, err = strconv.Atoi(lines.Text())
		require.NoError(t, err)
		if kill {
			time.AfterFunc(rand.N(30*time.Millisecond), func() { _ = cmd.Process.Kill() })
		}
	}
	require.Error(t, cmd.Wait())
	require.Empty(t, stderr.String())
	return acknowledged
}

// recovered checks that a directory holds whole steps, and returns how many. It
// opens a copy, so that the next child meets the wreckage itself.
func recovered(t *testing.T, dir string) int {
	t.Helper()
	db := mustOpen(t, readFiles(t, dir).write(t))
	steps := stepsIn(db.Store())
	requireSteps(t, db.Store(), steps)
	if steps > 0 {
		requireSame(t, db.Store(), mustRead(t, dir))
	}
	require.NoError(t, db.Close())
	return steps
}

func TestKillAtRandomLosesNothingAcknowledged(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		dir := from.dir(t)
		for range 20 {
			acknowledged := runChild(t, child(t, dir), true)
			require.Contains(t, []int{acknowledged, acknowledged + 1}, recovered(t, dir))
		}
	})
}

func TestKillAtEachStageOfCreationAndCheckpoints(t *testing.T) {
	skipIfShort(t)
	killAtEachStage(t, origin{}, func(files contents) bool { return files[checkpointName(2)] != nil && files[logName(1)] == nil })
}

func TestKillAtEachStageOfAnUpgrade(t *testing.T) {
	skipIfShort(t)
	crashed, closed := version1Sample(t)
	upgraded := func(files contents) bool { return files[logName(4)] == nil }
	killAtEachStage(t, origin{closed, sampleSteps}, upgraded)
	killAtEachStage(t, origin{crashed, sampleSteps}, upgraded)
}

// killAtEachStage kills a child at its first file operation, another at its second,
// and so on, until one gets far enough.
func killAtEachStage(t *testing.T, from origin, done func(contents) bool) {
	t.Helper()
	for nth := 1; ; nth++ {
		dir := from.dir(t)
		acknowledged := max(from.steps, runChild(t, child(t, dir, fmt.Sprint(childDiesAt, "=", nth)), false))
		require.Contains(t, []int{acknowledged, acknowledged + 1}, recovered(t, dir), "operation %d", nth)
		files := readFiles(t, dir)
		requireOlderReleasesReadOrRefuse(t, files)
		if done(files) {
			require.Greater(t, nth, 20)
			return
		}
	}
}

func TestKillDuringGroupCommitsLeavesWholeCommits(t *testing.T) {
	inEachVersion(t, func(t *testing.T, from origin) {
		const mayLose = 2 * (32<<10/2700 + 2) // the group being written and the one waiting, at a step's mean size
		dir, before := from.dir(t), from.steps
		for range 15 {
			acknowledged := runChild(t, child(t, dir, childGrouped+"=1"), true)
			steps := recovered(t, dir)
			require.GreaterOrEqual(t, steps, max(before, acknowledged-mayLose))
			require.LessOrEqual(t, steps, acknowledged+1)
			before = steps
		}
	})
}

var samplesSoFar = rowstore.NewComponent[int]("samples")

// writeSamples inserts samples under a rule that keeps their count in another row.
func writeSamples(dir string, opts []Option) error {
	rollUp := func(before rowstore.Reader, diffs []rowstore.StoreDiff) (more []rowstore.StoreDiff, _ error) {
		old, found := before.LatestAt("rollup", samplesSoFar.Name(), rowstore.Stamp{})
		if found {
			more = append(more, rowstore.Remove(old))
		}
		n, _ := samplesSoFar.Get(old)
		return append(more, rowstore.Add(rowstore.NewRow("rollup", nil, samplesSoFar.Cell(n+len(diffs))))), nil
	}
	db, err := Open(dir, append(opts, WithStoreOptions(rowstore.WithRule(rollUp)))...)
	for err == nil {
		if _, err = db.Store().Insert(rowstore.NewRow("sample", nil, text.Cell(""))); err == nil {
			_, err = fmt.Println(db.Store().Count(rowstore.Query{Entity: "sample"}))
		}
	}
	return err
}

func TestKillNeverPartsARulesRowsFromTheirWrite(t *testing.T) {
	skipIfShort(t)
	inEachVersion(t, func(t *testing.T, from origin) {
		for _, grouped := range []string{"", "1"} {
			dir := from.dir(t)
			for range 10 {
				acknowledged := runChild(t, child(t, dir, childRuled+"=1", childGrouped+"="+grouped), true)
				store := afterCrash(t, dir)
				samples := store.Count(rowstore.Query{Entity: "sample"})
				rolledUp, _ := samplesSoFar.LatestAt(store, "rollup", rowstore.Stamp{})
				require.Equal(t, samples, rolledUp)
				require.True(t, grouped != "" || samples >= acknowledged)
			}
		}
	})
}
