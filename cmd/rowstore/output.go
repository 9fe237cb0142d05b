package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// printable returns s, as a Go string literal if a terminal might act on it
// rather than show it, or if it could be taken for such a literal.
func printable(s string) string {
	unprintable := func(r rune) bool { return !strconv.IsPrint(r) }
	if !utf8.ValidString(s) || strings.ContainsFunc(s, unprintable) || strings.HasPrefix(s, `"`) {
		return strconv.Quote(s)
	}
	return s
}

func write(w io.Writer, s string) error {
	_, err := io.WriteString(w, s)
	return outputError(err)
}

func outputError(err error) error {
	if err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	return nil
}
