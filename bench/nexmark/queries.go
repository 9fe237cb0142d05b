package nexmark

import (
	"cmp"
	"fmt"
	"math"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

type (
	path   = rowstore.EntityPath
	rowID  = rowstore.RowID
	placed = live.Sample[Bid]
	// An answer lists a query's result as lines of numbers, in no order.
	answer func(live.Tx) []string
)

func lines[K comparable, V any](t *live.Table[K, V], line func(K, V) string) answer {
	return func(tx live.Tx) (out []string) {
		for k, v := range t.All(tx) {
			out = append(out, line(k, v))
		}
		return out
	}
}

func pairs[K comparable, V any](t *live.Table[K, V]) answer {
	return lines(t, func(k K, v V) string { return fmt.Sprint(k, v) })
}

func allBids(g *live.Graph) *live.Table[rowID, placed] { return live.Rows(g, "auctions", bid, when) }
func auctionOf(_ rowID, b placed) int                  { return b.Value.Auction }
func itself(_ rowID, b placed) placed                  { return b }
func count[V any](n int, _ V, delta int) int           { return n + delta }

// better orders bids by price, and then the earlier first.
func better(a, b placed) int {
	return cmp.Or(cmp.Compare(b.Value.Price, a.Value.Price), cmp.Compare(a.Time, b.Time))
}

func best(a, b placed) placed {
	if better(a, b) < 0 {
		return a
	}
	return b
}

func convertedPrices(g *live.Graph, _ *live.Clock) answer {
	converted := live.Map(allBids(g), func(_ rowID, b placed) ([2]int, bool) { return [2]int{int(b.Time), b.Value.Price * 908 / 1000}, true })
	return lines(converted, func(_ rowID, v [2]int) string { return fmt.Sprint(v[0], v[1]) })
}

func localSellers(g *live.Graph, _ *live.Clock) answer {
	local := live.Join(live.Current(g, "auctions", auction, when), live.Current(g, "people", person, when),
		func(_ path, a Auction) path { return personPath(a.Seller) },
		func(_ path, a Auction, p Person, found bool) ([2]int, bool) {
			return [2]int{a.ID, p.ID}, found && a.Category == 0 && p.State < 3
		})
	return lines(local, func(_ path, v [2]int) string { return fmt.Sprint(v[0], v[1]) })
}

type sale struct {
	Auction
	winner placed
}

// sales holds each auction's best bid among those made before it expired.
func sales(g *live.Graph) *live.Table[int, sale] {
	auctions := live.Current(g, "auctions", auction, when)
	valid := live.Derive(allBids(g), func(tx live.Tx, _ rowID, b placed) (placed, bool) {
		a, found := auctions.Get(tx, b.Entity.Parent())
		return b, found && b.Time <= a.Expires
	})
	return live.Derive(live.Reduce(valid, auctionOf, itself, best), func(tx live.Tx, _ int, b placed) (sale, bool) {
		a, found := auctions.Get(tx, b.Entity.Parent())
		return sale{a, b}, found
	})
}

func winningBids(g *live.Graph, _ *live.Clock) answer {
	return lines(sales(g), func(id int, s sale) string { return fmt.Sprint(id, s.winner.Time) })
}

func meanByCategory(g *live.Graph, _ *live.Clock) answer {
	totals := live.Fold(sales(g), func(_ int, s sale) int { return s.Category },
		func(t [2]int, s sale, delta int) [2]int {
			return [2]int{t[0] + delta*s.winner.Value.Price, t[1] + delta}
		})
	return lines(totals, func(category int, t [2]int) string { return fmt.Sprint(category, t[0]/t[1]) })
}

// meanBySeller averages each seller's ten latest auctions that have a winner.
func meanBySeller(g *live.Graph, _ *live.Clock) answer {
	sold, seller := sales(g), func(_ int, s sale) int { return s.Seller }
	latest := live.SortEach(sold, seller, func(a, b live.Entry[int, sale]) int { return cmp.Compare(b.Key, a.Key) })
	return pairs(live.Derive(live.Fold(sold, seller, count), func(tx live.Tx, seller, n int) (sum int, _ bool) {
		for _, e := range latest.Page(tx, seller, 0, 10) {
			sum += e.Value.winner.Value.Price
		}
		return sum / min(n, 10), true
	}))
}

// hotAuctions is the ten with most bids in the last two seconds.
func hotAuctions(g *live.Graph, clock *live.Clock) answer {
	counts := live.Fold(live.Around(g, "auctions", bid, clock, 2*second, math.MaxInt64), auctionOf, count)
	hottest := live.Sort(counts, func(a, b live.Entry[int, int]) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Key, b.Key))
	})
	return func(tx live.Tx) (out []string) {
		for _, e := range hottest.Page(tx, 0, 10) {
			out = append(out, fmt.Sprint(e.Key, e.Value))
		}
		return out
	}
}

func highestByWindow(g *live.Graph, _ *live.Clock) answer {
	highest := live.Reduce(allBids(g), func(_ rowID, b placed) int64 { return b.Time / (10 * second) }, itself, best)
	return lines(highest, func(window int64, b placed) string { return fmt.Sprint(window, b.Time) })
}

// newSellers are those who open an auction within the same ten seconds as they join.
func newSellers(g *live.Graph, _ *live.Clock) answer {
	type key = live.Pair[int, int64]
	opened := live.Fold(live.Latest(g, "auctions", auction, when),
		func(_ path, a live.Sample[Auction]) key {
			return key{Left: a.Value.Seller, Right: a.Time / (10 * second)}
		}, count)
	found := live.Derive(live.Latest(g, "people", person, when), func(tx live.Tx, _ path, p live.Sample[Person]) (int, bool) {
		_, sells := opened.Get(tx, key{Left: p.Value.ID, Right: p.Time / (10 * second)})
		return p.Value.ID, sells
	})
	return lines(found, func(_ path, id int) string { return fmt.Sprint(id) })
}

func distinctBidders(g *live.Graph, _ *live.Clock) answer {
	type key = live.Pair[int, int] // a band of prices, and a bidder
	seen := live.Fold(allBids(g), func(_ rowID, b placed) key { return key{Left: b.Value.Price / 400_000, Right: b.Value.Bidder} }, count)
	return pairs(live.Fold(seen, func(k key, _ int) int { return k.Left }, count))
}

func auctionStatistics(g *live.Graph, _ *live.Clock) answer {
	type stats struct{ count, least, most, sum int }
	all := live.Reduce(allBids(g), auctionOf,
		func(_ rowID, b placed) stats { return stats{1, b.Value.Price, b.Value.Price, b.Value.Price} },
		func(a, b stats) stats {
			return stats{a.count + b.count, min(a.least, b.least), max(a.most, b.most), a.sum + b.sum}
		})
	return lines(all, func(id int, s stats) string { return fmt.Sprint(id, s.count, s.least, s.most, s.sum) })
}

func lastBids(g *live.Graph, _ *live.Clock) answer {
	type key = live.Pair[int, int]
	last := live.Reduce(allBids(g), func(_ rowID, b placed) key { return key{Left: b.Value.Bidder, Right: b.Value.Auction} },
		func(_ rowID, b placed) int64 { return b.Time }, func(a, b int64) int64 { return max(a, b) })
	return lines(last, func(k key, at int64) string { return fmt.Sprint(k.Left, k.Right, at) })
}

func topBids(g *live.Graph, _ *live.Clock) answer {
	ranked := live.SortEach(allBids(g), auctionOf, func(a, b live.Entry[rowID, placed]) int { return better(a.Value, b.Value) })
	auctions := live.Current(g, "auctions", auction, when)
	return func(tx live.Tx) (out []string) {
		for _, a := range auctions.All(tx) {
			for rank, e := range ranked.Page(tx, a.ID, 0, 10) {
				out = append(out, fmt.Sprint(a.ID, rank+1, e.Value.Time))
			}
		}
		return out
	}
}
