package files

import (
	"cmp"
	"errors"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

type attributes struct{ mode, owner, times, links bool }

type identity struct{ dev, ino uint64 }

func identityOf(info *vfs.Info) identity { return identity{info.Dev, info.Ino} }

// copier is the work of cp, mv and install. Its errors are only those that end the command.
type copier struct {
	call     *command.Call
	follow   filetree.Follow
	keep     attributes
	backups  backups
	existing string // the option that decides about an existing destination: f, i, n or none

	moves, recursive, force, removeFirst, update, verbose, oneDevice bool
	attributesOnly, readSpecial, defaultMode, hardLink, symbolicLink bool

	several  bool                // there is more than one source
	created  map[string]identity // the source of each destination made from an operand
	copies   map[identity]string // where files with several names went
	failures int
}

// job is one file to copy.
type job struct {
	from, to string
	info     vfs.Info
	old      vfs.Info // what is at the destination, if anything
	backup   string
	followed bool
	parent   *job
	root     *job
	made     identity // the destination, if it is a directory
}

func (j *job) exists() bool { return j.old.Mode != 0 }

func (k *copier) report(err error, format string, names ...string) error {
	if err != nil {
		k.failures++
	}
	return report(k.call, err, format, names...)
}

func (k *copier) refuse(format string, names ...string) error {
	k.failures++
	k.call.Fail(1, format, quoted(names)...)
	return nil
}

func (k *copier) copy(from, to string, parent *job) (err error) {
	view := k.call.FS
	if err := k.call.Meter.Work(4*gnu.FileCost + 10*len(to)); err != nil {
		return err
	}
	j := &job{from: from, to: to, parent: parent, followed: k.follow == filetree.Always || k.follow == filetree.Roots && parent == nil}
	if j.root = j; parent != nil {
		j.root = parent.root
	}
	if j.info, err = statOrLstat(view, from, j.followed); err != nil {
		return k.report(err, "cannot stat %s", from)
	}
	if j.info.Mode.IsDir() && !k.recursive {
		if k.call.Name == "install" {
			return k.refuse("omitting directory %s", from)
		}
		return k.refuse("-r not specified; omitting directory %s", from)
	}
	j.old, err = statOrLstat(view, to, k.writesInto(j))
	if err != nil && !errors.Is(err, vfs.ENOENT) && (!errors.Is(err, vfs.ELOOP) || !k.force) {
		return k.report(err, "cannot stat %s", to)
	}
	if j.exists() {
		if proceed, err := k.makeWay(j); !proceed {
			return err
		}
	}
	if k.moves && parent == nil {
		return k.rename(j)
	}
	return k.create(j)
}

func statOrLstat(view *vfs.View, name string, follow bool) (vfs.Info, error) {
	if follow {
		return view.Stat(name)
	}
	return view.Lstat(name)
}

// writesInto reports whether an existing destination is opened and written, and not replaced.
func (k *copier) writesInto(j *job) bool {
	mode := j.info.Mode
	return (mode.IsRegular() || k.readSpecial && !mode.IsDir() && !mode.IsSymlink()) &&
		!k.moves && !k.hardLink && !k.symbolicLink && !k.removeFirst && k.backups.method == ""
}

// sameFile reports whether going on would destroy the source.
func (k *copier) sameFile(j *job) bool {
	view := k.call.FS
	replaces := k.backups.method != "" || k.removeFirst
	switch {
	case vfs.SameFile(j.info, j.old) && j.info.Mode.IsSymlink():
		return k.moves || sameName(view, j.from, j.to)
	case vfs.SameFile(j.info, j.old):
		source, _ := view.Lstat(j.from)
		return !replaces || source.Mode.IsSymlink() && k.backups.method == "" || sameName(view, j.from, j.to)
	case j.info.Mode.IsSymlink() && k.backups.method == "":
		target, err := view.Stat(j.from)
		return err == nil && vfs.SameFile(target, j.old)
	}
	return false
}

// makeWay decides about an existing destination, and backs it up or removes it if need be.
func (k *copier) makeWay(j *job) (proceed bool, err error) {
	isDir, wasDir := j.info.Mode.IsDir(), j.old.Mode.IsDir()
	merges := isDir && !k.moves
	switch {
	case k.existing == "n" && !merges, k.hardLink && !isDir && vfs.SameFile(j.info, j.old):
		return false, nil
	case k.sameFile(j):
		return false, k.refuse("%s and %s are the same file", j.from, j.to)
	case k.update && !isDir && !j.old.Mtime.Before(j.info.Mtime):
		return false, nil
	}
	if !merges {
		if yes, err := k.confirm(j); !yes {
			return false, err
		}
	}
	earlier, justCreated := k.created[j.to]
	switch shelved := k.moves && k.backups.method != ""; {
	case isDir && !wasDir && !shelved:
		return false, k.refuse("cannot overwrite non-directory %s with directory %s", j.to, j.from)
	case !isDir && wasDir && !shelved:
		return false, k.refuse("cannot overwrite directory %s with non-directory", j.to)
	case merges:
		return true, nil
	case justCreated && earlier == identityOf(&j.info) && !k.moves:
		k.call.Warn("warning: source file %s specified more than once", gnu.Quote(j.from))
		return false, nil
	case justCreated && k.backups.method != "numbered":
		return false, k.refuse("will not overwrite just-created %s with %s", j.to, j.from)
	}
	return k.clear(j)
}

func (k *copier) confirm(j *job) (bool, error) {
	c := k.call
	if k.existing != "i" && (!k.moves || k.existing != "" || !stdinIsTerminal(c)) {
		return true, nil
	}
	if !j.old.Mode.IsSymlink() && c.FS.Access(j.to, vfs.CanWrite) != nil {
		return gnu.Confirm(c, "%s: replace %s, overriding mode %04o (%s)? ", c.Name, gnu.Quote(j.to), uint32(j.old.Mode.Perm()), j.old.Mode.String()[1:])
	}
	if k.existing != "i" {
		return true, nil
	}
	return gnu.Confirm(c, "%s: overwrite %s? ", c.Name, gnu.Quote(j.to))
}

func (k *copier) clear(j *job) (proceed bool, err error) {
	c := k.call
	switch {
	case k.backups.method != "":
		if j.backup, err = k.backups.name(c, j.to); err == nil && sameName(c.FS, j.backup, j.from) {
			return false, k.refuse("backing up %s might destroy source;  %s not copied", j.to, j.from)
		}
		if err = cmp.Or(err, c.FS.Rename(j.to, j.backup)); err != nil {
			return false, k.report(err, "cannot backup %s", j.to)
		}
	case k.moves:
		return true, nil
	case k.removeFirst || !k.writesInto(j) && (k.force || k.existing == "i" || !k.hardLink && !k.symbolicLink) ||
		k.keep.links && j.old.Nlink > 1 && k.copies[identityOf(&j.info)] != "":
		if err := c.FS.Unlink(j.to); err != nil {
			return false, k.report(err, "cannot remove %s", j.to)
		}
		if k.verbose {
			c.Stdout.Print("removed ", gnu.Quote(j.to), "\n")
		}
	default:
		return true, nil
	}
	j.old = vfs.Info{}
	return true, nil
}

func (k *copier) restore(j *job) {
	if j.backup != "" {
		_ = k.call.FS.Rename(j.backup, j.to) // the copy's error says more
	}
}

func (k *copier) announce(verb string, j *job) {
	if !k.verbose {
		return
	}
	out := k.call.Stdout
	out.Print(verb, gnu.Quote(j.from), " -> ", gnu.Quote(j.to))
	if j.backup != "" {
		out.Print(" (backup: ", gnu.Quote(j.backup), ")")
	}
	out.Print("\n")
}

func (k *copier) remember(j *job) {
	if k.several && j.parent == nil && !j.info.Mode.IsDir() {
		if k.created == nil {
			k.created = map[string]identity{}
		}
		k.created[j.to] = identityOf(&j.info)
	}
}

// create makes the copy, once the way is clear.
func (k *copier) create(j *job) error {
	if j.info.Mode.IsDir() {
		return k.copyDirectory(j)
	}
	if k.moves {
		k.announce("copied ", j)
	} else {
		k.announce("", j)
	}
	failures := k.failures
	linked, err := k.createFile(j)
	if err != nil || k.failures > failures {
		k.restore(j)
		return err
	}
	if k.remember(j); linked {
		return nil
	}
	if k.keep.links && (j.info.Nlink > 1 || j.followed) {
		if k.copies == nil {
			k.copies = map[identity]string{}
		}
		k.copies[identityOf(&j.info)] = j.to
		if err := k.call.Meter.Reserve(len(j.to) + 64); err != nil {
			return err
		}
	}
	return k.keepAttributes(j.to, &j.info)
}

func (k *copier) createFile(j *job) (linked bool, err error) {
	view, mode := k.call.FS, j.info.Mode
	switch twin := k.copies[identityOf(&j.info)]; {
	case k.symbolicLink && j.from[0] != '/' && !sameName(view, gnu.Base(j.to), j.to):
		k.failures++
		k.call.Fail(1, "%s: can make relative symbolic links only in current directory", gnu.Name(j.to))
		return true, nil
	case k.symbolicLink:
		return true, k.report(view.Symlink(j.from, j.to), "cannot create symbolic link %s to %s", j.to, j.from)
	case k.hardLink:
		source := j.from
		if j.followed {
			source, err = view.Realpath(j.from)
		}
		return true, k.report(cmp.Or(err, view.Link(source, j.to)), "cannot create hard link %s to %s", j.to, j.from)
	case twin != "" && twin != j.to:
		if j.exists() {
			_ = view.Unlink(j.to) // if it stays, the link fails
		}
		return true, k.report(view.Link(twin, j.to), "cannot create hard link %s to %s", j.to, twin)
	case mode.IsSymlink():
		target, err := view.Readlink(j.from)
		if err != nil {
			return false, k.report(err, "cannot read symbolic link %s", j.from)
		}
		return false, k.report(view.Symlink(target, j.to), "cannot create symbolic link %s", j.to)
	case mode.IsRegular() || k.readSpecial:
		return false, k.copyContent(j)
	case mode.Type() == vfs.ModeFIFO:
		return false, k.report(view.Mkfifo(j.to, k.creationMode(&j.info)), "cannot create fifo %s", j.to)
	}
	return false, k.report(vfs.EPERM, "cannot create special file %s", j.to)
}

func (k *copier) creationMode(info *vfs.Info) vfs.Mode {
	switch {
	case !k.defaultMode:
		return info.Mode & 0o777
	case info.Mode.IsDir():
		return 0o777
	}
	return 0o666
}

func (k *copier) copyContent(j *job) error {
	c := k.call
	source, err := c.FS.Open(j.from)
	if err != nil {
		return k.report(err, "cannot open %s for reading", j.from)
	}
	defer func() { _ = source.Close() }()
	flags := vfs.WriteOnly | vfs.Truncate
	if k.attributesOnly {
		flags = vfs.WriteOnly
	}
	var out *vfs.File
	if j.exists() {
		if out, err = c.FS.OpenFile(j.to, flags, 0); err != nil && k.force && c.FS.Unlink(j.to) == nil {
			if j.old = (vfs.Info{}); k.verbose {
				c.Stdout.Print("removed ", gnu.Quote(j.to), "\n")
			}
		}
	}
	if !j.exists() {
		switch out, err = c.FS.OpenFile(j.to, flags|vfs.Create|vfs.Exclusive, k.creationMode(&j.info)); {
		case errors.Is(err, vfs.EEXIST):
			return k.refuse("not writing through dangling symlink %s", j.to)
		case errors.Is(err, vfs.EISDIR) && strings.HasSuffix(j.to, "/"):
			err = vfs.ENOTDIR
		}
	}
	if err != nil {
		return k.report(err, "cannot create regular file %s", j.to)
	}
	if !k.attributesOnly {
		if err = out.CloneFrom(source); errors.Is(err, vfs.ENOTSUP) {
			in := c.NewInput(source)
			err = cmp.Or(gnu.Copy(out, in), in.Close())
		}
	}
	return k.report(cmp.Or(err, out.Close()), "error writing %s", j.to)
}

func (k *copier) copyDirectory(j *job) (err error) {
	c := k.call
	for above := j.parent; above != nil; above = above.parent {
		if above.made == identityOf(&j.info) {
			return k.refuse("cannot copy a directory, %s, into itself, %s", j.root.from, j.root.to)
		} else if vfs.SameFile(above.info, j.info) {
			return k.refuse("cannot copy cyclic symbolic link %s", j.from)
		}
	}
	made := j.old
	if !j.exists() {
		if made, err = k.makeDirectory(j); err != nil {
			return k.report(err, "cannot create directory %s", j.to)
		}
	}
	j.made = identityOf(&made)
	var entries []vfs.DirEntry
	if !k.oneDevice || j.info.Dev == j.root.info.Dev {
		entries, err = c.FS.ReadDir(j.from)
	}
	if err := k.report(err, "cannot access %s", j.from); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := k.copy(gnu.Join(j.from, entry.Name), gnu.Join(j.to, entry.Name), j); err != nil {
			return err
		}
	}
	return k.finishDirectory(j.to, &j.info, !j.exists())
}

// makeDirectory leaves the directory open to its owner until it is filled.
func (k *copier) makeDirectory(j *job) (vfs.Info, error) {
	view := *k.call.FS
	view.Umask &^= 0o700
	if err := view.Mkdir(j.to, k.creationMode(&j.info)|0o700); err != nil {
		return vfs.Info{}, err
	}
	if k.moves && k.verbose {
		k.call.Stdout.Print("created directory ", gnu.Quote(j.to), "\n")
	} else {
		k.announce("", j)
	}
	return view.Stat(j.to)
}

func (k *copier) finishDirectory(name string, source *vfs.Info, made bool) error {
	view := k.call.FS
	if perm := k.creationMode(source) &^ view.Umask; made && perm&0o700 != 0o700 {
		if err := k.report(view.Chmod(name, perm), "setting permissions for %s", name); err != nil {
			return err
		}
	}
	return k.keepAttributes(name, source)
}

func (k *copier) keepAttributes(name string, source *vfs.Info) error {
	view, perm := k.call.FS, source.Mode.Perm()
	if k.keep.owner && view.Lchown(name, int(source.UID), int(source.GID)) != nil { // as in GNU cp, only root is expected to manage
		perm &^= vfs.ModeSetuid | vfs.ModeSetgid
	}
	if source.Mode.IsSymlink() {
		if k.keep.times {
			_ = view.Lchtimes(name, source.Atime, source.Mtime) // not every host can
		}
		return nil
	}
	var err error
	if k.keep.times {
		err = k.report(view.Chtimes(name, source.Atime, source.Mtime), "preserving times for %s", name)
	}
	if k.keep.mode && err == nil {
		err = k.report(view.Chmod(name, perm), "preserving permissions for %s", name)
	}
	return err
}
