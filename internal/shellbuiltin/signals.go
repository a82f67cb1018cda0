package shellbuiltin

import (
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/shellquote"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

var events = [...]string{"DEBUG", "ERR", "RETURN"}

// trapName gives the name that a trap is kept under.
func trapName(spec string) (string, bool) {
	for _, event := range events {
		if strings.EqualFold(spec, event) {
			return event, true
		}
	}
	signal, ok := command.ParseSignal(spec)
	return signal.Name(), ok
}

func trap(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "lp")
	switch {
	case !ok:
		return fatalIfPosix(r, misuse)
	case o.has('l'):
		return listSignals(r, args[0])
	case o.has('p') || len(o.operands) == 0:
		return listTraps(r, o.operands)
	}
	action, specs := o.operands[0], o.operands[1:]
	reset := action == "-"
	if _, isSignal := trapName(action); isSignal && (len(specs) == 0 || strings.Trim(action, "0123456789") == "") {
		specs, reset = o.operands, true
	} else if len(specs) == 0 {
		return usage(r, args[0])
	}
	for _, spec := range specs {
		if name, ok := trapName(spec); ok {
			r.SetTrap(name, action, reset)
		} else {
			status = complain(r, args[0], "%s: invalid signal specification", spec)
		}
	}
	return status
}

func listTraps(r *runner, specs []string) (status int) {
	if len(specs) == 0 {
		for signal := range command.MaxSignal + 1 {
			specs = append(specs, strconv.Itoa(int(signal)))
		}
		specs = append(specs, events[:]...)
	}
	out := newOutput(r, "trap")
	for _, spec := range specs {
		name, ok := trapName(spec)
		if !ok {
			status = complain(r, "trap", "%s: invalid signal specification", spec)
		} else if action, set := r.Trap(name); set {
			if signal, ok := command.ParseSignal(name); ok && signal != 0 && r.Flags&state.Posix == 0 {
				name = "SIG" + name
			}
			out.print("trap -- ", r.Quote(action, shellquote.Single), " ", name, "\n")
		}
	}
	return out.close(status)
}

func listSignals(r *runner, builtin string) int {
	out, column := newOutput(r, builtin), 0
	for signal := command.Signal(1); signal <= command.MaxSignal; signal++ {
		if name := signal.Name(); name[0] > '9' {
			column++
			out.printf("%2d) SIG%s%c", int(signal), name, "\n\t\t\t\t"[column%5])
		}
	}
	out.print("\n")
	return out.close(0)
}

func nameSignals(r *runner, specs []string) (status int) {
	out := newOutput(r, "kill")
	for _, spec := range specs {
		n, isNumber := integer(spec)
		if n > 128 {
			spec = strconv.FormatInt(n-128, 10)
		}
		switch signal, ok := command.ParseSignal(spec); {
		case !ok:
			status = complain(r, "kill", "%s: invalid signal specification", spec)
		case isNumber:
			out.print(signal.Name(), "\n")
		default:
			out.print(strconv.Itoa(int(signal)), "\n")
		}
	}
	return out.close(status)
}

func kill(r *runner, args []string) int {
	spec, rest := "TERM", args[1:]
	switch {
	case len(rest) == 0 || rest[0] == "--" || !strings.HasPrefix(rest[0], "-"):
	case rest[0] == "-l" || rest[0] == "-L":
		if len(rest) == 1 {
			return listSignals(r, args[0])
		}
		return nameSignals(r, rest[1:])
	case rest[0] != "-s" && rest[0] != "-n":
		spec, rest = rest[0][1:], rest[1:]
	case len(rest) == 1:
		return complain(r, args[0], "%s: option requires an argument", rest[0])
	default:
		spec, rest = rest[1], rest[2:]
	}
	if len(rest) > 0 && rest[0] == "--" {
		rest = rest[1:]
	}
	signal, ok := command.ParseSignal(spec)
	switch name := signal.Name(); {
	case !ok:
		return complain(r, args[0], "%s: invalid signal specification", spec)
	case len(rest) == 0:
		return usage(r, args[0])
	case name == "STOP" || name == "TSTP":
		return r.Unsupported(args[0], "stopping a process")
	}
	status := failure
	for _, target := range rest {
		if signalTarget(r, target, signal) {
			status = 0
		}
	}
	return status
}

func signalTarget(r *runner, target string, signal command.Signal) bool {
	pid, ok := integer(target)
	if strings.HasPrefix(target, "%") {
		job := findJob(r, "kill", target)
		if job == nil {
			return false
		}
		pid = int64(job.PID)
	} else if !ok || pid > math.MaxInt32 || pid < -math.MaxInt32 {
		complain(r, "kill", "%s: arguments must be process or job IDs", target)
		return false
	}
	// A negative id is a process group: the shell's holds everything, and a job's holds that job.
	if pid == -1 || pid == -int64(r.ShellPID) {
		pid = 0
	}
	if !r.Kill(int(max(pid, -pid)), signal) {
		complain(r, "kill", "(%d) - %v", pid, vfs.ESRCH)
		return false
	}
	return true
}
