package storetest_test

import (
	"math"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/rowstore-go/rowstore"
)

// gcRule is a GC's options, with a way to describe its target for any rows.
type gcRule struct {
	opts rowstore.GCOptions
	aim  func(inScope modelRows) modelGC
}

func (rule gcRule) on(rows modelRows) modelGC {
	gc := rule.aim(rows.inScope(rule.opts.Scope))
	gc.opts = rule.opts
	return gc
}

func (rule gcRule) isCap() bool {
	target := rule.opts.Target.String()
	return strings.HasPrefix(target, "KeepRows") || strings.HasPrefix(target, "KeepBytes")
}

func ruleFor(target rowstore.GCTarget, aim func(modelRows) modelGC) gcRule {
	return gcRule{opts: rowstore.GCOptions{Target: target}, aim: aim}
}

func keepRowsRule(n int) gcRule {
	return ruleFor(rowstore.KeepRows(n), func(modelRows) modelGC {
		return modelGC{limit: int64(n), newScale: func(rows modelRows) scale {
			left := int64(len(rows))
			return scale{func() int64 { return left }, func(*modelRow) { left-- }}
		}}
	})
}

// bytesGC weighs rows in a scratch store, since a store's size depends on its rows alone.
func bytesGC(t *rapid.T, n int64) modelGC {
	return modelGC{limit: n, newScale: func(rows modelRows) scale {
		scratch := storeOf(t, realRows(rows)...)
		return scale{func() int64 { return scratch.Stats().Bytes }, func(r *modelRow) {
			before := scratch.Stats().Bytes
			if _, err := scratch.Delete(r.id); err != nil || scratch.Stats().Bytes >= before {
				t.Fatalf("removing %v took the size from %d to %d: %v", r.row, before, scratch.Stats().Bytes, err)
			}
		}}
	}}
}

func keepBytesRule(t *rapid.T, n int64) gcRule {
	return ruleFor(rowstore.KeepBytes(n), func(modelRows) modelGC {
		gc := bytesGC(t, n)
		gc.oversized = func(r *modelRow) bool {
			if r.soleBytes == 0 {
				r.soleBytes = storeOf(t, r.row).Stats().Bytes
			}
			return r.soleBytes > n
		}
		return gc
	})
}

func horizonGC(at rowstore.Stamp) modelGC {
	return modelGC{horizon: &at, due: func(r *modelRow) bool {
		t, ok := r.time(at.Timeline)
		return ok && t < at.Time
	}}
}

func drawKeepLast(t *rapid.T) gcRule {
	timeline := drawFrom(t, "timeline", modelTimelines...)
	span := drawFrom[int64](t, "span", 10, 0, 100, math.MaxInt64)
	return ruleFor(rowstore.KeepLast(timeline, span), func(rows modelRows) modelGC {
		times := []int64{math.MinInt64 + span}
		for _, r := range rows {
			if at, ok := r.time(timeline); ok {
				times = append(times, at)
			}
		}
		return horizonGC(timeline.At(slices.Max(times) - span))
	})
}

// drawMaxAge puts the cut-off years away from any id's time.
func drawMaxAge(t *rapid.T) gcRule {
	cutoff := drawFrom[uint64](t, "cut-off", (ancientClock+pastClock)/2, pastClock*1.5)
	return ruleFor(rowstore.MaxAge(time.Since(time.Unix(0, int64(cutoff)))), func(modelRows) modelGC {
		return modelGC{due: func(r *modelRow) bool {
			hi, _ := r.id.Parts()
			return hi != 0 && hi < cutoff
		}}
	})
}

// drawMaxAgeOn puts the cut-off years away from any row's time.
func drawMaxAgeOn(t *rapid.T) gcRule {
	cutoff := drawFrom[int64](t, "cut-off", pastClock, -pastClock)
	return ruleFor(rowstore.MaxAgeOn(wallLine, time.Since(time.Unix(0, cutoff))), func(modelRows) modelGC {
		return horizonGC(wallLine.At(cutoff))
	})
}

func everythingRule() gcRule {
	return ruleFor(rowstore.Everything(), func(modelRows) modelGC { return modelGC{} })
}

// drawScope returns a scope for a target. The model can weigh only whole entities.
func (s *rowSource) drawScope(t *rapid.T, target string) (q rowstore.Query) {
	if oneIn(t, 2, "scoped") {
		q = s.drawQuery(t)
	}
	if target == "KeepBytes" || target == "DropFraction" {
		q.Component, q.During = "", rowstore.TimeRange{}
	}
	return q
}

// tinyBudget may stop a GC after any row.
const tinyBudget = time.Nanosecond

// drawLimits adds a scope, protections and a budget to a rule.
func (s *rowSource) drawLimits(t *rapid.T, rule gcRule, scope rowstore.Query) gcRule {
	rule.opts.Scope = scope
	rule.opts.Fair = rule.isCap() && (scope.Entity == "" || scope.Subtree) && oneIn(t, 2, "fair")
	rule.opts.ProtectLatest = drawFrom(t, "latest", 0, 1, 2, 70)
	rule.opts.Protect = rapid.SliceOfN(rapid.Custom(s.drawQuery), 0, drawFrom(t, "queries", 0, 2)).Draw(t, "protect")
	rule.opts.IncludeStatic = oneIn(t, 3, "include static")
	if oneIn(t, 5, "budgeted") {
		rule.opts.Budget = drawFrom(t, "budget", tinyBudget, time.Hour)
	}
	return rule
}

// drawGC returns a GC of rows with any target and protections.
func (s *rowSource) drawGC(t *rapid.T, rows modelRows) gcRule {
	share := float64(drawFrom(t, "sixteenths", 1, 4, 8, 15, 0, 16)) / 16
	lessShare := func(n int64) int64 { return n - int64(math.Ceil(share*float64(n))) }

	target := drawFrom(t, "target", "Horizon", "KeepRows", "KeepBytes", "KeepLast", "DropFraction", "Everything", "MaxAge", "MaxAgeOn")
	scope := s.drawScope(t, target)
	rows = rows.inScope(scope)

	var rule gcRule
	switch target {
	case "Everything":
		rule = everythingRule()
	case "MaxAgeOn":
		rule = drawMaxAgeOn(t)
	case "KeepRows":
		rule = keepRowsRule(int(lessShare(int64(len(rows)))))
	case "KeepBytes", "DropFraction":
		limit := lessShare(storeOf(t, realRows(rows)...).Stats().Bytes)
		rule = keepBytesRule(t, limit)
		if target == "DropFraction" {
			rule = ruleFor(rowstore.DropFraction(share), func(modelRows) modelGC { return bytesGC(t, limit) })
		}
	case "MaxAge":
		rule = drawMaxAge(t)
	case "Horizon":
		at := s.drawStamp(t)
		rule = ruleFor(rowstore.Horizon(at), func(modelRows) modelGC { return horizonGC(at) })
	case "KeepLast":
		rule = drawKeepLast(t)
	}
	return s.drawLimits(t, rule, scope)
}

// drawRetention returns a retention with any target and protections.
func (s *rowSource) drawRetention(t *rapid.T) gcRule {
	target := drawFrom(t, "target", "KeepLast", "KeepRows", "KeepBytes", "Everything", "MaxAge", "MaxAgeOn")
	var rule gcRule
	switch target {
	case "KeepLast":
		rule = drawKeepLast(t)
	case "KeepRows":
		rule = keepRowsRule(drawFrom(t, "rows", 3, 20, 0, 150))
	case "KeepBytes":
		rule = keepBytesRule(t, drawFrom[int64](t, "bytes", 4000, 12000, 0, 40000))
	case "Everything":
		rule = everythingRule()
	case "MaxAge":
		rule = drawMaxAge(t)
	case "MaxAgeOn":
		rule = drawMaxAgeOn(t)
	}
	rule = s.drawLimits(t, rule, s.drawScope(t, target))
	if target == "Everything" {
		rule.opts.ProtectLatest = max(rule.opts.ProtectLatest, 1)
	}
	return rule
}
