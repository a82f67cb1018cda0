package files

import (
	"bytes"
	"cmp"
	"context"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var installSpec = getopt.Spec{
	Usage: "[OPTION]... SOURCE... DESTINATION\nCopy files and set their attributes; with -d, make directories.",
	Options: []string{
		"b", "backup[=CONTROL]", "c", "C|compare", "d|directory", "D", "g|group=GROUP", "m|mode=MODE", "o|owner=OWNER",
		"p|preserve-timestamps", "!s|strip", "!strip-program=PROGRAM", "S|suffix=SUFFIX", "t|target-directory=DIRECTORY",
		"T|no-target-directory", "v|verbose", "preserve-context", "Z|context[=CTX]",
	},
}

type installer struct {
	copier
	maker    directoryMaker
	mode     gnu.ModeChange
	uid, gid int
	compare  bool
}

func install(_ context.Context, c *command.Call) error {
	options, operands, err := parse(c, &installSpec, "missing file operand")
	if err != nil {
		return err
	}
	in := &installer{maker: directoryMaker{call: c}, uid: -1, gid: -1, compare: options.has("C")}
	in.copier = copier{call: c, follow: filetree.Always, removeFirst: true, readSpecial: true, keep: attributes{times: options.has("p")}}
	if err := in.configure(options); err != nil {
		return err
	}
	if c.FS.Umask = 0o022; options.has("d") {
		return each(c, operands, in.directory)
	}
	if options.has("D") && (options.has("t") || len(operands) == 2) {
		below := operands[len(operands)-1]
		if options.has("t") {
			below = gnu.Join(options.last("t").Value, "file")
		}
		if ok, err := in.maker.makeParents(below); !ok {
			return err
		}
	}
	p, err := place(c, &installSpec, options, operands, c.FS.Stat)
	if err != nil {
		return err
	}
	in.several = len(p.sources) > 1
	return each(c, p.sources, func(source string) error { return in.file(source, p.destination(source)) })
}

func (in *installer) configure(options given) error {
	c := in.call
	if options.has("v") {
		in.maker.announce = "install: creating directory %s\n"
	}
	var ok bool
	if in.mode, ok = gnu.ParseMode(cmp.Or(options.last("m").Value, "755")); !ok {
		return c.Fatal(1, "invalid mode %s", gnu.Curly(options.last("m").Value))
	}
	if name := options.last("o").Value; options.has("o") {
		uid, ok := gnu.UserID(c.FS, name)
		if in.uid = int(uid); !ok {
			return c.Fatal(1, "invalid user %s", gnu.Quote(name))
		}
	}
	if name := options.last("g").Value; options.has("g") {
		gid, ok := gnu.GroupID(c.FS, name)
		if in.gid = int(gid); !ok {
			return c.Fatal(1, "invalid group %s", gnu.Quote(name))
		}
	}
	switch {
	case options.has("d") && options.has("t"):
		return c.Fatal(1, "target directory not allowed when installing a directory")
	case in.compare && in.keep.times:
		return installSpec.Fail(c, "options --compare (-C) and --preserve-timestamps are mutually exclusive")
	}
	return in.configureCommon(&installSpec, options)
}

func (in *installer) directory(name string) error {
	if ok, err := in.maker.makeParents(name); !ok {
		return err
	}
	if _, err := in.maker.make(name, true); err != nil {
		return gnu.Report(in.call, err, "cannot create directory %s", gnu.Curly(name))
	}
	return in.setAttributes(name, vfs.ModeDir)
}

func (in *installer) file(source, name string) error {
	if in.compare && in.upToDate(source, name) {
		return nil
	}
	failures := in.failures
	if err := in.copy(source, name, nil); err != nil || in.failures > failures {
		return err
	}
	return in.setAttributes(name, vfs.ModeRegular)
}

func (in *installer) upToDate(source, name string) bool {
	c := in.call
	from, _ := c.FS.Stat(source)
	to, _ := c.FS.Lstat(name)
	if !from.Mode.IsRegular() || to.Mode != vfs.ModeRegular|in.mode.Apply(0, 0) || from.Size != to.Size ||
		in.uid >= 0 && uint32(in.uid) != to.UID || in.gid >= 0 && uint32(in.gid) != to.GID || !c.Meter.TryReserve(2*int(to.Size)) {
		return false
	}
	defer c.Meter.Release(2 * int(to.Size))
	a, errA := c.FS.ReadFile(source)
	b, errB := c.FS.ReadFile(name)
	return cmp.Or(errA, errB, c.Meter.Work(len(a))) == nil && bytes.Equal(a, b)
}

func (in *installer) setAttributes(name string, kind vfs.Mode) error {
	view := in.call.FS
	if err := view.Chown(name, in.uid, in.gid); err != nil {
		return in.report(err, "cannot change ownership of %s", name)
	}
	return in.report(view.Chmod(name, in.mode.Apply(kind, 0)), "cannot change permissions of %s", name)
}
