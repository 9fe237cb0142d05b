package journal

import (
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestCloseNeverFallsBetweenAWriteAndItsTriggersCommit(t *testing.T) {
	for range 20 {
		dir := t.TempDir()
		db := mustOpen(t, dir, WithStoreOptions(rowstore.WithErrorHandler(func(err error) { t.Error(err) })))
		var wg sync.WaitGroup
		var once sync.Once
		_, err := db.Store().RegisterTrigger(func([]rowstore.StoreEvent) []rowstore.StoreDiff {
			once.Do(func() { wg.Go(func() { assert.NoError(t, db.Close()) }) })
			return []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow("echo", nil, text.Cell("")))}
		}, rowstore.Matching(rowstore.Query{Entity: "car"}))
		require.NoError(t, err)

		for err == nil {
			_, err = db.Store().Insert(rowstore.NewRow("car", nil, text.Cell("")))
		}
		wg.Wait()

		require.ErrorIs(t, err, rowstore.ErrClosed)
		store := mustOpen(t, dir).Store()
		require.Equal(t, store.Count(rowstore.Query{Entity: "car"}), store.Count(rowstore.Query{Entity: "echo"}))
	}
}

func TestAViewMayCallClose(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		db := mustOpen(t, dir)
		_, err := db.Store().RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) { assert.NoError(t, db.Close()) }))
		require.NoError(t, err)

		require.NoError(t, step(db.Store()))
		require.ErrorIs(t, step(db.Store()), rowstore.ErrClosed)
	})
	requireSteps(t, mustOpen(t, dir).Store(), 1)
}
