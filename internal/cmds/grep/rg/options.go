package rg

import (
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/regex"
)

const trouble = 2 // the exit status of any error

var spec = getopt.Spec{
	Usage:  "[OPTION]... PATTERN [PATH]...\nSearch files recursively for lines that match PATTERN, heeding ignore files.",
	Status: trouble,
	Options: []string{
		"e|regexp=PATTERN", "f|file=FILE", "F|fixed-strings", "no-fixed-strings", "i|ignore-case", "s|case-sensitive", "S|smart-case",
		"w|word-regexp", "x|line-regexp", "v|invert-match", "U|multiline", "no-multiline", "multiline-dotall", "no-multiline-dotall",
		"P|pcre2", "no-pcre2", "engine=ENGINE", "auto-hybrid-regex", "unicode", "no-unicode", "crlf", "no-crlf", "null-data",
		"m|max-count=NUM", "a|text", "no-text", "binary", "no-binary", "z|search-zip", "no-search-zip", "E|encoding=NAME",

		"g|glob=GLOB", "iglob=GLOB", "glob-case-insensitive", "t|type=TYPE", "T|type-not=TYPE", "type-add=SPEC", "type-clear=TYPE",
		"type-list", "hidden|.", "no-hidden", "L|follow", "no-follow", "u|unrestricted", "max-depth|maxdepth=NUM", "max-filesize=SIZE",
		"ignore", "no-ignore", "no-ignore-vcs", "no-ignore-dot", "no-ignore-parent", "no-ignore-global", "no-ignore-exclude",
		"no-ignore-files", "no-require-git", "ignore-file=FILE", "ignore-file-case-insensitive", "one-file-system",
		"sort=KEY", "sortr=KEY", "sort-files", "files",

		"n|line-number", "N|no-line-number", "column", "no-column", "b|byte-offset", "H|with-filename", "I|no-filename",
		"heading", "no-heading", "p|pretty", "vimgrep", "json", "no-json", "o|only-matching", "r|replace=TEXT", "0|null",
		"A|after-context=NUM", "B|before-context=NUM", "C|context=NUM", "passthru|passthrough", "context-separator=SEP",
		"no-context-separator", "field-match-separator=SEP", "field-context-separator=SEP", "path-separator=SEP",
		"M|max-columns=NUM", "max-columns-preview", "trim", "no-trim", "color=WHEN", "c|count", "count-matches", "include-zero",
		"l|files-with-matches", "files-without-match", "q|quiet", "stats", "no-stats", "no-messages", "messages", "line-buffered",
		"h", "V",

		// These tune how the real program works, and change nothing that it prints.
		"j|threads=NUM", "mmap", "no-mmap", "block-buffered", "no-config", "no-ignore-messages", "dfa-size-limit=SIZE", "regex-size-limit=SIZE",
		"!pre=COMMAND", "!pre-glob=GLOB", "!colors=SPEC", "!debug", "!trace", "!pcre2-unicode", "!no-pcre2-unicode", "!pcre2-version",
	},
}

// options holds the switches in a map, under their first names in the spec.
type options struct {
	on       map[string]bool
	patterns []string
	globs    []getopt.Option
	typing   []getopt.Option // in order, as each may override the last
	ignores  []string

	casing, bounds, engine, sortKey, encoding, color string
	replacement                                      *string
	maxCount, maxDepth, maxSize, maxColumns          int64
	before, after                                    int64
	unrestricted                                     int
	contextBreak, matchMark, contextMark, pathMark   string
}

// opposite is the switch that name turns off.
func opposite(name string) string {
	switch name {
	case "n":
		return "N"
	case "N":
		return "n"
	case "H":
		return "I"
	case "I":
		return "H"
	case "c":
		return "count-matches"
	case "count-matches":
		return "c"
	case "l":
		return "files-without-match"
	case "files-without-match":
		return "l"
	case "no-fixed-strings":
		return "F"
	case "no-multiline":
		return "U"
	case "no-text":
		return "a"
	case "no-search-zip":
		return "z"
	case "no-follow":
		return "L"
	}
	if positive, ok := strings.CutPrefix(name, "no-"); ok {
		return positive
	}
	return "no-" + name
}

func (r *ripgrep) set(names ...string) {
	for _, name := range names {
		r.on[name] = true
		delete(r.on, opposite(name))
	}
}

func (r *ripgrep) parseOptions() (paths []string, err error) {
	r.options = options{
		on: map[string]bool{}, color: "auto", maxCount: search.NoMaxCount, maxDepth: math.MaxInt64, maxSize: math.MaxInt64,
		contextBreak: "--", matchMark: ":", contextMark: "-",
	}
	given, paths, err := spec.Parse(r.call)
	for i := 0; i < len(given) && err == nil; i++ {
		r.set(given[i].Name)
		err = r.apply(given[i])
	}
	if err != nil || r.on["e"] || r.on["f"] || r.on["files"] || r.on["type-list"] {
		return paths, err
	}
	if len(paths) == 0 {
		return nil, spec.Fail(r.call, "a pattern is required")
	}
	r.patterns = paths[:1]
	return paths[1:], nil
}

func (r *ripgrep) apply(o getopt.Option) (err error) {
	switch o.Name {
	case "i", "s", "S":
		r.casing = o.Name
	case "w", "x":
		r.bounds = o.Name
	case "P":
		r.engine = "pcre2"
	case "no-pcre2":
		r.engine = "default"
	case "auto-hybrid-regex":
		r.engine = "auto"
	case "u":
		r.unrestricted++
		r.set([]string{"no-ignore", "hidden", "binary"}[min(r.unrestricted, 3)-1])
	case "p":
		r.color = "always"
		r.set("heading", "n")
	case "passthru":
		r.before, r.after = 0, 0
	case "sort-files":
		r.sortKey = "path"
	case "h":
		return spec.Help(r.call)
	case "V":
		_, _, err = spec.ParseArgs(r.call, []string{"--version"})
	case "g", "iglob":
		r.globs = append(r.globs, o)
	case "t", "T", "type-add", "type-clear":
		r.typing = append(r.typing, o)
	case "A", "B", "C":
		return r.setContext(o)
	default:
		return r.applyValue(o.Name, o.Value)
	}
	return err
}

func (r *ripgrep) applyValue(name, value string) (err error) {
	switch name {
	case "e":
		r.patterns = append(r.patterns, value)
	case "f":
		from := len(r.patterns)
		if r.patterns, err = search.ReadLines(r.call, value, r.patterns); err != nil && !command.Stops(err) {
			return r.fatal("%s: %s", value, describe(err))
		}
		for i := from; i < len(r.patterns); i++ {
			r.patterns[i] = strings.TrimSuffix(r.patterns[i], "\r")
		}
	case "r":
		r.replacement = &value
	case "ignore-file":
		r.ignores = append(r.ignores, value)
	case "m":
		r.maxCount, err = r.number(value)
	case "M":
		r.maxColumns, err = r.number(value)
	case "max-depth":
		r.maxDepth, err = r.number(value)
	case "max-filesize":
		digits := strings.TrimRight(value, "KMG")
		r.maxSize, err = r.number(digits)
		if unit := value[len(digits):]; unit != "" {
			r.maxSize = min(r.maxSize, 1<<32) << (10 * (strings.IndexByte("KMG", unit[0]) + 1))
		}
	case "engine":
		r.engine, err = spec.Choose(r.call, name, value, "default", "pcre2", "auto")
	case "color":
		r.color, err = spec.Choose(r.call, name, value, "never", "auto", "always", "ansi")
	case "sort", "sortr":
		r.on["sortr"] = name == "sortr"
		r.sortKey, err = spec.Choose(r.call, name, value, "none", "path", "modified", "accessed", "created")
	case "E":
		r.encoding = strings.ToLower(value)
	case "context-separator":
		r.contextBreak = unescape(value)
	case "field-match-separator":
		r.matchMark = unescape(value)
	case "field-context-separator":
		r.contextMark = unescape(value)
	case "path-separator":
		r.pathMark = unescape(value)
	}
	return err
}

// setContext follows ripgrep 13, where -C and the pair -A, -B cancel each other.
func (r *ripgrep) setContext(o getopt.Option) error {
	n, err := r.number(o.Value)
	if r.on["passthru"] = false; o.Name != "C" && r.on["C"] {
		r.before, r.after, r.on["C"] = 0, 0, false
	}
	if o.Name != "A" {
		r.before = n
	}
	if o.Name != "B" {
		r.after = n
	}
	return err
}

func (r *ripgrep) number(text string) (int64, error) {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, r.fatal("error: Invalid value %q: invalid digit found in string", text)
	}
	return int64(n), nil
}

func unescape(text string) string {
	if plain, err := strconv.Unquote(`"` + text + `"`); err == nil {
		return plain
	}
	return text
}

func (r *ripgrep) regexFlags() regex.Flags {
	flags := regex.Rust | regex.UnicodeClasses
	for _, s := range [...]struct {
		on   bool
		flag regex.Flags
	}{
		{r.on["F"], regex.Literal},
		{r.on["U"], regex.Multiline},
		{r.on["U"] && r.on["multiline-dotall"], regex.DotAll},
		{r.on["crlf"], regex.CRLF},
		{r.on["null-data"], regex.NulLines},
		{r.on["no-unicode"], regex.Bytes},
		{r.bounds == "w", regex.WholeWord},
		{r.bounds == "x", regex.WholeLine},
		{r.casing == "i" || r.casing == "S" && !hasUpperLiteral(r.patterns, r.on["F"]), regex.IgnoreCase},
	} {
		if s.on {
			flags |= s.flag
		}
	}
	return flags
}
