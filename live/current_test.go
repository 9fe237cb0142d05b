package live_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func TestCurrentIsTheLatestValueWhateverComesAndGoes(t *testing.T) {
	f := newFixture(t).start()
	newest, late, clear := sized("a", 5, 50), sized("a", 1, 10), cleared("a", 7)
	static, staticClear := rowstore.NewRow("a", nil, size.Cell(99)), rowstore.NewRow("a", nil, size.Cell())
	for _, step := range []struct {
		what string
		diff rowstore.StoreDiff
		want ints
	}{
		{"a first row", rowstore.Add(newest), ints{"a": 50}},
		{"a late row", rowstore.Add(late), ints{"a": 50}},
		{"a row on another timeline", rowstore.Add(rowstore.NewRow("a", rowstore.TimePoint{frame.At(9)}, size.Cell(1))), ints{"a": 50}},
		{"a clear", rowstore.Add(clear), ints{}},
		{"a static row", rowstore.Add(static), ints{"a": 99}},
		{"deleting the clear", rowstore.Remove(clear), ints{"a": 99}},
		{"a static clear", rowstore.Add(staticClear), ints{}},
		{"deleting the static row", rowstore.Remove(static), ints{}},
		{"deleting the static clear", rowstore.Remove(staticClear), ints{"a": 50}},
		{"deleting the newest row", rowstore.Remove(newest), ints{"a": 10}},
		{"deleting the last row", rowstore.Remove(late), ints{}},
	} {
		f.apply(step.diff)
		require.Equal(t, step.want, contents(f, f.sizes), step.what)
	}
}

func TestCurrentCoversItsRootAndWhatIsBelow(t *testing.T) {
	for _, startFirst := range []bool{true, false} {
		f := newFixture(t)
		below, static := live.Current(f.g, "/a//b/", size, tick), live.Current(f.g, "", size, rowstore.Timeline{})
		if startFirst {
			f.start()
		}
		f.write(sized("a", 0, 1), sized("a/b", 0, 2), sized("a/b/c", 0, 3), sized("a/bc", 0, 4), rowstore.NewRow("s", nil, size.Cell(5)))
		if !startFirst {
			f.start()
		}
		require.Equal(t, ints{"a/b": 2, "a/b/c": 3}, contents(f, below))
		require.Equal(t, ints{"s": 5}, contents(f, static))
	}
}

func TestARowThatIsNotTheLatestIsNoChangeEvenBesideANaN(t *testing.T) {
	f := newFixture(t)
	level := rowstore.NewComponent[float64]("level")
	levels := live.Current(f.g, "", level, tick)
	f.start().write(rowstore.NewRow("a", at(5), level.Cell(math.NaN())))
	feed := following(t, levels)

	late := rowstore.NewRow("a", at(1), level.Cell(1))
	f.apply(rowstore.Add(late))
	f.apply(rowstore.Remove(late))
	require.Empty(t, poll(t, feed))

	f.write(rowstore.NewRow("a", at(6), level.Cell(math.NaN())))
	require.Empty(t, poll(t, feed), "a NaN that is written back is no change, so a loop that does so settles")
}

func TestAComponentOfTheWrongTypeStopsTheGraph(t *testing.T) {
	text := rowstore.NewComponent[string](size.Name())
	for name, rows := range map[string][]rowstore.Row{
		"current":             {rowstore.NewRow("in/a", at(1), text.Cell("big"))},
		"hidden by a clear":   {rowstore.NewRow("in/a", at(1), text.Cell("big")), cleared("in/a", 2)},
		"on another timeline": {rowstore.NewRow("in/a", rowstore.TimePoint{frame.At(1)}, text.Cell("big"))},
		"outside the root":    {rowstore.NewRow("out", at(1), text.Cell("big"))},
	} {
		t.Run(name, func(t *testing.T) {
			store := must(rowstore.New(quiet))
			early, late := live.New(store), live.New(store)
			earlyTable, lateTable := live.Current(early, "in", size, tick), live.Current(late, "in", size, tick)
			require.NoError(t, early.Start())
			must(store.InsertBatch(rows))
			require.ErrorIs(t, late.Start(), rowstore.ErrTypeMismatch)
			requireStopped(t, early, earlyTable, rowstore.ErrTypeMismatch, `component "size" is string in this store, not int64`)
			requireStopped(t, late, lateTable, rowstore.ErrTypeMismatch, "Current at current_test.go:")
		})
	}
}

func TestATypeIsCheckedAgainWhenItChanges(t *testing.T) {
	f := newFixture(t).start()
	f.set("a", 1)
	f.gc(rowstore.GCOptions{Target: rowstore.Everything()})
	wrong := rowstore.NewRow("a", at(1), rowstore.NewComponent[string](size.Name()).Cell("big"))
	f.apply(rowstore.Add(wrong), rowstore.Remove(wrong))
	require.NoError(t, f.g.Err(), "no commit has left it in the store")

	f.write(wrong.With(), cleared("a", 2))
	require.ErrorIs(t, f.g.Err(), rowstore.ErrTypeMismatch)
}

func TestAStructMayGainAndLoseFields(t *testing.T) {
	type before struct{ A, Gone int }
	type after struct{ A, New int }
	f := newFixture(t)
	things := live.Current(f.g, "", rowstore.NewComponent[after]("thing"), tick)
	f.start().write(rowstore.NewRow("a", at(0), rowstore.NewComponent[before]("thing").Cell(before{1, 2})))
	require.Equal(t, map[path]after{"a": {A: 1}}, contents(f, things))
}

// A token can be written, but never read back.
type token struct{}

func (token) MarshalBinary() ([]byte, error) { return []byte{1}, nil }
func (*token) UnmarshalBinary([]byte) error  { return errors.New("expired") }

func TestAValueThatCannotBeDecodedIsNotPassedOver(t *testing.T) {
	f, tokens := newFixture(t), rowstore.NewComponent[token]("token")
	late := live.New(f.store)
	live.Current(f.g, "", tokens, tick)
	live.Current(late, "", tokens, tick)
	bad := rowstore.NewRow("a", at(0), tokens.Cell(token{}))
	f.start().write(bad)
	requireStopped(t, f.g, f.sizes, rowstore.ErrTypeMismatch, "expired")
	require.ErrorContains(t, f.g.Err(), "row "+bad.ID().String()+` at "a"`, "no new graph can start until that row is found")
	require.ErrorIs(t, late.Start(), rowstore.ErrTypeMismatch)
}
