package rowstore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/rowstore-go/rowstore"
)

func Example() {
	frame := rowstore.SequenceTimeline("frame")
	temp := rowstore.NewComponent[float64]("temperature")

	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(2)}))
	if err != nil {
		log.Fatal(err)
	}
	perEntity := map[rowstore.EntityPath]int{}
	_, err = store.RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		for _, e := range events {
			perEntity[e.Row.Entity()] += e.Delta()
		}
	}))
	if err != nil {
		log.Fatal(err)
	}

	_, err = store.InsertBatch([]rowstore.Row{
		rowstore.NewRow("robot/motor", rowstore.TimePoint{frame.At(1)}, temp.Cell(20)),
		rowstore.NewRow("robot/motor", rowstore.TimePoint{frame.At(10)}, temp.Cell(68)),
		rowstore.NewRow("robot/motor", rowstore.TimePoint{frame.At(42)}, temp.Cell(71.5)),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(temp.LatestAt(store, "robot/motor", frame.At(100)))
	fmt.Println(perEntity) // the view saw three rows come and the oldest go
	// Output:
	// 71.5 true
	// map[robot/motor:2]
}

// counterStore returns a store with one row for each id, whose entity is
// "counter" and whose time on the sequence timeline "frame" is that id.
func counterStore(ids ...int64) *rowstore.Store {
	frame := rowstore.SequenceTimeline("frame")
	n := rowstore.NewComponent[int64]("n")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range ids {
		row := rowstore.NewRowWithID(rowstore.RowIDFrom(0, uint64(id)), "counter", rowstore.TimePoint{frame.At(id)}, n.Cell(id))
		if _, err := store.Insert(row); err != nil {
			log.Fatal(err)
		}
	}
	return store
}

func ExampleNewComponent() {
	type Pose struct {
		X, Y float64
		Tags []string
	}
	pose := rowstore.NewComponent[Pose]("pose")

	p := Pose{X: 1, Y: 2, Tags: []string{"docked"}}
	row := rowstore.NewRow("robot", nil, pose.Cell(p))
	p.Tags[0] = "lost" // the row has its own copy
	fmt.Println(pose.Get(row))
	// Output: {1 2 [docked]} true
}

func ExampleStore_Insert() {
	name := rowstore.NewComponent[string]("name")
	store, err := rowstore.New(rowstore.WithID("lab"))
	if err != nil {
		log.Fatal(err)
	}

	row := rowstore.NewRow("robot", nil, name.Cell("Ada")) // no time: a static row
	event, err := store.Insert(row)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(event.StoreID, event.EventID, event.Delta(), event.Row.Entity())

	_, err = store.Insert(row)
	fmt.Println(errors.Is(err, rowstore.ErrRowIDReused))
	// Output:
	// lab 1 1 robot
	// true
}

// Removing a row and adding its successor in one commit is a compare-and-swap.
func ExampleStore_Apply() {
	state := rowstore.NewComponent[string]("state")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	job := rowstore.NewRow("jobs/1", nil, state.Cell("queued"))
	if _, err := store.Insert(job); err != nil {
		log.Fatal(err)
	}

	for _, worker := range []string{"first", "second"} {
		_, err := store.Apply(rowstore.Remove(job), rowstore.Add(job.With(state.Cell("running"))))
		switch {
		case errors.Is(err, rowstore.ErrRowNotFound):
			fmt.Println(worker, "worker is too late")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println(worker, "worker has the job")
		}
	}
	// Output:
	// first worker has the job
	// second worker is too late
}

func ExampleStore_DeleteWhere() {
	frame := rowstore.SequenceTimeline("frame")
	store := counterStore(1, 2, 3, 4, 5) // one row at each of these frames

	events, err := store.DeleteWhere(rowstore.Query{During: frame.Between(2, 4)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(events), "removed,", store.Len(), "left")
	// Output: 3 removed, 2 left
}

// A horizon spares the row that still answers queries at the horizon.
func ExampleStore_GC() {
	frame := rowstore.SequenceTimeline("frame")
	store := counterStore(10, 20, 30, 40) // one row at each of these frames

	events, err := store.GC(rowstore.GCOptions{Target: rowstore.Horizon(frame.At(35))})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range events {
		t, _ := e.Row.Time(frame)
		fmt.Println("removed frame", t)
	}
	// Output:
	// removed frame 10
	// removed frame 20
}

func ExampleComponent_LatestAt() {
	frame := rowstore.SequenceTimeline("frame")
	target := rowstore.NewComponent[string]("target")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	_, err = store.InsertBatch([]rowstore.Row{
		rowstore.NewRow("robot", rowstore.TimePoint{frame.At(10)}, target.Cell("dock")),
		rowstore.NewRow("robot", rowstore.TimePoint{frame.At(20)}, rowstore.Clear(target.Name())),
	})
	if err != nil {
		log.Fatal(err)
	}

	for _, t := range []int64{5, 15, 25} {
		v, ok := target.LatestAt(store, "robot", frame.At(t))
		fmt.Printf("frame %d: %q %v\n", t, v, ok)
	}
	// Output:
	// frame 5: "" false
	// frame 15: "dock" true
	// frame 25: "" false
}

func ExampleComponent_Range() {
	frame := rowstore.SequenceTimeline("frame")
	n := rowstore.NewComponent[int64]("n")
	store := counterStore(30, 10, 40, 20) // one row at each of these frames

	for t, v := range n.Range(store, "counter", frame.Between(15, 30)) {
		fmt.Printf("frame %d: n=%d\n", t, v)
	}
	// Output:
	// frame 20: n=20
	// frame 30: n=30
}

func ExampleStore_Page() {
	store := counterStore(1, 4, 5, 6, 7, 10) // one row with each of these ids

	opts := rowstore.PageOptions{Offset: 2, Limit: 2}
	for {
		page, err := store.Page(rowstore.Query{Descending: true}, opts)
		if err != nil {
			log.Fatal(err)
		}
		var ids []uint64
		for _, row := range page.Rows {
			_, id := row.ID().Parts()
			ids = append(ids, id)
		}
		fmt.Println(ids)
		if page.Next == "" {
			break
		}
		opts = rowstore.PageOptions{After: page.Next, Limit: 2}
	}
	// Output:
	// [6 5]
	// [4 1]
}

func ExampleStore_Snapshot() {
	store := counterStore(1, 2, 3) // three rows

	before := store.Snapshot()
	if _, err := store.GC(rowstore.GCOptions{Target: rowstore.Everything()}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(before.Len(), store.Len())
	// Output: 3 0
}

// A view that comes late first gets the live rows that match its filter.
func ExampleStore_RegisterView() {
	frame := rowstore.SequenceTimeline("frame")
	store := counterStore(1, 2, 3) // one row at each of these frames

	reg, err := store.RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		for _, e := range events {
			t, _ := e.Row.Time(frame)
			fmt.Printf("%+d frame %d, replay: %v\n", e.Delta(), t, e.IsReplay())
		}
	}), rowstore.Matching(rowstore.Query{During: frame.Since(2)}))
	if err != nil {
		log.Fatal(err)
	}
	defer reg.Unregister()

	if _, err := store.GC(rowstore.GCOptions{Target: rowstore.KeepRows(1)}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// +1 frame 2, replay: true
	// +1 frame 3, replay: true
	// -1 frame 2, replay: false
}

// liveRows is a view that counts rows.
type liveRows struct{ n int }

func (v *liveRows) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		v.n += e.Delta()
	}
}

func ExampleGuard() {
	total := rowstore.Guard(&liveRows{})
	for _, store := range []*rowstore.Store{counterStore(1, 2), counterStore(3)} {
		if _, err := store.RegisterView(total); err != nil {
			log.Fatal(err)
		}
	}
	total.Read(func(v *liveRows) { fmt.Println(v.n, "rows in two stores") })
	// Output: 3 rows in two stores
}

// ProtectLatest keeps a quiet entity's last value while a busy one fills the store.
func ExampleWithRetention() {
	frame := rowstore.SequenceTimeline("frame")
	state := rowstore.NewComponent[string]("state")
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{
		Target:        rowstore.KeepRows(3),
		ProtectLatest: 1,
	}))
	if err != nil {
		log.Fatal(err)
	}

	for i, entity := range []rowstore.EntityPath{"door", "fan", "fan", "fan", "fan"} {
		if _, err := store.Insert(rowstore.NewRow(entity, rowstore.TimePoint{frame.At(int64(i))}, state.Cell("ok"))); err != nil {
			log.Fatal(err)
		}
	}
	for row := range store.Rows(rowstore.Query{}) {
		t, _ := row.Time(frame)
		fmt.Println(row.Entity(), "at frame", t)
	}
	// Output:
	// door at frame 0
	// fan at frame 3
	// fan at frame 4
}

// A trigger removes a job's logs when the job goes. It hears its own commits
// too; here the filter keeps them from it.
func ExampleStore_RegisterTrigger() {
	text := rowstore.NewComponent[string]("text")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	_, err = store.RegisterTrigger(func(events []rowstore.StoreEvent) (diffs []rowstore.StoreDiff) {
		for _, e := range events {
			if e.Kind == rowstore.Deletion {
				for row := range store.Rows(rowstore.Query{Entity: "logs/" + e.Row.Entity()}) {
					diffs = append(diffs, rowstore.Remove(row))
				}
			}
		}
		return diffs
	}, rowstore.Matching(rowstore.Query{Entity: "jobs", Subtree: true}))
	if err != nil {
		log.Fatal(err)
	}

	job := rowstore.NewRow("jobs/1", nil, text.Cell("build"))
	if _, err := store.InsertBatch([]rowstore.Row{job, rowstore.NewRow("logs/jobs/1", nil, text.Cell("started"))}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(store.Entities())
	if _, err := store.Delete(job.ID()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(store.Entities())
	// Output:
	// [jobs/1 logs/jobs/1]
	// []
}

// A consumer that has lagged watches again, and rebuilds its state from the new
// snapshot.
func ExampleStore_Watch() {
	name := rowstore.NewComponent[string]("name")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}

	// Writers would be on other goroutines. These bursts come at fixed points,
	// and the first is more than the tiny limit below allows.
	bursts := [][]string{{"Ada", "Bo", "Cy"}, {"Di"}}
	writeBurst := func() {
		for _, n := range bursts[0] {
			if _, err := store.Insert(rowstore.NewRow("robots", nil, name.Cell(n))); err != nil {
				log.Fatal(err)
			}
		}
		bursts = bursts[1:]
	}

	// follow counts rows until there are four.
	follow := func(ctx context.Context) error {
		snapshot, watcher, err := store.Watch(rowstore.WatchOptions{MaxLagBytes: 1})
		if err != nil {
			return err
		}
		defer watcher.Close()
		rows := snapshot.Len()
		fmt.Println("from the snapshot:", rows)

		writeBurst()
		for rows < 4 {
			events, err := watcher.Next(ctx)
			if err != nil {
				return err
			}
			for _, e := range events {
				rows += e.Delta()
			}
			fmt.Println("after a commit:", rows)
		}
		return nil
	}

	err = follow(context.Background())
	for errors.Is(err, rowstore.ErrLagged) {
		fmt.Println("lagged")
		err = follow(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// from the snapshot: 0
	// lagged
	// from the snapshot: 3
	// after a commit: 4
}

func ExampleSnapshot_WriteTo() {
	frame := rowstore.SequenceTimeline("frame")
	temp := rowstore.NewComponent[float64]("temperature")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.Insert(rowstore.NewRow("motor", rowstore.TimePoint{frame.At(1)}, temp.Cell(71.5))); err != nil {
		log.Fatal(err)
	}

	var file bytes.Buffer
	if _, err := store.Snapshot().WriteTo(&file); err != nil {
		log.Fatal(err)
	}
	loaded, err := rowstore.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(temp.LatestAt(loaded, "motor", frame.At(5)))
	// Output: 71.5 true
}

func ExampleLoad() {
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if _, err := store.Snapshot().WriteTo(&file); err != nil {
		log.Fatal(err)
	}

	// A file that is cut short never loads as a smaller store.
	file.Truncate(file.Len() - 1)
	_, err = rowstore.Load(&file)
	fmt.Println(errors.Is(err, rowstore.ErrCorrupt))
	// Output: true
}

// wire is a Journal that keeps commits as it would send them.
type wire struct{ messages [][]byte }

func (w *wire) Append(c rowstore.Commit) error {
	message, err := c.MarshalBinary()
	if err == nil {
		w.messages = append(w.messages, message)
	}
	return err
}

func ExampleReplica() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	temp := rowstore.NewComponent[float64]("temperature")

	// A leader is a replica that has been promoted.
	var sent wire
	leader, err := rowstore.NewReplica("plant")
	check(err)
	check(leader.Promote(&sent))
	_, err = leader.Store().Insert(rowstore.NewRow("motor", nil, temp.Cell(71.5)))
	check(err)

	follower, err := rowstore.NewReplica("plant")
	check(err)
	_, err = follower.Store().RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		for _, e := range events {
			fmt.Println(e.StoreID, e.EventID, e.Row.Entity(), temp.Values(e.Row))
		}
	}))
	check(err)
	for _, message := range sent.messages {
		var c rowstore.Commit
		check(c.UnmarshalBinary(message))
		check(follower.Apply(c))
	}

	_, err = follower.Store().Insert(rowstore.NewRow("motor", nil, temp.Cell(0)))
	fmt.Println(errors.Is(err, rowstore.ErrReadOnly))
	// Output:
	// plant 1 motor [71.5]
	// true
}
