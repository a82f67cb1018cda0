// Package diff has the commands that compare files: diff, diff3, cmp and their relatives.
package diff

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/internal/shellquote"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{
		{Name: "diff", Run: diff}, {Name: "diff3", Run: diff3}, {Name: "cmp", Run: compareBytes}, {Name: "sdiff", Run: sdiff},
		{Name: "zdiff", Run: decompressed("diff")}, {Name: "zcmp", Run: decompressed("cmp")},
	}
}

const (
	different = 1
	trouble   = 2
)

var diffSpec = getopt.Spec{
	VersionLetter: 'v',
	Usage:         "[OPTION]... FILES\nCompare FILES line by line.",
	Status:        trouble,
	Options: []string{
		"normal", "q|brief", "s|report-identical-files", "c", "C=NUM", "context[=NUM]", "u", "U=NUM", "unified[=NUM]", "#",
		"e|ed", "f|forward-ed", "n|rcs", "y|side-by-side", "W|width=NUM", "left-column", "suppress-common-lines",
		"p|show-c-function", "F|show-function-line=RE", "L|label=LABEL", "t|expand-tabs", "T|initial-tab", "tabsize=NUM",
		"suppress-blank-empty", "!l|paginate", "r|recursive", "no-dereference", "N|new-file", "P|unidirectional-new-file",
		"!ignore-file-name-case", "no-ignore-file-name-case", "x|exclude=PAT", "X|exclude-from=FILE", "S|starting-file=FILE",
		"from-file=FILE", "to-file=FILE", "i|ignore-case", "E|ignore-tab-expansion", "Z|ignore-trailing-space",
		"b|ignore-space-change", "w|ignore-all-space", "B|ignore-blank-lines", "I|ignore-matching-lines=RE", "a|text",
		"strip-trailing-cr", "binary", "D|ifdef=NAME", "old-group-format=GFMT", "new-group-format=GFMT",
		"changed-group-format=GFMT", "unchanged-group-format=GFMT", "line-format=LFMT", "old-line-format=LFMT",
		"new-line-format=LFMT", "unchanged-line-format=LFMT", "d|minimal", "horizon-lines=NUM", "H|speed-large-files",
		"color[=WHEN]", "!palette=PALETTE",
	},
}

// differ is one run of diff.
type differ struct {
	*command.Call
	style                            string // the short option that selects it, or "" for the normal one
	on                               map[string]bool
	values                           map[string]string
	context, width, tabSize, horizon int
	labels                           []string
	excluded                         []*glob.Pattern
	ignored, function                *regex.Regexp
	color                            bool
	switches                         string // the options, as echoed above each pair of files in a directory
	status                           int

	foldCase, expandTabs, trimSpace, squeezeSpace, dropSpace bool
	showTabsAsSpaces, initialTab, bareEmptyLines             bool
}

func parseDiff(c *command.Call) (*differ, []string, error) {
	options, operands, err := diffSpec.Parse(c)
	if err != nil {
		return nil, nil, err
	}
	d := &differ{Call: c, on: map[string]bool{}, values: map[string]string{}, width: 130, tabSize: 8}
	patterns := map[string][]string{}
	for _, o := range options {
		d.on[o.Name], d.values[o.Name] = true, o.Value
		switch o.Name {
		case "I", "F":
			patterns[o.Name] = append(patterns[o.Name], o.Value)
		case "p":
			patterns["F"] = append(patterns["F"], "^[[:alpha:]$_]")
		default:
			if err := d.apply(o); err != nil {
				return nil, nil, err
			}
		}
	}
	if d.on["p"] && !d.on["style"] {
		d.style, d.context = "c", 3
	}
	if d.on["#"] {
		if d.context, err = d.number(d.values["#"], "context length", 0); err != nil {
			return nil, nil, err
		}
	}
	for name, re := range map[string]**regex.Regexp{"I": &d.ignored, "F": &d.function} {
		if patterns[name] == nil {
			continue
		}
		*re, err = regex.CompileAny(c.Meter, patterns[name], 0)
		if _, bad := errors.AsType[*regex.SyntaxError](err); bad {
			return nil, nil, c.Fatal(trouble, "%s: %v", patterns[name][0], err)
		} else if err != nil {
			return nil, nil, err
		}
	}
	d.foldCase, d.expandTabs, d.trimSpace, d.squeezeSpace, d.dropSpace = d.on["i"], d.on["E"], d.on["Z"], d.on["b"], d.on["w"]
	d.showTabsAsSpaces, d.initialTab, d.bareEmptyLines = d.on["t"], d.on["T"], d.on["suppress-blank-empty"]
	rest := operands
	for _, arg := range slices.Backward(c.Args) {
		if len(rest) > 0 && arg == rest[len(rest)-1] {
			rest = rest[:len(rest)-1]
		} else if len(d.switches) < 1<<16 {
			d.switches = " " + quoteSwitch(arg) + d.switches
		}
	}
	return d, operands, nil
}

func quoteSwitch(arg string) string {
	if arg == "" || strings.Contains(arg, "=") || shellquote.HasMeta(arg) {
		return shellquote.Single(arg)
	}
	return arg
}

func (d *differ) apply(o getopt.Option) (err error) {
	switch o.Name {
	case "normal":
		return d.setStyle("")
	case "c", "C", "context", "u", "U", "unified":
		n := 3
		if o.HasValue {
			if n, err = d.number(o.Value, "context length", 0); err != nil {
				return err
			}
		}
		d.context = max(d.context, n)
		return d.setStyle(strings.ToLower(o.Name[:1]))
	case "e", "f", "n", "y", "D":
		return d.setStyle(o.Name)
	case "W":
		d.width, err = d.number(o.Value, "width", 1)
	case "tabsize":
		d.tabSize, err = d.number(o.Value, "tabsize", 1)
	case "horizon-lines":
		d.horizon, err = d.number(o.Value, "horizon length", 0)
	case "L":
		if d.labels = append(d.labels, o.Value); len(d.labels) > 2 {
			return d.Fatal(trouble, "too many file label options")
		}
	case "x":
		return d.exclude(o.Value)
	case "X":
		list, err := d.read(o.Value)
		if err != nil {
			return fatal(d.Call, o.Value, err)
		}
		for pattern := range strings.Lines(string(list)) {
			if err := d.exclude(strings.TrimRight(pattern, " \t\r\n")); err != nil {
				return err
			}
		}
	case "color":
		if o.HasValue && !slices.Contains([]string{"always", "auto", "never"}, o.Value) {
			return usageError(d.Call, "invalid color '%s'", o.Value)
		}
		out := d.Stdout.File()
		d.color = o.Value == "always" || o.Value != "never" && out != nil && out.IsTerminal()
	default:
		if strings.HasSuffix(o.Name, "-format") {
			return d.setStyle("D")
		}
	}
	return err
}

func (d *differ) setStyle(style string) error {
	if d.on["style"] && d.style != style {
		return usageError(d.Call, "conflicting output style options")
	}
	d.style, d.on["style"] = style, true
	return nil
}

func (d *differ) number(text, what string, least int) (int, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < int64(least) {
		return 0, usageError(d.Call, "invalid %s '%s'", what, text)
	}
	return int(min(n, 1<<29)), nil
}

func (d *differ) exclude(pattern string) error {
	if err := d.Meter.Reserve(glob.Size(pattern)); err != nil {
		return err
	}
	compiled, err := glob.Compile(d.Meter, pattern, 0)
	d.excluded = append(d.excluded, compiled)
	return err
}

// fatal ends the command because of a file.
func fatal(c *command.Call, name string, err error) error {
	if command.Stops(err) {
		return err
	}
	return c.Fatal(trouble, "%s: %v", name, err)
}

func readFile(c *command.Call, name string) ([]byte, error) {
	in, err := c.Open(name)
	if err != nil {
		return nil, err
	}
	defer in.Close() //nolint:errcheck // only read
	return in.ReadAll()
}

func (d *differ) read(name string) ([]byte, error) { return readFile(d.Call, name) }
