package analyze

import (
	"path"
	"slices"
	"strings"
)

func (a *analyzer) command(words []argument) {
	if len(words) == 0 || a.err != nil {
		return
	}
	name, args := words[0].text, words[1:]
	if !words[0].literal {
		a.doubt(aboutCommands, "the command "+name+" is known only when the script runs")
		return
	}
	if dir := path.Dir(name); (dir == "/bin" || dir == "/usr/bin") && path.Clean(name) == name {
		name = path.Base(name)
	}
	a.record(name, args)
	if len(a.via) >= maxWrappers {
		a.doubt(aboutCommands, "wrappers are nested too deeply")
		return
	} else if a.functions[words[0].text] && len(a.via) == 0 {
		return
	}
	a.via = append(a.via, name)
	if !a.builtin(name, args) && !a.wrapper(name, args) && !a.fileCommand(name, args) {
		a.doubt(aboutCommands, "what "+name+" does is not known")
	}
	a.via = a.via[:len(a.via)-1]
}

func (a *analyzer) record(name string, args []argument) {
	c := Command{Name: name, Args: make([]string, len(args)), Line: a.line}
	for i, arg := range args {
		if c.Args[i] = arg.text; !arg.literal {
			c.Dynamic = append(c.Dynamic, i)
		}
	}
	c.Via = append(c.Via, a.via...)
	a.charge(200 + 64*(len(args)+len(a.via)))
	a.Commands = append(a.Commands, c)
}

func (a *analyzer) builtin(name string, args []argument) bool {
	switch name {
	case ":", "true", "false", "echo", "exit", "return", "break", "continue", "shift", "pwd", "umask", "type", "kill", "shopt", "dirs", "times",
		"sleep", "seq", "basename", "dirname", "tr", "yes", "expr", "whoami", "id", "uname", "hostname", "nproc", "printenv", "which", "realpath", "readlink":
	case "cd", "pushd", "popd":
		a.movesAt = a.line
	case "set": // -k makes assignments of arguments
		return !slices.ContainsFunc(args, func(arg argument) bool {
			return !arg.literal || arg.text == "keyword" || strings.HasPrefix(arg.text, "-") && strings.Contains(arg.text, "k")
		})
	case "wait":
		return !slices.ContainsFunc(args, func(arg argument) bool { return arg.text != "$!" && (!arg.literal || strings.Contains(arg.text, "p")) })
	case "test", "[":
		for i, arg := range args[:max(len(args)-1, 0)] {
			if arg.text == "-v" {
				a.variableIn(args[i+1])
			}
		}
		// Unquoted, a value may split into -v and a subscript.
		return !slices.ContainsFunc(args, func(arg argument) bool { return !arg.literal && !strings.HasPrefix(arg.text, `"`) })
	case "printf":
		if len(args) > 1 && args[0].text == "-v" {
			a.variableIn(args[1])
		}
		return len(args) == 0 || args[0].literal && (args[0].text == "-v" || !strings.HasPrefix(args[0].text, "-v"))
	case "export", "local", "declare", "typeset", "readonly":
		return a.setsVariables("grxp", args)
	case "unset":
		return a.setsVariables("v", args) && !slices.ContainsFunc(args, func(arg argument) bool { return a.functions[arg.text] })
	case "read":
		return a.setsVariables("rsd:n:N:p:t:u:", args)
	case "mapfile", "readarray":
		return a.setsVariables("td:n:s:u:", args)
	case "eval":
		a.code(args...)
	case "trap":
		if line, ok := split("", "", args, true); ok && len(line.operands) > 1 && line.operands[0].text != "-" {
			a.code(line.operands[0])
		} else {
			return ok && !slices.ContainsFunc(args, func(arg argument) bool { return !arg.literal })
		}
	case "source", ".":
		a.touch(&a.Reads, args[:min(len(args), 1)]...)
		a.doubt(aboutCommands, name+" runs the content of a file")
	default:
		return false
	}
	return true
}

func (a *analyzer) setsVariables(options string, args []argument) bool {
	line, ok := split(options, "", args, true)
	for _, arg := range line.operands {
		a.variableIn(arg)
	}
	return ok
}

// code analyzes arguments that are run as a script.
func (a *analyzer) code(args ...argument) {
	texts := make([]string, len(args))
	for i, arg := range args {
		if texts[i] = arg.text; !arg.literal {
			a.doubt(aboutCommands, "the code "+arg.text+" is known only when the script runs")
			return
		}
	}
	a.nested(strings.Join(texts, " "))
}

// wrapper follows a command that starts another, and reports whether it could.
func (a *analyzer) wrapper(name string, args []argument) bool {
	var short, long string
	switch name {
	case "find":
		return a.find(args)
	case "nohup", "builtin", "coreutils":
	case "command":
		short = "pvV"
	case "exec":
		short = "cla:"
	case "env":
		short, long = "i0u:C:", "ignore-environment=i null=0 unset=u chdir=C"
	case "nice":
		short, long = "n:", "adjustment=n"
	case "stdbuf":
		short = "i:o:e:"
	case "timeout":
		short, long = "vfpk:s:", "verbose=v foreground=f preserve-status=p kill-after=k signal=s"
	case "xargs":
		short, long = "0rtxa:d:E:I:L:n:P:s:", "null=0 no-run-if-empty=r verbose=t arg-file=a delimiter=d max-args=n max-procs=P"
	case "bash", "sh":
		short = "ceuxo:"
	default:
		return false
	}
	line, ok := split(short, long, args, true)
	rest := line.operands
	switch {
	case !ok:
		return false
	case name == "command" && (line.has('v') || line.has('V')):
		return true
	case name == "bash" || name == "sh":
		if len(rest) == 0 || !line.has('c') || strings.HasPrefix(rest[0].text, "+") {
			a.touch(&a.Reads, rest[:min(len(rest), 1)]...)
			a.doubt(aboutCommands, name+" runs a file or its input")
		} else {
			a.code(rest[0])
		}
		return true
	case name == "timeout" && len(rest) > 0 && rest[0].literal:
		rest = rest[1:]
	case name == "xargs":
		a.touch(&a.Reads, line.values('a')...)
		rest = xargsCommand(&line)
	case name == "env":
		if line.has('C') {
			a.movesAt = a.line
		}
		for ; len(rest) > 0 && rest[0].literal && (rest[0].text == "-" || strings.Contains(rest[0].text, "=")); rest = rest[1:] {
			if rest[0].text != "-" {
				a.variableIn(rest[0])
			}
		}
	}
	a.command(rest)
	return true
}

func xargsCommand(line *commandLine) []argument {
	words := line.operands
	if len(words) == 0 {
		words = []argument{{text: "echo", literal: true}}
	}
	for _, mark := range line.values('I') {
		words = replacing(words, mark.text)
	}
	if line.has('I') && !line.has('L') && !line.has('n') { // those can turn -I off again
		return words
	}
	return append(slices.Clone(words), argument{text: "{input}"})
}

// replacing makes the words that hold a mark dynamic.
func replacing(words []argument, mark string) []argument {
	words = slices.Clone(words)
	for i := range words {
		words[i].literal = words[i].literal && !strings.Contains(words[i].text, mark)
	}
	return words
}

func (a *analyzer) find(args []argument) bool {
	if slices.ContainsFunc(args, func(arg argument) bool { return !arg.literal }) {
		return false // it may be -exec
	}
	for len(args) > 0 && (args[0].text == "-L" || args[0].text == "-H" || args[0].text == "-P") {
		args = args[1:]
	}
	var roots []argument
	for ; len(args) > 0 && !strings.HasPrefix(args[0].text, "-") && args[0].text != "(" && args[0].text != "!"; args = args[1:] {
		roots = append(roots, args[0])
	}
	if roots == nil {
		roots = []argument{{text: ".", literal: true}}
	}
	a.touch(&a.Reads, roots...)
	for i := 0; i < len(args); i++ {
		switch action := args[i].text; action {
		case "(", ")", "!", ",", "-a", "-o", "-and", "-or", "-not", "-print", "-print0", "-ls", "-prune", "-quit", "-empty", "-depth", "-xdev",
			"-true", "-false", "-readable", "-writable", "-executable":
		case "-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-regextype", "-type", "-size", "-perm", "-user", "-group",
			"-maxdepth", "-mindepth", "-mtime", "-mmin", "-newer", "-links", "-printf":
			i++
		case "-delete":
			a.touch(&a.Writes, roots...)
		case "-fprint", "-fprint0", "-fls":
			i++
			a.touch(&a.Writes, args[i:min(i+1, len(args))]...)
		case "-exec", "-execdir", "-ok", "-okdir":
			end := i + 1
			for end < len(args) && args[end].text != ";" && (args[end].text != "+" || args[end-1].text != "{}") {
				end++
			}
			if strings.HasSuffix(action, "dir") {
				a.movesAt = a.line
			}
			a.command(replacing(args[i+1:end], "{}"))
			i = end
		default:
			return false
		}
	}
	return true
}
