package sweep

import (
	"math"
	"time"

	"github.com/rowstore-go/rowstore/internal/query"
	"github.com/rowstore-go/rowstore/internal/record"
)

// A Kind is a way to say when a sweep has done enough.
type Kind uint8

// The kinds, each with what it takes from a [Target].
const (
	Everything   Kind = iota + 1
	DropFraction      // Fraction of the bytes
	Horizon           // time N on Timeline
	KeepBytes         // N
	KeepRows          // N
	MaxAge            // N nanoseconds
	KeepLast          // a span of N on Timeline
	MaxAgeOn          // N nanoseconds on Timeline
)

// A Target is a kind and its arguments.
type Target struct {
	Kind     Kind
	N        int64
	Fraction float64
	Timeline record.Timeline
}

func (t *Target) goesByClock() bool { return t.Kind == MaxAge || t.Kind == MaxAgeOn }

// cutoff returns, for a target that goes by the clock, the id's or row's time below
// which rows may have expired.
func (t *Target) cutoff() int64 {
	if t.Kind == MaxAgeOn {
		return saturatingSub(time.Now().UnixNano(), t.N)
	}
	_, local := record.MadeBefore(time.Duration(t.N))
	return idTime(local)
}

func idTime(hi uint64) int64 { return int64(min(hi, math.MaxInt64)) }

// Options are those of a store's GC, once they have been checked.
type Options struct {
	Target        Target
	Scope         query.Query
	ProtectLatest int
	Protect       []query.Query
	IncludeStatic bool
	Budget        time.Duration
}
