package inspect

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rowstore-go/rowstore"
)

func TestNewRefusesANilStore(t *testing.T) {
	_, err := New(nil)
	require.ErrorIs(t, err, rowstore.ErrInvalidArgument)
}

func TestAnyPrefixWorks(t *testing.T) {
	in := inspectorOf(t)
	for _, prefix := range []string{"/debug/store", "/debug/store/"} {
		for path, want := range map[string]string{
			"": "text/html", "assets/app.js": "text/javascript", "assets/style.css": "text/css", "api/summary": "application/json",
		} {
			w := request(http.StripPrefix(prefix, in), http.MethodGet, "/debug/store/"+path)
			require.Equal(t, http.StatusOK, w.Code, path)
			require.Contains(t, w.Header().Get("Content-Type"), want)
			require.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
			require.NotContains(t, w.Header().Get("Content-Security-Policy"), "unsafe")
		}
	}
	w := request(http.StripPrefix("/debug/store", in), http.MethodGet, "/debug/store?a=b")
	require.Equal(t, http.StatusTemporaryRedirect, w.Code)
	require.Equal(t, "./store/?a=b", w.Header().Get("Location"))
	for _, path := range []string{"/api/none", "/assets", "/assets/", "/doc.go"} {
		require.Equal(t, http.StatusNotFound, request(in, http.MethodGet, path).Code, path)
	}
}

func TestOnlyGetAndHeadAreAllowed(t *testing.T) {
	in := inspectorOf(t)
	for _, path := range []string{"/", "/api/rows", "/api/tail"} {
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE", "OPTIONS"} {
			w := request(in, method, path)
			require.Equal(t, http.StatusMethodNotAllowed, w.Code)
			require.Equal(t, "GET, HEAD", w.Header().Get("Allow"))
		}
		w := request(in, http.MethodHead, path)
		require.Equal(t, http.StatusOK, w.Code)
		require.Zero(t, w.Body.Len())
	}
}

func TestABadParameterIsNamed(t *testing.T) {
	in := inspectorOf(t, rowAt("a", 1, level.Cell(1)))
	cursor := (&place{side: 1}).cursor()
	for route, name := range map[string]string{
		"children?limit=0":                                    "limit",
		"children?limit=501":                                  "limit",
		"children?limit=1&limit=2":                            "limit",
		"children?entity=%zz":                                 "entity",
		"children?after=%25zz":                                "after",
		"histogram":                                           "timeline",
		"histogram?timeline=frame&buckets=1001":               "buckets",
		"histogram?timeline=frame&min=2&max=1":                "min",
		"components?entity=a&at=9223372036854775808":          "at",
		"plot?entity=a&timeline=frame":                        "component",
		"plot?entity=/&timeline=frame&component=c":            "entity",
		"plot?entity=a&timeline=frame&component=c&points=1e3": "points",
		"rows?desc=yes":                                       "desc",
		"rows?min=1":                                          "timeline",
		"rows?after=1_2_3":                                    "after",
		"rows?before=x":                                       "before",
		"rows?after=" + cursor + "&before=" + cursor:          "before",
		"tail?from=x":                                         "from",
		"time?timeline=frame":                                 "text",
		"tail?subtree=2":                                      "subtree",
	} {
		w := request(in, http.MethodGet, "/api/"+route)
		require.Equal(t, http.StatusBadRequest, w.Code, route)
		answer := decode[errorJSON](t, w.Body.Bytes())
		require.Equal(t, name, answer.Parameter, route)
		require.Contains(t, answer.Error, `"`+name+`"`)
	}
}

func TestCloseUnregistersAndRefuses(t *testing.T) {
	in := inspectorOf(t)
	in.Close()
	in.Close()
	_, err := in.store.Insert(rowAt("a", 1, level.Cell(1)))
	require.NoError(t, err)
	require.Empty(t, in.times.Timelines())
	require.Empty(t, in.tree.Children("", "", 1))
	require.Equal(t, http.StatusServiceUnavailable, request(in, http.MethodGet, "/api/summary").Code)
}
