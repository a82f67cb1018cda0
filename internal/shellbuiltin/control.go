package shellbuiltin

import (
	"errors"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// smallStep is the cost of a builtin that runs another.
var smallStep ast.Cost

func succeed(*runner, []string) int { return 0 }

func fail(*runner, []string) int { return failure }

// count reads the one optional number of break, exit, return or shift.
func count(r *runner, args []string, fallback int64) (n int64, ok bool) {
	operands := skipDashes(args)
	if len(operands) == 0 {
		return fallback, true
	} else if n, ok = integer(operands[0]); !ok {
		complain(r, args[0], "%s: numeric argument required", operands[0])
	} else if len(operands) > 1 {
		complain(r, args[0], "too many arguments")
		r.Drastic++
		state.Fail("")
	}
	return n, ok
}

// fatalIfPosix ends a POSIX shell after an error in a special builtin.
func fatalIfPosix(r *runner, status int) int {
	if r.Flags&state.Posix != 0 && !r.Interactive() && !r.Shielded() {
		r.Exit(status)
	}
	return status
}

func leaveLoop(r *runner, args []string) int {
	if r.Loops() == 0 {
		if r.Flags&state.Posix == 0 {
			complain(r, args[0], "only meaningful in a `for', `while', or `until' loop")
		}
		return 0
	}
	n, ok := count(r, args, 1)
	if !ok {
		r.Exit(r.Status | 128)
	} else if n <= 0 {
		r.Break(r.Loops(), false)
		return complain(r, args[0], "%d: loop count out of range", n)
	}
	r.Break(int(min(n, int64(r.Loops()))), args[0] == "continue")
	return 0
}

func exitStatus(r *runner, args []string) int {
	n, ok := count(r, args, int64(r.StatusBeforeTrap()))
	if !ok {
		return misuse
	}
	return int(n & 0xff)
}

func exit(r *runner, args []string) int {
	r.Status = exitStatus(r, args)
	r.RunExitTrap()
	r.Exit(r.Status)
	return 0
}

func logout(r *runner, args []string) int {
	if r.Shopts&state.LoginShell == 0 {
		return complain(r, args[0], "not login shell: use `exit'")
	}
	return exit(r, args)
}

func leaveFunction(r *runner, args []string) int {
	status := exitStatus(r, args)
	if !r.Return() {
		complain(r, args[0], "can only `return' from a function or sourced script")
		return fatalIfPosix(r, misuse)
	}
	return status
}

func shift(r *runner, args []string) int {
	n, ok := count(r, args, 1)
	switch {
	case !ok:
		return failure
	case n < 0 || n > int64(len(r.Args)) && r.Shopts&state.ShiftVerbose != 0:
		return complain(r, args[0], "%d: shift count out of range", n)
	case n > int64(len(r.Args)):
		return failure
	}
	r.Args = r.Args[n:]
	return 0
}

func eval(r *runner, args []string) int {
	o, ok := parse(r, args, "")
	if !ok {
		return fatalIfPosix(r, misuse)
	}
	if len(o.operands) > 1 {
		r.Hold(state.Size(o.operands))
	}
	if !r.RunText(interp.Script{Text: strings.Join(o.operands, " "), Line: r.Line, Origin: "eval: "}) {
		return fatalIfPosix(r, r.Status)
	}
	return r.Status
}

func source(r *runner, args []string) int {
	o, ok := parse(r, args, "")
	if !ok {
		return fatalIfPosix(r, misuse)
	} else if len(o.operands) == 0 {
		complain(r, args[0], "filename argument required")
		return fatalIfPosix(r, usage(r, args[0]))
	}
	name := findSource(r, o.operands[0])
	text, err := r.ReadFile(name)
	switch {
	case errors.Is(err, vfs.EISDIR):
		return complain(r, args[0], "%s: is a directory", name)
	case err != nil:
		r.Warn("%s: %v", name, err)
		return fatalIfPosix(r, failure)
	case strings.HasPrefix(text, vfs.ProgramMagic) || strings.HasPrefix(text, "\x7fELF"):
		complain(r, args[0], "%s: cannot execute binary file", name)
		return 126
	}
	return r.Source(name, text, o.operands[1:])
}

func findSource(r *runner, name string) string {
	if strings.Contains(name, "/") || r.Shopts&state.SourcePath == 0 {
		return name
	}
	for candidate := range r.SearchPath(name, "") {
		if info, err := r.FS.Stat(candidate); err == nil && !info.Mode.IsDir() && r.FS.Access(candidate, vfs.CanRead) == nil {
			return candidate
		}
	}
	return name
}

func execute(r *runner, args []string) int {
	o, ok := parse(r, args, "cla:")
	if !ok {
		return fatalIfPosix(r, misuse)
	} else if len(o.operands) == 0 {
		return 0
	}
	words, status := append([]string(nil), o.operands...), 127
	var env []string
	if o.has('c') {
		env = []string{}
	}
	if o.has('a') {
		words[0] = o.value('a')
	}
	if o.has('l') {
		words[0] = "-" + words[0]
	}
	if file := r.LookPath(o.operands[0], ""); file == "" {
		complain(r, args[0], "%s: not found", o.operands[0])
	} else {
		err := r.Replace(file, words, env)
		r.Warn("%v", err)
		status = err.Status()
	}
	if r.Shopts&state.ExecFail == 0 && !r.Interactive() {
		r.Exit(status)
	}
	return status
}

func builtin(r *runner, args []string) int {
	o, ok := parse(r, args, "")
	if !ok || len(o.operands) == 0 {
		return misuse * interp.Status(ok)
	}
	b := r.FindBuiltin(o.operands[0])
	if b == nil {
		return complain(r, args[0], "%s: not a shell builtin", o.operands[0])
	}
	defer r.Leave(r.Enter(smallStep))
	return r.RunBuiltin(b, o.operands)
}

func runCommand(r *runner, args []string) int {
	o, ok := parse(r, args, "pvV")
	if !ok || len(o.operands) == 0 {
		return misuse * interp.Status(ok)
	}
	path := ""
	if o.has('p') {
		path = "/bin:/usr/bin"
	}
	if o.any("vV") {
		return describeCommands(r, &o, path)
	}
	b := r.FindBuiltin(o.operands[0])
	if b == nil {
		return r.RunProgram(o.operands, path)
	}
	defer r.Leave(r.Enter(smallStep))
	defer r.Shield(r.Shield(true))
	return r.RunBuiltin(b, o.operands)
}

func let(r *runner, args []string) int {
	expressions := skipDashes(args)
	if len(expressions) == 0 {
		return complain(r, args[0], "expression expected")
	}
	var n int64
	ok := r.Try("let: ", func() {
		for _, expression := range expressions {
			n = r.Evaluate(expression)
		}
	})
	return interp.Status(ok && n != 0)
}

func caller(r *runner, args []string) int {
	o, ok := parse(r, args, "")
	stack := r.Stack()
	switch {
	case !ok:
		return misuse
	case len(stack) == 0:
		return failure
	case len(o.operands) == 0 && len(stack) == 1:
		return say(r, args[0], strconv.Itoa(stack[0].Line), " NULL\n")
	case len(o.operands) == 0:
		return say(r, args[0], strconv.Itoa(stack[0].Line), " ", stack[1].Source, "\n")
	}
	n, ok := integer(o.operands[0])
	if !ok {
		complain(r, args[0], "%s: invalid number", o.operands[0])
		return usage(r, args[0])
	} else if n < 0 || n >= int64(len(stack))-1 {
		return failure
	}
	return say(r, args[0], strconv.Itoa(stack[n].Line), " ", stack[n+1].Name, " ", stack[n+1].Source, "\n")
}
