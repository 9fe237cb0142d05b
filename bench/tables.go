package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// The tables replace whatever a page has between these lines.
const tablesBegin, tablesEnd = "<!-- bench:begin -->", "<!-- bench:end -->"

// table returns a heading and a line for each measured metric, or nil if there is none.
func (s samples) table(sec section, name func(metric) string) [][]string {
	columns := slices.DeleteFunc(slices.Clone(engineNames), func(engine string) bool {
		return !slices.ContainsFunc(sec.metrics, func(m metric) bool { return len(s[m.name][engine]) > 0 })
	})
	if len(columns) == 0 {
		return nil
	}
	lines := [][]string{append([]string{"workload", "unit"}, columns...)}
	for _, m := range sec.metrics {
		if len(s[m.name]) == 0 {
			continue
		}
		line := []string{name(m), m.unit}
		for _, engine := range columns {
			line = append(line, figure(s.median(m.name, engine)))
		}
		lines = append(lines, line)
	}
	return lines
}

func figure(v float64, measured bool) string {
	switch {
	case !measured:
		return "-"
	case v < 100:
		return fmt.Sprintf("%.1f", v)
	}
	digits := fmt.Sprintf("%.0f", v)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func printFigures(out io.Writer, s samples) {
	for _, sec := range sections {
		lines := s.table(sec, func(m metric) string { return m.name })
		if lines == nil {
			continue
		}
		tw := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
		for _, line := range lines {
			fmt.Fprintln(tw, strings.Join(line, "\t")+"\t")
		}
		fmt.Fprintln(tw)
		check(tw.Flush())
	}
}

// repetitions says how many samples the medians are of: "3", or "3 to 5".
func (s samples) repetitions() string {
	var counts []int
	for _, byEngine := range s {
		for _, values := range byEngine {
			counts = append(counts, len(values))
		}
	}
	if least, most := slices.Min(counts), slices.Max(counts); least != most {
		return fmt.Sprintf("%d to %d", least, most)
	}
	return strconv.Itoa(counts[0])
}

func markdown(r results) string {
	var b strings.Builder
	table := func(title string, lines [][]string) {
		if len(lines) < 2 {
			return
		}
		fmt.Fprintf(&b, "\n### %s\n\n", title)
		rule := append([]string{"---", "---"}, slices.Repeat([]string{"---:"}, len(lines[0])-2)...)
		for _, line := range slices.Insert(lines, 1, rule) {
			fmt.Fprintf(&b, "| %s |\n", strings.Join(line, " | "))
		}
	}
	fmt.Fprintf(&b, "Medians of %s runs; lower is better. Measured with %v.\n", r.Samples.repetitions(), r.Setup)
	if r.Setup.Rows < defaultRows {
		b.WriteString("This is a reduced run: stores are smaller than the labels say.\n")
	}
	labels := map[string]string{}
	for _, sec := range sections {
		table(sec.title, r.Samples.table(sec, func(m metric) string { return m.label }))
		for _, m := range sec.metrics {
			labels[m.name] = m.label
		}
	}
	missed := [][]string{{"workload", "against", "ratio", "target"}}
	for _, t := range r.Samples.ratios() {
		if t.against == t.base {
			t.against = labels[t.base]
		}
		if !t.met() {
			missed = append(missed, []string{t.label, t.against, fmt.Sprintf("%.3g", t.value), fmt.Sprint(t.limit)})
		}
	}
	table("Targets missed", missed)
	return b.String()
}

// writeTables keeps the page's prose. A page without the markers gains them at its end.
func writeTables(path string, r results) error {
	page, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	before, rest, begun := strings.Cut(string(page), tablesBegin)
	_, after, ended := strings.Cut(rest, tablesEnd)
	if !begun {
		after = "\n"
	} else if !ended {
		return fmt.Errorf("%s has %s without %s", path, tablesBegin, tablesEnd)
	}
	return os.WriteFile(path, []byte(before+tablesBegin+"\n"+markdown(r)+"\n"+tablesEnd+after), 0o644)
}
