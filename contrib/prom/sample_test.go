package rowstoreprom

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// interrupted is a store that is written to just before each read.
type interrupted struct {
	*rowstore.Store
	write func()
}

func (s interrupted) Generation() rowstore.Generation { s.write(); return s.Store.Generation() }
func (s interrupted) Stats() rowstore.Stats           { s.write(); return s.Store.Stats() }

func TestCountersStayConsistentWhenCommitsLandBetweenReads(t *testing.T) {
	store, rng, busy := newStore(t), rand.New(rand.NewPCG(1, 2)), true
	s := sampler{store: interrupted{store, func() {
		switch {
		case !busy:
		case rng.IntN(2) == 0:
			insert(t, store, "a", rng.IntN(10))
		default:
			_, err := store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(1 + rng.IntN(10))})
			require.NoError(t, err)
		}
	}}}
	var last sample
	for i := range 1000 {
		busy = i%10 != 9
		got := s.next()
		added := store.Generation().Inserts
		removed := uint64(store.LastEventID()) - added
		require.EqualValues(t, store.Len(), got.added-got.removed)
		require.GreaterOrEqual(t, got.added, last.added)
		require.GreaterOrEqual(t, got.removed, last.removed)
		require.LessOrEqual(t, got.added, added)
		require.LessOrEqual(t, got.removed, removed)
		if !busy {
			require.Equal(t, sample{store.Stats(), added, removed}, got)
		}
		last = got
	}
}
