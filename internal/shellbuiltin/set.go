package shellbuiltin

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/interp"
	"github.com/whelk-sh/whelk/internal/state"
)

func set(r *runner, args []string) int {
	if len(args) == 1 {
		return listAssignments(r, args[0])
	} else if !validFlags(r, args) {
		return fatalIfPosix(r, usage(r, args[0]))
	}
	rest, replace := args[1:], false
	for len(rest) > 0 && rest[0] != "" && (rest[0][0] == '-' || rest[0][0] == '+') {
		arg := rest[0]
		if rest = rest[1:]; arg == "--" || arg == "-" {
			if replace = arg == "--"; !replace {
				r.Flags &^= state.XTrace | state.Verbose
			}
			break
		}
		for _, letter := range []byte(arg[1:]) {
			switch on := arg[0] == '-'; {
			case letter == 'r' && on:
				return r.Unsupported(args[0], "-r")
			case letter != 'o':
				r.SetFlag(state.FlagOf(letter), on)
			case len(rest) == 0 || rest[0] == "" || rest[0][0] == '-' || rest[0][0] == '+':
				listOptions(r, args[0], flagTable(r), !on, nil)
			case !r.SetOption(rest[0], true, on):
				complain(r, args[0], "%s: invalid option name", rest[0])
				return fatalIfPosix(r, misuse)
			default:
				rest = rest[1:]
			}
		}
	}
	if replace || len(rest) > 0 {
		r.SetArgs(rest)
	}
	if r.Flags&state.NoExec != 0 && !r.Interactive() {
		r.Abandon()
	}
	return 0
}

func validFlags(r *runner, args []string) bool {
	for i := 1; i < len(args) && len(args[i]) > 1 && args[i] != "--" && strings.IndexByte("-+", args[i][0]) >= 0; i++ {
		arg := args[i]
		for _, letter := range []byte(arg[1:]) {
			if letter == 'o' && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			} else if letter != 'o' && letter != 'r' && state.FlagOf(letter) == 0 {
				complain(r, args[0], "%c%c: invalid option", arg[0], letter)
				return false
			}
		}
	}
	return true
}

// optionTable is the options of set -o or of shopt.
type optionTable struct {
	names   []string
	bits    uint64
	off, on string // the commands that set one
}

func flagTable(r *runner) optionTable {
	return optionTable{state.FlagNames[:], uint64(r.Flags), "set +o ", "set -o "}
}

func listOptions(r *runner, builtin string, t optionTable, asCommands bool, wanted func(name string, on bool) bool) int {
	out := newOutput(r, builtin)
	for i, name := range t.names {
		if on := t.bits>>i&1 != 0; wanted == nil || wanted(name, on) {
			t.print(&out, name, on, asCommands)
		}
	}
	return out.close(0)
}

func (t optionTable) print(out *output, name string, on, asCommand bool) {
	command, word := t.off, "off"
	if on {
		command, word = t.on, "on"
	}
	if asCommand {
		out.print(command, name, "\n")
	} else {
		out.printf("%-15s\t%s\n", name, word)
	}
}

func shopt(r *runner, args []string) (status int) {
	o, ok := parse(r, args, "opqsu")
	if !ok {
		return misuse
	} else if o.has('s') && o.has('u') {
		return complain(r, args[0], "cannot set and unset shell options simultaneously")
	}
	t, kind := optionTable{state.ShoptNames[:], uint64(r.Shopts), "shopt -u ", "shopt -s "}, "shell "
	if o.has('o') {
		t, kind = flagTable(r), ""
	}
	if len(o.operands) == 0 {
		return listOptions(r, args[0], t, o.has('p'), func(_ string, on bool) bool { return !o.has('q') && (!o.any("su") || on == o.has('s')) })
	}
	out := newOutput(r, args[0])
	for _, name := range o.operands {
		switch i := slices.Index(t.names, name); {
		case i < 0:
			status = complain(r, args[0], "%s: invalid %soption name", name, kind)
		case o.has('s') && !o.has('o') && strings.HasPrefix(name, "compat"):
			status = r.Unsupported(args[0], name)
		case o.any("su"):
			r.SetOption(name, o.has('o'), o.has('s'))
		default:
			on := t.bits>>i&1 != 0
			if status |= interp.Status(on); !o.has('q') {
				t.print(&out, name, on, o.has('p'))
			}
		}
	}
	return out.close(status)
}
