package nexmark

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rowstore-go/rowstore"
)

// A history is the events in plain slices, in order of time. Its methods answer the
// queries of the same names with no help from package live.
type history struct {
	people   []timed[Person]  // by id
	auctions []timed[Auction] // by id
	bids     []timed[Bid]
	now      int64
}

type timed[T any] struct {
	at int64
	v  T
}

func decode(events []rowstore.Row) (h history) {
	for _, row := range events {
		h.now, _ = row.Time(when)
		if b, ok := bid.Get(row); ok {
			h.bids = append(h.bids, timed[Bid]{h.now, b})
		} else if a, ok := auction.Get(row); ok {
			h.auctions = append(h.auctions, timed[Auction]{h.now, a})
		} else if p, ok := person.Get(row); ok {
			h.people = append(h.people, timed[Person]{h.now, p})
		}
	}
	return h
}

// groupBy keeps each group's bids in their order.
func groupBy[K comparable](bids []timed[Bid], key func(timed[Bid]) K) map[K][]timed[Bid] {
	groups := map[K][]timed[Bid]{}
	for _, b := range bids {
		groups[key(b)] = append(groups[key(b)], b)
	}
	return groups
}

func byAuction(b timed[Bid]) int { return b.v.Auction }

// ranked puts the highest price first, and of equal prices the earliest.
func ranked(bids []timed[Bid]) []timed[Bid] {
	return slices.SortedStableFunc(slices.Values(bids), func(a, b timed[Bid]) int { return b.v.Price - a.v.Price })
}

func totalPrice(bids []timed[Bid]) (sum int) {
	for _, b := range bids {
		sum += b.v.Price
	}
	return sum
}

func (h history) convertedPrices() (out []string) {
	for _, b := range h.bids {
		out = append(out, fmt.Sprint(b.at, b.v.Price*908/1000))
	}
	return out
}

func (h history) localSellers() (out []string) {
	for id, a := range h.auctions {
		if a.v.Category == 0 && h.people[a.v.Seller].v.State < 3 {
			out = append(out, fmt.Sprint(id, a.v.Seller))
		}
	}
	return out
}

// winners returns each auction's winning bid, if it has one, in order of auction.
func (h history) winners() (all []timed[Bid]) {
	bids := groupBy(h.bids, byAuction)
	for id, a := range h.auctions {
		if valid := slices.DeleteFunc(bids[id], func(b timed[Bid]) bool { return b.at > a.v.Expires }); len(valid) > 0 {
			all = append(all, ranked(valid)[0])
		}
	}
	return all
}

func (h history) winningBids() (out []string) {
	for _, b := range h.winners() {
		out = append(out, fmt.Sprint(b.v.Auction, b.at))
	}
	return out
}

func (h history) meanByCategory() (out []string) {
	for category, won := range groupBy(h.winners(), func(b timed[Bid]) int { return h.auctions[b.v.Auction].v.Category }) {
		out = append(out, fmt.Sprint(category, totalPrice(won)/len(won)))
	}
	return out
}

func (h history) meanBySeller() (out []string) {
	for seller, won := range groupBy(h.winners(), func(b timed[Bid]) int { return h.auctions[b.v.Auction].v.Seller }) {
		won = won[max(0, len(won)-10):]
		out = append(out, fmt.Sprint(seller, totalPrice(won)/len(won)))
	}
	return out
}

func (h history) hotAuctions() (out []string) {
	counts := map[int]int{}
	for _, b := range h.bids {
		if b.at >= h.now-2*second {
			counts[b.v.Auction]++
		}
	}
	ids := slices.SortedFunc(maps.Keys(counts), func(a, b int) int { return cmp.Or(counts[b]-counts[a], a-b) })
	for _, id := range ids[:min(len(ids), 10)] {
		out = append(out, fmt.Sprint(id, counts[id]))
	}
	return out
}

func (h history) highestByWindow() (out []string) {
	for window, bids := range groupBy(h.bids, func(b timed[Bid]) int64 { return b.at / (10 * second) }) {
		out = append(out, fmt.Sprint(window, ranked(bids)[0].at))
	}
	return out
}

func (h history) newSellers() []string {
	sellers := map[string]bool{}
	for _, a := range h.auctions {
		if a.at/(10*second) == h.people[a.v.Seller].at/(10*second) {
			sellers[fmt.Sprint(a.v.Seller)] = true
		}
	}
	return slices.Collect(maps.Keys(sellers))
}

func (h history) distinctBidders() (out []string) {
	for band, bids := range groupBy(h.bids, func(b timed[Bid]) int { return b.v.Price / 400_000 }) {
		out = append(out, fmt.Sprint(band, len(groupBy(bids, func(b timed[Bid]) int { return b.v.Bidder }))))
	}
	return out
}

func (h history) auctionStatistics() (out []string) {
	for id, bids := range groupBy(h.bids, byAuction) {
		bids = ranked(bids)
		out = append(out, fmt.Sprint(id, len(bids), bids[len(bids)-1].v.Price, bids[0].v.Price, totalPrice(bids)))
	}
	return out
}

func (h history) lastBids() (out []string) {
	for key, bids := range groupBy(h.bids, func(b timed[Bid]) [2]int { return [2]int{b.v.Bidder, b.v.Auction} }) {
		out = append(out, fmt.Sprint(key[0], key[1], bids[len(bids)-1].at))
	}
	return out
}

func (h history) topBids() (out []string) {
	for id, bids := range groupBy(h.bids, byAuction) {
		for i, b := range ranked(bids)[:min(len(bids), 10)] {
			out = append(out, fmt.Sprint(id, i+1, b.at))
		}
	}
	return out
}
