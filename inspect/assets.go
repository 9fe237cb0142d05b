package inspect

import (
	"embed"
	"net/http"
	"path"
	"strings"
)

//go:embed assets
var assets embed.FS

// The system's own table may give scripts a type that browsers refuse to run.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

func serveAsset(w http.ResponseWriter, r *http.Request, name string) {
	if name == "" {
		if redirectToSlash(w, r) {
			return
		}
		name = "assets/index.html"
	}
	body, err := assets.ReadFile(name)
	if err != nil {
		sendError(w, r, http.StatusNotFound, "no such route")
		return
	}
	send(w, r, http.StatusOK, contentTypes[path.Ext(name)], body)
}

// redirectToSlash sends a request for the bare prefix to the prefix and a slash,
// which the page's relative URLs need. The redirect is relative too, because a
// proxy may have stripped more of the path.
func redirectToSlash(w http.ResponseWriter, r *http.Request) bool {
	asked, _, _ := strings.Cut(r.RequestURI, "?")
	if r.URL.Path != "" || asked == "" || strings.HasSuffix(asked, "/") {
		return false
	}
	location := "./" + path.Base(asked) + "/"
	if r.URL.RawQuery != "" {
		location += "?" + r.URL.RawQuery
	}
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusTemporaryRedirect)
	return true
}
