package inspect

import (
	"fmt"
	"io/fs"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkScreen serves whole screens of a store with 100,000 entities, as its
// rows grow fivefold. Half of the rows past the first of each are one entity's.
func BenchmarkScreen(b *testing.B) {
	const entities = 100_000
	first := []string{"/", "/api/summary", "/api/children", "/api/histogram?timeline=frame", "/api/rows?desc=1&limit=25"}
	files, err := fs.Glob(assets, "assets/*")
	require.NoError(b, err)
	for _, file := range files {
		first = append(first, "/"+file)
	}
	for _, parents := range []int{100, 1} {
		b.Run(fmt.Sprint("parents=", parents), func(b *testing.B) {
			in := inspectorOf(b)
			for _, rows := range []int{200_000, 1_000_000} {
				for i := in.store.Len(); i < rows; i++ {
					e := i % entities
					if i >= entities && i%2 == 0 {
						e = 0
					}
					_, err := in.store.Insert(rowAt(fmt.Sprintf("g%d/e%d", e%parents, e), int64(i), level.Cell(float64(i))))
					require.NoError(b, err)
				}
				run := func(name string, targets ...string) {
					b.Run(fmt.Sprintf("rows=%d/%s", rows, name), func(b *testing.B) { benchmarkScreen(b, in, targets) })
				}
				run("first", first...)
				run("parent", "/api/children?entity=g0", "/api/histogram?entity=g0&subtree=1&timeline=frame", "/api/rows?entity=g0&subtree=1&desc=1&limit=25")
				run("entity", "/api/components?entity=g0/e0&timeline=frame", "/api/rows?entity=g0/e0&timeline=frame&desc=1&limit=25",
					"/api/histogram?entity=g0/e0&subtree=1&timeline=frame", "/api/plot?entity=g0/e0&timeline=frame&component=level&points=1000")
			}
		})
	}
}

func benchmarkScreen(b *testing.B, in *Inspector, targets []string) {
	var bytes int
	for b.Loop() {
		bytes = 0
		for _, target := range targets {
			w := request(in, http.MethodGet, target)
			require.Equal(b, http.StatusOK, w.Code, target)
			bytes += w.Body.Len()
		}
	}
	require.Less(b, bytes, 1_000_000)
	b.ReportMetric(float64(bytes), "B/screen")
}
