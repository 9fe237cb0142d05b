package rowstore

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowstore-go/rowstore/internal/idset"
	"github.com/rowstore-go/rowstore/internal/index"
	"github.com/rowstore-go/rowstore/internal/record"
	"github.com/rowstore-go/rowstore/internal/wire"
)

// One write, from lock to return:
//
//	writer  |1------------------------------------------------------7|
//	          2 draft            5 callbacks  6 further commits
//	mu                |3 stage 4|               |3 4| 5   |3 4| 5      8 errors
//
//  1. Lock. Writes take turns on the writer lock. Nothing changes without it, so
//     its holder reads the store with no other lock. A write that would deadlock,
//     on this lock or on that of a guard or a graph in step 5, is refused now
//     (write.go, and package lock).
//  2. Draft. The write's diffs are listed (write.go), and the rules add theirs
//     (rule.go). Nothing has changed yet and every view is up to date, so what these
//     callbacks read holds until the commit, and their errors and panics need no
//     undoing. A GC has no draft: each removal decides the next, so it chooses as
//     it stages.
//  3. Stage. The diffs go into the index one by one (txn.go). So each is validated
//     against those before it, and a good write takes one pass. If one is refused,
//     the rest are undone, and no reader can tell. There are two ways to keep readers
//     from seeing this. Without a journal it is done in place, under mu. With one it is
//     done aside, so that readers do not wait while the journal records the commit.
//  4. Publish. Under mu, the events are numbered and the counters move, so a reader
//     sees the whole commit or none of it. Nothing here can fail.
//  5. Deliver. mu is free, so callbacks may read the store. The writer lock is not,
//     so they see exactly this commit. One that panics is detached, and the
//     delivery goes on from where it was (delivery.go).
//  6. Follow up. Triggers' answers and retention make further commits, each by
//     steps 2 to 5. One starts only when everyone has received the last, so no view
//     finds the store ahead of its own events. A journal that takes several commits at
//     once is given the retentions' together with the commit before them. They are staged
//     ahead, undone, and then staged again in their turn.
//  7. Unlock, leaving no work half done, and no row in any scratch space.
//  8. Report. Only now is the error handler told what went wrong in steps 5 and 6,
//     so it may write.
//
// Replica.Apply takes the same steps. Load alone fills an index another way,
// before anyone else can see the store.

// A committer holds a store's rows, and carries out steps 3 and 4. It knows nothing
// of subscribers or of the writer lock: its caller makes one commit at a time.
type committer struct {
	// Readers take mu. The writer needs it only to change these.
	mu      sync.RWMutex
	state   state
	removed removedIDs
	current atomic.Pointer[Snapshot] // of the last commit, if one was asked for

	txn     txn // it has the index, which is changed under mu unless readers have a frozen view
	journal Journal
	ahead   [][]StoreEvent // commits that the journal has, and that are yet to be published
	term    uint64         // that of the next commit; see package history
	refusal error          // why writes are refused, if they are
}

func (c *committer) init(id StoreID) {
	c.txn = txn{index: index.New(), removed: &c.removed}
	c.state = state{id: id, rows: &c.txn.index.View}
	c.removed.Local = func(id idset.ID) bool { return record.ID(id).IsLocal() }
}

// A stager makes a commit's changes through a txn. It may be called again, after
// they have been undone.
type stager func(*txn) error

// A planner stages the commits that are sure to follow one, so that a journal can record
// them all at once. Like a stager, it may be called again.
type planner func(first []StoreEvent, stage func(stager) ([]StoreEvent, error)) error

// commit makes one commit, all or nothing. It appends the events to room, and returns
// nil if there are none. The commits that plan stages, if it is not nil, must be made by
// commitAhead before any other.
func (c *committer) commit(room []StoreEvent, stage stager, plan planner) ([]StoreEvent, error) {
	if c.journal == nil {
		return c.commitInPlace(room, stage)
	}
	return c.commitAside(room, stage, plan)
}

// commitAhead makes the next commit that the journal has already.
func (c *committer) commitAhead() []StoreEvent {
	events, _ := c.commitInPlace(c.ahead[0], (*txn).redo)
	if c.ahead = c.ahead[1:]; len(c.ahead) == 0 {
		c.ahead = nil
	}
	return events
}

func (c *committer) commitInPlace(room []StoreEvent, stage stager) ([]StoreEvent, error) {
	c.mu.Lock()
	events, err := c.txn.run(room, noLimit, stage)
	if events != nil {
		c.publish(events)
	}
	c.mu.Unlock()
	return events, err
}

// smallCommit is the most events for which staging twice, with readers waiting,
// is cheaper than copying the parts of the index that a frozen view shares.
const smallCommit = 1024

// commitAside gives readers a frozen view, stages and journals the commit without mu,
// and then publishes it in the view's place.
func (c *committer) commitAside(room []StoreEvent, stage stager, plan planner) ([]StoreEvent, error) {
	if events, err := c.commitSmall(room, stage, plan); !errors.Is(err, errOverLimit) {
		return events, err
	}
	frozen := c.freeze()
	c.mu.Lock()
	c.state.rows = frozen.state.rows
	c.mu.Unlock()

	events, ahead, err := c.stage(room, noLimit, stage, plan)
	recorded := false
	defer func() { // the journal may panic
		if !recorded {
			c.txn.undo(events)
		}
		c.mu.Lock()
		c.state.rows = &c.txn.index.View
		if recorded {
			c.publish(events)
		}
		c.mu.Unlock()
	}()
	if events == nil {
		return nil, err
	}
	if err := c.record(events, ahead); err != nil {
		return nil, err
	}
	recorded = true
	return events, nil
}

// commitSmall is a short cut for commitAside, where freezing would cost several times as
// much as the commit. It hides the staged changes by undoing them while the journal works.
func (c *committer) commitSmall(room []StoreEvent, stage stager, plan planner) ([]StoreEvent, error) {
	c.mu.Lock()
	events, ahead, err := c.stage(room, smallCommit, stage, plan)
	c.txn.undo(events)
	c.mu.Unlock()
	if events == nil {
		return nil, err
	}
	if err := c.record(events, ahead); err != nil {
		return nil, err
	}
	return c.commitInPlace(events, (*txn).redo)
}

// stage stages a commit, and finds out those that will follow it. All of them together
// may have limit events.
func (c *committer) stage(room []StoreEvent, limit int, stage stager, plan planner) (events []StoreEvent, ahead [][]StoreEvent, err error) {
	tx := &c.txn
	if events, err = tx.run(room, limit, stage); events == nil || plan == nil {
		return events, nil, err
	}
	added := tx.added
	limit -= len(events)
	err = plan(events, func(stage stager) ([]StoreEvent, error) {
		next, err := tx.run(nil, limit, stage)
		if next != nil {
			ahead, limit = append(ahead, next), limit-len(next)
		}
		return next, err
	})
	for _, next := range slices.Backward(ahead) {
		tx.undo(next)
	}
	if err != nil {
		tx.undo(events)
		return nil, nil, err
	}
	tx.added = added
	return events, ahead, nil
}

// A batchJournal is a [Journal] with the optional method.
type batchJournal interface{ AppendAll([]Commit) error }

var errJournalAborted = errorf(ErrOutcomeUnknown, "the store takes no more writes, because its journal panicked")

// record gives the journal events that have yet to be published.
func (c *committer) record(events []StoreEvent, ahead [][]StoreEvent) (err error) {
	// An earlier commit of this same write may have stopped the store.
	if c.refusal != nil {
		return c.refusal
	}
	after := c.state
	next := c.nextCommit(&after, events)
	c.refusal = errJournalAborted // unless the journal returns
	if ahead == nil {
		err = c.journal.Append(next)
	} else {
		all := append(make([]Commit, 0, 1+len(ahead)), next)
		for _, events := range ahead {
			all = append(all, c.nextCommit(&after, events))
		}
		err = c.journal.(batchJournal).AppendAll(all)
	}
	if c.refusal = nil; err == nil {
		c.ahead = ahead
		return nil
	}
	err = fmt.Errorf("rowstore: journal, at event %d: %w", next.FirstEventID(), err)
	if errors.Is(err, ErrOutcomeUnknown) {
		c.refusal = fmt.Errorf("%w; the store takes no more writes until it is reopened", err)
	}
	return turnedDown{err}
}

// nextCommit returns the commit that events would make, and moves a copy of the state's
// counters past it.
func (c *committer) nextCommit(after *state, events []StoreEvent) Commit {
	changes, added := make([]wire.Change, len(events)), 0
	for i := range events {
		r := events[i].Row.rec
		changes[i].ID = r.ID
		if events[i].Kind == Addition {
			changes[i].Row = r
			added++
		}
	}
	previous := c.term
	if after.lastEvent == c.state.lastEvent {
		previous = c.state.terms.Last()
	}
	after.generation = after.generation.after(added, len(events)-added)
	after.lastEvent += EventID(len(events))
	after.idMark = c.txn.idMark
	return Commit{wire.Commit{Counters: after.counters(), Term: c.term, PreviousTerm: previous, Changes: changes}}
}

// publish is step 4, for the events that were last staged.
func (c *committer) publish(events []StoreEvent) {
	st := &c.state
	if st.terms.Last() != c.term || st.lastEvent == 0 {
		st.terms = st.terms.With(c.term, uint64(st.lastEvent)+1)
	}
	st.idMark = c.txn.idMark
	st.generation = st.generation.after(c.txn.added, len(events)-c.txn.added)
	for i := range events {
		st.lastEvent++
		e := &events[i]
		e.StoreID, e.Generation, e.EventID = st.id, st.generation, st.lastEvent
		if e.Kind == Deletion {
			c.removed.add(e.Row.rec)
		}
	}
	c.forgetSnapshot()
}

// freeze returns a snapshot of the last commit.
func (c *committer) freeze() *Snapshot {
	if snap := c.current.Load(); snap != nil {
		return snap
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current.Load() == nil {
		snap := &Snapshot{state: c.state, rows: c.txn.index.Freeze(), removed: c.removed.Freeze()}
		snap.state.rows = &snap.rows
		c.current.Store(snap)
	}
	return c.current.Load()
}

// forgetSnapshot follows any change to the state, under mu.
func (c *committer) forgetSnapshot() {
	if c.current.Load() != nil { // a load costs less than a store
		c.current.Store(nil)
	}
}
