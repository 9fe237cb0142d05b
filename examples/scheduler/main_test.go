package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/internal/seeds"
	"github.com/rowstore-go/rowstore/live"
)

func TestPodsWaitOnlyWhileThereIsNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := newCluster()
		require.NoError(t, err)
		var out strings.Builder
		play(c, &out)
		require.Equal(t, []string{"0 of 0", "0 of 9", "3 of 21", "9 of 21", "0 of 21", "0 of 9"},
			regexp.MustCompile(`\d+ of \d+`).FindAllString(out.String(), -1), out.String())
		require.Contains(t, out.String(), "nodes/east/1 ###############.         15/16 CPUs, 6 pods")
	})
}

func TestSchedulersThatRaceOvercommitNoNodeAndForgetNoPod(t *testing.T) {
	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	synctest.Test(t, func(t *testing.T) {
		c, err := newCluster()
		require.NoError(t, err)
		require.NoError(t, c.set("nodes", 4, capacity.Cell(10)))
		_, err = c.store.RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) {
			load := map[path]int{}
			for _, p := range podSpec.AllAt(c.store, "pods", tick.At(math.MaxInt64)) {
				load[p.Node] += p.CPU
				assert.False(t, p.Node != "" && load[p.Node] > 10, "%s is overcommitted", p.Node)
			}
		}))
		require.NoError(t, err)
		defer runSchedulers(c, 4)()

		for range 50 {
			for range 4 {
				app := path(fmt.Sprint("pods/", r.IntN(6)))
				require.NoError(t, c.remove(app))
				require.NoError(t, c.set(app, r.IntN(6), podSpec.Cell(Pod{CPU: 1 + r.IntN(4)})))
			}
			time.Sleep(2 * retry) // on synctest's clock
			synctest.Wait()
			require.NoError(t, c.graph.Read(func(tx live.Tx) {
				for name, p := range c.homeless.All(tx) {
					require.Greater(t, p.CPU, c.roomiest.Page(tx, 0, 1)[0].Value.free(), "%s would fit", name)
				}
			}))
		}
	})
}
