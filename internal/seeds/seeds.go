// Package seeds seeds randomised tests: the same way on every run in CI, where a
// failure must repeat, and afresh elsewhere, so that each run searches further.
package seeds

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Get returns $ROWSTORE_SEED if that is set, 1 if $CI is, and otherwise a random
// seed. It logs the seed.
func Get(t testing.TB) uint64 {
	t.Helper()
	seed := uint64(1)
	if given := os.Getenv("ROWSTORE_SEED"); given != "" {
		var err error
		if seed, err = strconv.ParseUint(given, 10, 64); err != nil {
			t.Fatalf("ROWSTORE_SEED: %v", err)
		}
	} else if os.Getenv("CI") == "" {
		seed += rand.Uint64N(1 << 40)
	}
	t.Logf("ROWSTORE_SEED=%d", seed)
	return seed
}

// SetRapid gives package rapid a seed from [Get] for the rest of a test, unless
// the command line has -rapid.seed.
func SetRapid(t testing.TB) {
	t.Helper()
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "rapid.seed" })
	if given {
		return
	}
	seed := flag.Lookup("rapid.seed").Value
	set := func(to uint64) {
		if err := seed.Set(fmt.Sprint(to)); err != nil {
			t.Fatal(err)
		}
	}
	set(Get(t))
	t.Cleanup(func() { set(0) })
}
