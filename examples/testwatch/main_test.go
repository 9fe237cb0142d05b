package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func watch(t *testing.T, input string, maxBytes int64) (stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	require.NoError(t, run(strings.NewReader(input), &out, &errOut, maxBytes))
	return out.String(), errOut.String()
}

// sample is a run with -count=2 of four packages: one with a flaky test, one
// with a failure, one that does not build and one that times out.
func sample(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/run.jsonl")
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func line(action, test string) string {
	return fmt.Sprintf(`{"Action":%q,"Package":"p","Test":%q}`+"\n", action, test)
}

const sampleReport = `Slowest
    0.06s  demo/b TestSame
    0.03s  demo/a TestSame

Failed
  demo/a TestFlaky (1 of 2 runs, latest: pass)
      a_test.go:5: first run
  demo/b TestSame (2 of 2 runs, latest: fail)

Never finished
  demo/d TestHang

Failed packages
  demo/a
  demo/b
  demo/c
  demo/d

The store holds 74 of 74 events.
passed=7 failed=3 skipped=2
`

func TestOutput(t *testing.T) {
	in := sample(t)
	for name, input := range map[string]string{
		"plain":            in,
		"CRLF":             strings.ReplaceAll(in, "\n", "\r\n"),
		"BOM":              "\uFEFF" + in,
		"blank lines":      strings.ReplaceAll(in, "\n", "\n \n\n"),
		"no final newline": strings.TrimSuffix(in, "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr := watch(t, input, 1<<20)
			require.Equal(t, sampleReport, stdout)
			require.Equal(t, "# demo/c [demo/c.test]\nc/c_test.go:3:26: undefined: nope\n", stderr)
		})
	}
}

func TestListsAndTotalsOutliveTheirRows(t *testing.T) {
	want := strings.NewReplacer("      a_test.go:5: first run\n", "", "holds 74", "holds 0").Replace(sampleReport)
	stdout, _ := watch(t, sample(t), 0)
	require.Equal(t, want, stdout)
}

func TestOtherLinesGoToStderr(t *testing.T) {
	other := "FAIL\tp [setup failed]\nnull\n[1]\n{}\n" + `{"Action":"login"}
{"Action":"pass","Test":"TestA","Elapsed":"soon"}
{"Action":"pass","Test":"TestCutSh
`
	stdout, stderr := watch(t, other+line("pass", "TestA"), 1<<20)
	require.Equal(t, other, stderr)
	require.Equal(t, "The store holds 1 of 1 events.\npassed=1 failed=0 skipped=0\n", stdout)
}

func TestBenchmarksAreNotUnfinished(t *testing.T) {
	stdout, _ := watch(t, line("run", "BenchmarkA")+line("run", "BenchmarkB")+line("fail", "BenchmarkB"), 1<<20)
	require.Equal(t, "Failed\n  p BenchmarkB\n\nThe store holds 3 of 3 events.\npassed=0 failed=1 skipped=0\n", stdout)
}

func TestLongLinesAndNames(t *testing.T) {
	name := "Test" + strings.Repeat("/", 5000)
	output := `{"Action":"output","Package":"p","Test":"TestA","Output":"` + strings.Repeat("x", 2<<20) + "\"}\n"
	stdout, stderr := watch(t, output+line("fail", "TestA")+line("fail", name+"a")+line("fail", name+"b"), 1<<20)
	require.Empty(t, stderr)
	require.Equal(t, 2, strings.Count(stdout, "p Test///"), "names that differ only at the end stay apart")
	require.Contains(t, stdout, "holds 4 of 4 events.\npassed=0 failed=3 skipped=0\n")
}

func TestEmptyInput(t *testing.T) {
	stdout, _ := watch(t, "", 1<<20)
	require.Equal(t, "The store holds 0 of 0 events.\npassed=0 failed=0 skipped=0\n", stdout)
}

func TestUnreadableInputIsAnError(t *testing.T) {
	require.ErrorContains(t, run(strings.NewReader("ok  \tp\t0.1s\n"), io.Discard, io.Discard, 1<<20), "go test -json")
	require.ErrorIs(t, run(iotest.ErrReader(io.ErrClosedPipe), io.Discard, io.Discard, 1<<20), io.ErrClosedPipe)
}

// The input is a run of packages that fail in different ways, with -bench and -trimpath.
func TestEachFailureSaysWhy(t *testing.T) {
	input, err := os.ReadFile("testdata/failures.jsonl")
	require.NoError(t, err)
	stdout, _ := watch(t, string(input), 1<<20)
	for _, want := range []string{
		"demo/panics TestBoom\n      panic: assignment to entry in nil map [recovered, repanicked]\n          in demo/panics.TestBoom.func1, demo/panics/a_test.go:4\n",
		"demo/fatal\n      no database at localhost\n  demo/",
		"demo/initp\n      panic: bad config\n",
		"demo/tail\n      leaked a goroutine\n  demo/",
		"Never finished\n  demo/bench BenchmarkBoom/big\n      panic: out of widgets\n          in demo/bench.BenchmarkBoom.func2, demo/bench/a_test.go:5\n  demo/exit",
		"demo/exit TestFatal\n      gave up\n",
		"demo/gor TestGo\n      panic: in a goroutine\n",
		"demo/timeout TestHang\n      panic: test timed out after 2s\n",
		"demo/long TestLongLine\n      a_test.go:3: the start xxx",
		"      …\n      a_test.go:4: not equal:\n          diff 0\n",
		"          diff 29\n      …\n",
		"passed=3 failed=4 skipped=0\n",
	} {
		require.Contains(t, stdout, want)
	}
	require.NotContains(t, stdout, "BenchmarkFine")
}

func TestAReasonOutlivesMoreOutputThanTheCapHolds(t *testing.T) {
	output := func(test, text string) string {
		return fmt.Sprintf(`{"Action":"output","Package":"p","Test":%q,"Output":%q}`+"\n", test, text)
	}
	input := line("run", "TestA") + output("TestA", "panic: the cause\n") + strings.Repeat(output("TestA", "goroutine 1 [select]:\n"), 5000) + line("fail", "TestA") +
		line("run", "TestB") + strings.Repeat(output("TestB", "chatter\n"), 5000) + line("pass", "TestB") +
		line("run", "TestC") + output("TestC", "cut off\n")
	stdout, _ := watch(t, input, 64<<10)
	require.Contains(t, stdout, "p TestA\n      panic: the cause\n")
	require.Contains(t, stdout, "p TestC\n      cut off\n")
}
