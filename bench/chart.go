package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

const (
	chartWidth          = 860
	plotLeft, plotRight = 270, 830
	plotTop             = 104
	lineHeight          = 26
	ink, faintInk       = "#1f2328", "#59636e"
)

// Markers differ in shape as well as in colour, and are drawn about the origin.
var markers = map[string]string{
	handrolled: `<circle r="5.5" fill="#0072b2"`,
	"buntdb":   `<rect x="-4.5" y="-4.5" width="9" height="9" fill="#e69f00"`,
	"statedb":  `<path d="M0 -6L6 0L0 6L-6 0Z" fill="#009e73"`,
	"memdb":    `<path d="M0 -6L6 5L-6 5Z" fill="#cc79a7"`,
}

// A chartLine is a heading, or a metric with each rival's cost over rowstore's.
type chartLine struct {
	label  string
	ratios map[string]float64
}

func chartLines(s samples) (lines []chartLine) {
	for _, sec := range sections {
		group := []chartLine{{label: sec.title}}
		for _, m := range sec.metrics {
			line := chartLine{m.label, map[string]float64{}}
			our, _ := s.median(m.name, ours)
			for _, rival := range rivals {
				if their, _ := s.median(m.name, rival); our > 0 && their > 0 {
					line.ratios[rival] = their / our
				}
			}
			if len(line.ratios) > 0 {
				group = append(group, line)
			}
		}
		if sec.charted && len(group) > 1 {
			lines = append(lines, group...)
		}
	}
	return lines
}

type canvas struct{ strings.Builder }

func (c *canvas) text(x, y float64, size int, fill, attrs, s string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" font-size="%d" fill="%s" %s>%s</text>`+"\n", x, y, size, fill, attrs, html.EscapeString(s))
}

func (c *canvas) rect(x, y, width, height float64, fill string) {
	fmt.Fprintf(c, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n", x, y, width, height, fill)
}

func (c *canvas) marker(x, y float64, rival string) {
	fmt.Fprintf(c, `%s transform="translate(%.1f,%.1f)"/>`+"\n", markers[rival], x, y)
}

// chart draws ratios on a log scale. It paints its own background, so that it
// reads the same on a light page and a dark one.
func chart(r results) string {
	lines := chartLines(r.Samples)
	least, most := 0.5, 10.0
	for _, line := range lines {
		for _, v := range line.ratios {
			least, most = min(least, v/1.3), max(most, v*1.3)
		}
	}
	x := func(v float64) float64 { return plotLeft + (plotRight-plotLeft)*math.Log(v/least)/math.Log(most/least) }
	height := float64(len(lines) * lineHeight)
	bottom := plotTop + height

	var c canvas
	fmt.Fprintf(&c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%.0f" viewBox="0 0 %[1]d %.0[2]f" font-family="Helvetica, Arial, sans-serif" role="img">`+"\n", chartWidth, bottom+56)
	const title = "What the alternatives cost, as a multiple of rowstore's cost"
	fmt.Fprintf(&c, "<title>%s</title>\n", title)
	fmt.Fprintf(&c, `<rect width="%d" height="%.0f" rx="8" fill="#ffffff"/>`+"\n", chartWidth, bottom+56)
	c.text(20, 30, 17, ink, `font-weight="bold"`, title)
	c.text(20, 51, 13, faintInk, "", "Log scale. Right of the line, rowstore is faster or smaller; in the shaded part, it loses.")
	for i, rival := range rivals {
		c.marker(float64(plotLeft+6+i*120), 74, rival)
		c.text(float64(plotLeft+18+i*120), 78, 13, ink, "", rival)
	}

	c.rect(plotLeft, plotTop, x(1)-plotLeft, height, "#fdf0ee")
	for power := math.Floor(math.Log10(least)); power <= math.Log10(most); power++ {
		for _, step := range []float64{1, 3} {
			if v := step * math.Pow(10, power); v >= least && v <= most {
				c.rect(x(v)-0.5, plotTop, 1, height, "#d8dee4")
				c.text(x(v), bottom+17, 12, faintInk, `text-anchor="middle"`, fmt.Sprintf("%.6g×", v))
			}
		}
	}
	c.rect(x(1)-1, plotTop, 2, height, ink)
	c.text(x(1), plotTop-6, 12, ink, `text-anchor="middle" font-weight="bold"`, ours)

	for i, line := range lines {
		y := plotTop + (float64(i)+0.5)*lineHeight
		if line.ratios == nil {
			c.text(20, y+5, 13, ink, `font-weight="bold"`, line.label)
			continue
		}
		c.text(32, y+4, 13, ink, "", line.label)
		c.rect(plotLeft, y-0.5, plotRight-plotLeft, 1, "#e6eaef")
		for j, rival := range rivals {
			if v, ok := line.ratios[rival]; ok {
				c.marker(x(v), y+[]float64{0, -4, 0, 4}[j%4], rival) // staggered, so that equal ratios all show
			}
		}
	}
	c.text(20, bottom+42, 11, faintInk, "", r.Setup.String())
	return c.String() + "</svg>\n"
}
