// Package grep implements GNU grep, its variants, and ripgrep.
package grep

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/grep/rg"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/internal/codec"
	"github.com/whelk-sh/whelk/internal/regex"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the commands of this package.
func Commands() command.List {
	return command.List{
		{Name: "grep", Run: variant("", false)},
		{Name: "egrep", Run: variant("E", false)},
		{Name: "fgrep", Run: variant("F", false)},
		{Name: "zgrep", Run: variant("", true)},
		{Name: "zegrep", Run: variant("E", true)},
		{Name: "zfgrep", Run: variant("F", true)},
		{Name: "bzgrep", Run: variant("", true)},
		{Name: "xzgrep", Run: variant("", true)},
		{Name: "zstdgrep", Run: variant("", true)},
		{Name: "rg", Run: rg.Run},
	}
}

type grep struct {
	options
	printer
	call     *command.Call
	searcher *search.Searcher
	queue    *search.Queue
	output   *vfs.Info // standard output, if it could be read back
	unzip    bool
	matched  bool
	failed   bool
}

func variant(syntax string, unzip bool) command.Func {
	return func(_ context.Context, c *command.Call) error {
		g := &grep{call: c, unzip: unzip}
		c.Name, g.syntax = "grep", syntax
		return g.run()
	}
}

func (g *grep) run() error {
	operands, err := g.parseOptions()
	if err != nil {
		return err
	}
	if g.unzip && g.recursive {
		return g.call.Fatal(trouble, "-r: option not supported by zgrep")
	}
	if g.list != "L" && (g.maxCount == 0 || len(g.patterns) == 0 && !g.invert && g.flags&(regex.WholeLine|regex.WholeWord) == 0) {
		return command.Exit(1)
	}
	re, err := g.compile()
	if err != nil {
		return err
	}
	g.searcher = search.New(g.call, g.configure(re))
	defer g.searcher.Close()
	switch err := g.searchOperands(operands); {
	case err != nil:
		return err
	case g.failed:
		return command.Exit(trouble)
	case !g.matched:
		return command.Exit(1)
	}
	return nil
}

func (g *grep) compile() (*regex.Regexp, error) {
	flags := g.flags | regex.Grep
	switch g.syntax {
	case "E":
		flags |= regex.Extended
	case "F":
		flags |= regex.Literal
	case "P":
		if flags |= regex.Perl; len(g.patterns) > 1 {
			return nil, g.call.Fatal(trouble, "the -P option only supports a single pattern")
		}
	}
	if g.utf8 = g.call.UTF8(); !g.utf8 {
		flags |= regex.Bytes
	}
	re, err := regex.CompileAny(g.call.Meter, g.patterns, flags)
	if syntax, ok := errors.AsType[*regex.SyntaxError](err); ok && syntax.Unsupported {
		return nil, g.call.Unsupported(syntax.Message)
	} else if ok {
		return nil, g.call.Fatal(trouble, "%v", syntax)
	}
	return re, search.CompileFailure(g.call, err)
}

func (g *grep) configure(re *regex.Regexp) search.Config {
	if g.flags&regex.NulLines == 0 {
		g.lineEnd = '\n'
	}
	if g.color {
		g.palette = readPalette(g.call)
	}
	config := search.Config{Regexp: re, LineEnd: g.lineEnd, Invert: g.invert, MaxCount: g.maxCount, Binary: g.binary}
	switch {
	case g.quiet || g.list != "":
		config.MaxCount = min(1, g.maxCount)
	case !g.count:
		if g.before < 0 {
			g.before = g.context
		}
		if g.after < 0 {
			g.after = g.context
		}
		config.Before, config.After, config.Numbered, config.Show = max(g.before, 0), max(g.after, 0), g.numbered, g.show
		if info, ok := search.OutputFile(g.call); ok && g.maxCount > 1 {
			g.output = new(info)
		}
	}
	return config
}

// complain reports an error about one file, unless it must end the command.
func (g *grep) complain(name string, err error) error {
	if !codec.IsDataError(err) && command.Stops(err) {
		return err
	}
	if g.failed = true; !g.silent {
		g.call.Warn("%s: %v", name, err)
	}
	return nil
}

// searchFile searches content, or the file itself if that is nil.
func (g *grep) searchFile(path string, content io.Reader) error {
	if g.name = path; path == "-" {
		g.name = g.label
	}
	if content != nil {
		return g.searchContent(content)
	}
	input, err := g.call.Open(path)
	if err != nil {
		return g.complain(path, err)
	}
	defer input.Close() //nolint:errcheck // it was only read
	file := input.File()
	if file != nil && (g.output != nil || g.tabbed) {
		info, _ := file.Stat()
		if g.output != nil && vfs.SameFile(info, *g.output) {
			g.call.Warn("%s: input file is also the output", g.name)
			g.failed = true
			return nil
		}
		g.alignTo(info)
	}
	if g.unzip {
		content, err := search.Decompress(g.call.Meter, input)
		if err != nil {
			return err
		}
		defer content.Close()
		return g.searchContent(content)
	}
	err = g.searchContent(input)
	if result := g.searcher.Result; path == "-" && result.Selected == g.maxCount && file != nil {
		_, _ = file.Seek(result.LastEnd-result.Read, io.SeekCurrent) // a pipe cannot take anything back
	}
	return err
}

func (g *grep) searchContent(content io.Reader) error {
	g.suppressed = false
	g.searcher.Runs = !g.named && !g.numbered && !g.offsets && !g.only && !g.color
	result, err := g.searcher.Search(content)
	if err != nil {
		if err = g.complain(g.name, err); err != nil {
			return err
		}
	}
	if g.binary == search.BinaryAbort && result.BinaryAt >= 0 {
		result.Selected = 0
	}
	g.matched = g.matched || result.Selected > 0
	switch {
	case g.quiet && g.matched:
		return command.Exit(0)
	case g.quiet:
	case g.list != "":
		if result.Selected > 0 == (g.list == "l") {
			g.printName("\n")
		}
	case g.count:
		if g.named {
			g.printName(":")
		}
		g.call.Stdout.Print(strconv.FormatInt(result.Selected, 10), "\n")
	case g.binary == search.BinaryQuiet && (result.Hidden || g.suppressed):
		g.call.Warn("%s: binary file matches", g.name)
	}
	return g.endLine()
}
