package rowstoreprom_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rowstore-go/rowstore"
	rowstoreprom "github.com/rowstore-go/rowstore/contrib/prom"
)

func ExampleNewCollector() {
	store, err := rowstore.New(rowstore.WithRetention(rowstore.GCOptions{Target: rowstore.KeepRows(3)}))
	if err != nil {
		log.Fatal(err)
	}
	collector, err := rowstoreprom.NewCollector(map[string]*rowstore.Store{"sensors": store})
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{}) // mount it at /metrics

	frame, temperature := rowstore.SequenceTimeline("frame"), rowstore.NewComponent[float64]("temperature")
	for f := range int64(5) {
		if _, err := store.Insert(rowstore.NewRow("motor", rowstore.TimePoint{frame.At(f)}, temperature.Cell(71.5))); err != nil {
			log.Fatal(err)
		}
	}

	scrape := httptest.NewRecorder()
	handler.ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(scrape.Body.String()) {
		if strings.HasPrefix(line, "rowstore_rows") {
			fmt.Print(line)
		}
	}
	// Output:
	// rowstore_rows{store="sensors"} 3
	// rowstore_rows_added_total{store="sensors"} 5
	// rowstore_rows_removed_total{store="sensors"} 2
}
