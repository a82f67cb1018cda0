package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/pkg/sftp"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/ssh/internal/remote"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var sftpSpec = getopt.Spec{
	Usage: "[OPTION]... [USER@]HOST[:PATH]\nRun the commands of -b FILE or of standard input on a host that the sandbox allows:\n" +
		"get put ls cd lcd pwd lpwd mkdir lmkdir rmdir rm rename symlink chmod bye.",
	InOrder: true,
	Options: append([]string{"P=PORT", "b=FILE", "r", "p", "!a", "!f", "!l=LIMIT", "!B=SIZE", "!R=NUM", "!s=NAME", "!D=PATH"}, remote.Options...),
}

// batch is one session of sftp.
type batch struct {
	copier
	server  *server
	dir     string
	options []getopt.Option
}

// SFTP returns sftp.
func SFTP(g *remote.Grant) command.Func {
	return func(ctx context.Context, c *command.Call) error {
		options, operands, err := sftpSpec.Parse(c)
		if err != nil {
			return err
		} else if len(operands) != 1 {
			return sftpSpec.Fail(c, "one destination is needed")
		}
		host, start := cutHost(operands[0])
		if host == "" {
			host, start = start, "."
		}
		target, err := remote.NewTarget(c, host, options, "P")
		if err != nil {
			return remote.Failed(c, err)
		}
		return withServer(ctx, c, g, target, func(s *server) error {
			b := &batch{Call: c, ctx: ctx, server: s, options: options}
			if b.dir, err = s.RealPath(start); err != nil {
				return c.Fatal(1, "%s: %s", start, describe(err))
			} else if info, err := s.Stat(b.dir); err == nil && info.IsDir() {
				return b.script()
			}
			if err := b.run([]string{"get", b.dir}); err != nil || !b.failed {
				return err
			}
			return command.Exit(1)
		})
	}
}

func (b *batch) script() error {
	name := "-"
	for _, o := range b.options {
		if o.Name == "b" {
			name = o.Value
		}
	}
	in, err := b.Open(name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	text, err := in.ReadAll()
	if err != nil {
		return err
	}
	for line := range strings.Lines(gnu.View(text)) {
		line = strings.TrimRight(line, "\r\n")
		rest := strings.TrimLeft(line, " \t-@")
		marks := line[:len(line)-len(rest)]
		if !strings.Contains(marks, "@") {
			b.Stdout.Print("sftp> ", line, "\n")
		}
		if err := b.Meter.Work(requestCost); err != nil {
			return err
		}
		b.failed = false
		words, err := splitWords(rest)
		if len(words) > 0 && (words[0] == "bye" || words[0] == "exit" || words[0] == "quit") {
			break
		} else if len(words) > 0 {
			err = b.run(words)
		} else {
			err = b.report(line[:min(len(line), 80)], err)
		}
		if err != nil {
			return err
		} else if b.failed && has(b.options, "b") && !strings.Contains(marks, "-") {
			return command.Exit(1)
		}
	}
	return nil
}

// splitWords honours quotes, backslashes and comments.
func splitWords(line string) (words []string, err error) {
	const longestLine = 1 << 16
	if len(line) > longestLine {
		return nil, errors.New("the line is too long")
	}
	var word []byte
	var quote byte
	for i := 0; i < len(line) && (line[i] != '#' || word != nil); i++ {
		switch c := line[i]; {
		case c == '\\' && i+1 < len(line):
			i++
			word = append(word, line[i])
		case c == quote && quote != 0:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, word = c, append([]byte{}, word...)
		case quote != 0 || c != ' ' && c != '\t':
			word = append(word, c)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 {
		return nil, errors.New("unterminated quoted argument")
	} else if word != nil {
		words = append(words, string(word))
	}
	return words, nil
}

func (b *batch) resolve(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return gnu.Join(b.dir, name)
}

func (b *batch) run(words []string) error {
	name, args, flags := strings.ToLower(words[0]), words[1:], ""
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-'; args = args[1:] {
		flags += args[0][1:]
	}
	arg := func(i int, otherwise string) string { return cmp.Or(append(args, "", "")[i], otherwise) }
	is := func(names string, least, most int, known string) bool {
		return strings.Contains(" "+names+" ", " "+name+" ") && len(args) >= least && len(args) <= most && strings.Trim(flags, known) == ""
	}
	var err error
	switch s := b.server; {
	case is("get mget", 1, 2, "rRpP"):
		return b.transfer(s, local{b.Call}, b.resolve(args[0]), arg(1, "."), flags)
	case is("put mput", 1, 2, "rRpP"):
		return b.transfer(local{b.Call}, s, args[0], b.resolve(arg(1, "")), flags)
	case is("ls dir", 0, 1, "1aln"):
		err = b.list(arg(0, ""), flags)
	case is("pwd", 0, 0, ""):
		b.Stdout.Print("Remote working directory: ", b.dir, "\n")
	case is("lpwd", 0, 0, ""):
		var dir string
		dir, err = b.FS.Getwd()
		b.Stdout.Print("Local working directory: ", dir, "\n")
	case is("cd chdir", 1, 1, ""):
		err = b.enter(args[0])
	case is("lcd lchdir", 1, 1, ""):
		err = b.FS.Chdir(args[0])
	case is("lmkdir", 1, 1, ""):
		err = b.FS.Mkdir(args[0], 0o777)
	case is("mkdir", 1, 1, ""):
		err = s.Mkdir(b.resolve(args[0]))
	case is("rmdir", 1, 1, ""):
		err = s.RemoveDirectory(b.resolve(args[0]))
	case is("rename", 2, 2, ""):
		err = s.PosixRename(b.resolve(args[0]), b.resolve(args[1]))
	case is("symlink", 2, 2, ""), is("ln", 2, 2, "s") && flags != "":
		err = s.Symlink(args[0], b.resolve(args[1]))
	case is("rm", 1, 1, ""):
		return b.forEach(args[0], b.remove)
	case is("chmod", 2, 2, ""):
		var mode uint64
		if mode, err = strconv.ParseUint(args[0], 8, 12); err == nil {
			return b.forEach(args[1], func(name string) error { return s.Chmod(name, vfs.Mode(mode).FileMode()) })
		}
	default:
		b.Shell.NoteUnsupported(b.Name, strings.Join(words, " "))
		err = errors.New("invalid or unsupported command; sftp --help lists those that work")
	}
	return b.report(strings.Join(words, " "), err)
}

func (b *batch) transfer(from, to side, pattern, target, flags string) error {
	b.from, b.to = from, to
	b.recursive, b.preserve = has(b.options, "r") || strings.ContainsAny(flags, "rR"), has(b.options, "p") || strings.ContainsAny(flags, "pP")
	names, err := expand(from, pattern)
	if err != nil {
		return b.report(pattern, err)
	}
	return b.copyAll(names, target, false)
}

func (b *batch) forEach(pattern string, do func(name string) error) error {
	names, err := expand(b.server, b.resolve(pattern))
	if err != nil {
		return b.report(pattern, err)
	}
	for _, name := range names {
		if err := b.report(name, do(name)); err != nil {
			return err
		}
	}
	return nil
}

// remove takes only files, where the library would take an empty directory too.
func (b *batch) remove(name string) error {
	if info, err := b.server.Lstat(name); err != nil || info.IsDir() {
		return cmp.Or[error](err, vfs.EISDIR)
	}
	return b.server.Remove(name)
}

func (b *batch) enter(name string) error {
	dir, err := b.server.RealPath(b.resolve(name))
	if err != nil {
		return err
	} else if info, err := b.server.Stat(dir); err != nil || !info.IsDir() {
		return cmp.Or[error](err, vfs.ENOTDIR)
	}
	b.dir = dir
	return nil
}

// list prints a name a line.
func (b *batch) list(name, flags string) error {
	dir, pattern := name, "*"
	if info, err := b.server.Stat(b.resolve(name)); err != nil || !info.IsDir() {
		dir, pattern = path.Split(name)
	} else if dir != "" {
		dir = strings.TrimSuffix(dir, "/") + "/"
	}
	entries, err := b.server.entries(b.resolve(dir))
	found := pattern == "*"
	for _, e := range entries {
		if ok, _ := path.Match(pattern, e.Name()); ok && (e.Name()[0] != '.' || pattern[0] == '.' || strings.Contains(flags, "a")) {
			if found = true; strings.ContainsAny(flags, "ln") {
				b.Stdout.Print(details(e))
			}
			b.Stdout.Print(dir, e.Name(), "\n")
		}
	}
	if err == nil && !found {
		return fs.ErrNotExist
	}
	return err
}

func details(e fs.FileInfo) string {
	stat, _ := e.Sys().(*sftp.FileStat)
	return fmt.Sprintf("%v    ? %-8d %-8d %8d %s ", vfs.Mode(stat.Mode), stat.UID, stat.GID, e.Size(), e.ModTime().UTC().Format("Jan _2 15:04"))
}
