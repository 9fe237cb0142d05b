package rowstore

import (
	"time"

	"github.com/rowstore-go/rowstore/internal/sweep"
)

// GCOptions says how much to collect, and what to spare.
//
// The protections other than Protect go by cells. A cleared cell counts for them
// only while there is a live value for it to hide. So under ProtectLatest, a
// despawned entity loses its values first, and then the row that cleared them.
type GCOptions struct {
	// Target is required.
	Target GCTarget
	// ProtectLatest spares, for each entity, timeline and component, this many
	// of the latest rows by (time, id).
	ProtectLatest int
	// Protect spares the rows that match any of these.
	Protect []Query
	// IncludeStatic gives up the protection of the static rows that decide a
	// LatestAt. Superseded ones are ordinary garbage either way.
	IncludeStatic bool
	// Budget limits how long a collection takes; 0 means no limit. It is not
	// checked until one row has gone, so every collection makes progress.
	Budget time.Duration
	// Scope, unless it is the zero Query, is the only rows that are removed or
	// counted. KeepRows, KeepBytes and DropFraction measure just those, in bytes by
	// their share of [Stats.Bytes], and KeepLast takes its greatest time from them. So a
	// noisy subtree cannot push out a quiet one. Protections are still judged over the
	// whole store. Descending is ignored.
	Scope Query
}

// GC removes whole rows as one commit, lowest id first, until the target is met
// or only protected rows are left. It removes no more than the target needs.
// Rows whose ids come from a fast clock therefore go last.
//
// It costs O(log n) for each row that it removes or passes over; a target with a
// timeline adds O(log n) an entity, and a Scope O(log n) for each row in it. Reads
// may wait meanwhile. Bad options get [ErrInvalidArgument]; nothing is clamped.
func (s *Store) GC(opts GCOptions) ([]StoreEvent, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	if err := s.lockToWrite(); err != nil {
		return nil, err
	}
	defer s.unlock()
	events, err := s.commit(nil, func(tx *txn) error {
		_, err := tx.collect(sweep.Once(s.index, opts.inner()))
		return err
	})
	s.announce(events)
	return events, err
}

// inner returns options that share no memory with o.
func (o *GCOptions) inner() sweep.Options {
	opts := sweep.Options{Target: o.Target.target, Scope: o.Scope.filter(), ProtectLatest: o.ProtectLatest, IncludeStatic: o.IncludeStatic, Budget: o.Budget}
	for _, q := range o.Protect {
		opts.Protect = append(opts.Protect, q.filter())
	}
	return opts
}

func (o *GCOptions) check() error {
	switch {
	case o.Target.target.Kind == 0:
		return errorf(ErrInvalidArgument, "GCOptions has no Target")
	case o.Target.problem != "":
		return errorf(ErrInvalidArgument, "GC target %v: %s", o.Target, o.Target.problem)
	case o.ProtectLatest < 0:
		return errorf(ErrInvalidArgument, "ProtectLatest %d is negative", o.ProtectLatest)
	case o.Budget < 0:
		return errorf(ErrInvalidArgument, "Budget %v is negative", o.Budget)
	}
	for i := range o.Protect {
		if err := o.Protect[i].check(); err != nil {
			return during(err, "Protect[%d]", i)
		}
	}
	if err := o.Scope.check(); err != nil {
		return during(err, "Scope")
	}
	return nil
}
