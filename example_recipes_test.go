package rowstore_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/views"
)

// A counter that any number of goroutines may raise, with no update lost.
func ExampleStore_Update_counter() {
	hits := rowstore.NewComponent[int]("hits")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	raise := func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
		old, found := r.LatestAt("site", hits.Name(), rowstore.Stamp{})
		n, _ := hits.Get(old)
		diffs := []rowstore.StoreDiff{rowstore.Add(rowstore.NewRow("site", nil, hits.Cell(n+1)))}
		if found {
			diffs = append(diffs, rowstore.Remove(old))
		}
		return diffs, nil
	}

	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() {
			if _, err := store.Update(raise); err != nil {
				log.Fatal(err)
			}
		})
	}
	wg.Wait()
	n, _ := hits.LatestAt(store, "site", rowstore.Stamp{})
	fmt.Println(n, "hits in", store.Len(), "row")
	// Output: 100 hits in 1 row
}

// A rule keeps names unique, whoever writes. It consults an index, which shows the
// store as it was before the write, and then counts the write's own diffs.
func ExampleWithRule_uniqueName() {
	name := rowstore.NewComponent[string]("name")
	byName := views.NewIndex(name.Values)
	errTaken := errors.New("the name is taken")

	unique := func(_ rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
		gained := map[string]int{}
		for _, d := range diffs {
			if n, ok := name.Get(d.Row); ok {
				gained[n] += d.Delta()
			}
		}
		for n, rows := range gained {
			if byName.Count(n)+rows > 1 {
				return nil, fmt.Errorf("%q: %w", n, errTaken)
			}
		}
		return nil, nil
	}
	store, err := rowstore.New(rowstore.WithRule(unique))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.RegisterView(byName); err != nil {
		log.Fatal(err)
	}

	first, second := rowstore.NewRow("user/1", nil, name.Cell("ada")), rowstore.NewRow("user/2", nil, name.Cell("ada"))
	_, err = store.Insert(first)
	fmt.Println(err)
	_, err = store.Insert(second)
	fmt.Println(err)
	_, err = store.Apply(rowstore.Remove(first), rowstore.Add(second))
	fmt.Println(err)
	// Output:
	// <nil>
	// rowstore: rule 0 refused the write: "ada": the name is taken
	// <nil>
}

// Despawning a robot with all its parts, in one commit. Its past stays readable.
func ExampleClearSubtree() {
	tick, angle := rowstore.SequenceTimeline("tick"), rowstore.NewComponent[float64]("angle")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	for _, part := range []rowstore.EntityPath{"robot", "robot/arm", "robot/arm/hand", "door"} {
		if _, err := store.Insert(rowstore.NewRow(part, rowstore.TimePoint{tick.At(1)}, angle.Cell(90))); err != nil {
			log.Fatal(err)
		}
	}

	_, err = store.Update(func(r rowstore.Reader) ([]rowstore.StoreDiff, error) {
		return rowstore.ClearSubtree(r, "robot", rowstore.TimePoint{tick.At(2)}), nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for now := int64(1); now <= 2; now++ {
		var present []rowstore.EntityPath
		for path := range angle.AllAt(store, "", tick.At(now)) {
			present = append(present, path)
		}
		fmt.Println("tick", now, present)
	}
	// Output:
	// tick 1 [door robot robot/arm robot/arm/hand]
	// tick 2 [door]
}

// KeepLast trusts the times that it is given. One row far in the future expires
// all the rest; and a value that arrives behind the horizon can revive an entity
// whose clear has been collected. This rule refuses both.
func ExampleKeepLast_clockRule() {
	wall, temp := rowstore.TimestampTimeline("wall"), rowstore.NewComponent[float64]("temperature")
	const window, skew = time.Hour, time.Minute
	errOffClock := errors.New("its time is too far from the clock")

	nearClock := func(_ rowstore.Reader, diffs []rowstore.StoreDiff) ([]rowstore.StoreDiff, error) {
		// No row is more than skew ahead, so the horizon is never past earliest.
		now := time.Now()
		earliest, latest := now.Add(skew-window).UnixNano(), now.Add(skew).UnixNano()
		for _, d := range diffs {
			if t, ok := d.Row.Time(wall); ok && d.Kind == rowstore.Addition && (t < earliest || t > latest) {
				return nil, fmt.Errorf("a row of %s: %w", d.Row.Entity(), errOffClock)
			}
		}
		return nil, nil
	}
	store, err := rowstore.New(
		rowstore.WithRule(nearClock),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepLast(wall, int64(window))}))
	if err != nil {
		log.Fatal(err)
	}

	for _, offset := range []time.Duration{-time.Minute, 24 * time.Hour, -2 * time.Hour} {
		_, err := store.Insert(rowstore.NewRow("oven", rowstore.TimePoint{wall.AtTime(time.Now().Add(offset))}, temp.Cell(180)))
		fmt.Println(offset, "refused:", errors.Is(err, errOffClock))
	}
	// Output:
	// -1m0s refused: false
	// 24h0m0s refused: true
	// -2h0m0s refused: true
}

// A chart's minimum, mean and maximum, with no spike lost however many rows there are.
func ExampleStore_Windows() {
	type motor struct{ Amps, Celsius float64 }
	reading := rowstore.NewComponent[motor]("motor")
	tick := rowstore.SequenceTimeline("tick")
	store, err := rowstore.New()
	if err != nil {
		log.Fatal(err)
	}
	for t := range int64(3000) {
		m := motor{Amps: float64(2 + t%3)}
		if t == 1234 {
			m.Amps = 40
		}
		if _, err := store.Insert(rowstore.NewRow("robot/arm", rowstore.TimePoint{tick.At(t)}, reading.Cell(m))); err != nil {
			log.Fatal(err)
		}
	}

	windows, err := store.Windows(rowstore.Series{Entity: "robot/arm", Component: "motor", Field: "Amps"}, tick.All(), 1000)
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range windows {
		fmt.Printf("from %d: mean %.2f, peak %v at %d\n", w.During.Min, w.Sum/float64(w.Count), w.Max.Value, w.Max.Time)
	}
	// Output:
	// from 0: mean 3.00, peak 4 at 2
	// from 1000: mean 3.04, peak 40 at 1234
	// from 2000: mean 3.00, peak 4 at 2000
}

// The hosts of a fleet share one cap fairly, so a noisy one costs a quiet one nothing. They need
// not be known in advance. A host that has gone away gives up its share as its rows expire.
func ExampleWithRetention_fleet() {
	load := rowstore.NewComponent[float64]("load")
	tick := rowstore.SequenceTimeline("tick")
	store, err := rowstore.New(
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.MaxAge(time.Hour)}),
		rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(200), Fair: true}),
	)
	if err != nil {
		log.Fatal(err)
	}

	for t := range int64(5000) {
		entity := rowstore.EntityPath("noisy/cpu")
		if t < 20 {
			entity = "quiet/cpu"
		}
		if _, err := store.Insert(rowstore.NewRow(entity, rowstore.TimePoint{tick.At(t)}, load.Cell(0.5))); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(store.Count(rowstore.Query{Entity: "quiet/cpu"}), store.Count(rowstore.Query{Entity: "noisy/cpu"}))
	// Output: 20 180
}

// A session expires although nothing more is written.
func ExampleStore_RunRetention() {
	user := rowstore.NewComponent[string]("user")
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.MaxAge(20 * time.Millisecond), IncludeStatic: true}))
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if _, err := store.RegisterView(rowstore.ViewFunc(func(events []rowstore.StoreEvent) {
		for _, e := range events {
			if e.Kind == rowstore.Deletion {
				fmt.Println("expired:", e.Row.Entity())
				stop()
			}
		}
	})); err != nil {
		log.Fatal(err)
	}
	if _, err := store.Insert(rowstore.NewRow("sessions/1", nil, user.Cell("ada"))); err != nil {
		log.Fatal(err)
	}

	// A server gives this call a goroutine of its own.
	fmt.Println(store.RunRetention(ctx))
	// Output:
	// expired: sessions/1
	// context canceled
}

// A store of current values: each new row replaces the last, and what is cleared goes.
func ExampleWithRetention_currentValues() {
	phase := rowstore.NewComponent[string]("phase")
	tick := rowstore.SequenceTimeline("tick")
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.Everything(), ProtectLatest: 1}))
	if err != nil {
		log.Fatal(err)
	}

	for t, cell := range []rowstore.Cell{phase.Cell("pending"), phase.Cell("running"), rowstore.Clear("phase")} {
		now := tick.At(int64(t))
		if _, err := store.Insert(rowstore.NewRow("pods/web", rowstore.TimePoint{now}, cell)); err != nil {
			log.Fatal(err)
		}
		value, _ := phase.LatestAt(store, "pods/web", now)
		fmt.Printf("%q, rows: %d\n", value, store.Len())
	}
	// Output:
	// "pending", rows: 1
	// "running", rows: 1
	// "", rows: 0
}
