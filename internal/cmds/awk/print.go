package awk

import (
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/awk/syntax"
)

func (c *compiler) print(n *syntax.Node) statement {
	r, values := c.interp, n.Args[1:]
	var compose func()
	switch {
	case n.Kind == syntax.Printf:
		compose = c.formatted(values)
	case len(values) == 0:
		compose = func() {
			r.add(r.line())
			r.add(r.ors)
		}
	default:
		parts := c.adders(values, &r.ofmt)
		compose = func() {
			r.addJoined(parts, &r.ofs)
			r.add(r.ors)
		}
	}
	if n.Args[0] == nil {
		return func() flow {
			mark := len(r.scratch)
			compose()
			r.write(r.stdout, "standard output", r.pop(mark))
			return flowNormal
		}
	}
	destination, kind := c.text(n.Args[0]), streamKindOf(n.Text, toFile, toCommand)
	return func() flow {
		name, mark := destination(), len(r.scratch)
		compose()
		s, _ := r.stream(streamKey{name, kind}, n.Text)
		if s.out == nil {
			r.fatal("print: attempt to write to closed write end of two-way pipe")
		}
		r.write(s.out, name, r.pop(mark))
		return flowNormal
	}
}

func (r *interp) write(out *command.Output, name, s string) {
	if _, err := out.WriteString(s); err != nil {
		r.noteWrite(out, name, err)
	}
}

func streamKindOf(operator string, file, process streamKind) streamKind {
	switch operator {
	case "|":
		return process
	case "|&":
		return coprocess
	}
	return file
}

func (c *compiler) getline(n *syntax.Node) func() float64 {
	r, store := c.interp, c.setRecord
	if n.Args[0] != nil {
		target := c.place(n.Args[0])
		store = func(v value) { target.assign(r, v) }
	}
	read := func() (string, float64) {
		if r.phase == "BEGINFILE" || r.phase == "ENDFILE" {
			r.fatal("non-redirected `getline' invalid inside `%s' rule", r.phase)
		}
		line, ok := r.nextRecord()
		return line, boolean(ok)
	}
	if n.Args[1] != nil {
		source, kind := c.text(n.Args[1]), streamKindOf(n.Text, fromFile, fromCommand)
		read = func() (string, float64) { return r.readFrom(streamKey{source(), kind}, n.Text) }
	}
	return func() float64 {
		line, result := read()
		if result > 0 {
			store(input(r.copyOf(line)))
		}
		return result
	}
}
