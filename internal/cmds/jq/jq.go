// Package jq is the jq command, as of jq 1.8.
package jq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/jq/eval"
	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const (
	statusFalse    = 1
	statusUsage    = 2
	statusCompile  = 3
	statusNoOutput = 4
	statusError    = 5
)

// Commands returns jq.
func Commands() command.List { return command.List{{Name: "jq", Run: jq}} }

type run struct {
	*eval.Machine
	options
	encoder        json.Encoder
	wrote, wasTrue bool // of the last output
}

func jq(_ context.Context, c *command.Call) (err error) {
	defer value.Recover(&err)
	r := &run{Machine: eval.New(c)}
	if err := r.parseOptions(c.Args); err != nil {
		return err
	}
	if err := r.compile(); err != nil {
		return err
	}
	if r.color && !r.monochrome {
		r.style.Colors = r.palette()
	}
	r.encoder = json.Encoder{Style: r.style, Heap: &r.Heap, Out: c.Stdout}
	in := newInputs(r)
	r.Input, r.Position = in.next, in.position
	status := r.process(in)
	switch {
	case in.failed:
		status = statusUsage
	case status >= 0:
	case !r.exitCode || r.wasTrue:
		status = 0
	case r.wrote:
		status = statusFalse
	default:
		status = statusNoOutput
	}
	return command.Exit(status)
}

func (r *run) compile() error {
	source := &syntax.Source{Name: "<top-level>", Text: r.filter}
	r.Origin, _ = r.Call.FS.Getwd()
	switch {
	case r.fromFile && !r.hasFilter:
		r.Call.Stderr.Print(usage)
		return command.Exit(statusUsage)
	case r.fromFile:
		text, err := r.ReadFile(r.filter)
		if err != nil {
			return r.Call.Fatal(statusUsage, "Could not open %s: %v", r.filter, err)
		}
		source.Text = strings.TrimPrefix(gnu.View(text), "\ufeff")
		r.Origin, _ = r.Call.FS.Realpath(path.Dir(r.filter))
	case !r.hasFilter:
		source.Text = "."
	}
	if r.SearchPath == nil {
		r.SearchPath = []string{"~/.jq", "$ORIGIN/../lib/jq", "$ORIGIN/../lib"}
	}
	r.Globals["ARGS"] = r.Record(value.Entry{Key: "positional", Value: r.positional.Value()}, value.Entry{Key: "named", Value: r.named.Value()})
	err := r.Compile(source, func(*syntax.Program) {})
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return r.Call.Fatal(statusCompile, "error: %v\njq: 1 compile error", bad)
	}
	return err
}

// process runs the filter on each input. The status is negative if the last run ended well.
func (r *run) process(in *inputs) (status int) {
	emit := r.write
	if r.nullInput {
		status, _ = r.report(r.Run(value.Null(), emit))
		return status
	}
	status = -1
	for mark, halted := r.Mark(), false; !halted; r.Settle() {
		v, err := in.next()
		switch {
		case err == nil:
			status, halted = r.report(r.Run(v, emit))
		case errors.Is(err, io.EOF):
			return status
		case r.seq:
			r.Call.Warn("ignoring parse error: %v", err)
		default:
			r.Call.Warn("parse error: %v", err)
			return statusError
		}
		r.Rewind(mark)
	}
	return status
}

func (r *run) report(err error) (status int, halted bool) {
	if err == nil {
		return -1, false
	}
	if halt, ok := errors.AsType[*eval.Halt](err); ok {
		if v := halt.Message; v.Kind() == value.KindString {
			r.Call.Stderr.Print(v.Text())
		} else if !v.IsNull() {
			r.Call.Stderr.Print(r.JSON(v).Text(), "\n")
		}
		return halt.Status, true
	}
	thrown, ok := errors.AsType[*eval.Error](err)
	if !ok {
		value.Check(err)
	}
	where := "<unknown>"
	if name, line := r.Position(); !name.IsNull() {
		where = fmt.Sprintf("%s:%d", name.Text(), line)
	}
	if v := thrown.Value; v.Kind() == value.KindString {
		r.Call.Stderr.Print("jq: error (at ", where, "): ", v.Text(), "\n")
	} else {
		r.Call.Stderr.Print("jq: error (at ", where, ") (not a string): ", r.JSON(v).Text(), "\n")
	}
	return statusError, false
}

func (r *run) write(v value.Value) error {
	out := r.Call.Stdout
	switch plain := r.raw && v.Kind() == value.KindString; {
	case plain && r.style.ASCII:
		(&json.Encoder{Style: json.Style{ASCII: true}, Heap: &r.Heap, Out: out}).Encode(v)
	case plain && r.terminator == "\x00" && strings.Contains(v.Text(), "\x00"):
		return r.Errorf("Cannot dump a string containing NUL with --raw-output0 option")
	case plain:
		out.Print(v.Text())
	default:
		if r.seq {
			out.Print("\x1e")
		}
		r.encoder.Encode(v)
	}
	r.wrote, r.wasTrue = true, v.Truthy()
	if out.Print(r.terminator); r.unbuffered {
		_ = out.Flush()
	}
	value.Check(out.Err())
	return nil
}
