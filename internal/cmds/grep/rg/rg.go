// Package rg implements ripgrep 13. It visits files in sorted order.
package rg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/vfs"
)

type ripgrep struct {
	options
	printer
	walker
	call     *command.Call
	searcher *search.Searcher
	queue    *search.Queue
	total    stats
	explicit bool // the file being searched was named as an operand
	matched  bool
	failed   bool
	searched bool
}

// Run is the rg command.
func Run(_ context.Context, c *command.Call) error {
	r := &ripgrep{call: c}
	defer r.closeGlobs()
	paths, err := r.parseOptions()
	if err == nil {
		err = r.prepareFilters()
	}
	if err != nil || r.on["type-list"] {
		return err
	}
	r.preparePrinter(paths)
	if !r.on["files"] {
		config, err := r.configure()
		if err != nil {
			return err
		}
		r.searcher = search.New(c, config)
		defer r.searcher.Close()
		r.queue = r.searcher.NewQueue(r.searchFile)
	}
	if err := r.walk(paths); err != nil {
		return err
	}
	r.printSummary()
	switch {
	case r.failed && (!r.matched || !r.on["q"]):
		return command.Exit(trouble)
	case !r.matched:
		return command.Exit(1)
	}
	return nil
}

func (r *ripgrep) fatal(format string, args ...any) error {
	r.call.Stderr.Print(fmt.Sprintf(format, args...), "\n")
	return command.Exit(trouble)
}

func describe(err error) string {
	if errno, ok := errors.AsType[vfs.Errno](err); ok {
		return fmt.Sprintf("%v (os error %d)", errno, int(errno))
	}
	return err.Error()
}

// complain reports an error about one file, unless it must end the command.
func (r *ripgrep) complain(path string, err error) error {
	if !codec.IsDataError(err) && command.Stops(err) {
		return err
	}
	r.warn(path + ": " + describe(err))
	return nil
}

func (r *ripgrep) warn(message string) {
	if r.failed = true; !r.on["no-messages"] {
		r.call.Stderr.Print(message, "\n")
	}
}

// hasUpperLiteral decides smart case: capitals in escapes and names do not count.
func hasUpperLiteral(patterns []string, literal bool) bool {
	for _, rest := range patterns {
		for rest != "" {
			plain, escape := rest, ""
			if !literal {
				plain, escape, _ = strings.Cut(rest, `\`)
			}
			if strings.ContainsFunc(strings.ReplaceAll(plain, "(?P<", ""), unicode.IsUpper) {
				return true
			}
			if rest = escape[min(1, len(escape)):]; strings.HasPrefix(rest, "{") && strings.Contains("pPx", escape[:1]) {
				_, rest, _ = strings.Cut(rest, "}")
			}
		}
	}
	return false
}

func (r *ripgrep) compile() (*regex.Regexp, error) {
	flags := r.regexFlags()
	perl := flags&^regex.Rust | regex.Perl
	if r.engine == "pcre2" {
		flags = perl
	}
	for _, pattern := range r.patterns {
		escaped := !r.on["F"] && r.engine != "pcre2" && namesNewline(pattern)
		if !r.on["U"] && !r.on["null-data"] && (escaped || strings.Contains(pattern, "\n")) {
			return nil, r.fatal("the literal '\"\\n\"' is not allowed in a regex\n\nUse --multiline (or -U) to match across lines.")
		}
	}
	re, err := regex.CompileAny(r.call.Meter, r.patterns, flags)
	if err != nil && r.engine == "auto" {
		re, err = regex.CompileAny(r.call.Meter, r.patterns, perl)
	}
	if syntax, ok := errors.AsType[*regex.SyntaxError](err); ok && syntax.Unsupported {
		return nil, r.call.Unsupported(syntax.Message)
	} else if ok {
		hint := ""
		if _, err := regex.CompileAny(r.call.Meter, r.patterns, perl); err == nil {
			hint = "\n\nThe --pcre2 flag (or -P) accepts this pattern."
		}
		return nil, r.fatal("regex parse error:\n    %s\nerror: %v%s", strings.Join(r.patterns, "|"), syntax, hint)
	}
	return re, search.CompileFailure(r.call, err)
}

// namesNewline reports whether pattern has \n outside brackets.
func namesNewline(pattern string) bool {
	inList := false
	for i := 0; i < len(pattern)-1; i++ {
		switch pattern[i] {
		case '[', ']':
			inList = pattern[i] == '['
		case '\\':
			if i++; pattern[i] == 'n' && !inList {
				return true
			}
		}
	}
	return false
}

func (r *ripgrep) configure() (search.Config, error) {
	if err := r.checkEncoding(); err != nil {
		return search.Config{}, err
	}
	re, err := r.compile()
	config := search.Config{
		Regexp: re, LineEnd: r.lineEnd, Invert: r.on["v"], MaxCount: r.maxCount, Multiline: r.on["U"], Numbered: r.numbered,
	}
	switch {
	case r.report == reportLines || r.report == reportJSON:
		config.Before, config.After, config.Show = int(min(r.before, math.MaxInt)), int(min(r.after, math.MaxInt)), r.show
		config.Passthru = r.on["passthru"]
	case r.tallies:
		config.Show = r.show
	case r.report != reportCount:
		config.MaxCount = min(1, r.maxCount)
	}
	return config, err
}

// searchFile searches content, or the file itself if that is nil.
func (r *ripgrep) searchFile(path string, content io.Reader) error {
	if content == nil {
		input, err := r.call.Open(path)
		if err != nil {
			return r.complain(path, err)
		}
		defer input.Close() //nolint:errcheck // it was only read
		if content = input; r.on["z"] && codec.FormatOf(path) != "" {
			unpacked, err := search.Decompress(r.call.Meter, input)
			if err != nil {
				return r.complain(path, err)
			}
			defer unpacked.Close()
			content = unpacked
		}
	}
	switch {
	case r.on["a"]:
		r.searcher.Binary = search.Text
	case r.explicit || r.on["binary"]:
		r.searcher.Binary = search.BinaryQuiet
	default:
		r.searcher.Binary = search.BinaryAbort
	}
	r.beginFile(path)
	result, err := r.searcher.Search(r.decode(content))
	if err != nil {
		return r.complain(path, err)
	}
	r.endFile(result)
	if r.matched && r.on["q"] && !r.tallies {
		return command.Exit(0)
	}
	return r.flush()
}

func (r *ripgrep) endFile(result search.Result) {
	skipped := r.searcher.Binary == search.BinaryAbort && result.BinaryAt >= 0
	found := result.Selected > 0
	r.file.end(result)
	r.total.add(r.file)
	switch r.report {
	case reportJSON:
		r.printEndJSON(result)
	case reportLines:
		r.printBinaryNotice(result, skipped)
	case reportCount:
		if (found || r.on["include-zero"]) && !skipped {
			r.printCount(result)
		}
	case reportFilesWithout:
		found = !found && !skipped
		fallthrough
	case reportFiles:
		if found {
			r.printPath("\n")
		}
	}
	r.matched = r.matched || found
}

func (r *ripgrep) printCount(result search.Result) {
	if r.named {
		r.printPath(":")
	}
	if r.countsMatches {
		result.Selected = r.file.Matches
	}
	r.write(strconv.FormatInt(result.Selected, 10), "\n")
}

func (r *ripgrep) printBinaryNotice(result search.Result, skipped bool) {
	notice := "binary file matches"
	if skipped && result.Selected > 0 {
		notice = "WARNING: stopped searching binary file after match"
	} else if !result.Hidden {
		return
	}
	if r.named {
		r.paint(pathColor, r.path)
		r.write(": ")
	}
	r.write(notice, ` (found "\0" byte around offset `, strconv.FormatInt(result.BinaryAt, 10), ")\n")
}
