package inspect

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A name may be any bytes, which JSON cannot carry. So it goes out twice: as a
// key that comes back exactly, and as text for people.
type nameJSON struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

func nameOf[S ~string](name S) nameJSON { return nameJSON{keyOf(name), textOf(name)} }

func keyOf[S ~string](name S) string {
	key := make([]byte, 0, len(name))
	for _, c := range []byte(name) {
		if c <= ' ' || c > '~' || c == '%' {
			key = fmt.Appendf(key, "%%%02X", c)
		} else {
			key = append(key, c)
		}
	}
	return string(key)
}

// textOf escapes, as Go would, what is invalid or invisible.
func textOf[S ~string](name S) string {
	quoted := strconv.Quote(string(name))
	text, _ := shorten(strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`))
	return text
}

// shorten cuts long text between characters, and reports whether it did.
func shorten(s string) (string, bool) {
	if len(s) <= maxTextBytes {
		return s, false
	}
	n := maxTextBytes
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…", true
}
