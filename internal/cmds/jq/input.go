package jq

import (
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// inputs reads the files as one text, as jq does.
type inputs struct {
	*run
	decoder   *json.Decoder
	waiting   []string
	current   *command.Input
	name      value.Value
	firstLine int
	failed    bool
	slurped   bool
}

func newInputs(r *run) *inputs {
	in := &inputs{run: r, waiting: gnu.OrStdin(r.files)}
	in.decoder = json.NewDecoder(&r.Heap, in)
	in.decoder.Stream, in.decoder.Seq = r.stream, r.seq
	return in
}

func (in *inputs) Read(p []byte) (int, error) {
	for in.current != nil || len(in.waiting) > 0 {
		if in.current == nil {
			if err := in.open(); err != nil {
				return 0, err
			}
			continue
		}
		n, err := in.current.Read(p)
		switch {
		case n > 0 || err == nil:
			return n, nil
		case errors.Is(err, io.EOF):
		case command.Stops(err):
			return 0, err
		default:
			in.Call.Warn("error: %v", err)
			in.failed = true
		}
		_ = in.current.Close()
		in.current = nil
	}
	return 0, io.EOF
}

func (in *inputs) open() error {
	name := in.waiting[0]
	in.waiting = in.waiting[1:]
	file, err := in.Call.Open(name)
	if command.Stops(err) {
		return err
	} else if err != nil {
		in.Call.Warn("error: Could not open file %s: %v", name, err)
		in.failed = true
		return nil
	} else if name == "-" {
		name = "<stdin>"
	}
	in.current, in.name, in.firstLine = file, in.Clean(name), in.decoder.Lines()
	return nil
}

func (in *inputs) position() (value.Value, int) { return in.name, in.decoder.Lines() - in.firstLine }

// next returns an input, io.EOF or a parse error.
func (in *inputs) next() (value.Value, error) {
	if !in.slurp {
		return in.one()
	} else if in.slurped {
		return value.Null(), io.EOF
	}
	if in.rawInput {
		var text []byte
		hoard := in.Begin()
		for line := in.decoder.Line(); line != ""; line = in.decoder.Line() {
			text = in.Add(text, line)
		}
		in.End(&hoard, value.String(gnu.View(text)))
		in.slurped = true
		return in.Clean(gnu.View(text)), nil
	}
	hoard, all := in.Begin(), in.NewArray(0)
	for mark := in.Mark(); ; in.Rewind(mark) {
		v, err := in.one()
		if err != nil && !errors.Is(err, io.EOF) && in.seq {
			in.Call.Warn("ignoring parse error: %v", err)
			continue
		} else if err == nil {
			in.Append(all, v)
			in.Keep(&hoard, all.Value())
			continue
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
		in.slurped = true
		in.End(&hoard, all.Value())
		return all.Value(), err
	}
}

func (in *inputs) one() (value.Value, error) {
	if in.rawInput {
		line := in.decoder.Line()
		if line == "" {
			return value.Null(), io.EOF
		}
		return in.Clean(strings.TrimSuffix(line, "\n")), nil
	}
	v, err := in.decoder.Next()
	if err != nil && in.streamErrors {
		if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
			return in.List(value.String(bad.Message), bad.Path), nil
		}
	}
	return v, err
}
