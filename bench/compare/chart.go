package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// speeds holds the jobs' speeds, by the name of a group.
type speeds map[string][]float64

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}

func (s speeds) print() {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		fmt.Printf("%s: geometric mean %.2f, worst %.2f, of %d jobs\n", name, geometricMean(s[name]), slices.Min(s[name]), len(s[name]))
	}
}

// chart draws a row a group: a dot for each job, and a bar at their geometric mean.
func (s speeds) chart() []byte {
	const left, perDecade, top, rowHeight, width = 290.0, 150.0, 46, 30, 760
	x := func(speed float64) float64 { return left + perDecade*math.Log10(min(max(speed, 0.3), 1000)) }
	names := slices.Sorted(maps.Keys(s))
	bottom := top + rowHeight*len(names)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="10" y="22" font-weight="bold">How many times as fast whelk is: a dot for each job, a bar at their geometric mean</text>
`, width+20, bottom+30)
	for _, tick := range []float64{0.5, 1, 2, 5, 10, 20, 50, 100, 1000} {
		shade := "#ddd"
		if tick == 1 {
			shade = "#444"
		}
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="%s"/><text x="%.0[1]f" y="%[5]d" text-anchor="middle">%[6]g×</text>`+"\n", x(tick), top-6, bottom, shade, bottom+18, tick)
	}
	for row, name := range names {
		y := top + rowHeight*row + rowHeight/2
		fmt.Fprintf(&svg, `<text x="10" y="%d">%s</text><g fill="#1f6feb" opacity=".45">`, y+4, name)
		for _, speed := range s[name] {
			fmt.Fprintf(&svg, `<circle cx="%.0f" cy="%d" r="4"/>`, x(speed), y)
		}
		fmt.Fprintf(&svg, `</g><path d="M%.0f %dv22" stroke="#b35900" stroke-width="3"/>`+"\n", x(geometricMean(s[name])), y-11)
	}
	return []byte(svg.String() + "</svg>\n")
}
