package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
)

// A ratio is rowstore's cost as a share of another, and the most that it may be.
type ratio struct {
	metric
	against      string
	value, limit float64
}

func (r ratio) met() bool { return r.value <= r.limit }

// ratios returns every target for which both sides were measured.
func (s samples) ratios() (all []ratio) {
	for _, sec := range sections {
		for _, m := range sec.metrics {
			add := func(against, metric, engine string, limit float64) {
				our, ran := s.median(m.name, ours)
				if their, ok := s.median(metric, engine); ran && ok && limit > 0 {
					all = append(all, ratio{m, against, our / their, limit})
				}
			}
			add(handrolled, m.name, handrolled, m.handLimit)
			for _, name := range libraries {
				add(name, m.name, name, cmp.Or(m.limits[name], m.libraryLimit))
			}
			add(m.base, m.base, ours, m.baseLimit)
		}
	}
	return all
}

// meetsTargets prints each ratio, then the misses. To compare nothing is to fail.
func meetsTargets(out io.Writer, s samples) bool {
	var misses []string
	all := s.ratios()
	for _, r := range all {
		fmt.Fprintf(out, "%-15s / %-10s %8.4f  target %g\n", r.name, r.against, r.value, r.limit)
		if !r.met() {
			misses = append(misses, fmt.Sprintf("%s/%s=%.3g", r.name, r.against, r.value))
		}
	}
	fmt.Fprintf(out, "%d of %d ratios met %s\n", len(all)-len(misses), len(all), strings.Join(misses, " "))
	return len(all) > 0 && len(misses) == 0
}
