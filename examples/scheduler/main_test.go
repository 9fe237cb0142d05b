package main

import (
	"context"
	"fmt"
	"maps"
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
	"github.com/rowstore-go/rowstore/journal"
	"github.com/rowstore-go/rowstore/live"
)

func inMemory(t *testing.T) *cluster {
	c := new(cluster)
	store, err := rowstore.New(c.options()...)
	require.NoError(t, err)
	require.NoError(t, c.start(store))
	return c
}

func beatAt(t *testing.T, c *cluster, node path, at time.Time) {
	_, err := c.store.Insert(rowstore.NewRow(node, rowstore.TimePoint{wall.AtTime(at)}, heartbeat.Cell(true)))
	require.NoError(t, err)
}

func addNode(t *testing.T, c *cluster, node path, cpus int) {
	require.NoError(t, c.set(capacity.Cell(cpus), node))
	beatAt(t, c, node, time.Now())
}

func contents[V any](t *testing.T, c *cluster, table *live.Table[path, V]) (all map[path]V) {
	require.NoError(t, c.graph.Read(func(tx live.Tx) { all = maps.Collect(table.All(tx)) }))
	return all
}

func TestPodsWaitOnlyWhileThereIsNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		play(inMemory(t), &out, false)
		require.Equal(t, []string{
			"0 of 0 pods waiting, 0", "0 of 9 pods waiting, 9", "3 of 21 pods waiting, 9",
			"9 of 21 pods waiting, 6", "0 of 21 pods waiting, 9", "0 of 9 pods waiting, 9",
		}, regexp.MustCompile(`\d+ of \d+ pods waiting, \d+`).FindAllString(out.String(), -1), out.String())
		require.Contains(t, out.String(), "nodes/a runs 6 pods, with 1 CPUs free")
		require.Contains(t, out.String(), "pods/job asks for 60 CPUs of 40")
	})
}

func TestSchedulersThatRaceOvercommitNoNodeAndForgetNoPod(t *testing.T) {
	r := rand.New(rand.NewPCG(seeds.Get(t), 0))
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(t)
		for i := range 4 {
			addNode(t, c, path(fmt.Sprint("nodes/", i)), 10)
			go func() { assert.ErrorIs(t, c.schedule(t.Context()), context.Canceled) }()
		}
		_, err := c.store.RegisterView(rowstore.ViewFunc(func([]rowstore.StoreEvent) {
			load := map[path]int{}
			for _, p := range podSpec.AllAt(c.store, "pods", static.At(0)) {
				load[p.Node] += p.CPU
				assert.False(t, p.Node != "" && load[p.Node] > 10, "%s is overcommitted", p.Node)
			}
		}))
		require.NoError(t, err)

		for range 50 {
			for range 4 {
				app := path(fmt.Sprint("pods/", r.IntN(6)))
				require.NoError(t, c.remove(app))
				require.NoError(t, c.create(app, r.IntN(6), Pod{CPU: 1 + r.IntN(4)}))
			}
			synctest.Wait()
			require.NoError(t, c.graph.Read(func(tx live.Tx) {
				for name, p := range c.homeless.All(tx) {
					require.Greater(t, p.CPU, c.roomiest.Page(tx, 0, 1)[0].Value, "%s would fit", name)
				}
			}))
		}
	})
}

func TestAServiceSelectsRunningPodsWithAllItsLabels(t *testing.T) {
	c := inMemory(t)
	addNode(t, c, "nodes/a", 10)
	front, back := map[string]string{"app": "web", "tier": "front"}, map[string]string{"app": "web", "tier": "back"}
	require.NoError(t, c.create("pods/front", 2, Pod{Labels: front, Node: "nodes/a"}))
	require.NoError(t, c.create("pods/back", 3, Pod{Labels: back, Node: "nodes/a"}))
	require.NoError(t, c.create("pods/waiting", 1, Pod{Labels: front}))
	for name, selector := range map[path]map[string]string{"services/front": front, "services/all": {"app": "web"}, "services/none": nil} {
		require.NoError(t, c.set(serviceSpec.Cell(Service{selector}), name))
	}
	require.Equal(t, map[path]int{"services/front": 2, "services/all": 5}, contents(t, c, c.endpoints))
}

func TestAQuotaCountsWhatTheWholeWriteChanges(t *testing.T) {
	c := inMemory(t)
	row := func(name path, cpus int) rowstore.Row {
		return rowstore.NewRow(name, nil, podSpec.Cell(Pod{CPU: cpus}))
	}
	write := func(rows ...rowstore.Row) error {
		_, err := c.store.InsertBatch(rows)
		return err
	}
	require.NoError(t, c.set(quota.Cell(10), "pods/app"))
	late := row("pods/app/1", 0)
	require.NoError(t, write(row("pods/app/1", 9), row("pods/app/1", 6)))
	require.ErrorIs(t, write(row("pods/app/2", 3), row("pods/app/3", 3)), errQuota, "each would fit alone")
	require.ErrorIs(t, write(late, row("pods/app/2", 5)), errQuota, "a late row frees nothing")
	require.ErrorContains(t, write(row("pods/app/2", -5)), "-5 CPUs")
	require.NoError(t, write(rowstore.NewRow("pods/app/1", nil, rowstore.Clear(podSpec.Name())), row("pods/app/2", 10)))
	require.Equal(t, map[path]int{"pods/app": 10}, contents(t, c, c.requested))
}

func TestAClusterCarriesOnAfterARestart(t *testing.T) {
	dir := t.TempDir()
	open := func(t *testing.T) (*cluster, *journal.DB) {
		c := new(cluster)
		db, err := journal.Open(dir, journal.WithStoreOptions(c.options()...))
		require.NoError(t, err)
		require.NoError(t, c.start(db.Store()))
		return c, db
	}
	synctest.Test(t, func(t *testing.T) {
		c, db := open(t)
		addNode(t, c, "nodes/a", 10)
		addNode(t, c, "nodes/b", 10)
		require.NoError(t, c.set(quota.Cell(4), "pods/app"))
		require.NoError(t, c.create("pods/app", 1, Pod{CPU: 3}))
		require.NoError(t, c.place("pods/app/1"))
		require.NoError(t, db.Close())
		time.Sleep(time.Hour)

		c, db = open(t)
		defer db.Close()
		require.Empty(t, contents(t, c, c.homeless), "a restart drains no node")
		require.ErrorIs(t, c.set(podSpec.Cell(Pod{CPU: 2}), "pods/app/2"), errQuota)

		time.Sleep(staleAfter)
		beatAt(t, c, "nodes/b", time.Now())
		beatAt(t, c, "nodes/b", time.Now().Add(-time.Minute)) // A late heartbeat changes nothing.
		require.NoError(t, c.now.Set(time.Now().UnixNano()))
		require.NoError(t, c.place("pods/app/1"))
		require.Equal(t, path("nodes/b"), contents(t, c, c.pods)["pods/app/1"].Node)
	})
}
