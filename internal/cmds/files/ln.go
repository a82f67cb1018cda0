package files

import (
	"context"
	"errors"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var linkSpec = getopt.Spec{Usage: "FILE1 FILE2\nMake FILE2 a hard link to FILE1 with one call of link."}

func link(_ context.Context, c *command.Call) error {
	_, names, err := parse(c, &linkSpec, "missing operand")
	switch {
	case err != nil:
		return err
	case len(names) == 1:
		return linkSpec.Fail(c, "missing operand after %s", gnu.Curly(names[0]))
	case len(names) > 2:
		return linkSpec.Fail(c, "extra operand %s", gnu.Curly(names[2]))
	}
	return report(c, c.FS.Link(names[0], names[1]), "cannot create link %s to %s", names[1], names[0])
}

var lnSpec = getopt.Spec{
	Usage: "[OPTION]... TARGET... [LINK_NAME | DIRECTORY]\nMake hard links, or with -s symbolic ones.",
	Options: []string{
		"b", "backup[=CONTROL]", "d|F|directory", "f|force", "i|interactive", "L|logical", "n|no-dereference", "P|physical",
		"r|relative", "s|symbolic", "S|suffix=SUFFIX", "t|target-directory=DIRECTORY", "T|no-target-directory", "v|verbose",
	},
}

type linker struct {
	call                                 *command.Call
	backups                              backups
	existing                             string // the last of the options f and i
	symbolic, relative, logical, verbose bool
}

func ln(_ context.Context, c *command.Call) error {
	options, operands, err := parse(c, &lnSpec, "missing file operand")
	if err != nil {
		return err
	}
	l := linker{
		call: c, existing: options.last("f", "i").Name, symbolic: options.has("s"), relative: options.has("r"),
		logical: options.last("L", "P").Name == "L", verbose: options.has("v"),
	}
	if l.relative && !l.symbolic {
		return c.Fatal(1, "cannot do --relative without --symbolic")
	}
	if l.backups, err = parseBackups(c, &lnSpec, options); err != nil {
		return err
	}
	if len(operands) == 1 && !options.has("t", "T") {
		operands = []string{operands[0], "."}
	}
	stat := c.FS.Stat
	if options.has("n") && !options.has("t") {
		stat = c.FS.Lstat
	}
	p, err := place(c, &lnSpec, options, operands, stat)
	if err != nil {
		return err
	}
	return each(c, p.sources, func(source string) error { return l.link(source, p.destination(source)) })
}

func (l *linker) link(source, name string) (err error) {
	c := l.call
	target := source
	if !l.symbolic {
		if l.logical {
			target, err = c.FS.Realpath(source)
		}
		var info vfs.Info
		if err == nil {
			info, err = c.FS.Lstat(target)
		}
		if err != nil {
			return report(c, err, "failed to access %s", source)
		} else if info.Mode.IsDir() {
			c.Fail(1, "%s: hard link not allowed for directory", gnu.Name(source))
			return nil
		}
	} else if l.relative {
		if target, err = relativeTarget(c, source, name); err != nil {
			return report(c, err, "failed to access %s", source)
		}
		source = target
	}
	backup := ""
	if err = l.make(target, name); errors.Is(err, vfs.EEXIST) && (l.existing != "" || l.backups.method != "") {
		var proceed bool
		if backup, proceed, err = l.clear(target, name); !proceed {
			return err
		}
		if err = l.make(target, name); err != nil && backup != "" {
			_ = c.FS.Rename(backup, name) // the link's error says more
		}
	}
	return l.conclude(err, source, name, backup)
}

func relativeTarget(c *command.Call, source, name string) (string, error) {
	from, err := gnu.Canonical(c, gnu.Dir(name), gnu.None, true)
	if err != nil {
		return "", err
	}
	to, err := gnu.Canonical(c, source, gnu.None, true)
	return gnu.Relative(from, to), err
}

func (l *linker) make(target, name string) error {
	if l.symbolic {
		return l.call.FS.Symlink(target, name)
	}
	return l.call.FS.Link(target, name)
}

// clear gets the file called name out of the way.
func (l *linker) clear(target, name string) (backup string, proceed bool, err error) {
	c := l.call
	old, _ := c.FS.Lstat(name)
	source, _ := c.FS.Lstat(target)
	if l.symbolic {
		source, _ = c.FS.Stat(target)
	}
	switch {
	case old.Mode.IsDir():
		c.Fail(1, "%s: cannot overwrite directory", gnu.Name(name))
		return "", false, nil
	case source.Mode != 0 && vfs.SameFile(source, old) && (source.Nlink == 1 || sameName(c.FS, target, name)) && (!l.symbolic || l.backups.method == ""):
		c.Fail(1, "%s and %s are the same file", gnu.Quote(target), gnu.Quote(name))
		return "", false, nil
	case l.existing == "i":
		if yes, err := gnu.Confirm(c, "ln: replace %s? ", gnu.Quote(name)); !yes {
			return "", false, err
		}
	}
	if l.backups.method == "" {
		err = replaceWith(c.FS, name, func(temporary string) error { return l.make(target, temporary) })
		return "", false, l.conclude(err, target, name, "")
	}
	if backup, err = l.backups.name(c, name); err == nil {
		err = c.FS.Rename(name, backup)
	}
	return backup, err == nil, report(c, err, "cannot backup %s", name)
}

// replaceWith puts a new file in the place of name, which is kept if that cannot be made.
func replaceWith(view *vfs.View, name string, create func(temporary string) error) error {
	temporary := gnu.Join(gnu.Dir(name), ".replacement")
	err := create(temporary)
	for ; errors.Is(err, vfs.EEXIST); err = create(temporary) {
		temporary += "~"
	}
	if err != nil {
		return err
	}
	err = view.Rename(temporary, name)
	_ = view.Unlink(temporary) // it is left if the rename failed, or both were one file
	return err
}

func (l *linker) conclude(err error, source, name, backup string) error {
	kind, arrow := "hard", " => "
	if l.symbolic {
		kind, arrow = "symbolic", " -> "
	}
	switch {
	case err == nil && l.verbose:
		if backup != "" {
			l.call.Stdout.Print(gnu.Quote(backup), " ~ ")
		}
		l.call.Stdout.Print(gnu.Quote(name), arrow, gnu.Quote(source), "\n")
	case err != nil && (source == "" || !l.symbolic && !errors.Is(err, vfs.EEXIST) && !errors.Is(err, vfs.EROFS) && !errors.Is(err, vfs.ENOSPC)):
		return report(l.call, err, "failed to create "+kind+" link %s"+arrow+"%s", name, source)
	}
	return report(l.call, err, "failed to create "+kind+" link %s", name)
}
