package viewtest_test

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/viewtest"
)

type (
	events = []rowstore.StoreEvent
	config = viewtest.Config[*subject, rowsPerEntity]
)

// subject is rowsPerEntity with a fault of the test's choice.
type subject struct {
	counts   rowsPerEntity
	deferred []events // folded when the state is read
	seen     map[rowstore.RowID]bool
	on       func(*subject, events)
}

func (s *subject) OnEvents(es events) { s.on(s, es) }

func configFor(on func(*subject, events)) config {
	return config{
		New: func() *subject {
			return &subject{counts: rowsPerEntity{}, seen: map[rowstore.RowID]bool{}, on: on}
		},
		State: func(s *subject) rowsPerEntity {
			for _, es := range s.deferred {
				s.counts.OnEvents(es)
			}
			s.deferred = nil
			return s.counts
		},
	}
}

func correct(s *subject, es events) { s.counts.OnEvents(es) }

func ignoring(skip func(rowstore.StoreEvent) bool) func(*subject, events) {
	return func(s *subject, es events) { correct(s, slices.DeleteFunc(slices.Clone(es), skip)) }
}

func isDeletion(e rowstore.StoreEvent) bool { return e.Kind == rowstore.Deletion }

func recount(live iter.Seq2[rowstore.StoreID, rowstore.Row]) rowsPerEntity {
	want := rowsPerEntity{}
	for _, row := range live {
		want[row.Entity()]++
	}
	return want
}

func inBothModes(t *testing.T, name string, cfg config, test func(*testing.T, config)) {
	t.Run(name+"/fresh view", func(t *testing.T) { test(t, cfg) })
	cfg.Recount = recount
	t.Run(name+"/recount", func(t *testing.T) { test(t, cfg) })
}

var stepLine = regexp.MustCompile(`(?m)^  \d+\. `)

func TestFaultsAreCaughtAndShrunk(t *testing.T) {
	for name, c := range map[string]struct {
		on   func(*subject, events)
		want string
	}{
		"ignores deletions": {ignoring(isDeletion), "the view differs"},
		"keeps the slice":   {func(s *subject, es events) { s.deferred = append(s.deferred, es) }, "keeps the slice"},
		"changes the slice": {func(s *subject, es events) { correct(s, es); slices.Reverse(es) }, "changed the slice"},
		"leaks empty keys": {func(s *subject, es events) {
			for _, e := range es {
				s.counts[e.Row.Entity()] += e.Delta()
			}
		}, `"\] = 0\n`},
		"ignores replay": {ignoring(rowstore.StoreEvent.IsReplay), `(?s)insert .*register the view`},
		"expects replay in one call": {func(s *subject, es events) {
			if es[0].IsReplay() {
				clear(s.counts)
			}
			correct(s, es)
		}, `(?s)insert .*register the view`},
		"ignores the rest of a batch": {func(s *subject, es events) { correct(s, es[:1]) }, "the view differs"},
		"panics": {func(s *subject, es events) {
			if slices.ContainsFunc(es, isDeletion) {
				panic("boom")
			}
			correct(s, es)
		}, `the view panicked: boom\n  in .*viewtest_test.go:\d+`},
	} {
		inBothModes(t, name, configFor(c.on), func(t *testing.T, cfg config) {
			for seed := range uint64(25) {
				cfg.Seed = seed * 1000
				err := viewtest.Check(cfg)
				require.Error(t, err, "seed %d", cfg.Seed)
				require.NotErrorIs(t, err, rowstore.ErrInvalidArgument)
				require.Regexp(t, c.want, err.Error())
				require.LessOrEqual(t, len(stepLine.FindAllString(err.Error(), -1)), 6, err)
				if name != "keeps the slice" {
					require.NotContains(t, err.Error(), "keeps the slice")
				}
			}
		})
	}
}

func TestCorrectViewPasses(t *testing.T) {
	inBothModes(t, "counts", configFor(correct), func(t *testing.T, cfg config) {
		cfg.Runs = 50
		for _, cfg.Stores = range []int{1, 3} {
			require.NoError(t, viewtest.Check(cfg))
		}
	})
}

func TestOnlyARecountCatchesAMistakeInAdditions(t *testing.T) {
	cfg := configFor(ignoring(func(e rowstore.StoreEvent) bool { return e.Row.IsStatic() }))
	require.NoError(t, viewtest.Check(cfg))
	cfg.Recount = recount
	require.ErrorContains(t, viewtest.Check(cfg), "differs from the recount")
}

func TestStoresShareRowIDs(t *testing.T) {
	byIDAlone := func(s *subject, es events) {
		for _, e := range es {
			if isDeletion(e) || !s.seen[e.Row.ID()] {
				correct(s, events{e})
			}
			s.seen[e.Row.ID()] = true
		}
	}
	inBothModes(t, "keyed by id alone", configFor(byIDAlone), func(t *testing.T, cfg config) {
		require.NoError(t, viewtest.Check(cfg))
		cfg.Stores = 2
		require.ErrorContains(t, viewtest.Check(cfg), "store2: ")
	})
}

func TestPrintedSeedRepeatsTheFailure(t *testing.T) {
	cfg := configFor(ignoring(rowstore.StoreEvent.IsReplay))
	first := viewtest.Check(cfg)
	require.Error(t, first)
	_, err := fmt.Sscanf(first.Error(), "viewtest: seed %d:", &cfg.Seed)
	require.NoError(t, err)
	require.NotZero(t, cfg.Seed)
	cfg.Runs = 1
	require.EqualError(t, viewtest.Check(cfg), first.Error())
}

func TestNaNInTheStateIsNoFailure(t *testing.T) {
	require.NoError(t, viewtest.Check(viewtest.Config[rowsPerEntity, map[float64]float64]{
		New: func() rowsPerEntity { return rowsPerEntity{} },
		State: func(v rowsPerEntity) map[float64]float64 {
			return map[float64]float64{math.NaN(): float64(len(v)), 0: math.NaN()}
		},
	}))
}

func TestOnlyTheGivenRowsAreUsed(t *testing.T) {
	seen := map[rowstore.EntityPath]bool{}
	cfg := configFor(func(s *subject, es events) {
		for _, e := range es {
			seen[e.Row.Entity()] = true
		}
		correct(s, es)
	})
	x := rowstore.NewRow("x", nil, rowstore.Clear("c"))
	cfg.Rows = []rowstore.Row{x, x, rowstore.NewRow("y", nil, rowstore.Clear("c"))}
	require.NoError(t, viewtest.Check(cfg))
	require.Equal(t, []rowstore.EntityPath{"x", "y"}, slices.Sorted(maps.Keys(seen)))
}

func TestBadConfigIsRefused(t *testing.T) {
	number := rowstore.NewRow("x", nil, rowstore.NewComponent[int]("c").Cell(1))
	text := rowstore.NewRow("x", nil, rowstore.NewComponent[string]("c").Cell("1"))
	shared := &subject{}
	for want, c := range map[string]struct {
		spoil func(*config)
		is    error
	}{
		"New is nil":         {func(c *config) { c.New = nil }, rowstore.ErrInvalidArgument},
		"New returned nil":   {func(c *config) { c.New = func() *subject { return nil } }, rowstore.ErrInvalidArgument},
		"New panicked: boom": {func(c *config) { c.New = func() *subject { panic("boom") } }, rowstore.ErrInvalidArgument},
		"same view twice":    {func(c *config) { c.New = func() *subject { return shared } }, rowstore.ErrInvalidArgument},
		"State is nil":       {func(c *config) { c.State = nil }, rowstore.ErrInvalidArgument},
		"never changed":      {func(c *config) { c.State = func(*subject) rowsPerEntity { return nil } }, rowstore.ErrInvalidArgument},
		"Stores is negative": {func(c *config) { c.Stores = -1 }, rowstore.ErrInvalidArgument},
		"Runs is negative":   {func(c *config) { c.Runs = -1 }, rowstore.ErrInvalidArgument},
		"Steps is negative":  {func(c *config) { c.Steps = -1 }, rowstore.ErrInvalidArgument},
		"Rows is empty":      {func(c *config) { c.Rows = []rowstore.Row{} }, rowstore.ErrInvalidArgument},
		"Rows[1]":            {func(c *config) { c.Rows = []rowstore.Row{number, {}} }, rowstore.ErrInvalidRow},
		"Rows[2]":            {func(c *config) { c.Rows = []rowstore.Row{number, number, text} }, rowstore.ErrTypeMismatch},
	} {
		t.Run(want, func(t *testing.T) {
			cfg := configFor(correct)
			c.spoil(&cfg)
			err := viewtest.Check(cfg)
			require.ErrorIs(t, err, c.is)
			require.ErrorContains(t, err, want)
		})
	}
}

func TestPanicInStateOrRecountIsAFailure(t *testing.T) {
	cfg := configFor(correct)
	cfg.Recount = func(iter.Seq2[rowstore.StoreID, rowstore.Row]) rowsPerEntity { panic("boom") }
	require.ErrorContains(t, viewtest.Check(cfg), "Config.Recount panicked: boom")
	cfg.State = func(*subject) rowsPerEntity { panic("boom") }
	require.ErrorContains(t, viewtest.Check(cfg), "Config.State panicked: boom")
}

type fatalRecorder struct {
	testing.TB
	message string
}

func (r *fatalRecorder) Fatal(args ...any) { r.message = fmt.Sprint(args...) }

func TestRunFailsTheTest(t *testing.T) {
	r := &fatalRecorder{TB: t}
	viewtest.Run(r, configFor(correct))
	require.Empty(t, r.message)
	viewtest.Run(r, configFor(ignoring(isDeletion)))
	require.Contains(t, r.message, "viewtest: seed 0: ")
}
