package jq

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/jq/json"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const usage = `Usage: jq [OPTION]... FILTER [FILE]...
Apply FILTER to each JSON value in the FILEs, or in standard input.

  -n, --null-input           run once, on null
  -R, --raw-input            read lines of text as strings
  -s, --slurp                gather all input into one array, or one string
      --stream               read [path, leaf] events
      --stream-errors        the same, with a parse error as the last event
      --seq                  read and write application/json-seq
  -c, --compact-output       write each value on one line
  -r, --raw-output           write strings as plain text
  -j, --join-output          the same, with no newlines
      --raw-output0          the same, with NUL after each value
  -a, --ascii-output         escape all but ASCII
  -S, --sort-keys            write keys in order
  -C, --color-output         write in color
  -M, --monochrome-output    write no color
      --tab, --indent N      indent by a tab, or by N spaces
      --unbuffered           flush after each value
  -f, --from-file            FILTER names a file that holds the filter
  -L, --library-path DIR     look for modules in DIR
      --arg NAME TEXT        set $NAME to a string
      --argjson NAME JSON    set $NAME to a value
      --slurpfile NAME FILE  set $NAME to an array of the values in FILE
      --rawfile NAME FILE    set $NAME to the text of FILE
      --args, --jsonargs     put later operands in $ARGS.positional
  -e, --exit-status          fail if the last output is false, null or missing
  -V, --version              show the version
`

// options are jq's own kind: no abbreviations, no "=", and some with two arguments.
type options struct {
	nullInput, rawInput, slurp, stream, streamErrors, seq  bool
	raw, color, monochrome, unbuffered, fromFile, exitCode bool

	terminator string
	style      json.Style
	operands   string // the option that says what operands are, if they are not files
	filter     string
	hasFilter  bool
	files      []string
	named      *value.Object
	positional *value.Array
}

func (r *run) misuse(format string, args ...any) error {
	return r.Call.Fatal(statusUsage, format+"\nUse jq --help for help with command-line options,\nor see the jq manpage, or online docs at https://jqlang.org", args...)
}

func (r *run) parseOptions(args []string) (err error) {
	r.terminator, r.style = "\n", json.Style{Pretty: true, Indent: "  "}
	r.named, r.positional = r.NewObject(0), r.NewArray(0)
	for ended := false; len(args) > 0 && err == nil; {
		arg := args[0]
		args = args[1:]
		switch {
		case ended || len(arg) < 2 || arg[0] != '-' || arg[1] != '-' && (arg[1]|0x20)-'a' >= 26:
			err = r.operand(arg)
		case arg == "--":
			ended = true
		case arg[1] == '-':
			args, err = r.option(arg, args)
		default:
			for i := 1; i < len(arg) && err == nil; i++ {
				if arg[i] == 'L' && i+1 < len(arg) {
					r.SearchPath = append(r.SearchPath, arg[i+1:])
					break
				}
				args, err = r.option("-"+arg[i:i+1], args)
			}
		}
	}
	return err
}

func (r *run) operand(arg string) error {
	switch {
	case !r.hasFilter:
		r.filter, r.hasFilter = arg, true
	case r.operands == "":
		r.files = append(r.files, arg)
	default:
		v, err := r.argument(r.operands, "", arg)
		r.Append(r.positional, v)
		return err
	}
	return nil
}

// option takes one option, and returns the arguments that it leaves.
func (r *run) option(name string, args []string) ([]string, error) {
	switch name {
	case "-n", "--null-input":
		r.nullInput = true
	case "-R", "--raw-input":
		r.rawInput = true
	case "-s", "--slurp":
		r.slurp = true
	case "--stream":
		r.stream = true
	case "--stream-errors":
		r.stream, r.streamErrors = true, true
	case "--seq":
		r.seq = true
	case "-c", "--compact-output":
		r.style.Pretty = false
	case "-r", "--raw-output":
		r.raw = true
	case "-j", "--join-output":
		r.raw, r.terminator = true, strings.TrimSuffix(r.terminator, "\n")
	case "--raw-output0":
		r.raw, r.terminator = true, "\x00"
	case "-a", "--ascii-output":
		r.style.ASCII = true
	case "-S", "--sort-keys":
		r.style.SortKeys = true
	case "-C", "--color-output":
		r.color = true
	case "-M", "--monochrome-output":
		r.monochrome = true
	case "--tab":
		r.style.Pretty, r.style.Indent = true, "\t"
	case "--unbuffered":
		r.unbuffered = true
	case "-b", "--binary": // streams are always binary here
	case "-f", "--from-file":
		r.fromFile = true
	case "-e", "--exit-status":
		r.exitCode = true
	case "--args", "--jsonargs":
		r.operands = name
	case "--indent":
		return r.indent(args)
	case "-L", "--library-path":
		if len(args) == 0 {
			return nil, r.misuse("-L takes a parameter: (e.g. -L /search/path or -L/search/path)")
		}
		r.SearchPath = append(r.SearchPath, args[0])
		return args[1:], nil
	case "--arg", "--argjson", "--slurpfile", "--rawfile":
		return r.variable(name, args)
	case "-h", "--help":
		r.Call.Stdout.Print(usage)
		return nil, command.Exit(0)
	case "-V", "--version":
		r.Call.Stdout.Print("jq-1.8.2\n")
		return nil, command.Exit(0)
	case "--build-configuration", "--debug-dump-disasm", "--debug-trace", "--debug-trace=all", "--run-tests":
		return nil, r.Call.Unsupported(name)
	default:
		return nil, r.misuse("Unknown option %s", name)
	}
	return args, nil
}

func (r *run) indent(args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, r.misuse("--indent takes one parameter")
	}
	n, err := strconv.Atoi(args[0])
	if err != nil || n < -1 || n > 7 {
		return nil, r.misuse("--indent takes a number between -1 and 7")
	}
	if r.style.Pretty, r.style.Indent = true, "\t"; n >= 0 {
		r.style.Indent = strings.Repeat(" ", n)
	}
	return args[1:], nil
}

func (r *run) variable(option string, args []string) ([]string, error) {
	if len(args) < 2 {
		what := map[string]string{"--arg": "value", "--argjson": "text", "--slurpfile": "filename", "--rawfile": "filename"}[option]
		return nil, r.misuse("%s takes two parameters (e.g. %[1]s varname %s)", option, what)
	}
	name := r.Clean(args[0]).Text()
	if r.named.Find(name) >= 0 {
		return args[2:], nil
	}
	v, err := r.argument(option, name, args[1])
	r.Set(r.named, name, v)
	r.Globals[name] = v
	return args[2:], err
}

func (r *run) argument(option, name, text string) (v value.Value, err error) {
	switch option {
	case "--arg", "--args":
		return r.Clean(text), nil
	case "--argjson", "--jsonargs":
		if v, err = json.Parse(&r.Heap, text); err != nil {
			err = r.misuse("invalid JSON text passed to %s", option)
		}
		return v, err
	}
	data, err := r.ReadFile(text)
	defer r.Meter.Release(cap(data))
	if err != nil {
		return v, r.Call.Fatal(statusUsage, "Bad JSON in %s %s %s: Could not open %[3]s: %v", option, name, text, err)
	} else if option == "--rawfile" {
		return r.Clean(gnu.View(data)), nil
	} else if v, err = r.Slurp(data); err != nil {
		err = r.Call.Fatal(statusUsage, "Bad JSON in %s %s %s: %v", option, name, text, err)
	}
	return v, err
}

func (r *run) palette() *json.Palette {
	colors := &json.Palette{"0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34"}
	if text := r.Call.Getenv("JQ_COLORS"); text != "" {
		chosen := strings.SplitN(strings.TrimSuffix(text, ":"), ":", len(colors)+1)
		if slices.ContainsFunc(chosen, func(color string) bool { return len(color) > 64 || strings.Trim(color, "0123456789;") != "" }) {
			r.Call.Stderr.Print("Failed to set $JQ_COLORS\n")
		} else {
			copy(colors[:], chosen)
		}
	}
	return colors
}
