package shellbuiltin

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// isPhysical reports whether the last of -L and -P, or else set -P, says to follow links.
func isPhysical(r *runner, args []string, o *options) bool {
	given := strings.Join(args[1:len(args)-len(o.operands)], "")
	if i := strings.LastIndexAny(given, "LP"); i >= 0 {
		return given[i] == 'P'
	}
	return r.Flags&state.Physical != 0
}

func cd(r *runner, args []string) int {
	o, ok := parse(r, args, "LPe")
	if !ok {
		return misuse
	} else if len(o.operands) > 1 {
		return complain(r, args[0], "too many arguments")
	}
	dir, announce := "", false
	switch {
	case len(o.operands) == 0:
		if dir, ok = r.Text(state.Home); !ok {
			return complain(r, args[0], "HOME not set")
		}
	case o.operands[0] == "-":
		if dir, announce = r.Text(state.OldPWD); !announce {
			return complain(r, args[0], "OLDPWD not set")
		}
	default:
		dir, announce = searchCDPath(r, o.operands[0])
	}
	if status := changeDir(r, args[0], dir, isPhysical(r, args, &o)); status != 0 || !announce {
		return status
	}
	return say(r, args[0], r.Dir, "\n")
}

func isDir(r *runner, name string) bool {
	info, err := r.FS.Stat(name)
	return err == nil && info.Mode.IsDir()
}

func searchCDPath(r *runner, dir string) (found string, announce bool) {
	first, _, _ := strings.Cut(dir, "/")
	if search, _ := r.Get("CDPATH"); search != "" && first != "" && first != "." && first != ".." {
		for base := range strings.SplitSeq(search, ":") {
			if r.Work(200); isDir(r, path.Join(base, dir)) {
				return path.Join(base, dir), base != ""
			}
		}
	}
	if r.Shopts&state.CDableVars != 0 && !isDir(r, dir) {
		if value, set := r.Get(dir); set {
			return value, true
		}
	}
	return dir, false
}

// logicalPath removes each ".." with the name before it, which must be a directory.
func logicalPath(r *runner, dir string) (string, bool) {
	clean := "/"
	for name := range strings.SplitSeq(dir, "/") {
		if r.Work(50 + len(clean)); name == ".." && !isDir(r, clean) || len(clean) > vfs.MaxPath {
			return "", false
		}
		clean = path.Join(clean, name)
	}
	if strings.HasPrefix(dir, "//") && !strings.HasPrefix(dir, "///") {
		clean = "/" + clean
	}
	return clean, true
}

func changeDir(r *runner, builtin, dir string, physical bool) int {
	target := dir
	if !strings.HasPrefix(dir, "/") {
		target = strings.TrimSuffix(r.Dir, "/") + "/" + dir
	}
	target, ok := logicalPath(r, target)
	if physical && dir != "" || !ok || r.FS.Chdir(target) != nil {
		if err := r.FS.Chdir(dir); err != nil {
			return complain(r, builtin, "%s: %v", dir, err)
		}
		if actual, err := r.FS.Getwd(); err == nil {
			target = actual
		}
	}
	old, set := r.Text(state.PWD)
	if !set {
		old = r.Dir
	}
	r.Dir = target
	return assign(r, builtin, "OLDPWD", old) | assign(r, builtin, "PWD", target)
}

func pwd(r *runner, args []string) int {
	o, ok := parse(r, args, "LP")
	if !ok {
		return misuse
	} else if !isPhysical(r, args, &o) && (o.has('L') || !r.AsProgram()) {
		return say(r, args[0], r.Dir, "\n")
	}
	dir, err := r.FS.Getwd()
	if err != nil {
		return complain(r, args[0], "error retrieving current directory: getcwd: cannot access parent directories: %v", err)
	}
	return say(r, args[0], dir, "\n")
}

// stackArgs is the command line of pushd, popd or dirs.
type stackArgs struct {
	letters
	index    int // from the top, or -1
	position string
	operands []string
}

func parseStackArgs(r *runner, args []string, allowed string) (s stackArgs, status int) {
	s.index = -1
	for i, arg := range args[1:] {
		switch {
		case arg == "--":
			s.operands = append(s.operands, args[i+2:]...)
			return s, 0
		case len(arg) == 2 && arg[0] == '-' && strings.IndexByte(allowed, arg[1]) >= 0:
			s.letters |= bit(arg[1])
		case len(arg) > 1 && (arg[0] == '+' || arg[0] == '-'):
			n, err := strconv.ParseUint(arg[1:], 10, 31)
			if err != nil {
				complain(r, args[0], "%s: invalid number", arg)
				return s, usage(r, args[0])
			}
			if s.index, s.position = int(n), arg; arg[0] == '-' {
				s.index = len(r.DirStack) - s.index
			}
			if len(r.DirStack) == 0 && s.index != 0 {
				return s, complain(r, args[0], "directory stack empty")
			} else if s.index < 0 || s.index > len(r.DirStack) {
				return s, complain(r, args[0], "%s: directory stack index out of range", arg)
			}
		default:
			s.operands = append(s.operands, arg)
		}
	}
	return s, 0
}

func wholeStack(r *runner) []string { return append([]string{r.Dir}, r.DirStack...) }

func dirs(r *runner, args []string) int {
	s, status := parseStackArgs(r, args, "clpv")
	switch {
	case status != 0:
		return status
	case len(s.operands) > 0:
		complain(r, args[0], "%s: invalid option", s.operands[0])
		return usage(r, args[0])
	case s.has('c'):
		r.SetDirStack(nil)
		return 0
	}
	out, stack := newOutput(r, args[0]), wholeStack(r)
	for i, dir := range stack {
		if s.index >= 0 && i != s.index {
			continue
		} else if !s.has('l') {
			dir = r.Abbreviate(dir)
		}
		if s.has('v') {
			out.printf("%2d  ", i)
		}
		if s.any("pv") || i == len(stack)-1 || s.index >= 0 {
			out.print(dir, "\n")
		} else {
			out.print(dir, " ")
		}
	}
	return out.close(0)
}

// moveTo makes stack the whole stack, changing to its top unless told to stay.
func moveTo(r *runner, builtin string, stack []string, stay bool) int {
	if !stay {
		if status := changeDir(r, builtin, stack[0], r.Flags&state.Physical != 0); status != 0 {
			return status
		}
	}
	r.SetDirStack(stack[1:])
	return dirs(r, []string{builtin})
}

func pushd(r *runner, args []string) int {
	s, status := parseStackArgs(r, args, "n")
	stack := wholeStack(r)
	switch {
	case status != 0:
		return status
	case len(s.operands) > 1:
		return complain(r, args[0], "too many arguments")
	case s.index >= 0:
		stack = slices.Concat(stack[s.index:], stack[:s.index])
	case len(s.operands) == 1 && s.has('n'):
		stack = slices.Insert(stack, 1, s.operands[0])
	case len(s.operands) == 1:
		dir, _ := searchCDPath(r, s.operands[0])
		if s.operands[0] == "-" {
			dir, _ = r.Text(state.OldPWD)
		}
		stack = slices.Insert(stack, 0, dir)
	case s.has('n'):
		return 0
	case len(stack) == 1:
		return complain(r, args[0], "no other directory")
	default:
		stack[0], stack[1] = stack[1], stack[0]
	}
	return moveTo(r, args[0], stack, s.has('n'))
}

func popd(r *runner, args []string) int {
	s, status := parseStackArgs(r, args, "n")
	switch {
	case status != 0:
		return status
	case len(s.operands) > 0 && args[1] != "--":
		complain(r, args[0], "%s: invalid argument", s.operands[0])
		return usage(r, args[0])
	case len(r.DirStack) == 0:
		return complain(r, args[0], "directory stack empty")
	}
	i := max(s.index, 0)
	if s.has('n') {
		i = max(i, 1)
	}
	return moveTo(r, args[0], slices.Delete(wholeStack(r), i, i+1), i > 0)
}
