package record

import "strings"

// CleanPath returns p without leading, trailing or doubled slashes. It allocates
// only to remove a doubled slash between two parts.
func CleanPath(p string) string {
	for p != "" && p[0] == '/' {
		p = p[1:]
	}
	for p != "" && p[len(p)-1] == '/' {
		p = p[:len(p)-1]
	}
	if !strings.Contains(p, "//") {
		return p
	}
	var b strings.Builder
	b.Grow(len(p) - 1)
	for i := range len(p) {
		if p[i] != '/' || p[i-1] != '/' {
			b.WriteByte(p[i])
		}
	}
	return b.String()
}

// InSubtree reports whether path is root or lies below it. Both must be clean.
func InSubtree(root, path string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return root == "" || ok && (rest == "" || rest[0] == '/')
}
