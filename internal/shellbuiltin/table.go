// Package shellbuiltin has the commands that run inside the shell.
package shellbuiltin

import (
	"sync"

	"github.com/whelk-sh/whelk/internal/interp"
)

type runner = interp.Runner

const (
	special = 1 << iota
	program
)

type entry struct {
	name     string
	run      func(*runner, []string) int
	kind     int
	synopsis string
	purpose  string
}

const (
	declareOptions    = "[-aAfFgiIlnrtux] [name[=value] ...] or "
	mapfileOptions    = "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]"
	completionOptions = "[-o option] [-A action] [-G globpat] [-W wordlist] [-F function] [-C command] [-X filterpat] [-P prefix] [-S suffix]"
)

// entries is in order of name. The synopses are bash's, since usage errors show them.
func entries() []entry {
	return []entry{
		{".", source, special, "filename [arguments]", "Run a file's commands in this shell."},
		{":", succeed, special, "", "Do nothing."},
		{"[", test, program, "arg... ]", "Test a condition."},
		{"alias", alias, 0, "[-p] [name[=value] ... ]", "Define or show aliases."},
		{"bg", noJobControl, 0, "[job_spec ...]", "Resume a job; there is no job control, so it fails."},
		{"bind", bind, 0, "[option ...]", "Set key bindings; there are none to set."},
		{"break", leaveLoop, special, "[n]", "Leave n loops."},
		{"builtin", builtin, 0, "[shell-builtin [arg ...]]", "Run a builtin, even if a function has its name."},
		{"caller", caller, 0, "[expr]", "Show where this function was called from."},
		{"cd", cd, 0, "[-L|[-P [-e]] [-@]] [dir]", "Change the working directory."},
		{"command", runCommand, 0, "[-pVv] command [arg ...]", "Run or describe a command, skipping functions."},
		{"compgen", compgen, 0, "[-abcdefgjksuv] " + completionOptions + " [word]", "List the completions of a word."},
		{"complete", complete, 0, "[-abcdefgjksuv] [-pr] [-DEI] " + completionOptions + " [name ...]", "Record how a command's arguments are completed."},
		{"compopt", compopt, 0, "[-o|+o option] [-DEI] [name ...]", "Change the options of a completion."},
		{"continue", leaveLoop, special, "[n]", "Start the next turn of the nth loop."},
		{"declare", declare, 0, declareOptions + "declare -p [-aAfFilnrtux] [name ...]", "Set or show variables and their attributes."},
		{"dirs", dirs, 0, "[-clpv] [+N] [-N]", "Show the directory stack."},
		{"disown", disown, 0, "[-h] [-ar] [jobspec ... | pid ...]", "Take jobs off the table."},
		{"echo", echo, program, "[-neE] [arg ...]", "Print the arguments."},
		{"enable", enable, 0, "[-a] [-dnps] [-f filename] [name ...]", "Turn builtins on or off."},
		{"eval", eval, special, "[arg ...]", "Run the arguments as shell code."},
		{"exec", execute, special, "[-cl] [-a name] [command [argument ...]] [redirection ...]", "Replace the shell with a program, or keep redirections."},
		{"exit", exit, special, "[n]", "End the shell with status n."},
		{"export", export, special, "[-fn] [name[=value] ...] or export -p", "Pass variables or functions on to programs."},
		{"false", fail, program, "", "Fail."},
		{"fc", fc, 0, "[-e ename] [-lnr] [first] [last] or fc -s [pat=rep] [command]", "List or repeat commands from the history."},
		{"fg", noJobControl, 0, "[job_spec]", "Bring a job forward; there is no job control, so it fails."},
		{"getopts", getopts, 0, "optstring name [arg ...]", "Read the next option."},
		{"hash", hash, 0, "[-lr] [-p pathname] [-dt] [name ...]", "Remember or show where programs are."},
		{"help", help, 0, "[-dms] [pattern ...]", "Describe builtins."},
		{"history", history, 0, "[-c] [-d offset] [n] or history -anrw [filename] or history -ps arg [arg...]", "Show or edit the history."},
		{"jobs", jobs, 0, "[-lnprs] [jobspec ...] or jobs -x command [args]", "List jobs."},
		{"kill", kill, program, "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]", "Send a signal."},
		{"let", let, 0, "arg [arg ...]", "Evaluate arithmetic."},
		{"local", declare, 0, "[option] name[=value] ...", "Declare variables for this function."},
		{"logout", logout, 0, "[n]", "End a login shell."},
		{"mapfile", mapfile, 0, mapfileOptions, "Read lines into an array."},
		{"popd", popd, 0, "[-n] [+N | -N]", "Remove a directory from the stack."},
		{"printf", printFormatted, program, "[-v var] format [arguments]", "Print the arguments under a format."},
		{"pushd", pushd, 0, "[-n] [+N | -N | dir]", "Add a directory to the stack, or rotate it."},
		{"pwd", pwd, program, "[-LP]", "Print the working directory."},
		{"read", read, 0, "[-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]", "Read a line into variables."},
		{"readarray", mapfile, 0, mapfileOptions, "Read lines into an array."},
		{"readonly", export, special, "[-aAf] [name[=value] ...] or readonly -p", "Forbid changes to variables or functions."},
		{"return", leaveFunction, special, "[n]", "End a function or a sourced file with status n."},
		{"set", set, special, "[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]", "Set options and positional parameters."},
		{"shift", shift, special, "[n]", "Drop the first n positional parameters."},
		{"shopt", shopt, 0, "[-pqsu] [-o] [optname ...]", "Set or show further options."},
		{"source", source, special, "filename [arguments]", "Run a file's commands in this shell."},
		{"suspend", noJobControl, 0, "[-f]", "Stop the shell; there is no job control, so it fails."},
		{"test", test, program, "[expr]", "Test a condition."},
		{"times", times, special, "", "Show the time used."},
		{"trap", trap, special, "[-lp] [[arg] signal_spec ...]", "Run code on a signal or an event."},
		{"true", succeed, program, "", "Succeed."},
		{"type", describe, 0, "[-afptP] name [name ...]", "Say what a name would run."},
		{"typeset", declare, 0, "[-aAfFgiIlnrtux] name[=value] ... or typeset -p [-aAfFilnrtux] [name ...]", "Set or show variables and their attributes."},
		{"ulimit", ulimit, 0, "[-SHabcdefiklmnpqrstuvxPRT] [limit]", "Show or lower limits."},
		{"umask", umask, 0, "[-p] [-S] [mode]", "Set or show the permissions that new files lack."},
		{"unalias", unalias, 0, "[-a] name [name ...]", "Remove aliases."},
		{"unset", unset, special, "[-f] [-v] [-n] [name ...]", "Remove variables or functions."},
		{"wait", wait, 0, "[-fn] [-p var] [id ...]", "Wait for jobs."},
	}
}

var (
	tableOnce sync.Once
	table     map[string]*interp.Builtin
)

// Lookup returns the builtin with a name, or nil.
func Lookup(name string) *interp.Builtin {
	tableOnce.Do(func() {
		all := entries()
		builtins := make([]interp.Builtin, len(all))
		table = make(map[string]*interp.Builtin, len(all))
		for i, e := range all {
			builtins[i] = interp.Builtin{Name: e.name, Run: e.run, Special: e.kind&special != 0, Program: e.kind&program != 0}
			table[e.name] = &builtins[i]
		}
	})
	return table[name]
}

// Names lists the builtins in order.
func Names() []string {
	var names []string
	for _, e := range entries() {
		names = append(names, e.name)
	}
	return names
}
