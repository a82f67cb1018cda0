package interp

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/parse"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// startShell gives r the State of a shell that has just started.
func (r *Runner) startShell(env []string, parent int) {
	s := r.Session
	r.Init(r.ctx, s.Budget, &s.names, r)
	r.Zero, r.PID, r.ShellPID, r.LastArg = "bash", r.process.pid, r.process.pid, "bash"
	user := r.FS.User()
	uid := strconv.Itoa(int(user.UID))
	r.Seed(state.UID, uid, state.ReadOnly|state.Integer)
	r.Seed(state.EUID, uid, state.ReadOnly|state.Integer)
	r.Seed(state.PPID, strconv.Itoa(parent), state.ReadOnly|state.Integer)
	r.Seed(state.Groups, strconv.Itoa(int(user.GID)), state.Indexed)
	r.Seed(state.Hostname, r.FS.Hostname(), 0)
	for _, pair := range env {
		r.importVariable(pair)
	}
	r.Dir, _ = r.FS.Getwd()
	if logical, _ := r.Text(state.PWD); logical != r.Dir && strings.HasPrefix(logical, "/") {
		if physical, err := r.FS.Realpath(logical); err == nil && physical == r.Dir {
			r.Dir = logical
		}
	}
	r.Seed(state.PWD, r.Dir, state.Exported)
	level, _ := r.Number(state.ShellLevel)
	r.Seed(state.ShellLevel, strconv.FormatInt(level+1, 10), state.Exported)
	r.refreshCare()
}

func (r *Runner) importVariable(pair string) {
	r.Work(100 + len(pair))
	name, text, _ := strings.Cut(pair, "=")
	if function, ok := strings.CutPrefix(name, state.FunctionPrefix); ok && strings.HasSuffix(name, state.FunctionSuffix) {
		r.defineFromText(strings.TrimSuffix(function, state.FunctionSuffix)+" "+text, "environment", state.Exported)
	} else if name == "_" {
		r.LastArg = text
	} else if name != "IFS" && name != "OPTIND" && name != "" {
		r.Seed(r.Intern(name), text, state.Exported)
	}
}

// defineFromText defines the function that text is the definition of. It runs
// nothing, and reports false if text is anything else.
func (r *Runner) defineFromText(text, source string, attr state.Attr) bool {
	parser := parse.New(&r.Meter, text, 0, nil)
	chunk, err := parser.Next(parse.Options{Extglob: true})
	if _, malformed := errors.AsType[*parse.Error](err); !malformed {
		state.Check(err)
	}
	if len(chunk.List) != 1 || strings.TrimSpace(text[len(chunk.Text):]) != "" {
		return false
	}
	c, ok := chunk.List[0].Command.(*ast.Function)
	if ok {
		defer r.Leave(r.Enter(chunk.Cost))
		r.Define(state.Function{Name: c.Name.Text, Body: c.Body, Code: r.compileStmt(c.Body), Cost: c.Cost, Source: source, Attr: attr})
	}
	return ok
}

func (r *Runner) importTemporary(env []string) {
	for _, pair := range env {
		name, text, _ := strings.Cut(pair, "=")
		state.Must(r.SetTemporary(r.Intern(name), text, false))
	}
}

func (r *Runner) becomeInteractive() {
	r.Invocation = "i" + r.Invocation
	r.Shopts |= state.ExpandAliases
	r.Flags |= state.History | state.Emacs
	for name, prompt := range map[string]string{"PS1": `\s-\v\$ `, "PS2": "> "} {
		if _, set := r.Get(name); !set {
			r.Seed(r.Intern(name), prompt, 0)
		}
	}
}

// runShell is the programs bash and sh.
func (r *Runner) runShell(name string, args []string) int {
	env := (*shellView)(r).Environ()
	ctx, kill := context.WithCancelCause(r.ctx)
	defer kill(nil)
	child := r.child(ctx, false)
	child.Meter.Init(ctx, r.Session.Budget)
	child.inheritDescriptors(r, false)
	child.process.cancel = kill
	parent := r.PID
	if p := r.replaced(); p != nil {
		child.process.pid, parent = p.pid, p.parent
		p.successor.Store(&child.process)
		defer p.successor.Store(nil)
	} else {
		child.process.parent, child.process.started = parent, r.Now()
		r.Session.register(&child.process)
		defer r.Session.unregister(&child.process)
	}
	return r.await(child, func(c *Runner) {
		c.startShell(env, parent)
		for signal := command.Signal(1); signal <= command.MaxSignal; signal++ {
			if c.process.ignored.Load()&signalBit(signal) != 0 {
				c.Traps.Set(&c.State, signal.Name(), "")
			}
		}
		c.Zero = args[0]
		if _, strict := c.Text(state.PosixlyCorrect); strict || name == "sh" {
			c.SetFlag(state.Posix, true)
		}
		c.runInvocation(args[1:])
	})
}

// replaced returns the process that a program started now would take over in
// bash: a job that is this one command, or a shell that is running exec.
func (r *Runner) replaced() *process {
	for r.bare && r.parent.wrapping {
		r = r.parent
	}
	if r.replacing || r.process.stmt != nil && r.process.stmt == r.current {
		return &r.process
	}
	return nil
}

func (r *Runner) runInvocation(args []string) {
	letters, operands, ok := r.applyInvocation(args)
	if !ok {
		r.Exit(2)
	}
	var script Script
	switch {
	case strings.Contains(letters, "c") && len(operands) == 0:
		r.warnStarting("-c: option requires an argument")
		r.Exit(2)
	case strings.Contains(letters, "c"):
		if script.Text, operands = operands[0], operands[1:]; len(operands) > 0 {
			r.Zero, operands = operands[0], operands[1:]
		}
		r.Invocation = "c"
	case len(operands) == 0 || strings.Contains(letters, "s"):
		script.FromStdin, r.Invocation = true, "s"
	default:
		script, operands = r.loadScript(operands[0]), operands[1:]
	}
	if r.SetArgs(operands); strings.Contains(letters, "i") {
		r.becomeInteractive()
	}
	r.sourceStartup()
	r.runMain(script)
}

func (r *Runner) loadScript(name string) Script {
	text, err := r.ReadFile(name)
	if file := r.LookPath(name, ""); err == error(vfs.ENOENT) && file != "" { //nolint:errorlint // errnos are never wrapped
		text, err = r.ReadFile(file)
	}
	if err != nil {
		r.warnStarting(name + ": " + err.Error())
		r.Exit((&command.StartError{Err: err}).Status())
	} else if isBinary(text) {
		r.warnStarting(name + ": cannot execute binary file")
		r.Exit(126)
	}
	return Script{Text: text, File: name}
}

// sourceStartup reads the files that bash reads first, where they exist.
func (r *Runner) sourceStartup() {
	var names []string
	if r.Shopts&state.LoginShell != 0 && !r.noProfile {
		home := r.Tilde("~")
		names = []string{home + "/.bash_profile", home + "/.bash_login", home + "/.profile"}
	} else if r.Interactive() && r.rcFile != "-" {
		names = []string{r.rcFile, r.Tilde("~") + "/.bashrc"}
	} else if name, set := r.Get("BASH_ENV"); set && r.Flags&state.Posix == 0 {
		names = []string{r.Document(name)}
	}
	for _, name := range names {
		if text, err := r.ReadFile(name); err == nil {
			r.Source(name, text, nil)
			return
		}
	}
}

func (r *Runner) warnStarting(message string) { _ = r.Print(2, []byte(r.Zero+": "+message+"\n")) }

// applyInvocation acts on the options of bash's command line. It returns the
// letters that say where commands come from, and the operands.
func (r *Runner) applyInvocation(args []string) (letters string, operands []string, ok bool) {
	for len(args) > 0 && args[0] != "" && (args[0][0] == '-' || args[0][0] == '+') {
		arg := args[0]
		if args = args[1:]; arg == "-" || arg == "--" {
			break
		} else if strings.HasPrefix(arg, "--") {
			if args, ok = r.applyLongOption(arg, args); !ok {
				return "", nil, false
			}
			continue
		}
		for _, letter := range []byte(arg[1:]) {
			switch on, flag := arg[0] == '-', state.FlagOf(letter); {
			case flag != 0:
				r.SetFlag(flag, on)
			case letter == 'c' || letter == 's' || letter == 'i':
				letters += string(letter)
			case letter == 'l':
				r.Shopts |= state.LoginShell
			case (letter == 'o' || letter == 'O') && len(args) > 0:
				if !r.SetOption(args[0], letter == 'o', on) {
					r.warnStarting(args[0] + ": invalid option name")
					return "", nil, false
				}
				args = args[1:]
			case letter == 'r' || letter == 'D':
				r.Unsupported("bash", "-"+string(letter))
				return "", nil, false
			default:
				r.warnStarting(arg[:1] + string(letter) + ": invalid option")
				return "", nil, false
			}
		}
	}
	return letters, args, true
}

func (r *Runner) applyLongOption(option string, args []string) (rest []string, ok bool) {
	switch option {
	case "--login":
		r.Shopts |= state.LoginShell
	case "--posix", "--verbose":
		r.SetOption(option[2:], true, true)
	case "--noprofile":
		r.noProfile = true
	case "--norc":
		r.rcFile = "-"
	case "--noediting": // there is no line editing to turn off
	case "--rcfile", "--init-file":
		if len(args) == 0 {
			r.warnStarting(option[2:] + ": option requires an argument")
			return nil, false
		}
		r.rcFile, args = args[0], args[1:]
	case "--version":
		_ = r.Print(1, []byte("GNU bash, version "+state.Version+" ("+state.Machine+")\nThis is whelk, which implements that release's language.\n"))
		r.Exit(0)
	case "--help":
		_ = r.Print(1, []byte("Usage:\tbash [option]... [-c command | -s | script-file] [argument]...\nThe options are those of set, -O shopt_option, -i, -l and --posix.\n"))
		r.Exit(0)
	default:
		r.warnStarting(option + ": invalid option")
		return nil, false
	}
	return args, true
}

// SetOption sets an option of shopt, or with flag, of set -o. It reports whether there is one.
func (r *Runner) SetOption(name string, flag, on bool) bool {
	if flag {
		i := slices.Index(state.FlagNames[:], name)
		if i >= 0 {
			r.SetFlag(1<<i, on)
		}
		return i >= 0
	}
	i := slices.Index(state.ShoptNames[:], name)
	if i < 0 || 1<<i&(state.LoginShell|state.RestrictedShell) != 0 {
		return i >= 0
	} else if r.Shopts &^= 1 << i; on {
		r.Shopts |= 1 << i
	}
	if on && state.Shopts(1<<i) == state.ExtDebug {
		r.Flags |= state.FuncTrace | state.ErrTrace
	}
	return true
}
