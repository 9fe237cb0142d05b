package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A test's output is a series of messages. A message is a line and the indented lines
// below it or, once the process has crashed, all that follows.

var (
	crashLine    = regexp.MustCompile(`^(panic: |fatal error: |SIG[A-Z]+: )`)
	exitLine     = regexp.MustCompile(`^(exit status \d+|signal: .*)\s*$`)
	continuation = regexp.MustCompile(`^(\t|     )`)
	framing      = regexp.MustCompile(`^(=== |\s*--- (FAIL|PASS|SKIP)|(FAIL|PASS)\s*$|FAIL\t|(goos|goarch|pkg|cpu): |Benchmark\S*\s*$|exit status [12]\s*$)`)
)

// maxMessageLines is the most that is stored of a message. Without a limit, a dump of
// many goroutines would push its own start out of the store.
const maxMessageLines = 200

// printing is how far a test has got with its latest message.
type printing struct {
	lines            int
	crashed, midLine bool
}

// add follows an event's output. It reports whether that is worth storing, and whether
// it continues a message. A long line comes in several events, of which the first will do.
func (p *printing) add(text string) (worthStoring, continues bool) {
	isRestOfLine := p.midLine
	p.midLine = len(text) > maxText && !strings.HasSuffix(text, "\n")
	switch {
	case isRestOfLine:
		return false, true
	case p.crashed || p.lines > 0 && continuation.MatchString(text):
		p.lines++
	default:
		p.lines, p.crashed = 1, crashLine.MatchString(text)
	}
	return p.lines <= maxMessageLines, p.lines > 1
}

// The most that a reason shows.
const (
	shownMessages = 4 // at each end of the output
	shownLines    = 8 // at each end of a message
	shownFrames   = 3
)

// reasonFor picks, from the output of a run, what is likeliest to say why it failed.
func reasonFor(output []testEvent) (lines []string) {
	var messages [][]string
	for _, e := range output {
		text := strings.TrimRight(e.Output, " \t\r\n")
		if e.Continues && len(messages) > 0 {
			messages[len(messages)-1] = append(messages[len(messages)-1], text)
		} else if text != "" && !framing.MatchString(text) {
			messages = append(messages, []string{text})
		}
	}
	// Nothing tells an error from a log, but a message of several lines is often an assertion's.
	long := slices.IndexFunc(messages, func(m []string) bool { return len(m) > 1 })
	for i, m := range messages {
		switch {
		case i < shownMessages || i >= len(messages)-shownMessages || i == long:
			lines = append(lines, excerpt(m)...)
		case lines[len(lines)-1] != "…":
			lines = append(lines, "…")
		}
	}
	return lines
}

// excerpt returns the lines to show of one message.
func excerpt(message []string) (lines []string) {
	var frames []string
	if crashLine.MatchString(message[0]) {
		message, frames = splitCrash(message)
	}
	if len(message) > 2*shownLines+1 {
		message = slices.Replace(message, shownLines, len(message)-shownLines, "        …")
	}
	for _, line := range append(message, frames...) {
		lines = append(lines, strings.ReplaceAll(strings.TrimPrefix(line, "    "), "\t", "    "))
	}
	return lines
}

var (
	stackStart   = regexp.MustCompile(`^goroutine \d+ `)
	harnessFrame = regexp.MustCompile(`^(panic\(|created by |main\.main\(|(runtime|testing|internal)[./])`)
)

// splitCrash returns what a crash says, and the first frames of the tests' own code.
func splitCrash(lines []string) (message, frames []string) {
	start := slices.IndexFunc(lines, stackStart.MatchString)
	if start < 0 {
		return lines, nil
	}
	for i := start + 1; i+1 < len(lines) && len(frames) < shownFrames; i++ {
		function, place := lines[i][:max(strings.LastIndex(lines[i], "("), 0)], lines[i+1]
		if strings.HasPrefix(place, "\t") && !harnessFrame.MatchString(lines[i]) {
			place, _, _ = strings.Cut(place[1:], " +0x")
			frames = append(frames, fmt.Sprintf("\tin %s, %s", function, place))
		}
	}
	return slices.DeleteFunc(lines[:start], func(line string) bool { return line == "" }), frames
}
