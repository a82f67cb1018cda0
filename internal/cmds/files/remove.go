package files

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

var rmSpec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nRemove each FILE.",
	Options: []string{
		"f|force", "i", "I", "interactive[=WHEN]", "one-file-system", "no-preserve-root", "preserve-root[=all]",
		"r|R|recursive", "d|dir", "v|verbose",
	},
}

// remover is rm. It marks each directory in which something stays.
type remover struct {
	call                                 *command.Call
	ignoreMissing, recursive, emptyDirs  bool
	askAlways, askOnce, askIfProtected   bool
	verbose, oneDevice, allowRoot, fence bool
}

func rm(_ context.Context, c *command.Call) error {
	options, names, err := rmSpec.Parse(c)
	if err != nil {
		return err
	}
	r := remover{call: c}
	if err := r.configure(options); err != nil {
		return err
	}
	if len(names) == 0 && !r.ignoreMissing {
		return rmSpec.Fail(c, "missing operand")
	}
	if r.askOnce && (r.recursive || len(names) > 3) {
		question := "rm: remove %d argument"
		if len(names) > 1 {
			question += "s"
		}
		if r.recursive {
			question += " recursively"
		}
		if yes, err := gnu.Confirm(c, question+"? ", len(names)); !yes {
			return err
		}
	}
	return each(c, names, r.remove)
}

func (r *remover) configure(options given) (err error) {
	when := "protected"
	for _, option := range options {
		switch option.Name {
		case "f":
			when, r.ignoreMissing = "never", true
		case "i":
			when = "always"
		case "I":
			when = "once"
		case "interactive":
			if when, err = rmSpec.Choose(r.call, "interactive", cmp.Or(option.Value, "always"), "never", "no", "none", "once", "always", "yes"); err != nil {
				return err
			}
		case "preserve-root":
			if r.fence = option.HasValue; r.fence && option.Value != "all" {
				return r.call.Fatal(1, "unrecognized --preserve-root argument: %s", gnu.Quote(option.Value))
			}
		}
	}
	r.askAlways, r.askOnce = when == "always" || when == "yes", when == "once"
	r.ignoreMissing = r.ignoreMissing && when[0] == 'n'
	r.askIfProtected = when[0] != 'n' && stdinIsTerminal(r.call)
	r.recursive, r.emptyDirs, r.verbose, r.oneDevice = options.has("r"), options.has("d"), options.has("v"), options.has("one-file-system")
	r.allowRoot = options.last("preserve-root", "no-preserve-root").Name == "no-preserve-root"
	return nil
}

func stdinIsTerminal(c *command.Call) bool {
	return c.Stdin.File() != nil && c.Stdin.File().IsTerminal()
}

func (r *remover) remove(name string) error {
	w := filetree.Walker{Call: r.call, Enter: r.enter, Leave: r.leave, Problem: r.problem}
	return w.Walk(name)
}

func keepParent(e *filetree.Entry) {
	if e.Parent != nil {
		e.Parent.Mark = 1
	}
}

func (r *remover) fail(e *filetree.Entry, err error) error {
	if r.ignoreMissing && (errors.Is(err, vfs.ENOENT) || errors.Is(err, vfs.ENOTDIR)) {
		return nil
	}
	e.Mark = 1
	keepParent(e)
	return report(r.call, err, "cannot remove %s", e.Path)
}

func (r *remover) problem(e *filetree.Entry, err error) error {
	if e.Type.IsDir() && !r.askAlways && e.Dir.Rmdir(e.Name) == nil { // unreadable, but empty
		e.Mark = -1
		r.announce(e)
		return nil
	}
	return r.fail(e, err)
}

func (r *remover) enter(e *filetree.Entry) (descend bool, err error) {
	switch {
	case !e.Type.IsDir():
		return false, r.excise(e)
	case !r.recursive && !r.emptyDirs:
		return false, r.fail(e, vfs.EISDIR)
	case !r.recursive && !r.isEmpty(e):
		return false, r.fail(e, vfs.ENOTEMPTY)
	case r.refuses(e):
		keepParent(e)
		return false, nil
	case !r.recursive:
		return false, r.excise(e)
	}
	if (r.askAlways || r.askIfProtected) && !r.isEmpty(e) {
		return r.confirm(e, "descend into")
	}
	return true, nil
}

// isEmpty leaves a directory that cannot be listed for its removal to judge.
func (r *remover) isEmpty(e *filetree.Entry) bool {
	entries, _ := e.Dir.ReadDir(e.Name)
	return len(entries) == 0
}

func (r *remover) refuses(e *filetree.Entry) bool {
	if e.Depth > 0 && !r.oneDevice {
		return false
	}
	c, name := r.call, gnu.Quote(e.Path)
	info, _ := e.Info()
	above, _ := e.Dir.Stat(gnu.Join(e.Name, ".."))
	switch base := gnu.Base(e.Path); {
	case base == "." || base == "..":
		c.Fail(1, "refusing to remove '.' or '..' directory: skipping %s", name)
	case vfs.SameFile(*info, above) && !r.allowRoot && r.recursive:
		warnOfRoot(c, e.Path)
	case above.Mode != 0 && info.Dev != above.Dev && (e.Depth > 0 || r.fence):
		c.Fail(1, "skipping %s, since it's on a different device", name)
	default:
		return false
	}
	return true
}

func warnOfRoot(c *command.Call, path string) {
	name := gnu.Quote(path)
	if path != "/" {
		name += " (same as '/')"
	}
	c.Warn("it is dangerous to operate recursively on %s", name)
	c.Fail(1, "use --no-preserve-root to override this failsafe")
}

func (r *remover) leave(e *filetree.Entry) error {
	if e.Mark > 0 {
		keepParent(e)
	}
	if e.Mark != 0 {
		return nil
	}
	return r.excise(e)
}

func (r *remover) confirm(e *filetree.Entry, action string) (bool, error) {
	if !r.askAlways && !r.askIfProtected {
		return true, nil
	}
	if !e.Type.IsSymlink() && errors.Is(e.Dir.Access(e.Name, vfs.CanWrite), vfs.EACCES) {
		action += " write-protected"
	} else if !r.askAlways {
		return true, nil
	}
	info, _ := e.Info()
	yes, err := gnu.Confirm(r.call, "rm: %s %s %s? ", action, gnu.TypeName(info), gnu.Quote(e.Path))
	if !yes && e.Type.IsDir() {
		keepParent(e)
	}
	return yes, err
}

func (r *remover) excise(e *filetree.Entry) error {
	yes, err := r.confirm(e, "remove")
	if !yes {
		return err
	}
	if e.Type.IsDir() {
		err = e.Dir.Rmdir(e.Name)
	} else {
		err = e.Dir.Unlink(e.Name)
	}
	if err != nil {
		return r.fail(e, err)
	}
	r.announce(e)
	return nil
}

func (r *remover) announce(e *filetree.Entry) {
	if r.verbose && e.Type.IsDir() {
		r.call.Stdout.Print("removed directory ", gnu.Quote(e.Path), "\n")
	} else if r.verbose {
		r.call.Stdout.Print("removed ", gnu.Quote(e.Path), "\n")
	}
}

var rmdirSpec = getopt.Spec{
	Usage:   "[OPTION]... DIRECTORY...\nRemove each DIRECTORY if it is empty.",
	Options: []string{"ignore-fail-on-non-empty", "p|parents", "v|verbose"},
}

func rmdir(_ context.Context, c *command.Call) error {
	options, names, err := parse(c, &rmdirSpec, "missing operand")
	if err != nil {
		return err
	}
	verbose, parents, lenient := options.has("v"), options.has("p"), options.has("ignore-fail-on-non-empty")
	return each(c, names, func(name string) error {
		for format := "failed to remove %s"; ; format = "failed to remove directory %s" {
			if verbose {
				c.Stdout.Print("rmdir: removing directory, ", gnu.Quote(name), "\n")
			}
			err := c.FS.Rmdir(name)
			if err != nil && lenient && !errors.Is(err, vfs.ENOTDIR) {
				if entries, _ := c.FS.ReadDir(name); len(entries) > 0 {
					return c.Meter.Work(100 * len(entries))
				}
			}
			if errors.Is(err, vfs.ENOTDIR) && strings.HasSuffix(name, "/") && c.FS.Access(name, 0) == nil {
				c.Fail(1, format+": Symbolic link not followed", gnu.Quote(name))
				return nil
			}
			if err != nil || !parents || !strings.Contains(gnu.TrimSlashes(name), "/") {
				return report(c, err, format, name)
			}
			name = gnu.Dir(name)
		}
	})
}

var unlinkSpec = getopt.Spec{Usage: "FILE\nRemove FILE with one call of unlink."}

func unlink(_ context.Context, c *command.Call) error {
	_, names, err := parse(c, &unlinkSpec, "missing operand")
	if err != nil {
		return err
	}
	if len(names) > 1 {
		return unlinkSpec.Fail(c, "extra operand %s", gnu.Curly(names[1]))
	}
	return report(c, c.FS.Unlink(names[0]), "cannot unlink %s", names[0])
}
