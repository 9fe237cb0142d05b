package live_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/live"
)

type Pod struct {
	Node string
	CPU  int
}

var podSpec = rowstore.NewComponent[Pod]("pod")

func nodeOf(_ rowstore.EntityPath, p Pod) string { return p.Node }
func addCPU(cpu int, p Pod, delta int) int       { return cpu + delta*p.CPU }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	store := must(rowstore.New())
	tick := rowstore.SequenceTimeline("tick")

	g := live.New(store)
	pods := live.Current(g, "pods", podSpec, tick)
	load := live.Fold(pods,
		func(_ rowstore.EntityPath, p Pod) string { return p.Node },
		func(cpu int, p Pod, delta int) int { return cpu + delta*p.CPU })
	busiest := live.Sort(load, func(a, b live.Entry[string, int]) int { return cmp.Compare(b.Value, a.Value) })
	check(g.Start())
	defer g.Close()

	write := func(pod rowstore.EntityPath, time int64, cell rowstore.Cell) {
		must(store.Insert(rowstore.NewRow(pod, rowstore.TimePoint{tick.At(time)}, cell)))
		check(g.Read(func(tx live.Tx) { fmt.Println(pods.Len(tx), busiest.Page(tx, 0, 10)) }))
	}
	write("pods/web", 1, podSpec.Cell(Pod{"north", 2}))
	write("pods/db", 2, podSpec.Cell(Pod{"south", 4}))
	write("pods/web", 4, podSpec.Cell(Pod{"south", 2})) // it moves
	write("pods/web", 3, podSpec.Cell(Pod{"east", 2}))  // a late row
	write("pods/db", 5, podSpec.Cell())                 // it goes
	// Output:
	// 1 [{north 2}]
	// 2 [{south 4} {north 2}]
	// 2 [{south 6}]
	// 2 [{south 6}]
	// 1 [{south 2}]
}

func ExampleJoin() {
	store := must(rowstore.New())
	zone := rowstore.NewComponent[string]("zone")

	g := live.New(store)
	pods := live.Current(g, "pods", podSpec, rowstore.Timeline{})
	zones := live.Current(g, "nodes", zone, rowstore.Timeline{})
	podZones := live.Join(pods, zones,
		func(_ rowstore.EntityPath, p Pod) rowstore.EntityPath {
			return rowstore.EntityPath("nodes").Child(p.Node)
		},
		func(_ rowstore.EntityPath, _ Pod, zone string, found bool) (string, bool) { return zone, found })
	check(g.Start())
	defer g.Close()

	for _, row := range []rowstore.Row{
		rowstore.NewRow("pods/web", nil, podSpec.Cell(Pod{Node: "north"})),
		rowstore.NewRow("nodes/north", nil, zone.Cell("eu-1")),
		rowstore.NewRow("nodes/north", nil, zone.Cell("eu-2")),
	} {
		must(store.Insert(row))
		check(g.Read(func(tx live.Tx) {
			zone, ok := podZones.Get(tx, "pods/web")
			fmt.Printf("%q %t\n", zone, ok)
		}))
	}
	// Output:
	// "" false
	// "eu-1" true
	// "eu-2" true
}

func ExampleGroup() {
	store := must(rowstore.New())
	tags := rowstore.NewComponent[[]string]("tags")
	must(store.Insert(rowstore.NewRow("web", nil, tags.Cell([]string{"prod", "public"}))))
	must(store.Insert(rowstore.NewRow("db", nil, tags.Cell([]string{"prod"}))))

	g := live.New(store)
	byTag := live.Group(live.Current(g, "", tags, rowstore.Timeline{}),
		func(_ rowstore.EntityPath, tags []string) []string { return tags })
	check(g.Start())
	defer g.Close()

	check(g.Read(func(tx live.Tx) {
		fmt.Println("prod:", byTag.Count(tx, "prod"))
		for entity := range byTag.Get(tx, "public") {
			fmt.Println("public:", entity)
		}
	}))
	// Output:
	// prod: 2
	// public: web
}

// Inside Update, what the tables say holds until the write is made.
func ExampleGraph_Read_update() {
	store := must(rowstore.New())
	g := live.New(store)
	load := live.Fold(live.Current(g, "pods", podSpec, rowstore.Timeline{}), nodeOf, addCPU)
	check(g.Start())
	defer g.Close()

	place := func(name rowstore.EntityPath, p Pod) error {
		_, err := store.Update(func(rowstore.Reader) ([]rowstore.StoreDiff, error) {
			var used int
			if err := g.Read(func(tx live.Tx) { used, _ = load.Get(tx, p.Node) }); err != nil {
				return nil, err
			}
			if used+p.CPU > 8 {
				return nil, errors.New("the node is full")
			}
			return []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow(name, nil, podSpec.Cell(p)))}, nil
		})
		return err
	}
	fmt.Println(place("pods/db", Pod{"north", 6}))
	fmt.Println(place("pods/web", Pod{"north", 4}))
	// Output:
	// <nil>
	// rowstore: Update: the node is full
}

func ExampleTable_Feed() {
	store := must(rowstore.New())
	g := live.New(store)
	load := live.Fold(live.Current(g, "pods", podSpec, rowstore.Timeline{}), nodeOf, addCPU)
	check(g.Start())
	defer g.Close()

	feed := load.Feed()
	defer feed.Close()
	for _, cpus := range [][]int{{1}, {2, 3, 4}} {
		for _, cpu := range cpus {
			must(store.Insert(rowstore.NewRow("pods/web", nil, podSpec.Cell(Pod{"north", cpu}))))
		}
		fmt.Printf("%+v\n", must(feed.Next(context.Background())))
	}
	// Output:
	// [{Key:north Old:0 New:1 Had:false Has:true}]
	// [{Key:north Old:1 New:4 Had:true Has:true}]
}
