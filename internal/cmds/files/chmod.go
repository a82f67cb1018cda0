package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// changer is what chmod, chown and chgrp have in common.
type changer struct {
	call                              *command.Call
	verbosity                         string // the last of the options c and v
	quiet, recursive, keepRoot, wrong bool
}

func newChanger(c *command.Call, options given) changer {
	return changer{
		call: c, verbosity: options.last("c", "v").Name, quiet: options.has("f"), recursive: options.has("R"),
		keepRoot: options.last("preserve-root", "no-preserve-root").Name == "preserve-root",
	}
}

func (ch *changer) report(err error, format, name string) error {
	if ch.wrong = true; ch.quiet && !command.Stops(err) {
		return nil
	}
	return report(ch.call, err, format, name)
}

func (ch *changer) walk(names []string, follow filetree.Follow, change func(*filetree.Entry, *vfs.Info) error) error {
	w := filetree.Walker{Call: ch.call, Follow: follow}
	w.Problem = func(e *filetree.Entry, err error) error {
		switch {
		case errors.Is(err, filetree.ErrLoop):
			return nil
		case e.Type.IsDir():
			return ch.report(err, "cannot read directory %s", e.Path)
		}
		return ch.report(err, "cannot access %s", e.Path)
	}
	w.Enter = func(e *filetree.Entry) (bool, error) {
		info, err := e.Info()
		if err != nil {
			return false, ch.report(err, "cannot access %s", e.Path)
		}
		if ch.recursive && ch.keepRoot && e.Type.IsDir() {
			if root, _ := e.Dir.Stat("/"); vfs.SameFile(root, *info) {
				warnOfRoot(ch.call, e.Path)
				return false, nil
			}
		}
		return ch.recursive, change(e, info)
	}
	if err := each(ch.call, names, w.Walk); err != nil || !ch.wrong {
		return err
	}
	return command.Exit(1)
}

var chmodSpec = getopt.Spec{
	Usage: "[OPTION]... MODE[,MODE]... FILE...\nChange the mode of each FILE. A MODE is octal, or like u+x or go=r.",
	Options: []string{
		"c|changes", "f|silent|quiet", "v|verbose", "no-preserve-root", "preserve-root", "reference=RFILE", "R|recursive",
	},
}

// splitDashedModes takes out the modes, such as -x, that look like options.
func splitDashedModes(args []string) (modes, others []string) {
	for i, arg := range args {
		switch {
		case arg == "--":
			return modes, append(others, args[i:]...)
		case len(arg) > 1 && arg[0] == '-' && strings.IndexByte("rwxXstugoa,+=01234567", arg[1]) >= 0:
			modes = append(modes, arg)
		default:
			others = append(others, arg)
		}
	}
	return modes, others
}

func chmod(_ context.Context, c *command.Call) error {
	dashed, args := splitDashedModes(c.Args)
	options, names, err := chmodSpec.ParseArgs(c, args)
	if err != nil {
		return err
	}
	text := strings.Join(dashed, ",")
	switch reference := given(options).last("reference"); {
	case len(names) == 0:
		return chmodSpec.Fail(c, "missing operand")
	case reference.HasValue && text != "":
		return chmodSpec.Fail(c, "cannot combine mode and --reference options")
	case reference.HasValue:
		info, err := c.FS.Stat(reference.Value)
		if err != nil {
			return report(c, err, "failed to get attributes of %s", reference.Value)
		}
		text = fmt.Sprintf("=%o", uint32(info.Mode.Perm()))
	case text == "" && len(names) == 1:
		return chmodSpec.Fail(c, "missing operand after %s", gnu.Curly(names[0]))
	case text == "":
		text, names = names[0], names[1:]
	}
	change, ok := gnu.ParseMode(text)
	if !ok {
		return chmodSpec.Fail(c, "invalid mode: %s", gnu.Curly(text))
	}
	ch := newChanger(c, options)
	return ch.walk(names, filetree.Roots, func(e *filetree.Entry, info *vfs.Info) error {
		return cmp.Or(c.Meter.Work(len(change)), ch.changeMode(e, info.Mode, change, len(dashed) > 0))
	})
}

func (ch *changer) changeMode(e *filetree.Entry, old vfs.Mode, change gnu.ModeChange, dashed bool) error {
	c := ch.call
	if old.IsSymlink() {
		if e.Follows {
			if ch.wrong = true; !ch.quiet {
				c.Warn("cannot operate on dangling symlink %s", gnu.Quote(e.Path))
			}
		} else if ch.verbosity == "v" {
			c.Stdout.Printf("neither symbolic link %s nor referent has been changed\n", gnu.Quote(e.Path))
		}
		return nil
	}
	perm := change.Apply(old, c.FS.Umask)
	show := func(m vfs.Mode) string { return fmt.Sprintf("%04o (%s)", uint32(m.Perm()), m.String()[1:]) }
	switch err := e.Dir.Chmod(e.Name, perm); {
	case err != nil:
		if ch.verbosity == "v" {
			defer c.Stdout.Printf("failed to change mode of %s from %s to %s\n", gnu.Quote(e.Path), show(old), show(perm))
		}
		return ch.report(err, "changing permissions of %s", e.Path)
	case ch.verbosity != "" && perm != old.Perm():
		c.Stdout.Printf("mode of %s changed from %s to %s\n", gnu.Quote(e.Path), show(old), show(perm))
	case ch.verbosity == "v":
		c.Stdout.Printf("mode of %s retained as %s\n", gnu.Quote(e.Path), show(perm))
	}
	if naive := change.Apply(old, 0); dashed && perm&^naive != 0 {
		c.Fail(1, "%s: new permissions are %s, not %s", gnu.Name(e.Path), perm.String()[1:], naive.String()[1:])
	}
	return nil
}
