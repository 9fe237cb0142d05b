package rowstorearrow

import (
	"strconv"
	"strings"
)

// The keys of a field's metadata.
const (
	nameKey = "rowstore.name"
	roleKey = "rowstore.role"
)

// distinct returns names, changed so that no two are equal without case. Earlier
// names win. Suffixes are given out last, so that none takes the place of a name
// that had no clash.
func distinct(names []string) []string {
	out := make([]string, len(names))
	taken := make(map[string]bool, len(names))
	claim := func(i int, name string) bool {
		key := strings.ToLower(name)
		if taken[key] {
			return false
		}
		taken[key], out[i] = true, name
		return true
	}
	var losers []int
	for i, name := range names {
		if !claim(i, name) {
			losers = append(losers, i)
		}
	}
	for _, i := range losers {
		for n := 2; !claim(i, names[i]+"_"+strconv.Itoa(n)); {
			n++
		}
	}
	return out
}
