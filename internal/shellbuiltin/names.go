package shellbuiltin

import (
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/interp"
	syntax "github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
)

func alias(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "p")
	if !ok {
		return misuse
	}
	out, operands := newOutput(r, args[0]), o.operands
	if len(operands) == 0 || o.has('p') {
		operands = append(r.Aliases.Keys(), operands...)
	}
	for _, operand := range operands {
		name, value, defines := strings.Cut(operand, "=")
		if defines && name != "" {
			if strings.ContainsAny(name, " \t\n/$`'\"\\;&|()<>") {
				status = complain(r, args[0], "`%s': invalid alias name", name)
			} else {
				r.Aliases.Set(&r.State, name, value)
			}
		} else if value, ok := r.Aliases.Get(operand); !ok {
			out.flush()
			status = complain(r, args[0], "%s: not found", operand)
		} else {
			printAlias(r, &out, name, value, r.Flags&state.Posix == 0 || o.has('p'))
		}
	}
	return out.close(status)
}

func printAlias(r *runner, out *output, name, value string, asCommand bool) {
	if asCommand && strings.HasPrefix(name, "-") {
		out.print("alias -- ")
	} else if asCommand {
		out.print("alias ")
	}
	out.print(name, "=", r.Quote(value, shellquote.Single), "\n")
}

func unalias(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "a")
	switch {
	case !ok:
		return misuse
	case o.has('a'):
		r.Aliases.Clear(&r.State)
		return 0
	case len(o.operands) == 0:
		return usage(r, args[0])
	}
	for _, name := range o.operands {
		if !r.Aliases.Delete(&r.State, name) {
			status = complain(r, args[0], "%s: not found", name)
		}
	}
	return status
}

// meaning is one thing that a name stands for.
type meaning struct {
	kind   string // as type -t prints it
	detail string // an alias's text, or a file's path
	hashed bool
}

// meanings lists what a name stands for, best first. Of the letters, a asks for
// all, f skips functions and P skips all but files.
func meanings(r *runner, name, path string, o letters) (found []meaning) {
	if text, ok := r.Aliases.Get(name); ok && r.Shopts&state.ExpandAliases != 0 {
		found = append(found, meaning{kind: "alias", detail: text})
	}
	if syntax.IsKeyword(name) {
		found = append(found, meaning{kind: "keyword"})
	}
	if r.FindFunction(name) != nil && !o.has('f') {
		found = append(found, meaning{kind: "function"})
	}
	if r.FindBuiltin(name) != nil {
		found = append(found, meaning{kind: "builtin"})
	}
	if o.has('P') {
		found = nil
	}
	file, hashed := r.Hashed.Get(name)
	switch {
	case len(found) > 0 && !o.has('a'):
		return found[:1]
	case strings.Contains(name, "/"):
		if r.Executable(name) {
			found = append(found, meaning{kind: "file", detail: name})
		}
	case o.has('a'):
		for file := range r.SearchPath(name, path) {
			if r.Executable(file) {
				found = append(found, meaning{kind: "file", detail: file})
			}
		}
	default:
		if !hashed {
			file = r.LookPath(name, path)
		}
		if file != "" {
			found = append(found, meaning{"file", file, hashed})
		}
	}
	return found
}

func (m meaning) explain(r *runner, out *output, name string) {
	out.print(name, " is ")
	switch {
	case m.kind == "alias":
		out.print("aliased to `", m.detail, "'")
	case m.kind == "function":
		out.print("a function\n", ast.FormatFunction(name, r.FindFunction(name).Body))
	case m.kind == "builtin" && r.Flags&state.Posix != 0 && r.FindBuiltin(name).Special:
		out.print("a special shell builtin")
	case m.kind != "file":
		out.print("a shell ", m.kind)
	case m.hashed:
		out.print("hashed (", m.detail, ")")
	default:
		out.print(m.detail)
	}
	out.print("\n")
}

func describe(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "afptP")
	if !ok {
		return misuse
	}
	out := newOutput(r, args[0])
	for _, name := range o.operands {
		found := meanings(r, name, "", o.letters)
		if status |= interp.Status(len(found) > 0); len(found) == 0 && !o.any("tpP") {
			out.flush()
			complain(r, args[0], "%s: not found", name)
		}
		for _, m := range found {
			switch {
			case o.has('t'):
				out.print(m.kind, "\n")
			case !o.any("pP"):
				m.explain(r, &out, name)
			case m.kind == "file":
				out.print(m.detail, "\n")
			}
		}
	}
	return out.close(status)
}

// describeCommands is command -v and command -V.
func describeCommands(r *runner, o *options, path string) int {
	out, status := newOutput(r, "command"), failure
	for _, name := range o.operands {
		found := meanings(r, name, path, 0)
		if len(found) == 0 {
			if out.flush(); o.has('V') {
				complain(r, "command", "%s: not found", name)
			}
			continue
		}
		switch status = 0; {
		case o.has('V'):
			found[0].explain(r, &out, name)
		case found[0].kind == "alias":
			printAlias(r, &out, name, found[0].detail, true)
		case found[0].kind == "file":
			out.print(found[0].detail, "\n")
		default:
			out.print(name, "\n")
		}
	}
	return out.close(status)
}

func hash(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "dlrtp:")
	switch {
	case !ok:
		return misuse
	case r.Flags&state.HashAll == 0:
		return complain(r, args[0], "hashing disabled")
	case len(o.operands) == 0 && o.any("dt"):
		return complain(r, args[0], "option requires an argument")
	case o.has('r'):
		r.Hashed.Clear(&r.State)
	case len(o.operands) == 0:
		return listHashed(r, o.has('l'))
	}
	out := newOutput(r, args[0])
	for _, name := range o.operands {
		switch file, known := r.Hashed.Get(name); {
		case o.any("dt") && !known:
			status = complain(r, args[0], "%s: not found", name)
		case o.has('t') && o.has('l'):
			out.print("builtin hash -p ", file, " ", name, "\n")
		case o.has('t') && len(o.operands) > 1:
			out.print(name, "\t", file, "\n")
		case o.has('t'):
			out.print(file, "\n")
		case o.has('d'):
			r.Hashed.Delete(&r.State, name)
		case o.has('p'):
			r.Remember(name, o.value('p'), 0)
		case strings.Contains(name, "/") || r.FindFunction(name) != nil || r.FindBuiltin(name) != nil:
		case r.Executable(r.LookPath(name, "")):
			r.Remember(name, r.LookPath(name, ""), 0)
		default:
			status = complain(r, args[0], "%s: not found", name)
		}
	}
	return out.close(status)
}

func listHashed(r *runner, asCommands bool) int {
	out := newOutput(r, "hash")
	if r.Hashed.Len() == 0 && !asCommands && r.Flags&state.Posix == 0 {
		out.print("hash: hash table empty\n")
	} else if r.Hashed.Len() > 0 && !asCommands {
		out.print("hits\tcommand\n")
	}
	for _, name := range r.Hashed.Keys() {
		if file, _ := r.Hashed.Get(name); asCommands {
			out.print("builtin hash -p ", file, " ", name, "\n")
		} else {
			out.printf("%4d\t%s\n", r.Hits(name), file)
		}
	}
	return out.close(0)
}

func enable(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "adnpsf:")
	if !ok {
		return misuse
	} else if o.any("df") {
		return r.Unsupported(args[0], "loading builtins")
	}
	for _, name := range o.operands {
		if Lookup(name) == nil {
			status = complain(r, args[0], "%s: not a shell builtin", name)
		} else {
			r.Enable(name, !o.has('n'))
		}
	}
	if len(o.operands) > 0 {
		return status
	}
	out := newOutput(r, args[0])
	for _, name := range Names() {
		switch _, off := r.Disabled.Get(name); {
		case o.has('s') && !Lookup(name).Special || !o.has('a') && off != o.has('n'):
		case off:
			out.print("enable -n ", name, "\n")
		default:
			out.print("enable ", name, "\n")
		}
	}
	return out.close(0)
}

func help(r *runner, args []string) int {
	o, ok := parse(r, args, "dms")
	if !ok {
		return misuse
	}
	out, found, patterns := newOutput(r, args[0]), false, o.operands
	if len(patterns) == 0 {
		out.print("whelk, with the language of GNU bash ", state.Version, "\nThese commands are built in. Type `help name' for one of them.\n\n")
		patterns, o.letters = []string{"*"}, bit('s')
	}
	for _, text := range patterns {
		pattern := r.Pattern(text, 0)
		if Lookup(text) == nil {
			pattern = r.Pattern(text+"*", 0)
		}
		for _, e := range entries() {
			matches, err := pattern.Match(&r.Meter, e.name)
			if state.Check(err); matches {
				found = true
				e.describe(&out, o.letters)
			}
		}
	}
	if !found {
		return out.close(complain(r, args[0], "no help topics match `%s'.", patterns[len(patterns)-1]))
	}
	return out.close(0)
}

func (e entry) describe(out *output, o letters) {
	switch synopsis := strings.TrimSpace(e.name + " " + e.synopsis); {
	case o.has('d'):
		out.print(e.name, " - ", e.purpose, "\n")
	case o.has('m'):
		out.print("NAME\n    ", e.name, " - ", e.purpose, "\n\nSYNOPSIS\n    ", synopsis, "\n")
	case o.has('s'):
		out.print(e.name, ": ", synopsis, "\n")
	default:
		out.print(e.name, ": ", synopsis, "\n    ", e.purpose, "\n")
	}
}
