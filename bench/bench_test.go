package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func runIn(dir string, args ...string) error {
	opts, err := parseFlags(append([]string{"-n", "2000", "-reps", "1", "-docs", dir, "-results", filepath.Join(dir, "results.json")}, args...))
	if err != nil {
		return err
	}
	return run(opts, io.Discard)
}

func TestATinyRunPublishesEveryFigure(t *testing.T) {
	dir := t.TempDir()
	page, saved := filepath.Join(dir, "README.md"), filepath.Join(dir, "results.json")
	require.NoError(t, os.WriteFile(page, []byte("above\n"+tablesBegin+"\nstale\n"+tablesEnd+"\nbelow\n"), 0o644))
	require.NoError(t, runIn(dir, "-write"))

	first, text := must(loadResults(saved)), string(must(os.ReadFile(page)))
	described := 0
	for _, sec := range sections {
		for _, m := range sec.metrics {
			described++
			require.Len(t, first.Samples[m.name][ours], 1, m.name)
			require.Contains(t, text, "| "+m.label+" |")
		}
	}
	require.Len(t, first.Samples, described)
	require.True(t, strings.HasPrefix(text, "above\n") && strings.HasSuffix(text, "\nbelow\n"))
	require.NotContains(t, text, "stale")
	require.NoError(t, xml.Unmarshal(must(os.ReadFile(filepath.Join(dir, "performance.svg"))), new(struct{})))

	require.NoError(t, runIn(dir, "-write", "-work", "gc", "-engines", ours, "-reps", "2"))
	second := must(loadResults(saved))
	require.Len(t, second.Samples["gc"][ours], 2)
	second.Samples["gc"][ours] = first.Samples["gc"][ours]
	require.Equal(t, first, second, "a subset keeps the other results")

	require.ErrorContains(t, runIn(dir, "-write", "-n", "1000"), "measured with")
}

func TestBadFlagsAreRefused(t *testing.T) {
	for _, args := range [][]string{{"-n", "1500"}, {"-reps", "0"}, {"-work", "nap"}, {"-engines", "abacus"}, {"gc"}} {
		_, err := parseFlags(args)
		require.Error(t, err, args)
	}
}

func TestTargetsJudgeMedians(t *testing.T) {
	for name, c := range map[string]struct {
		samples samples
		met     bool
	}{
		"within":           {samples{"insert1": {ours: {1, 900, 60}, handrolled: {100}}}, true},
		"over hand-rolled": {samples{"insert1": {ours: {80}, handrolled: {100}}}, false},
		"over a library":   {samples{"insert1": {ours: {60}, handrolled: {100}, "memdb": {100}}}, false},
		"over its own":     {samples{"plainWrite": {ours: {1}}, "snapshotWrite": {ours: {21}}}, false},
		"within its own":   {samples{"plainWrite": {ours: {1}}, "snapshotWrite": {ours: {19}}}, true},
	} {
		require.Equal(t, c.met, meetsTargets(io.Discard, c.samples), name)
	}
	require.ErrorIs(t, runIn(t.TempDir(), "-targets", "-work", ""), errMissed, "nothing compared")
}

type forgetful struct{ engine }

func (forgetful) Range(string, int, int64, int64) float64 { return 0 }

func TestAWrongAnswerStopsTheRun(t *testing.T) {
	open := func(view viewFunc) engine { return forgetful{openHandrolled(view)} }
	require.Panics(t, func() { withBench(trial{n: 2000}, open, func(b *bench) { b.fill(b.n) }) })
}
