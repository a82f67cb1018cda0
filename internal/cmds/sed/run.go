package sed

import (
	"bytes"
	"context"
	"strconv"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/popen"
	"github.com/whelk-sh/whelk/internal/regex"
)

// space is the pattern space or the hold space.
type space struct {
	text    []byte
	unended bool // it came from a last line that had no terminator
}

// appended is text, or a file, to be written at the end of the cycle.
type appended struct {
	text   string
	isFile bool
}

type editor struct {
	options
	input
	files
	ctx      context.Context //nolint:containedctx // an editor lives for one call
	call     *command.Call
	program  []instruction
	matchers []*regex.Matcher

	pattern, hold space
	scratch       []byte
	groups        []int
	lastMatcher   *regex.Matcher
	queue         []appended
	queueBytes    int
	replaced      bool
	quitting      bool
	status        int
	err           error // the first failure, after which nothing more is done
}

func (e *editor) close() {
	for _, matcher := range e.matchers {
		matcher.Close()
	}
	e.closeInputs()
}

func (e *editor) note(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *editor) edit(names []string) error {
	e.names, e.stdout.Output = names, e.call.Stdout
	e.out = &e.stdout
	for !e.quitting && e.err == nil && e.readLine(false) {
		if e.cycle() && !e.quiet {
			e.writeSpace(e.out)
		}
	}
	if !e.quitting {
		e.flushQueue()
	}
	e.finishFile()
	switch {
	case e.err != nil:
		return e.err
	case e.unreadable:
		return command.Exit(badInput)
	case e.status != 0:
		return command.Exit(e.status)
	}
	return nil
}

// add appends text to *to, unless memory has run out.
func (e *editor) add(to *[]byte, text string) {
	if text != "" && (len(text) <= cap(*to)-len(*to) || e.makeRoom(to, len(text))) {
		*to = append(*to, text...)
	}
}

func (e *editor) makeRoom(in *[]byte, size int) bool {
	var err error
	*in, err = budget.Grow(e.call.Meter, *in, size+64, 1)
	e.note(err)
	return err == nil
}

func (e *editor) copySpace(to, from *space) {
	to.text, to.unended = to.text[:0], from.unended
	e.add(&to.text, gnu.View(from.text))
}

func (e *editor) joinSpace(to, from *space) {
	to.unended = from.unended
	e.add(&to.text, e.terminator())
	e.add(&to.text, gnu.View(from.text))
}

func (o *options) terminator() string {
	if o.lineEnd == 0 {
		return "\x00"
	}
	return "\n"
}

// cycle runs the script once, and reports whether it came to its end.
func (e *editor) cycle() bool {
	for pc := 0; pc < len(e.program) && e.err == nil; {
		in := &e.program[pc]
		pc++
		if err := e.call.Meter.Work(16); err != nil {
			e.note(err)
		}
		if (in.from.kind == noAddress || e.selects(in)) == in.negated {
			if in.name == '{' {
				pc = in.number
			}
			continue
		}
		switch in.name {
		case '{':
		case 's':
			e.substitute(in)
		case 'b':
			pc = in.number
		case 't', 'T':
			if e.replaced == (in.name == 't') {
				pc = in.number
			}
			e.replaced = false
		case 'D':
			if pc = 0; !e.deleteFirstLine() {
				return false
			}
		default:
			if !e.execute(in) {
				return false
			}
		}
	}
	return e.err == nil
}

// execute runs a command that does not jump, and reports whether the cycle goes on.
func (e *editor) execute(in *instruction) bool {
	switch in.name {
	case 'd':
		return false
	case 'c':
		if in.state != rangeOpen {
			e.writeText(in.text)
		}
		return false
	case 'n':
		if !e.quiet {
			e.writeSpace(e.out)
		}
		return !e.atLastLine() && e.readLine(false)
	case 'N':
		return e.appendNextLine()
	case 'q', 'Q':
		e.quit(in)
		return false
	case 'g', 'G', 'h', 'H', 'x', 'z', 'y':
		e.changeSpace(in)
	default:
		e.transfer(in)
	}
	return true
}

func (e *editor) changeSpace(in *instruction) {
	from := &e.pattern
	switch in.name {
	case 'g':
		e.copySpace(&e.pattern, &e.hold)
	case 'G':
		from = &e.hold
		e.joinSpace(&e.pattern, from)
	case 'h':
		e.copySpace(&e.hold, from)
	case 'H':
		e.joinSpace(&e.hold, from)
	case 'x':
		e.pattern, e.hold = e.hold, e.pattern
		return
	case 'z':
		e.pattern.text = e.pattern.text[:0]
	case 'y':
		e.transliterate(in.table)
	}
	e.note(e.call.Meter.Work(len(from.text) / 4))
}

// transfer runs a command that reads or writes.
func (e *editor) transfer(in *instruction) {
	switch in.name {
	case 'p':
		e.writeSpace(e.out)
	case 'P':
		e.writeFirstLine(e.out)
	case 'w':
		e.writeSpace(in.output)
	case 'W':
		e.writeFirstLine(in.output)
	case 'i':
		e.writeText(in.text)
	case 'a':
		e.enqueue(appended{text: in.text})
	case 'r':
		if in.from.kind != atLine || in.from.line != 0 || in.to.kind != noAddress {
			e.enqueue(appended{text: in.text, isFile: true})
		} else {
			e.copyFile(in.text)
		}
	case 'R':
		e.enqueueLineOf(in.text)
	case '=':
		e.write(e.out, strconv.FormatInt(e.line, 10), true)
	case 'F':
		e.write(e.out, e.name, true)
	case 'l':
		e.list(in.number)
	case 'e':
		if in.text == "" {
			e.executePattern()
		} else {
			e.runShell(in.text)
			e.writeRaw(gnu.View(e.scratch))
		}
	}
}

func (e *editor) quit(in *instruction) {
	if in.name == 'q' {
		if !e.quiet {
			e.writeSpace(e.out)
		}
		e.writeRaw("")
		e.flushQueue()
	}
	e.quitting, e.status = true, max(in.number, 0)
}

func (e *editor) appendNextLine() bool {
	if !e.atLastLine() {
		return e.readLine(true)
	}
	if _, strict := e.call.Shell.Getenv("POSIXLY_CORRECT"); !e.quiet && !e.posix && !strict {
		e.writeSpace(e.out)
	}
	return false
}

func (e *editor) deleteFirstLine() bool {
	text := e.pattern.text
	n := bytes.IndexByte(text, e.lineEnd)
	e.pattern.text = text[:copy(text, text[n+1:])]
	e.note(e.call.Meter.Work(len(text) / 16))
	return n >= 0
}

func (e *editor) selects(in *instruction) bool {
	if in.to.kind == noAddress {
		return e.matches(&in.from)
	}
	if in.state != rangeOpen {
		// A numbered range opens even if its first line was passed over.
		if in.from.kind == atLine && (in.state == rangeClosed || e.line < in.from.line) || in.from.kind != atLine && !e.matches(&in.from) {
			return false
		}
		switch in.state = rangeOpen; in.to.kind {
		case atMatch:
			return true
		case atLine:
			if e.line >= in.to.line {
				in.state = rangeClosed
			}
			return e.line <= in.to.line || in.from.kind != atLine || e.line == in.from.line
		case afterLines:
			in.to.line = e.line + in.to.step
		case atMultiple:
			in.to.line = e.line + in.to.step - e.line%in.to.step
		}
	}
	if in.to.kind == atLine && e.line >= in.to.line || in.to.kind != atLine && e.matches(&in.to) {
		in.state = rangeClosed
	}
	return in.to.kind != atLine || e.line <= in.to.line
}

func (e *editor) matches(a *address) bool {
	switch a.kind {
	case atLine:
		return e.line == max(a.line, 1) // line 0 stands alone only in 0r
	case everyStep:
		return e.line >= a.line && (e.line-a.line)%a.step == 0
	case atLastLine:
		return e.atLastLine()
	case atMatch:
		matcher := e.use(a.matcher)
		if matcher == nil {
			return false
		}
		matched, err := matcher.Match(gnu.View(e.pattern.text))
		e.note(err)
		return matched
	}
	return e.line >= a.line
}

func (e *editor) use(matcher *regex.Matcher) *regex.Matcher {
	if matcher != nil {
		e.lastMatcher = matcher
	} else if e.lastMatcher == nil {
		e.note(e.call.Fatal(badUsage, "-e expression #1, char 0: no previous regular expression"))
	}
	return e.lastMatcher
}

// runShell leaves what code prints in e.scratch.
func (e *editor) runShell(code string) {
	e.scratch = e.scratch[:0]
	e.flushOutputs()
	process, err := popen.Start(e.ctx, e.call, code, nil, popen.Stdout)
	if e.note(err); err != nil {
		return
	}
	printed, err := process.Out.ReadAll()
	e.note(err)
	_, err = process.Wait()
	e.note(err)
	e.call.Meter.Release(cap(e.scratch))
	e.scratch = printed
}

func (e *editor) executePattern() {
	e.runShell(string(e.pattern.text))
	e.pattern.text, e.scratch = bytes.TrimSuffix(e.scratch, []byte{e.lineEnd}), e.pattern.text
}
