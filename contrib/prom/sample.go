package rowstoreprom

import (
	"sync"

	"github.com/rowstore-go/rowstore"
)

type sample struct {
	rowstore.Stats
	added, removed uint64
}

// A sampler reads a store without a snapshot, which would make the next write
// copy, and without retries, which a busy writer could starve.
type sampler struct {
	store interface {
		Generation() rowstore.Generation
		Stats() rowstore.Stats
	}

	mu   sync.Mutex // held across the reads, so that last is older than both
	last sample
}

// next returns a sample in which added - removed == Rows, and in which neither
// counter is below the last sample's or above the store's.
//
// Commits may land between the two reads, so the rows added as of Stats are
// unknown. But each term of the max was counted earlier and is a lower bound,
// and the first is exact if no row came in between. Then removed is exact too:
// it equals LastEventID - Inserts, with no third read to race.
func (s *sampler) next() sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	inserts := s.store.Generation().Inserts
	stats := s.store.Stats()
	rows := uint64(stats.Rows)
	added := max(inserts, s.last.added, s.last.removed+rows)
	s.last = sample{Stats: stats, added: added, removed: added - rows}
	return s.last
}
