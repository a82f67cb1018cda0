package recode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

var lineEndsSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'V',
	Usage: "[OPTION]... [FILE]... [-n INFILE OUTFILE]...\nConvert line ends between CRLF and LF, in place or on standard input.",
	Options: []string{
		"b|keep-bom", "r|remove-bom", "m|add-bom", "f|force", "s|safe", "k|keepdate", "q|quiet", "n|newfile", "o|oldfile", "O|to-stdout",
		"i|info[FLAGS]", "l|newline", "F|follow-symlink", "R|replace-symlink", "S|skip-symlink", "ascii",
		"!c|convmode=MODE", "!iso", "!#", "!u|keep-utf16", "!assume-utf16le", "!assume-utf16be", "!v|verbose", "!allow-chown", "no-allow-chown", "!L|license",
	},
}

const utf8Mark = "\xef\xbb\xbf"

// lineEnds is one run of dos2unix or unix2dos. Options apply to the files after them.
type lineEnds struct {
	*command.Call
	toDOS                          bool
	on                             map[string]bool
	mark, links, destination, info string // the option that last chose each
}

// binaryError is a control character that text does not have.
type binaryError struct{ symbol, line int }

func (e binaryError) Error() string {
	return fmt.Sprintf("Binary symbol 0x%02X found at line %d", e.symbol, e.line)
}

func (l *lineEnds) set(o getopt.Option) error {
	switch l.on[o.Name] = true; o.Name {
	case "b", "r", "m":
		l.mark = o.Name
	case "F", "R", "S":
		l.links = o.Name
	case "n", "o", "O":
		l.destination = o.Name
	case "s":
		l.on["f"] = false
	case "i":
		if l.info = o.Value; strings.Trim(o.Value, "dumbtc") != "" {
			return l.Unsupported("--info=" + o.Value)
		}
	}
	return nil
}

func convertLineEnds(_ context.Context, c *command.Call) error {
	args := slices.Clone(c.Args)
	for i, arg := range args {
		if arg == "-ascii" || arg == "-iso" {
			args[i] = "-" + arg
		}
	}
	options, names, err := lineEndsSpec.ParseArgs(c, args)
	if err != nil {
		return err
	}
	l := lineEnds{Call: c, toDOS: c.Name == "unix2dos", on: map[string]bool{}, mark: map[string]string{"unix2dos": "b"}[c.Name]}
	for i := 0; i < max(len(names), 1) && err == nil; i++ {
		for ; len(options) > 0 && options[0].Operands <= i && err == nil; options = options[1:] {
			err = l.set(options[0])
		}
		switch {
		case err != nil:
		case len(names) == 0:
			err = l.file("-", "-")
		case l.destination == "O" || l.on["i"]:
			err = l.file(names[i], "-")
		case l.destination != "n":
			err = l.file(names[i], names[i])
		case i+1 == len(names):
			err = c.Fatal(1, "target of file %s not specified in new-file mode", names[i])
		default:
			err = l.file(names[i], names[i+1])
			i++
		}
	}
	return err
}

func (l *lineEnds) tell(format string, args ...any) {
	if !l.on["q"] {
		l.Warn(format, args...)
	}
}

func (l *lineEnds) file(from, to string) error {
	info, err := l.FS.Stat(from)
	if link, _ := l.FS.Lstat(to); to != "-" && link.Mode.IsSymlink() && l.links != "F" && l.links != "R" {
		l.tell("Skipping symbolic link %s.", to)
		return nil
	}
	if errno, failed := errors.AsType[vfs.Errno](err); from != "-" && !info.Mode.IsRegular() {
		if failed && !l.on["q"] {
			l.Fail(int(errno), "%s: %v", from, err)
		}
		l.tell("Skipping %s, not a regular file.", from)
		return l.Meter.Work(gnu.FileCost)
	}
	in, err := l.Open(from)
	if err == nil {
		defer in.Close() //nolint:errcheck // only read
		err = l.process(in, from, to, info)
	}
	if binary, ok := errors.AsType[binaryError](err); ok {
		l.tell("%v", binary)
		if l.tell("Skipping binary file %s", strings.Replace(from, "-", "stdin", map[string]int{"-": 1}[from])); from == "-" {
			return command.Exit(1)
		}
		return nil
	} else if err != nil {
		return gnu.Report(l.Call, err, "%s", from)
	}
	return nil
}

func (l *lineEnds) process(in *command.Input, from, to string, info vfs.Info) error {
	if l.on["i"] {
		return l.describe(in, from)
	} else if to == "-" {
		return l.convert(l.Stdout, in)
	}
	path := to
	if target, err := l.FS.Realpath(to); err == nil && l.links == "F" {
		path = target
	}
	if l.destination == "n" {
		info.Mode &^= l.FS.Umask
	}
	if err := replace(l.Call, path, info, func(out *command.Output) error { return l.convert(out, in) }); err != nil {
		return err
	}
	if format := map[bool]string{true: "DOS", false: "Unix"}[l.toDOS]; l.destination == "n" {
		l.tell("converting file %s to file %s in %s format...", from, to, format)
	} else {
		l.tell("converting file %s to %s format...", from, format)
	}
	if l.on["k"] {
		return l.FS.Chtimes(path, info.Atime, info.Mtime)
	}
	return nil
}

func firstBinary(text []byte) int {
	for i, b := range text {
		if b < ' ' && b != '\n' && b != '\r' && b != '\t' && b != '\f' {
			return i
		}
	}
	return -1
}

func (l *lineEnds) convert(out *command.Output, in *command.Input) error {
	reader := lines.NewReader(in, '\n', l.Meter)
	defer reader.Close()
	end, force := map[bool]string{true: "\r\n", false: "\n"}[l.toDOS], l.on["f"]
	doubled := strings.Repeat(end, map[bool]int{true: 2, false: 1}[l.on["l"]])
	for n := 1; ; n++ {
		line := reader.Next()
		if n == 1 {
			if bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) {
				return l.Unsupported("UTF-16 input (convert it with iconv -f UTF-16)")
			}
			var marked bool
			if line, marked = bytes.CutPrefix(line, []byte(utf8Mark)); l.mark == "m" || marked && l.mark == "b" {
				out.Print(utf8Mark)
			}
		}
		if line == nil || out.Err() != nil {
			return cmp.Or(reader.Err(), out.Err())
		}
		if at := firstBinary(line); at >= 0 && !force {
			return binaryError{int(line[at]), n}
		}
		switch text, ended := strings.CutSuffix(gnu.View(line), "\n"); {
		case !ended:
			out.Print(text)
		case strings.HasSuffix(text, "\r"):
			out.Print(text[:len(text)-1], doubled)
		case l.toDOS:
			out.Print(text, doubled)
		default:
			out.Print(text, end)
		}
	}
}

// describe counts the line ends of each kind.
func (l *lineEnds) describe(in *command.Input, name string) error {
	data, err := in.ReadAll()
	if err != nil {
		return err
	}
	defer l.Meter.Release(cap(data))
	dos := bytes.Count(data, []byte("\r\n"))
	unix, mac := bytes.Count(data, []byte("\n"))-dos, bytes.Count(data, []byte("\r"))-dos
	mark, kind := "no_bom", "text"
	for start, encoding := range map[string]string{utf8Mark: "UTF-8", "\xff\xfe": "UTF-16LE", "\xfe\xff": "UTF-16BE"} {
		if strings.HasPrefix(gnu.View(data), start) {
			mark = encoding
		}
	}
	if strings.HasPrefix(mark, "UTF-16") {
		return l.Unsupported("UTF-16 input (convert it with iconv -f UTF-16)")
	} else if firstBinary(data) >= 0 {
		kind = "binary"
	}
	flags := cmp.Or(l.info, "dumbt")
	if strings.Contains(flags, "c") && (l.toDOS && unix == 0 || !l.toDOS && dos == 0 || kind == "binary" && !l.on["f"]) {
		return nil
	}
	for i, fact := range []any{dos, unix, mac, mark, kind} {
		if strings.IndexByte(flags, "dumbt"[i]) >= 0 {
			l.Stdout.Printf([]string{"  %6d", "  %6d", "  %6d", "  %-8s", "  %-6s"}[i], fact)
		}
	}
	if name != "-" {
		l.Stdout.Print(map[bool]string{false: "  "}[flags == "c"], name)
	}
	l.Stdout.Print("\n")
	return nil
}
