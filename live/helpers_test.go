package live_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	path   = rowstore.EntityPath
	table  = live.Table[path, int]
	entry  = live.Entry[path, int]
	change = live.Change[path, int]
	ints   = map[path]int
)

var (
	tick  = rowstore.SequenceTimeline("tick")
	frame = rowstore.SequenceTimeline("frame")
	size  = rowstore.NewComponent[int]("size")
)

// quiet keeps the graphs that tests stop on purpose out of the log.
var quiet = rowstore.WithErrorHandler(func(error) {})

func at(time int) rowstore.TimePoint { return rowstore.TimePoint{tick.At(int64(time))} }

func sized(entity path, time, n int) rowstore.Row {
	return rowstore.NewRow(entity, at(time), size.Cell(n))
}

func cleared(entity path, time int) rowstore.Row {
	return rowstore.NewRow(entity, at(time), size.Cell())
}

func numbered(i int) path { return path(fmt.Sprint("e/", i)) }

// A fixture is a store and a graph that has yet to start, with a table of every size.
type fixture struct {
	t     *testing.T
	store *rowstore.Store
	g     *live.Graph
	sizes *table
}

func newFixture(t *testing.T, opts ...rowstore.Option) *fixture {
	store, err := rowstore.New(append([]rowstore.Option{quiet}, opts...)...)
	require.NoError(t, err)
	g := live.New(store)
	return &fixture{t, store, g, live.Current(g, "", size, tick)}
}

func (f *fixture) start() *fixture {
	f.t.Helper()
	require.NoError(f.t, f.g.Start())
	return f
}

// write adds rows as one commit.
func (f *fixture) write(rows ...rowstore.Row) {
	f.t.Helper()
	_, err := f.store.InsertBatch(rows)
	require.NoError(f.t, err)
}

func (f *fixture) apply(diffs ...rowstore.StoreDiff) {
	f.t.Helper()
	_, err := f.store.Apply(diffs...)
	require.NoError(f.t, err)
}

// set gives an entity a size that wins over its earlier ones.
func (f *fixture) set(entity path, n int) {
	f.t.Helper()
	f.write(sized(entity, 0, n))
}

// setMany gives each of n entities its number as a size, in one commit.
func (f *fixture) setMany(n int) {
	f.t.Helper()
	rows := make([]rowstore.Row, n)
	for i := range rows {
		rows[i] = sized(numbered(i), 0, i)
	}
	f.write(rows...)
}

func (f *fixture) gc(opts rowstore.GCOptions) {
	f.t.Helper()
	_, err := f.store.GC(opts)
	require.NoError(f.t, err)
}

func (f *fixture) read(fn func(live.Tx)) {
	f.t.Helper()
	require.NoError(f.t, f.g.Read(fn))
}

func contents[K comparable, V any](f *fixture, t *live.Table[K, V]) (all map[K]V) {
	f.t.Helper()
	f.read(func(tx live.Tx) { all = maps.Collect(t.All(tx)) })
	return all
}

var ended = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// poll returns a feed's changes by key, or nil if Next would wait.
func poll[K cmp.Ordered, V any](t *testing.T, feed *live.Feed[K, V]) []live.Change[K, V] {
	t.Helper()
	changes, err := feed.Next(ended)
	if err != nil {
		require.ErrorIs(t, err, context.Canceled)
	}
	slices.SortFunc(changes, func(a, b live.Change[K, V]) int { return cmp.Compare(a.Key, b.Key) })
	return changes
}

// following returns a feed that is past its first Next.
func following[K cmp.Ordered, V any](t *testing.T, table *live.Table[K, V]) *live.Feed[K, V] {
	t.Helper()
	feed := table.Feed()
	_, err := feed.Next(ended)
	require.NoError(t, err)
	return feed
}

// follow applies changes to a copy of a table, and reports whether each was a real
// change from what the copy held.
func follow[K, V comparable](mirror map[K]V, changes []live.Change[K, V]) bool {
	var zero V
	ok := true
	for _, c := range changes {
		old, had := mirror[c.Key]
		ok = ok && old == c.Old && had == c.Had && (c.Had != c.Has || c.Old != c.New) && (c.Has || c.New == zero)
		delete(mirror, c.Key)
		if c.Has {
			mirror[c.Key] = c.New
		}
	}
	return ok
}

func requireMisuse(t *testing.T, message string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		err, _ := recover().(error)
		require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
		require.ErrorContains(t, err, message)
	}()
	f()
}

func same(_ path, n int) (int, bool)           { return n, true }
func itself(key path, _ int) path              { return key }
func together(path, int) path                  { return "all" }
func sum(acc, n, delta int) int                { return acc + delta*n }
func add(_ path, a, b int, _ bool) (int, bool) { return a + b, true }
func byValue(a, b entry) int                   { return cmp.Compare(a.Value, b.Value) }
func value(_ path, n int) int                  { return n }
func greater(a, b int) int                     { return max(a, b) }
func parity(_ path, n int) []int               { return []int{n % 2} }
