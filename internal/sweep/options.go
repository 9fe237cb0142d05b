package sweep

import (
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
)

// A Target is a kind and its arguments.
type Target struct {
	Kind     Kind
	N        int64
	Fraction float64
	Timeline record.Timeline
}

// Options are those of a store's GC, once they have been checked.
type Options struct {
	Target        Target
	ProtectLatest int
	Protect       []query.Query
	IncludeStatic bool
	Budget        time.Duration
}
