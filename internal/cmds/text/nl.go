package text

import (
	"context"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

var nlSpec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nPrint each FILE with its lines numbered.",
	Options: []string{
		"b|body-numbering=STYLE", "i|line-increment=NUMBER", "n|number-format=FORMAT", "s|number-separator=STRING",
		"v|starting-line-number=NUMBER", "w|number-width=NUMBER", "p|no-renumber",
		"~d|section-delimiter=CC", "~f|footer-numbering=STYLE", "~h|header-numbering=STYLE", "~l|join-blank-lines=NUMBER",
	},
}

// numberer is one run of nl. Its state carries over from one file to the next.
type numberer struct {
	style, format, separator string
	first, step, width       int
	keepsCounting, inBody    bool
	number                   int64
}

func nl(_ context.Context, c *command.Call) error {
	options, names, err := nlSpec.Parse(c)
	if err != nil {
		return err
	}
	n := numberer{style: "t", format: "rn", separator: "\t", first: 1, step: 1, width: 6, inBody: true}
	for _, o := range options {
		if !n.configure(o) {
			return command.Decline("-" + o.Name + " " + o.Value)
		}
	}
	n.number = int64(n.first)
	blank := strings.Repeat(" ", n.width+len(n.separator))
	reader := lines.NewReader(nil, '\n', c.Meter)
	defer reader.Close()
	return gnu.EachInput(c, names, gnu.Messages{}, func(in *command.Input, _ string) error {
		reader.Reset(in)
		for line := reader.Next(); line != nil; line = reader.Next() {
			text := gnu.View(reader.Trim(line))
			switch {
			case text == `\:` || text == `\:\:` || text == `\:\:\:`: // a footer, a body or a header starts
				if n.inBody, text = text == `\:\:`, ""; !n.keepsCounting {
					n.number = int64(n.first)
				}
			case n.inBody && (n.style == "a" || n.style == "t" && text != ""):
				_, _ = c.Stdout.Write(n.appendNext(c.Stdout.AvailableBuffer())) // errors stick
			default:
				c.Stdout.Print(blank)
			}
			_, _ = c.Stdout.WriteString(text)
			if err := c.Stdout.WriteByte('\n'); err != nil {
				return err
			}
		}
		return reader.Err()
	})
}

// configure reports whether an option has one of its usual values.
func (n *numberer) configure(o getopt.Option) bool {
	const most = 4 << 10 // so that a prefix needs no charge, and no input is long enough for the number to overflow
	value, err := strconv.Atoi(o.Value)
	switch o.Name {
	case "b":
		n.style = o.Value
		return o.Value == "a" || o.Value == "t" || o.Value == "n"
	case "n":
		n.format = o.Value
		return o.Value == "ln" || o.Value == "rn" || o.Value == "rz"
	case "s":
		n.separator = o.Value
		return len(o.Value) < most
	case "p":
		n.keepsCounting = true
		return true
	case "v":
		n.first = value
		return err == nil && value >= 0 && value <= 1<<30
	case "i":
		n.step = value
	default:
		n.width = value
	}
	return err == nil && value > 0 && value < most
}

func (n *numberer) appendNext(dst []byte) []byte {
	start := len(dst)
	if n.format == "ln" {
		for dst = appendCount(dst, n.number, 0); len(dst) < start+n.width; {
			dst = append(dst, ' ')
		}
	} else {
		dst = appendCount(dst, n.number, n.width)
	}
	for i := start; n.format == "rz" && dst[i] == ' '; i++ {
		dst[i] = '0'
	}
	n.number += int64(n.step)
	return append(dst, n.separator...)
}
