package storetest_test

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rowstore-go/rowstore"
)

// A history draws on few rows, so that its clients collide and a set of rows is
// one word. Row n is bit n, and row 1 is there from the start.
const historyRows = 63

type historyState struct {
	live, used uint64
	lastEvent  rowstore.EventID
}

// A history's store has a rule that refuses to let it hold more rows than this.
const historyCapacity = 6

func (s historyState) isFull(more int) bool { return bits.OnesCount64(s.live)+more > historyCapacity }

func capacityRule(before rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
	rows := before.Len()
	for _, d := range diffs {
		rows += d.Delta()
	}
	runtime.Gosched()
	if rows > historyCapacity {
		return nil, errVeto
	}
	return nil, nil
}

// A historyStep is an operation together with what it returned. It reports
// whether a store in some state could have returned that, and the state after.
type historyStep func(historyState) (bool, historyState)

var historyModel = porcupine.Model{
	Init: func() any { return historyState{live: 1 << 1, used: 1 << 1, lastEvent: 1} },
	Step: func(state, step, _ any) (bool, any) { return step.(historyStep)(state.(historyState)) },
}

func historyRow(n uint64) rowstore.Row { return frameRow(n, "a", int64(n)) }

// writeStep is a commit that removes a set of rows and then adds another.
func writeStep(remove, add uint64, events []rowstore.StoreEvent, err error) historyStep {
	return func(s historyState) (bool, historyState) {
		switch {
		case remove&^s.live != 0:
			return errors.Is(err, rowstore.ErrRowNotFound), s
		case s.isFull(bits.OnesCount64(add) - bits.OnesCount64(remove)):
			return errors.Is(err, errVeto), s
		case add&s.used != 0:
			return errors.Is(err, rowstore.ErrRowIDReused), s
		}
		n := bits.OnesCount64(remove) + bits.OnesCount64(add)
		ok := err == nil && len(events) == n && (n == 0 || events[0].EventID == s.lastEvent+1)
		return ok, historyState{s.live&^remove | add, s.used | add, s.lastEvent + rowstore.EventID(n)}
	}
}

func readStep(agrees func(historyState) bool) historyStep {
	return func(s historyState) (bool, historyState) { return agrees(s), s }
}

func rowSetOf(r rowstore.Reader) (set uint64) {
	for _, n := range liveNumbers(r) {
		set |= 1 << n
	}
	return set
}

// A historyClient makes random calls, aimed at the latest row that it has seen.
type historyClient struct {
	store *rowstore.Store
	rand  *rand.Rand
	seen  uint64
}

func (c *historyClient) call() historyStep {
	old, fresh := max(c.seen, 1), min(c.seen+1+c.rand.Uint64N(2), historyRows)
	switch c.rand.IntN(12) {
	case 10, 11:
		// Replace the lowest row, whichever that is.
		var read uint64
		events, err := c.store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
			diffs := []rowstore.StoreDiff{rowstore.Add(historyRow(fresh))}
			if read = rowSetOf(r); read != 0 {
				diffs = append(diffs, rowstore.Remove(historyRow(uint64(bits.TrailingZeros64(read)))))
			}
			runtime.Gosched()
			return diffs, nil
		})
		c.seen = fresh
		return func(s historyState) (bool, historyState) {
			ok, after := writeStep(read&-read, 1<<fresh, events, err)(s)
			return ok && read == s.live, after
		}
	case 0:
		event, err := c.store.Insert(historyRow(fresh))
		c.seen = fresh
		return writeStep(0, 1<<fresh, []rowstore.StoreEvent{event}, err)
	case 1, 2, 3:
		events, err := c.store.Apply(rowstore.Remove(historyRow(old)), rowstore.Add(historyRow(fresh)))
		c.seen = fresh
		return writeStep(1<<old, 1<<fresh, events, err)
	case 4:
		events, err := c.store.Delete(counterID(old))
		return func(s historyState) (bool, historyState) { return writeStep(s.live&(1<<old), 0, events, err)(s) }
	case 5:
		_, found := c.store.Get(counterID(old))
		return readStep(func(s historyState) bool { return found == (s.live&(1<<old) != 0) })
	case 6:
		n := c.store.Count(rowstore.Query{Entity: "a"})
		return readStep(func(s historyState) bool { return n == bits.OnesCount64(s.live) })
	case 7:
		live := rowSetOf(c.store)
		return readStep(func(s historyState) bool { return live == s.live })
	case 8:
		snapshot := c.store.Snapshot()
		live, last := rowSetOf(snapshot), snapshot.LastEventID()
		return readStep(func(s historyState) bool { return live == s.live && last == s.lastEvent })
	default:
		latest, _ := speed.LatestAt(c.store, "a", frameLine.At(historyRows))
		c.seen = uint64(latest)
		return readStep(func(s historyState) bool { return int(latest) == bits.Len64(s.live|1)-1 })
	}
}

func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const histories, clients, calls = 100, 4, 40
	for seed := range uint64(histories) {
		store := storeWith(t, rowstore.WithRule(capacityRule))
		insertRows(t, store, historyRow(1))
		// A view that yields makes calls overlap even on one processor.
		registerView(t, store, onCommit(runtime.Gosched))
		var clock atomic.Int64
		var wg sync.WaitGroup
		operations := make([][]porcupine.Operation, clients)
		for id := range clients {
			wg.Go(func() {
				client := historyClient{store, rand.New(rand.NewPCG(seed, uint64(id))), 1}
				for range calls {
					start := clock.Add(1)
					step := client.call()
					operations[id] = append(operations[id], porcupine.Operation{ClientId: id, Call: start, Input: step, Return: clock.Add(1)})
				}
			})
		}
		wg.Wait()

		require.True(t, porcupine.CheckOperations(historyModel, slices.Concat(operations...)), "history %d", seed)
	}
}

func TestLinearizabilityCheckRefusesAStaleRead(t *testing.T) {
	stale := readStep(func(s historyState) bool { return s.live == 1<<1 })
	write := writeStep(0, 1<<2, []rowstore.StoreEvent{{EventID: 2}}, nil)
	history := func(readAt int64) []porcupine.Operation {
		return []porcupine.Operation{{Call: 1, Input: write, Return: 3}, {Call: readAt, Input: stale, Return: 5}}
	}
	require.True(t, porcupine.CheckOperations(historyModel, history(2)))
	require.False(t, porcupine.CheckOperations(historyModel, history(4)))
}
