// Package yq is the yq command, as of Mike Farah's version 4, on jq's evaluator.
//
// A document becomes a jq value whose containers remember their YAML nodes.
// Output is built from the value, and takes comments, styles and anchors from those nodes.
package yq

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/jq/eval"
	"github.com/whelk-sh/whelk/internal/cmds/jq/syntax"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/inplace"
)

// Commands returns yq.
func Commands() command.List { return command.List{{Name: "yq", Run: yq}} }

type run struct {
	*eval.Machine
	options
	traits
	store

	out       *command.Output
	current   *document
	documents []*document // all of them, for eval-all
	previous  *position   // of the last output
	matched   bool        // some output was neither null nor false
}

func yq(_ context.Context, c *command.Call) error {
	r := &run{Machine: eval.New(c), out: c.Stdout}
	err := r.main()
	if thrown, ok := errors.AsType[*eval.Error](err); ok {
		message := "error"
		if thrown.Value.Kind() == value.KindString {
			message = thrown.Value.Text()
		}
		c.Stderr.Print("Error: ", message, "\n")
		return command.Exit(1)
	}
	return err
}

func (r *run) main() (err error) {
	defer value.Recover(&err)
	if err := r.parseOptions(); err != nil {
		return err
	}
	r.YQ, r.Library, r.Natives = true, library, r.natives()
	r.Input = func() (value.Value, error) { return value.Null(), io.EOF }
	r.Position = func() (value.Value, int) { return value.Null(), 0 }
	err = r.Compile(&syntax.Source{Name: "<expression>", Text: r.expression}, r.prepare)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return r.Errorf("%v", bad)
	} else if err != nil {
		return err
	} else if r.inPlace {
		return r.rewrite(r.files[0])
	}
	return r.process()
}

// fileError is err in yq's words, unless it must end the command.
func (r *run) fileError(action, name string, err error) error {
	if err == nil || command.Stops(err) {
		return err
	}
	return r.Errorf("%s %s: %s", action, name, strings.ToLower(err.Error()))
}

func (r *run) rewrite(name string) error {
	target, err := r.Call.FS.Realpath(name)
	if err != nil {
		return r.fileError("stat", name, err)
	}
	info, err := r.Call.FS.Stat(target)
	if err != nil {
		return r.fileError("stat", name, err)
	} else if !info.Mode.IsRegular() {
		return r.Errorf("cannot edit %s: not a regular file", name)
	}
	file, err := inplace.Begin(r.Call, target, info)
	if err != nil {
		return r.fileError("write", name, err)
	}
	r.out = file.Output
	if err = r.process(); err == nil && r.output == "yaml" {
		err = r.verify(file)
	}
	if err != nil {
		file.Abandon()
		return r.fileError("write", name, err)
	}
	return r.fileError("write", name, file.Commit(""))
}

// verify reads back what was written, as the library can misplace comments.
func (r *run) verify(file *inplace.File) (err error) {
	defer value.Recover(&err)
	value.Check(file.Flush())
	r.forget()
	mark := r.Mark()
	drop := func(*document) error {
		r.forget()
		r.Rewind(mark)
		return nil
	}
	if r.frontMatter != "" {
		_, err = r.readFrontMatter(file.Temporary, drop)
	} else {
		err = r.read(file.Temporary, 0, "yaml", drop)
	}
	if _, bad := errors.AsType[*eval.Error](err); bad {
		return r.Errorf("the result is not valid YAML, so %s is unchanged", r.files[0])
	}
	return err
}

func (r *run) process() (err error) {
	defer value.Recover(&err)
	all, mark := r.NewArray(0), r.Mark()
	r.current = &document{}
	each := func(d *document) error {
		if r.current = d; r.together {
			r.Append(all, d.value)
			r.hold(nodeBytes)
			r.documents = append(r.documents, d)
			return nil
		}
		err := r.Trace(d.value, r.print)
		r.forget()
		r.Rewind(mark)
		r.Settle()
		return err
	}
	documents, rest := 0, ""
	counted := func(d *document) error {
		documents++
		return each(d)
	}
	for i := 0; err == nil && !r.nullInput && i < len(gnu.OrStdin(r.files)); i++ {
		if name := gnu.OrStdin(r.files)[i]; r.frontMatter != "" {
			rest, err = r.readFrontMatter(name, counted)
		} else {
			err = r.read(name, i, r.input, counted)
		}
	}
	if err == nil && documents == 0 {
		err = each(&document{})
	}
	if err == nil && r.together {
		err = r.Trace(all.Value(), r.print)
	}
	if err == nil && r.frontMatter == "process" {
		r.out.Print(rest)
	}
	if err == nil && r.exitCode && !r.matched {
		return r.Errorf("no matches found")
	}
	return err
}
