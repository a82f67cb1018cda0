package awk

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/strftime"
)

const defaultTimeFormat = "%a %b %e %H:%M:%S %Z %Y"

func (r *interp) zone(utc bool) *time.Location {
	if utc {
		return time.FixedZone("GMT", 0)
	}
	name := r.call.Getenv("TZ")
	if r.environ != nil {
		name = ""
		if c := r.environ.array.find(r.keyOf("TZ")); c != nil {
			name = c.s
		}
	}
	return dates.Zone(name)
}

func (c *compiler) strftime(n *syntax.Node) func() string {
	r := c.interp
	layout := func() string { return cmp.Or(r.setting("strftime"), defaultTimeFormat) }
	if len(n.Args) > 0 {
		layout = c.text(n.Args[0])
	}
	seconds := c.number(optional(n, 1, syntax.Node{Kind: syntax.Builtin, Text: "systime"}))
	utc := c.condition(optional(n, 2, syntax.Node{Kind: syntax.Number}))
	return func() string {
		format, when := layout(), time.Unix(int64(toInt(seconds())), 0).In(r.zone(utc()))
		r.work(200 + 8*len(format))
		var buffer [64]byte
		formatted, err := strftime.Append(r.meter, buffer[:0], format, when)
		r.check(err)
		return r.copyOf(gnu.View(formatted))
	}
}

// mktime reads "YYYY MM DD HH MM SS [DST]", and returns -1 if it cannot.
func (r *interp) mktime(description string, utc bool) float64 {
	r.work(200 + len(description))
	var parts [6]int
	for i := range parts {
		description = strings.TrimLeft(description, spaces)
		rest := strings.TrimLeft(description[min(1, len(description)):], "0123456789")
		n, err := strconv.ParseInt(description[:len(description)-len(rest)], 10, 32)
		if err != nil {
			return -1
		}
		parts[i], description = int(n), rest
	}
	return float64(time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, r.zone(utc)).Unix())
}
