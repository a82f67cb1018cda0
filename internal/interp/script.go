package interp

import (
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/cache"
	"github.com/whelk-sh/whelk/internal/expand"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// cachedSource is the most source that a cached line may be looked up by.
const cachedSource = 2 << 10

// Script is source to run.
type Script struct {
	Text string
	// Line is the number of the first line.
	Line int
	// File, if not empty, is the file that Text is from.
	File string
	// More, if not nil, supplies the lines after Text, and is told whether a
	// command is under way. With FromStdin they come from descriptor 0.
	More      func(continued bool) (string, bool)
	FromStdin bool
	// Origin comes before the line in a syntax error, as "eval: " does.
	Origin string

	main, captured bool
}

// line is a compiled line of a script.
type line struct {
	code   Code // nil if the line is blank
	cost   ast.Cost
	length int
}

// runMain runs the script that a shell was started for.
func (r *Runner) runMain(script Script) {
	switch {
	case r.Interactive():
	case script.File != "":
		r.Invocation, r.Zero, r.Script, r.source = "", script.File, script.File, script.File
	case script.FromStdin:
		r.Invocation = "s"
	default:
		r.Invocation, script.Origin = "c", "-c: "
		r.Seed(state.ExecutionString, script.Text, 0)
		defer r.Unset(state.Ref{Sym: state.ExecutionString}) //nolint:errcheck // a read-only one just stays
	}
	if script.FromStdin {
		script.More = func(bool) (string, bool) { return r.ReadLine() }
	}
	script.main, script.Line = true, 1
	if !r.RunText(script) && !r.Interactive() {
		r.Exit(r.Status)
	}
}

// RunText runs a script in this process, a line at a time. It reports false
// after a syntax error.
func (r *Runner) RunText(script Script) (ok bool) {
	const parserCost = 512
	defer r.Leave(r.Enter(ast.Cost{Bytes: parserCost + len(script.Text)}))
	if !script.captured && !script.main {
		r.traceDepth++
		defer func() { r.traceDepth-- }()
	}
	if strings.IndexByte(script.Text, 0) >= 0 {
		script.Text = strings.ReplaceAll(script.Text, "\x00", "")
	}
	parser, ran := parse.New(&r.Meter, script.Text, script.Line, script.More), false
	for !parser.Done() && r.flow == proceed {
		next, err := r.nextLine(parser, &script)
		if errors.Is(err, io.EOF) {
			break
		} else if syntax, ok := errors.AsType[*parse.Error](err); ok {
			if ran = true; !r.reportSyntax(syntax, &script) {
				return false
			}
			parser.SkipLine()
			continue
		}
		if state.Check(err); next.code != nil && (r.Flags&state.NoExec == 0 || r.Interactive()) {
			r.runLine(&next, script.main && (r.Invocation != "c" || r.Interactive()))
			ran = true
		}
		if script.main && r.Flags&state.OneCommand != 0 && r.Invocation != "c" {
			break
		}
	}
	if !ran && (!script.main || !r.Interactive()) {
		r.Status = 0
	}
	return true
}

// reportSyntax prints an error, and reports whether the script goes on.
func (r *Runner) reportSyntax(syntax *parse.Error, script *Script) bool {
	outer := r.Line
	r.Line = syntax.Line
	r.warnFrom(script.Origin, "%s", syntax.Message)
	if syntax.Source != "" && !r.Interactive() {
		r.warnFrom(script.Origin, "`%s'", syntax.Source)
	}
	if r.Line, r.Status = outer, 2; syntax.Recoverable {
		r.Status = 1
	} else if syntax.InSubstitution && !r.Interactive() {
		panic(&state.Failure{Fatal: true})
	}
	return script.main && r.Interactive() || syntax.Recoverable
}

// ParseOptions are the settings that the next line is parsed under.
func (r *Runner) ParseOptions() parse.Options {
	options := parse.Options{Extglob: r.Shopts&state.ExtGlob != 0}
	if r.Shopts&state.ExpandAliases != 0 && r.Aliases.Len() > 0 {
		options.Alias = r.Aliases.Get
	}
	return options
}

func (r *Runner) nextLine(parser *parse.Parser, script *Script) (line, error) {
	options := r.ParseOptions()
	rest, number := parser.Position()
	key := cache.Key{Kind: cache.Script, Text: rest, Variant: number<<2 | Status(options.Extglob)<<1 | Status(script.captured)}
	shown := r.Flags&(state.Verbose|state.History) != 0
	cacheable := options.Alias == nil && script.More == nil && len(rest) <= cachedSource && !shown
	if cacheable {
		if found, ok := r.Cache.Get(key).(*line); ok {
			parser.Skip(found.length)
			return *found, nil
		}
	}
	options.Warn = func(number int, message string) {
		r.Line, cacheable = number, false
		r.Warn("%s", message)
	}
	chunk, err := parser.Next(options)
	if err != nil {
		return line{}, err
	} else if shown {
		r.show(chunk.Text, script.main)
	}
	next := line{cost: chunk.Cost, length: len(chunk.Text)}
	if chunk.List != nil {
		next.code = r.compileLine(chunk, script.captured && parser.Done() && len(rest) == len(script.Text))
	}
	if cacheable {
		r.Cache.Put(&r.Meter, key, &next, next.cost.Bytes)
	}
	return next, nil
}

func (r *Runner) compileLine(chunk parse.Chunk, captured bool) Code {
	cost := expand.Footprint(chunk.Cost)
	r.Charge(cost)
	defer r.Meter.Release(cost)
	if captured {
		return r.compileCaptured(chunk.List)
	}
	return r.compileList(chunk.List)
}

func (r *Runner) show(text string, main bool) {
	text = strings.TrimSuffix(text, "\n")
	if r.Flags&state.Verbose != 0 {
		_ = r.Print(2, []byte(text+"\n"))
	}
	if main && r.Flags&state.History != 0 && r.Invocation != "c" && strings.TrimSpace(text) != "" {
		r.AddHistory(strings.Clone(text))
	}
}

// runLine runs one line, which a failed expansion abandons. Only the lines of a
// shell's own input outlive a drastic failure.
func (r *Runner) runLine(l *line, ownInput bool) {
	point, source, cost, finished := r.checkpoint(), r.source, expand.Footprint(l.cost), false
	r.Charge(cost)
	defer func() {
		if r.Meter.Release(cost); finished {
			return
		}
		fault := recover()
		failure, ok := fault.(*state.Failure)
		if !ok || r.forked || failure.Fatal && !r.Interactive() || r.Drastic > 0 && !ownInput {
			panic(fault)
		}
		r.report(failure)
		r.rewind(point)
		r.source = source
		if r.Status, r.LoneStatus, r.PipeStatus = 1, 1, nil; r.Flags&state.ErrExit != 0 && !failure.Arithmetic {
			r.Exit(1)
		}
	}()
	if l.code(r); r.flow == abandoning {
		r.flow = proceed
	}
	finished = true
}

// ReadFile reads a whole file, holding the memory.
func (r *Runner) ReadFile(name string) (string, error) {
	file, err := r.FS.Open(name)
	if r.CheckIO(err); err != nil {
		return "", err
	}
	defer descriptor{file: file, owned: true}.close()
	var text strings.Builder
	for buffer := make([]byte, 4<<10); ; {
		n, err := file.Read(buffer)
		r.Hold(2 * n)
		if text.Write(buffer[:n]); errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if r.CheckIO(err); err != nil {
			return "", err
		}
	}
}

// Source runs the text of a file in this process. If args is not empty, it
// replaces the positional parameters meanwhile.
func (r *Runner) Source(name, text string, args []string) int {
	source, line, outer := r.source, r.Line, positional{}
	if len(args) > 0 {
		r.Hold(state.Size(args))
		outer = r.swapArgs(args)
	}
	r.Frames = append(r.Frames, state.Frame{Name: "source", Source: name, Line: line, Args: args})
	r.source = name
	r.returnable++
	debug := r.traps.debug
	if r.Flags&state.FuncTrace == 0 {
		r.traps.debug = ""
	}
	defer func() {
		r.returnable--
		r.Frames = r.Frames[:len(r.Frames)-1]
		r.traps.debug = r.revived("DEBUG", r.traps.debug, debug)
		r.trapsChanged()
		if len(args) > 0 && r.argsCost > 0 && !r.InFunction() {
			r.Meter.Release(outer.cost) // the file ran set, which lasts
		} else if len(args) > 0 {
			r.restoreArgs(outer)
		}
	}()
	r.RunText(Script{Text: text, Line: 1})
	r.returned()
	r.source, r.Line = source, line
	r.runReturnTrap()
	return r.Status
}

// isBinary reports whether the start of a file shows that it is no script.
func isBinary(head string) bool {
	first, _, _ := strings.Cut(head[:min(len(head), 80)], "\n")
	return strings.IndexByte(first, 0) >= 0 || strings.HasPrefix(head, "\x7fELF") || strings.HasPrefix(head, vfs.ProgramMagic)
}
