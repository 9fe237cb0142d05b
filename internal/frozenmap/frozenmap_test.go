package frozenmap_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore/internal/frozenmap"
)

func TestEveryVersionEqualsTheMapThatItWas(t *testing.T) {
	type version struct {
		got  frozenmap.Map[int, int]
		want map[int]int
	}
	const keys = 2000
	rng := rand.New(rand.NewPCG(1, 2))
	now := version{want: map[int]int{}}
	var versions []version
	for step := range 20 * keys {
		key := rng.IntN(keys)
		if growing := step < 4*keys; growing && rng.IntN(4) > 0 {
			now.got, now.want[key] = now.got.With(key, step), step
		} else {
			now.got = now.got.Without(key)
			delete(now.want, key)
		}
		if step%500 == 0 || step < 40 {
			versions = append(versions, version{now.got, maps.Clone(now.want)})
		}
	}

	for _, v := range versions {
		require.Equal(t, len(v.want), v.got.Len())
		require.Equal(t, v.want, maps.Collect(v.got.All()))
		for key := range keys {
			got, ok := v.got.Get(key)
			if want, has := v.want[key]; got != want || ok != has {
				t.Fatalf("key %d: got %d, %t; want %d, %t", key, got, ok, want, has)
			}
		}
	}
}
