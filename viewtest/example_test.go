package viewtest_test

import (
	"fmt"
	"iter"

	"github.com/rowstore-go/rowstore"
	"github.com/rowstore-go/rowstore/viewtest"
)

type rowsPerEntity map[rowstore.EntityPath]int

func (v rowsPerEntity) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		entity := e.Row.Entity()
		v[entity] += e.Delta()
		if v[entity] == 0 {
			delete(v, entity)
		}
	}
}

// In a test, pass the same Config to viewtest.Run.
func Example() {
	err := viewtest.Check(viewtest.Config[rowsPerEntity, rowsPerEntity]{
		New:   func() rowsPerEntity { return rowsPerEntity{} },
		State: func(v rowsPerEntity) rowsPerEntity { return v },
		Recount: func(live iter.Seq2[rowstore.StoreID, rowstore.Row]) rowsPerEntity {
			want := rowsPerEntity{}
			for _, row := range live {
				want[row.Entity()]++
			}
			return want
		},
	})
	fmt.Println(err)
	// Output: <nil>
}

// leaky never deletes a key.
type leaky map[rowstore.EntityPath]int

func (v leaky) OnEvents(events []rowstore.StoreEvent) {
	for _, e := range events {
		v[e.Row.Entity()] += e.Delta()
	}
}

func ExampleCheck_failure() {
	battery := rowstore.NewComponent[int]("battery")
	fmt.Println(viewtest.Check(viewtest.Config[leaky, leaky]{
		New:   func() leaky { return leaky{} },
		State: func(v leaky) leaky { return v },
		Rows:  []rowstore.Row{rowstore.NewRow("rover", nil, battery.Cell(80))},
	}))
	// Output:
	// viewtest: seed 0: the view differs from a fresh view of the live rows
	//   got:  state["rover"] = 0
	//   want: state = empty
	// after these steps:
	//   1. register the view (any replay comes in calls of up to 2)
	//   2. insert row 17979cfee8fa5e000000000000000003 at "rover" (static) {"battery": 80}
	//   3. delete the rows at and below "rover"
	// To repeat it, set Config.Seed to 0
}
