package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var mkdirSpec = getopt.Spec{
	Usage:   "[OPTION]... DIRECTORY...\nMake each DIRECTORY.",
	Options: []string{"m|mode=MODE", "p|parents", "v|verbose", "Z|context[=CTX]"},
}

// directoryMaker makes directories for mkdir and install.
type directoryMaker struct {
	call     *command.Call
	announce string // the format of -v, if that is given
}

func mkdir(_ context.Context, c *command.Call) error {
	options, names, err := parse(c, &mkdirSpec, "missing operand")
	if err != nil {
		return err
	}
	m := directoryMaker{call: c}
	if options.has("v") {
		m.announce = "mkdir: created directory %s\n"
	}
	change, ok := gnu.ParseMode(options.last("m").Value)
	if options.has("m") && !ok {
		return c.Fatal(1, "invalid mode %s", gnu.Curly(options.last("m").Value))
	}
	parents := options.has("p")
	return each(c, names, func(name string) error {
		if parents {
			if ok, err := m.makeParents(name); !ok {
				return err
			}
		}
		made, err := m.make(name, parents)
		if made && change != nil {
			info, _ := c.FS.Stat(name)
			err = c.FS.Chmod(name, change.Apply(info.Mode|0o777, c.FS.Umask))
		}
		return gnu.Report(c, err, "cannot create directory %s", gnu.Curly(name))
	})
}

func (m *directoryMaker) make(name string, mayExist bool) (made bool, err error) {
	if err = m.call.FS.Mkdir(name, 0o777); err == nil && m.announce != "" {
		m.call.Stdout.Printf(m.announce, gnu.Quote(name))
	}
	if errors.Is(err, vfs.EEXIST) && mayExist {
		if info, _ := m.call.FS.Stat(name); info.Mode.IsDir() {
			return false, nil
		}
	}
	return err == nil, err
}

// makeParents makes the directories above name, usable by their owner whatever the umask. It reports its own failure.
func (m *directoryMaker) makeParents(name string) (ok bool, err error) {
	view := m.call.FS
	if info, _ := view.Stat(gnu.Dir(name)); info.Mode.IsDir() {
		return true, nil
	}
	defer func(umask vfs.Mode) { view.Umask = umask }(view.Umask)
	view.Umask &^= 0o300
	for i := 1; i < len(gnu.TrimSlashes(name)); i++ {
		if name[i] != '/' || name[i-1] == '/' {
			continue
		}
		if _, err = m.make(name[:i], true); errors.Is(err, vfs.EEXIST) && view.Access(name[:i], 0) == nil {
			err = vfs.ENOTDIR
		}
		if err = cmp.Or(err, m.call.Meter.Work(gnu.FileCost+10*i)); err != nil {
			return false, gnu.Report(m.call, err, "cannot create directory %s", gnu.Curly(name[:i]))
		}
	}
	return true, nil
}

var mkfifoSpec = getopt.Spec{Usage: "[OPTION]... NAME...\nMake named pipes.", Options: []string{"m|mode=MODE", "Z|context[=CTX]"}}

func mkfifo(_ context.Context, c *command.Call) error {
	options, names, err := parse(c, &mkfifoSpec, "missing operand")
	if err != nil {
		return err
	}
	perm := vfs.Mode(0o666)
	if options.has("m") {
		change, ok := gnu.ParseMode(options.last("m").Value)
		if !ok {
			return c.Fatal(1, "invalid mode")
		}
		if perm, c.FS.Umask = change.Apply(perm, c.FS.Umask), 0; perm > 0o777 {
			return c.Fatal(1, "mode must specify only file permission bits")
		}
	}
	return each(c, names, func(name string) error { return report(c, c.FS.Mkfifo(name, perm), "cannot create fifo %s", name) })
}

var mktempSpec = getopt.Spec{
	Usage:   "[OPTION]... [TEMPLATE]\nMake a temporary file or directory, and print its name.",
	Options: []string{"d|directory", "u|dry-run", "q|quiet", "suffix=SUFF", "p=DIR", "tmpdir[=DIR]", "t"},
}

func mktemp(_ context.Context, c *command.Call) error {
	options, operands, err := mktempSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(operands) > 1 {
		return mktempSpec.Fail(c, "too many templates")
	}
	set := given(options)
	prefix, count, suffix, err := splitTemplate(c, set, operands)
	if err != nil {
		return err
	}
	const letters, attempts = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 1000
	random, source := make([]byte, min(count, vfs.MaxPath)), c.Shell.Random()
	for range attempts {
		if _, err := io.ReadFull(source, random); err != nil {
			return err
		}
		for i, b := range random {
			random[i] = letters[int(b)%len(letters)]
		}
		name := prefix + string(random) + suffix
		if err = makeTemporary(c.FS, name, set); err == nil {
			c.Stdout.Print(name, "\n")
			return nil
		} else if !errors.Is(err, vfs.EEXIST) {
			break
		}
	}
	kind := "file"
	if set.has("d") {
		kind = "directory"
	}
	if set.has("q") && !command.Stops(err) {
		return command.Exit(1)
	}
	return gnu.Report(c, err, "failed to create %s via template %s", kind, gnu.Curly(prefix+strings.Repeat("X", count)+suffix))
}

func splitTemplate(c *command.Call, options given, operands []string) (prefix string, count int, suffix string, err error) {
	template := "tmp.XXXXXXXXXX"
	if len(operands) > 0 {
		template = operands[0]
	}
	end := strings.LastIndexByte(template, 'X') + 1
	prefix, suffix = strings.TrimRight(template[:end], "X"), template[end:]+options.last("suffix").Value
	count = end - len(prefix)
	inDirectory, dir := len(operands) == 0 || options.has("p", "tmpdir"), options.last("p", "tmpdir").Value
	switch {
	case options.has("suffix") && (end == 0 || end < len(template)):
		err = c.Fatal(1, "with --suffix, template %s must end in X", gnu.Curly(template))
	case end > 0 && strings.Contains(suffix, "/"):
		err = c.Fatal(1, "invalid suffix %s, contains directory separator", gnu.Curly(suffix))
	case count < 3:
		err = c.Fatal(1, "too few X's in template %s", gnu.Curly(template))
	case options.has("t") && strings.Contains(template, "/"):
		err = c.Fatal(1, "invalid template, %s, contains directory separator", gnu.Curly(template))
	case options.has("t"):
		prefix = gnu.Join(gnu.TrimSlashes(cmp.Or(c.Getenv("TMPDIR"), dir, "/tmp")), prefix)
	case inDirectory && template[0] == '/':
		err = c.Fatal(1, "invalid template, %s; with --tmpdir, it may not be absolute", gnu.Curly(template))
	case inDirectory:
		prefix = gnu.Join(gnu.TrimSlashes(cmp.Or(dir, c.Getenv("TMPDIR"), "/tmp")), prefix)
	}
	return prefix, count, suffix, err
}

func makeTemporary(view *vfs.View, name string, options given) error {
	switch {
	case options.has("u"):
		if _, err := view.Lstat(name); !errors.Is(err, vfs.ENOENT) {
			return cmp.Or(err, error(vfs.EEXIST))
		}
		return nil
	case options.has("d"):
		return view.Mkdir(name, 0o700)
	}
	f, err := view.OpenFile(name, vfs.WriteOnly|vfs.Create|vfs.Exclusive, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

var syncSpec = getopt.Spec{Usage: "[OPTION] [FILE]...\nWait for writes to finish, which here they always have.", Options: []string{"d|data", "f|file-system"}}

func syncFiles(_ context.Context, c *command.Call) error {
	options, names, err := syncSpec.Parse(c)
	switch set := given(options); {
	case err != nil:
		return err
	case set.has("d") && set.has("f"):
		return c.Fatal(1, "cannot specify both --data and --file-system")
	case set.has("d") && len(names) == 0:
		return c.Fatal(1, "--data needs at least one argument")
	}
	return each(c, names, func(name string) error { return report(c, c.FS.Access(name, 0), "error opening %s", name) })
}
