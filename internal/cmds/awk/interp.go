package awk

import (
	"context"
	"fmt"
	"hash/maphash"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
	"github.com/whelk-sh/whelk/internal/regex"
)

// flow says how a statement ended. Out of a function, flowNext and what follows
// it travel as a panic.
type flow uint8

const (
	flowNormal flow = iota
	flowBreak
	flowContinue
	flowReturn
	flowNext
	flowNextFile
	flowExit
)

// failure is the panic that ends the program with an error.
type failure struct{ err error }

const fatalStatus = 2

// interp is one run of a program, which it compiles into closures over itself.
type interp struct {
	ctx     context.Context //nolint:containedctx // an interpreter lives for one call
	call    *command.Call
	meter   *command.Meter
	program *syntax.Program
	at      syntax.Position // of the statement being run
	phase   string          // BEGIN, END and so on, or "" in the main rules
	status  int

	globals   []cell
	functions map[string]*function
	callStack
	specials

	scratch          []byte
	transient, floor int // bytes held by statements: all of them, and those that enclose this one
	arguments        []value
	seed             maphash.Seed

	record
	mainInput
	streams
	patterns
	characters   [2]characterIndex
	numberFormat format
	converting   bool
	random       *generator
	utf8, csv    bool
}

func (r *interp) where() string {
	if r.at.Line == 0 {
		return ""
	}
	place := r.program.Where(r.at) + " "
	if r.fnr.n > 0 {
		place += fmt.Sprintf("(FILENAME=%s FNR=%.0f) ", r.filename.s, r.fnr.n)
	}
	return place
}

func (r *interp) fatal(format string, args ...any) {
	r.check(r.call.Fatal(fatalStatus, "%sfatal: %s", r.where(), fmt.Sprintf(format, args...)))
}

func (r *interp) warn(format string, args ...any) {
	r.call.Warn("%swarning: %s", r.where(), fmt.Sprintf(format, args...))
}

// attempt turns a failure back into an error.
func attempt(run func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case failure:
			err = fault.err
		default:
			panic(fault)
		}
	}()
	run()
	return nil
}

// catch runs rules, and stops any jump out of a function that they call.
func (r *interp) catch(rules statement) (how flow) {
	frames, floor, scratch, arguments := r.stackMark, r.floor, len(r.scratch), len(r.arguments)
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case flow:
			r.unwind(frames)
			how, r.floor, r.scratch, r.arguments = fault, floor, r.scratch[:scratch], r.arguments[:arguments]
			r.endStatement()
		default:
			panic(fault)
		}
	}()
	return rules()
}

// code is a compiled program.
type code struct {
	begin, main, end, beginFile, endFile statement
}

func (r *interp) run() {
	r.phase = "BEGIN"
	how := r.catch(r.code.begin)
	if p := r.program; how != flowExit && len(p.Rules)+len(p.End)+len(p.BeginFile)+len(p.EndFile) > 0 {
		for r.phase = ""; how != flowExit; {
			if how = r.catch(r.readRecords); how == flowNextFile {
				r.skipFile = true
			}
		}
	}
	r.phase = "END"
	r.catch(r.code.end)
	r.finishRewriting()
}

func (r *interp) readRecords() flow {
	rules, cost := r.code.main, 40
	for _, rule := range r.program.Rules {
		cost += costOf(rule.Pattern) + costOf(rule.Action)
	}
	for {
		line, ok := r.nextRecord()
		if !ok {
			return flowExit
		}
		if r.work(cost); r.program.ReadsInput {
			r.setRecord(input(r.copyOf(line)))
		} else {
			r.viewRecord(line)
		}
		if how := rules(); how >= flowNextFile {
			return how
		}
	}
}

// costOf is the work of running n once. Of a large body, most is branches not taken.
func costOf(n *syntax.Node) int {
	if n == nil {
		return 0
	}
	return min(3*int(n.Size), 300+int(n.Size)/8)
}

func (r *interp) close() {
	r.closeMainInput()
	for _, group := range [][]*regex.Matcher{r.constants, r.dynamicMatchers()} {
		for _, matcher := range group {
			matcher.Close()
		}
	}
}
