package viewtest

import (
	"slices"

	"github.com/rowstore-go/rowstore"
)

// shrink leaves out steps, and diffs within them, for as long as the sequence
// still fails. It returns the last sequence for which fails was true.
func shrink(steps []step, fails func([]step) bool) []step {
	for progress := true; progress; {
		before := len(steps)
		steps = dropWhile(steps, 0, fails)
		progress = len(steps) < before

		for i, s := range steps {
			steps[i].diffs = dropWhile(s.diffs, 1, func(diffs []rowstore.StoreDiff) bool {
				trial := slices.Clone(steps)
				trial[i].diffs = diffs
				return fails(trial)
			})
			progress = progress || len(steps[i].diffs) < len(s.diffs)
		}
	}
	return steps
}

// dropWhile tries leaving out ever shorter runs of items, down to least items.
func dropWhile[T any](items []T, least int, fails func([]T) bool) []T {
	for n := (len(items) + 1) / 2; n > 0; n /= 2 {
		for i := 0; i+n <= len(items) && len(items)-n >= least; {
			if trial := slices.Concat(items[:i], items[i+n:]); fails(trial) {
				items = trial
			} else {
				i += n
			}
		}
	}
	return items
}
