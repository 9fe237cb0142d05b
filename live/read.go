package live

import (
	"sync/atomic"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/lock"
)

// A Tx shows a graph's tables as of one commit. It is valid only until the function that it
// was given to returns, and so is any iterator made with it. To use either later, or a Tx on
// another graph's table, panics.
//
// [Graph.Read] gives one that shows every table. [Derive] and [Expand] give one that shows
// what was declared earlier, and that remembers what the function reads.
type Tx struct {
	read *read
	call uint64
}

// A read is one call of Read, or all the calls of one table's function.
type read struct {
	graph   *Graph
	ended   atomic.Bool
	tracker *tracker // nil for Read
	call    uint64   // the number of the tracker's call, which moves on when that ends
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
	g.lock.Run(lock.Reading, func() { f(Tx{read: r}) })
	return nil
}

var errReentrantRead = errorf(rowstore.ErrReentrantWrite, "Read would deadlock, because a table's function is the caller or is waiting for it")

// LastEventID returns the store's last event as of the commit that the tables
// show, whether or not that commit changed them. In a table's function it panics,
// since the table would go out of date with every commit.
func (tx Tx) LastEventID() rowstore.EventID {
	tx.checkOpen()
	if tx.read.tracker != nil {
		panic(misuse("LastEventID is called in a table's function"))
	}
	return tx.read.graph.lastEvent
}

func (tx Tx) checkOpen() {
	switch {
	case tx.read == nil:
		panic(misuse("the zero Tx is used; get one from Graph.Read"))
	case tx.read.ended.Load():
		panic(misuse("a Tx is used after its Read has returned"))
	case tx.call != tx.read.call:
		panic(misuse("a Tx is kept and used after the function that it was given to has returned"))
	}
}

// check panics unless tx may read g's tables.
func (tx Tx) check(g *Graph) {
	tx.checkOpen()
	if tx.read.graph != g {
		panic(misuse("a Tx is used on a table of another graph"))
	}
}

// use panics unless tx may read n. It returns the tracker that must be told what is
// read there, if there is one.
func (tx Tx) use(n *node) *tracker {
	tx.check(n.graph)
	tr := tx.read.tracker
	if tr != nil {
		tr.use(n)
	}
	return tr
}

// readAll is use for a read that any change to n may affect.
func (tx Tx) readAll(n *node) {
	if tr := tx.use(n); tr != nil {
		tr.dependOn(&n.anyChange)
	}
}

// readSize is use for a read of n's number of entries.
func (tx Tx) readSize(n *node) {
	if tr := tx.use(n); tr != nil {
		tr.dependOn(&n.sizeChange)
	}
}
