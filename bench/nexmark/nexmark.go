// Package nexmark has twelve queries of the NEXMark auction benchmark as live tables,
// the events to run them on, and a recomputation of each that checks its answer.
// Windows stay open, as in a materialised view.
package nexmark

import (
	"fmt"
	"slices"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

// A Query is one question about the events. The zero Query declares no table.
type Query struct {
	Name      string // with NEXMark's number
	declare   func(*live.Graph, *live.Clock) answer
	recompute func(history) []string
}

// Queries lists the twelve.
var Queries = []Query{
	{"q1", convertedPrices, history.convertedPrices},
	{"q3", localSellers, history.localSellers},
	{"q4", meanByCategory, history.meanByCategory},
	{"q5", hotAuctions, history.hotAuctions},
	{"q6", meanBySeller, history.meanBySeller},
	{"q7", highestByWindow, history.highestByWindow},
	{"q8", newSellers, history.newSellers},
	{"q9", winningBids, history.winningBids},
	{"q15", distinctBidders, history.distinctBidders},
	{"q17", auctionStatistics, history.auctionStatistics},
	{"q18", lastBids, history.lastBids},
	{"q19", topBids, history.topBids},
}

// A Run is a store that one query follows.
type Run struct {
	query  Query
	store  *rowstore.Store
	graph  *live.Graph
	clock  *live.Clock
	answer answer
}

// Start declares the query's tables on an empty store.
func (q Query) Start() (*Run, error) {
	store, err := rowstore.New()
	if err != nil {
		return nil, err
	}
	g := live.New(store)
	r := &Run{query: q, store: store, graph: g, clock: live.NewClock(g, when.At(0))}
	if q.declare == nil {
		return r, nil
	}
	r.answer = q.declare(g, r.clock)
	return r, g.Start()
}

// Insert commits events a hundred at a time, and moves the clock to the last of each commit.
func (r *Run) Insert(events []rowstore.Row) error {
	for commit := range slices.Chunk(events, 100) {
		if _, err := r.store.InsertBatch(commit); err != nil {
			return err
		}
		now, _ := commit[len(commit)-1].Time(when)
		if err := r.clock.Set(now); err != nil {
			return err
		}
	}
	return nil
}

// Verify compares the tables with a recomputation from all the events inserted so far.
func (r *Run) Verify(events []rowstore.Row) error {
	var got []string
	if err := r.graph.Read(func(tx live.Tx) { got = r.answer(tx) }); err != nil {
		return err
	}
	want := r.query.recompute(decode(events))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		return fmt.Errorf("wrong answer: the %d lines of %s differ from the %d recomputed", len(got), r.query.Name, len(want))
	}
	return nil
}
