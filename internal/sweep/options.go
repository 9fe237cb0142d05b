package sweep

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowstore-go/rowstore/internal/index"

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

func (t *Target) weighs() bool { return t.Kind == KeepBytes || t.Kind == DropFraction }

func (t *Target) isSize() bool { return t.weighs() || t.Kind == KeepRows }

func (t *Target) goesByTime() bool { return t.Kind == MaxAge || !t.Timeline.IsZero() }

func (t *Target) goesByClock() bool { return t.Kind == MaxAge || t.Kind == MaxAgeOn }

func idTime(hi uint64) int64 { return int64(min(hi, math.MaxInt64)) }

// Options are those of a store's GC, once they have been checked.
type Options struct {
	Target        Target
	Scope         query.Query
	ProtectLatest int
	Protect       []query.Query
	IncludeStatic bool
	Budget        time.Duration
	Fair          bool
}

// isPartial reports whether the scope may have some of an entity's rows and not others.
func (o *Options) isPartial() bool { return o.Scope.Component != "" || o.Scope.ByTime() }

func (o *Options) newShare() index.Share { return index.NewShare(o.Target.weighs(), o.isPartial()) }

// runOrder returns the indexes of retentions in the order in which they run. That is the
// order given, except that a size target waits for the retentions whose scopes lie strictly
// inside its own: otherwise it would make room for rows that those are about to remove.
func runOrder(opts []Options) (order []int) {
	type key struct{ entity, component string }
	sized := map[key][]int{}
	for i := range opts {
		if q := &opts[i].Scope; opts[i].Target.isSize() {
			sized[key{q.Entity, q.Component}] = append(sized[key{q.Entity, q.Component}], i)
		}
	}
	around, waitsFor := make([][]int, len(opts)), make([]int, len(opts))
	for i := range opts {
		q := &opts[i].Scope
		for entity, last := q.Entity, false; !last; entity, last = entity[:max(strings.LastIndexByte(entity, '/'), 0)], entity == "" {
			for _, component := range slices.Compact([]string{"", q.Component}) {
				for _, j := range sized[key{entity, component}] {
					if outer := &opts[j].Scope; outer.Contains(q) && !q.Contains(outer) {
						around[i] = append(around[i], j)
						waitsFor[j]++
					}
				}
			}
		}
		slices.Sort(around[i])
	}
	var run func(i, reached int)
	run = func(i, reached int) {
		order = append(order, i)
		for _, j := range around[i] {
			if waitsFor[j]--; waitsFor[j] == 0 && j < reached {
				run(j, reached)
			}
		}
	}
	for i := range opts {
		if waitsFor[i] == 0 {
			run(i, i)
		}
	}
	return order
}
