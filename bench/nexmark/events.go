package nexmark

import (
	"fmt"
	"math/rand/v2"

	"github.com/rowstore-go/rowstore"
)

// A second is this many units of time.
const second = 10_000

// A Person sells and bids.
type Person struct{ ID, State int }

// An Auction takes bids until it expires.
type Auction struct {
	ID, Seller, Category int
	Expires              int64
}

// A Bid is an offer in an auction.
type Bid struct{ Auction, Bidder, Price int }

var (
	when    = rowstore.SequenceTimeline("when")
	person  = rowstore.NewComponent[Person]("person")
	auction = rowstore.NewComponent[Auction]("auction")
	bid     = rowstore.NewComponent[Bid]("bid")
)

func personPath(id int) rowstore.EntityPath  { return rowstore.EntityPath(fmt.Sprint("people/", id)) }
func auctionPath(id int) rowstore.EntityPath { return rowstore.EntityPath(fmt.Sprint("auctions/", id)) }

// Generate makes n events, step units of time apart, in NEXMark's proportions:
// of every 50, one person, three auctions and 46 bids.
// Half the bids go to a hot auction, and three quarters of bids and auctions come from a hot person.
// The text fields, which no query here reads, are left out.
func Generate(n int, step int64, seed uint64) []rowstore.Row {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(count, active int, hotShare float64) int {
		if r.Float64() < hotShare {
			return (count - 1) / 100 * 100
		}
		return count - 1 - r.IntN(min(count, active))
	}
	rows := make([]rowstore.Row, n)
	var people, auctions int
	for i := range rows {
		now := int64(i) * step
		at := rowstore.TimePoint{when.At(now)}
		switch {
		case i%50 == 0:
			rows[i] = rowstore.NewRow(personPath(people), at, person.Cell(Person{people, r.IntN(6)}))
			people++
		case i%50 <= 3:
			a := Auction{auctions, pick(people, 1000, 0.75), r.IntN(5), now + 1 + r.Int64N(3400)}
			rows[i] = rowstore.NewRow(auctionPath(auctions), at, auction.Cell(a))
			auctions++
		default:
			b := Bid{pick(auctions, 100, 0.5), pick(people, 1000, 0.75), 1 + r.IntN(1_000_000)}
			rows[i] = rowstore.NewRow(auctionPath(b.Auction).Child("bids"), at, bid.Cell(b))
		}
	}
	return rows
}
