package live

import (
	"sync/atomic"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// A Tx shows a graph's tables as of one commit. It is good only until the function
// that [Graph.Read] gave it to returns, and so is any iterator made with it. To use
// either later, or a Tx on another graph's table, panics.
type Tx struct{ read *read }

// A read is one call of Read.
type read struct {
	graph *Graph
	ended atomic.Bool
}

// Read calls f with every table as of one commit. It may be called from any
// goroutine. Inside [rowstore.Store.Update], a rule, or a view or trigger that was
// registered after [Graph.Start], the tables show the same commit as the store.
// Elsewhere the store may be one commit ahead.
//
// Writes wait for f, so one from f to the graph's store gets
// [rowstore.ErrReentrantWrite]. f may call Read again, on this graph or another. If f
// panics, so does Read, and the graph is unharmed.
//
// If Read returns an error, it has not called f. The error is
// [rowstore.ErrInvalidArgument] before Start or for a nil f, [rowstore.ErrClosed]
// after [Graph.Close], or what [Graph.Err] returns. It is [rowstore.ErrReentrantWrite]
// if waiting would deadlock, as it would in the function of one of the graph's tables.
func (g *Graph) Read(f func(Tx)) error {
	if f == nil {
		return errorf(rowstore.ErrInvalidArgument, "Read's function is nil")
	}
	if err := g.refusal(); err != nil {
		if g.lock != nil && g.lock.Held() == lock.Writing {
			return errReentrantRead
		}
		return err
	}
	if !g.lock.RLock() {
		return errReentrantRead
	}
	defer g.lock.RUnlock()
	// The commit that this waited for may have stopped the graph.
	if err := g.refusal(); err != nil {
		return err
	}
	r := &read{graph: g}
	defer r.ended.Store(true)
	g.lock.Run(lock.Reading, func() { f(Tx{r}) })
	return nil
}

var errReentrantRead = errorf(rowstore.ErrReentrantWrite, "Read would deadlock, because a table's function is the caller or is waiting for it")

// LastEventID returns the store's last event as of the commit that the tables
// show, whether or not that commit changed them.
func (tx Tx) LastEventID() rowstore.EventID {
	tx.checkOpen()
	return tx.read.graph.lastEvent
}

func (tx Tx) checkOpen() {
	switch {
	case tx.read == nil:
		panic(misuse("the zero Tx is used; get one from Graph.Read"))
	case tx.read.ended.Load():
		panic(misuse("a Tx is used after its Read has returned"))
	}
}

// check panics unless tx may read g's tables.
func (tx Tx) check(g *Graph) {
	tx.checkOpen()
	if tx.read.graph != g {
		panic(misuse("a Tx is used on a table of another graph"))
	}
}
