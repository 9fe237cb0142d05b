package inspect

import (
	"bufio"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

// A browser is a tail over an unbuffered pipe, so it stalls whenever it does not read.
type browser struct {
	lines *bufio.Reader
	done  chan struct{}
}

type pipeWriter struct {
	net.Conn
	header http.Header
}

func (w pipeWriter) Header() http.Header { return w.header }
func (pipeWriter) WriteHeader(int)       {}
func (pipeWriter) Flush()                {}

func openTail(t *testing.T, h http.Handler, query string) browser {
	client, server := net.Pipe()
	t.Cleanup(func() { client.Close() })
	b := browser{bufio.NewReader(client), make(chan struct{})}
	go func() {
		defer close(b.done)
		h.ServeHTTP(pipeWriter{server, http.Header{}}, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/tail?"+query, nil))
	}()
	synctest.Wait()
	return b
}

// expect reads the next event, which must have a name, and returns its data.
func (b browser) expect(t *testing.T, name string) []byte {
	t.Helper()
	for {
		line, err := b.lines.ReadString('\n')
		require.NoError(t, err)
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			return []byte(data)
		}
		if strings.HasPrefix(line, "event: ") {
			require.Equal(t, "event: "+name+"\n", line)
		}
	}
}

func TestATailShowsAdditionsAndDeletionsUntilClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inspectorOf(t, rowAt("a", 0, level.Cell(0)))
		b := openTail(t, in, "entity=a&subtree=1")
		require.JSONEq(t, `{"lastEvent": "1"}`, string(b.expect(t, "ready")))
		row := rowAt("a/b", 1, level.Cell(1))
		_, err := in.store.InsertBatch([]rowstore.Row{row, rowAt("other", 1, level.Cell(1))})
		require.NoError(t, err)
		_, err = in.store.Delete(row.ID())
		require.NoError(t, err)
		for _, head := range []string{`"id": "2", "kind": "addition"`, `"id": "4", "kind": "deletion"`} {
			require.JSONEq(t, `{"skipped": 0, "events": [{`+head+`, "row": `+string(encode(rowOf(row)))+`}]}`, string(b.expect(t, "events")))
		}
		in.Close()
		b.expect(t, "closed")
		<-b.done
	})
}

// position reads the id of the event whose data was just read.
func (b browser) position(t *testing.T) string {
	t.Helper()
	line, err := b.lines.ReadString('\n')
	require.NoError(t, err)
	id, ok := strings.CutPrefix(strings.TrimSpace(line), "id: ")
	require.True(t, ok, line)
	return id
}

func TestATailResumesFromItsPositionOrNamesTheGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// missOne returns a position that is one commit behind.
		missOne := func(in *Inspector) string {
			b := openTail(t, in, "")
			b.expect(t, "ready")
			from := b.position(t)
			_, err := in.store.Insert(rowAt("a", 1, level.Cell(42)))
			require.NoError(t, err)
			return from
		}
		store, err := rowstore.New(rowstore.WithBacklog(1 << 20))
		require.NoError(t, err)
		keeping, err := New(store)
		require.NoError(t, err)
		defer keeping.Close()
		from := missOne(keeping)
		b := openTail(t, keeping, "from="+from)
		require.JSONEq(t, `{"lastEvent": "0"}`, string(b.expect(t, "ready")))
		require.Contains(t, string(b.expect(t, "events")), `"text":"42"`)

		b = openTail(t, reconnecting(keeping, b.position(t)), "from="+from)
		require.JSONEq(t, `{"lastEvent": "1"}`, string(b.expect(t, "ready")), "the header is newer than the URL")

		forgetting := inspectorOf(t)
		b = openTail(t, forgetting, "from="+missOne(forgetting))
		require.JSONEq(t, `{"lastEvent": "1", "gap": "lagged"}`, string(b.expect(t, "ready")))
		b = openTail(t, forgetting, "from="+from)
		require.JSONEq(t, `{"lastEvent": "1", "gap": "diverged"}`, string(b.expect(t, "ready")))
	})
}

// reconnecting adds the header with which an EventSource comes back.
func reconnecting(h http.Handler, id string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Last-Event-ID", id)
		h.ServeHTTP(w, r)
	})
}

func TestAStalledTailHoldsUpNoWriterAndSaysItLagged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inspectorOf(t)
		b := openTail(t, in, "")
		for range 4 {
			_, err := in.store.Insert(rowAt("a", 1, cellHolding(make([]byte, maxTailLagBytes/2))))
			require.NoError(t, err)
		}
		b.expect(t, "ready")
		b.expect(t, "lagged")
		<-b.done
		require.Empty(t, in.tails)
	})
}

func TestStalledTailsAreLimitedAndGiveUpTheirSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inspectorOf(t)
		hidingDeadlines := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			in.ServeHTTP(struct{ http.ResponseWriter }{w}, r)
		})
		for range maxTails - 1 {
			openTail(t, hidingDeadlines, "")
		}
		last := openTail(t, in, "")
		require.Equal(t, http.StatusServiceUnavailable, request(in, http.MethodGet, "/api/tail").Code)
		<-last.done
		synctest.Wait()
		require.Empty(t, in.tails)
	})
}

func TestCloseInterruptsAStalledTail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inspectorOf(t)
		b := openTail(t, in, "")
		start := time.Now() // the bubble's clock, which is exact
		in.Close()
		<-b.done
		require.Equal(t, tailCloseTimeout, time.Since(start))
	})
}

func TestAQuietTailEndsWithAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inspectorOf(t)
		b := openTail(t, in, "")
		b.expect(t, "ready")
		b.expect(t, "closed")
		<-b.done
		require.Empty(t, in.tails)
	})
}

func TestALargeCommitKeepsItsLastEvents(t *testing.T) {
	events := make([]rowstore.StoreEvent, maxTailEvents+5)
	for i := range events {
		events[i] = rowstore.StoreEvent{EventID: rowstore.EventID(i + 1), StoreDiff: rowstore.Add(rowAt("a", 1, level.Cell(1)))}
	}
	commit := commitOf(events)
	require.Equal(t, 5, commit.Skipped)
	require.Len(t, commit.Events, maxTailEvents)
	require.Equal(t, "6", decode[map[string]any](t, commit.Events[0])["id"])
}
