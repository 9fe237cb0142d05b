package rowstore

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

type appendFunc func(Commit) error

func (f appendFunc) Append(c Commit) error { return f(c) }

// The committer is tested here without a store around it, once for each way to commit.
func TestCommitterShowsACommitWholeOrNotAtAll(t *testing.T) {
	value := NewComponent[int]("value")
	draftOf := func(n int) (draft []StoreEvent) {
		for i := range n {
			draft = append(draft, StoreEvent{StoreDiff: Add(NewRow(EntityPath(fmt.Sprint("e/", i%7)), nil, value.Cell(i)))})
		}
		return draft
	}
	for name, tc := range map[string]struct {
		rows      int
		journaled bool
	}{"in place": {3, false}, "aside, small": {smallCommit - 1, true}, "aside, large": {smallCommit + 1, true}} {
		t.Run(name, func(t *testing.T) {
			var c committer
			c.init("store")
			commit := func(draft []StoreEvent) ([]StoreEvent, error) {
				return c.commit(nil, func(tx *txn) error { return tx.apply(draft) }, nil)
			}
			requireRows := func(n int) {
				require.True(t, c.mu.TryRLock(), "readers do not wait")
				defer c.mu.RUnlock()
				require.Equal(t, n, c.state.rows.Len())
				require.Equal(t, EventID(n), c.state.lastEvent)
			}
			var outcome func() error
			if tc.journaled {
				c.journal = appendFunc(func(Commit) error {
					requireRows(0)
					return outcome()
				})
			}
			draft := draftOf(tc.rows)

			_, err := commit(append(draft, draft[0]))
			require.ErrorIs(t, err, ErrRowIDReused)
			requireRows(0)

			if tc.journaled {
				full := errors.New("disk full")
				outcome = func() error { return full }
				_, err = commit(draft)
				require.ErrorIs(t, err, full)
				requireRows(0)

				outcome = func() error { panic(full) }
				require.Panics(t, func() { _, _ = commit(draft) })
				require.ErrorIs(t, c.refusal, ErrOutcomeUnknown)
				requireRows(0)
				c.refusal, outcome = nil, func() error { return nil }
			}

			before := c.freeze()
			events, err := commit(draft)
			require.NoError(t, err)
			require.Len(t, events, tc.rows)
			requireRows(tc.rows)
			require.Zero(t, before.Len())
			require.Equal(t, tc.rows, c.freeze().Len())
		})
	}
}
