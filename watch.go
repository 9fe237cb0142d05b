package rowstore

import "cmp"

// WatchOptions configures a [Watcher].
type WatchOptions struct {
	// Filter picks the events to pass on. The zero Query picks all.
	Filter Query
	// MaxLagBytes limits the queue, as the sum of its rows' [Row.SizeBytes].
	// Each queued event takes 56 bytes besides. The default is 64 MiB.
	//
	// The paths, names and types in the queue, each counted once, have a second
	// limit of the same size, though at least 1 MiB.
	MaxLagBytes int64
}

const (
	defaultMaxLagBytes = 64 << 20
	minNameLimit       = 1 << 20
)

// Watch returns the whole state now, unfiltered, and a watcher of every matching
// change after it, with no gap and no overlap. Bad options get
// [ErrInvalidArgument], and a call from the store's callback [ErrReentrantWrite].
func (s *Store) Watch(opts WatchOptions) (*Snapshot, *Watcher, error) {
	var now *Snapshot
	w, err := s.watch(opts, func(w *Watcher) error {
		now = s.Snapshot()
		w.reached = now.Position()
		return nil
	})
	return now, w, err
}

// WatchFrom returns a watcher of exactly the matching commits after a position:
// those that have been made, from the backlog, and then the live ones. It never
// gives a silent gap, repeat or mix of histories. It fails instead, with:
//
//   - [ErrLagged] if those commits are no longer kept; see [WithBacklog]. A position
//     at the store's last commit needs no backlog.
//   - [ErrDiverged] if the position is not in this store's history, or is beyond its
//     last event.
//   - [ErrInvalidArgument] for the zero Position or bad options; and, meaning "try
//     again later", for a position that an unpromoted replica has yet to reach.
//
// After the first two, start afresh from [Store.Watch]. Catching up on the backlog
// does not count as lag, though the watcher keeps that much in memory until it has.
func (s *Store) WatchFrom(p Position, opts WatchOptions) (*Watcher, error) {
	if p == (Position{}) {
		return nil, errorf(ErrInvalidArgument, "WatchFrom got the zero Position; to start without one, use Watch")
	}
	return s.watch(opts, func(w *Watcher) (err error) {
		w.reached = p
		w.past, err = s.commitsAfter(p)
		return err
	})
}

// watch calls start with a new watcher, between writes.
func (s *Store) watch(opts WatchOptions, start func(*Watcher) error) (*Watcher, error) {
	if opts.MaxLagBytes < 0 {
		return nil, errorf(ErrInvalidArgument, "MaxLagBytes %d is negative", opts.MaxLagBytes)
	}
	w := &Watcher{store: s, maxLag: cmp.Or(opts.MaxLagBytes, defaultMaxLagBytes), wake: make(chan struct{}, 1)}
	reg, err := s.newRegistration(w, []ViewOption{Matching(opts.Filter)})
	if err != nil {
		return nil, err
	}
	w.reg, reg.view = reg, ViewFunc(w.push)

	if err := s.lock(); err != nil {
		return nil, err
	}
	defer s.unlock()
	if err := start(w); err != nil {
		return nil, err
	}
	s.watched = true
	s.subscribers.add(reg)
	return w, nil
}

// commitInHand returns the place of the commit being delivered, with some events.
func (s *Store) commitInHand(events []StoreEvent) keptCommit {
	before, _ := s.state.positionAt(s.delivery.events[0].EventID - 1)
	return keptCommit{events, before, s.state.position()}
}

// lastDelivered returns a position up to which every watcher has been offered every
// commit, or the zero Position.
func (s *Store) lastDelivered() Position {
	event := EventID(s.delivered.Load())
	s.mu.RLock()
	defer s.mu.RUnlock()
	if p, known := s.state.positionAt(event); known {
		return p
	}
	return Position{}
}
