package servertest

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

func TestUpdateAndRulesWorkOnALeaderAndNotAgainOnItsReplica(t *testing.T) {
	const writers, each = 4, 10
	echo := rowstorenats.WithStoreOptions(rowstore.WithRule(func(rowstore.Reader, []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
		return []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow("echo", nil, text.Cell("")))}, nil
	}))
	js := single(t)
	leader := lead(t, js, echo).Store()
	replica, err := rowstorenats.OpenReplica(deadline(t), js, name, echo)
	require.NoError(t, err)
	defer replica.Close()

	var wg sync.WaitGroup
	for range writers * each {
		wg.Go(func() {
			_, err := leader.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
				n, _ := value.LatestAt(r, "counter", rowstore.Stamp{})
				return []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow("counter", nil, value.Cell(n+1)))}, nil
			})
			assert.NoError(t, err)
		})
	}
	wg.Wait()

	require.NoError(t, replica.WaitFor(deadline(t), leader.LastEventID()))
	n, _ := value.LatestAt(replica.Store(), "counter", rowstore.Stamp{})
	require.EqualValues(t, writers*each, n)
	require.Equal(t, writers*each, replica.Store().Count(rowstore.Query{Entity: "echo"}))
}

func TestCloseNeverFallsBetweenAWriteAndItsTriggersCommit(t *testing.T) {
	js := single(t)
	for range 10 {
		l := lead(t, js, rowstorenats.WithStoreOptions(rowstore.WithErrorHandler(func(err error) { t.Error(err) })))
		var wg sync.WaitGroup
		var once sync.Once
		_, err := l.Store().RegisterTrigger(func([]rowstore.StoreEvent) []rowstore.StoreDiff {
			once.Do(func() { wg.Go(func() { assert.NoError(t, l.Close()) }) })
			return []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow("echo", nil, text.Cell("")))}
		}, rowstore.Matching(rowstore.Query{Entity: "car"}))
		require.NoError(t, err)

		for err == nil {
			_, err = l.Store().Insert(rowstore.NewRow("car", nil, text.Cell("")))
		}
		wg.Wait()

		require.ErrorIs(t, err, rowstore.ErrClosed)
		require.Equal(t, l.Store().Count(rowstore.Query{Entity: "car"}), l.Store().Count(rowstore.Query{Entity: "echo"}))
	}
}

func TestAViewMayCloseItsLeader(t *testing.T) {
	t.Parallel()
	l := lead(t, single(t))
	_, err := l.Store().RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { assert.NoError(t, l.Close()) }))
	require.NoError(t, err)

	for _, want := range []error{nil, rowstore.ErrClosed} {
		_, err = l.Store().Insert(rowstore.NewRow("car", nil, text.Cell("")))
		require.ErrorIs(t, err, want)
	}
}
