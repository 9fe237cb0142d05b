package servertest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	rowstorenats "github.com/rowstore-go/rowstore/contrib/nats"
)

var withBacklog = rowstorenats.WithStoreOptions(rowstore.WithBacklog(1 << 20))

// requireResumes requires that a store gives every event after a position, once.
func requireResumes(t *testing.T, s *rowstore.Store, from rowstore.Position) {
	t.Helper()
	w, err := s.WatchFrom(from, rowstore.WatchOptions{})
	require.NoError(t, err)
	defer w.Close()
	for last := from.EventID(); last < s.LastEventID(); {
		events, err := w.Next(deadline(t))
		require.NoError(t, err)
		for _, e := range events {
			last++
			require.Equal(t, last, e.EventID)
		}
	}
	require.Equal(t, position(s), w.Position())
}

func TestAPositionIsGoodOnReplicasAndLaterLeaders(t *testing.T) {
	for checkpoints := range 3 { // the second trims the stream
		t.Run(fmt.Sprint(checkpoints, " checkpoints"), func(t *testing.T) {
			js := single(t)
			l, running := lead(t, js), follow(t, js, withBacklog)
			start := position(l.Store())
			for range checkpoints {
				write(t, l, 2)
				running.agrees(t, l)
				checkpoint(t, l)
			}
			marks := []rowstore.Position{position(l.Store())}
			for range 3 {
				write(t, l, 3)
				marks = append(marks, position(l.Store()))
				l = lead(t, js, withBacklog)
			}
			write(t, l, 1)
			running.agrees(t, l)
			opened := follow(t, js, withBacklog)

			for _, s := range []*rowstore.Store{l.Store(), running.Store(), opened.Store()} {
				for _, mark := range marks {
					requireResumes(t, s, mark)
				}
			}
			requireResumes(t, running.Store(), start)
			if checkpoints > 0 {
				_, err := opened.Store().WatchFrom(start, rowstore.WatchOptions{})
				require.ErrorIs(t, err, rowstore.ErrLagged, "its backlog starts at the checkpoint")
			}
		})
	}
}
