// Package archive has tar, zip and unzip.
package archive

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "tar", Run: tar}, {Name: "zip", Run: zipFiles}, {Name: "unzip", Run: unzip}, {Name: "zipinfo", Run: unzip}}
}

// extractor makes files under the working directory, and never through a link that leads out of it.
type extractor struct {
	*command.Call
	unconfined bool
	ready      string // a directory known to exist and to be inside
	dirs       []pendingDir
}

// pendingDir is a directory whose mode and time are set last, when nothing more will be made in it.
type pendingDir struct {
	name  string
	perm  vfs.Mode
	mtime time.Time
}

// inside fails, as openat2 does for RESOLVE_BENEATH, if dir is not under the working directory.
func (x *extractor) inside(dir string) error {
	if x.unconfined || dir == "." {
		return nil
	}
	here, err := x.FS.Getwd()
	if err != nil {
		return err
	}
	resolved, err := gnu.Canonical(x.Call, dir, gnu.None, true)
	if err == nil && !strings.HasPrefix(resolved+"/", strings.TrimSuffix(here, "/")+"/") {
		return vfs.EXDEV
	}
	return err
}

// create calls build to make name, first removing what is in its way if replace is set.
func (x *extractor) create(name string, replace bool, build func() error) error {
	if err := x.Meter.Work(4 * gnu.FileCost); err != nil {
		return err
	}
	if len(name) > vfs.MaxPath {
		return vfs.ENAMETOOLONG
	}
	if dir := gnu.Dir(name); dir != x.ready {
		if err := x.inside(dir); err != nil {
			return err
		}
		if err := x.FS.MkdirAll(dir, 0o777); err != nil && !errors.Is(err, vfs.EEXIST) {
			return err
		}
		x.ready = dir
	}
	err := build()
	if !replace || !errors.Is(err, vfs.EEXIST) {
		return err
	}
	if x.ready = ""; x.FS.Unlink(name) != nil && x.FS.Rmdir(name) != nil {
		return err
	}
	// What was removed may have been a link on the way to name itself.
	return x.create(name, false, build)
}

func (x *extractor) open(name string, replace bool) (out *command.Output, err error) {
	err = x.create(name, replace, func() error {
		file, err := x.FS.OpenFile(name, vfs.WriteOnly|vfs.Create|vfs.Exclusive, 0o600)
		if err == nil {
			out = x.NewOutput(file)
		}
		return err
	})
	return out, err
}

// reopen is open, but empties a regular file in place, so that its other names see the new content.
func (x *extractor) reopen(name string, replace bool) (*command.Output, error) {
	if old, _ := x.FS.Lstat(name); !old.Mode.IsRegular() || x.inside(gnu.Dir(name)) != nil {
		return x.open(name, replace)
	}
	return x.Create(name, vfs.Truncate|vfs.NoFollow)
}

// fill writes and closes a file from open.
func (x *extractor) fill(out *command.Output, content io.Reader, name string, perm vfs.Mode, mtime time.Time) error {
	if err := cmp.Or(gnu.Copy(out, content), out.Close()); err != nil {
		return err
	}
	return x.restore(name, perm, mtime)
}

func (x *extractor) restore(name string, perm vfs.Mode, mtime time.Time) error {
	return cmp.Or(x.FS.Chtimes(name, time.Time{}, mtime), x.FS.Chmod(name, perm))
}

func (x *extractor) symlink(target, name string, replace bool, mtime time.Time) error {
	err := x.create(name, replace, func() error { return x.FS.Symlink(target, name) })
	if x.ready = ""; err == nil {
		_ = x.FS.Lchtimes(name, time.Time{}, mtime) // not every mount can
	}
	return err
}

// directory makes a directory, and reports whether it is new. Unless keep is set, an old one gets the mode and time too.
func (x *extractor) directory(name string, perm vfs.Mode, mtime time.Time, keep bool) (made bool, err error) {
	name = gnu.TrimSlashes(name)
	err = x.create(name, true, func() error {
		if info, err := x.FS.Lstat(name); err == nil && info.Mode.IsDir() {
			return nil
		}
		made = true
		return x.FS.Mkdir(name, 0o700)
	})
	if err != nil || keep && !made {
		return made, err
	}
	x.dirs = append(x.dirs, pendingDir{name, perm, mtime})
	return made, x.Meter.Reserve(128 + len(name))
}

// finish gives the directories their modes and times.
func (x *extractor) finish(report func(name string, err error) error) error {
	dirs := x.dirs
	x.dirs, x.ready = nil, ""
	for _, dir := range slices.Backward(dirs) {
		if info, err := x.FS.Lstat(dir.name); err != nil || !info.Mode.IsDir() || x.inside(gnu.Dir(dir.name)) != nil {
			continue
		}
		if err := x.restore(dir.name, dir.perm, dir.mtime); err != nil {
			if err := report(dir.name, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasDotDot(name string) bool { return strings.Contains("/"+name+"/", "/../") }
