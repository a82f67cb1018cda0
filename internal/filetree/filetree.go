// Package filetree walks directory trees for commands, under their budget.
package filetree

import (
	"errors"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// The memory charged for each level of a walk and each name listed there, which also bounds its depth.
const (
	levelSize = 2048
	nameSize  = 24
)

// Follow says which symbolic links a walk follows.
type Follow int

// The choices of the options -P, -H and -L.
const (
	Never Follow = iota
	Roots
	Always
)

// ErrLoop is the problem with a directory that is also one of those above it.
var ErrLoop = errors.New("file system loop")

// Entry is a file met on a walk. It is valid only during the callback.
type Entry struct {
	Dir     *vfs.View // reaches the file by Name
	Name    string
	Path    string
	Depth   int
	Type    vfs.Mode // of the target, if a link is followed
	Follows bool     // a link here is followed, unless it dangles
	Parent  *Entry
	// Mark is for the callbacks to use. It starts as zero.
	Mark int64

	info vfs.Info
}

// Info describes the file, asking only once.
func (e *Entry) Info() (*vfs.Info, error) {
	var err error
	if e.info.Mode == 0 && e.Follows {
		e.info, err = e.Dir.Stat(e.Name)
	}
	if e.info.Mode == 0 && (err == nil || errors.Is(err, vfs.ENOENT) || errors.Is(err, vfs.ENOTDIR)) {
		e.info, err = e.Dir.Lstat(e.Name)
	}
	return &e.info, err
}

// Ancestor returns the directory above e that is the same file, or nil.
func (e *Entry) Ancestor() *Entry {
	info, err := e.Info()
	for above := e.Parent; above != nil && err == nil; above = above.Parent {
		if other, err := above.Info(); err == nil && vfs.SameFile(*info, *other) {
			return above
		}
	}
	return nil
}

// Walker visits files in the order of their names. An error from a callback ends the walk.
type Walker struct {
	Call   *command.Call
	Follow Follow
	// Enter sees each file, and says whether to go into it if it is a directory.
	Enter func(*Entry) (descend bool, err error)
	// Leave, if set, sees each directory that Enter chose to go into, afterwards.
	Leave func(*Entry) error
	// Problem is told of a file that cannot be examined, whose Type is then zero, or of a
	// directory that cannot be listed or is a loop. It never sees an error that must stop the command.
	Problem func(*Entry, error) error
}

// Walk visits root and all below it.
func (w *Walker) Walk(root string) error {
	return w.visit(&Entry{Dir: w.Call.FS, Name: root, Path: root, Follows: w.Follow != Never})
}

func (w *Walker) problem(e *Entry, err error) error {
	if command.Stops(err) {
		return err
	}
	return w.Problem(e, err)
}

func (w *Walker) visit(e *Entry) error {
	if err := w.Call.Meter.Work(gnu.FileCost + len(e.Path)); err != nil {
		return err
	}
	if e.Type == 0 || e.Follows && e.Type.IsSymlink() {
		info, err := e.Info()
		if e.Type = info.Mode.Type(); err != nil {
			return w.problem(e, err)
		}
	}
	if e.Type.IsDir() && w.Follow == Always && e.Ancestor() != nil {
		return w.Problem(e, ErrLoop)
	}
	descend, err := w.Enter(e)
	if err != nil || !descend || !e.Type.IsDir() {
		return err
	}
	if err := w.descend(e); err != nil || w.Leave == nil {
		return err
	}
	return w.Leave(e)
}

func (w *Walker) descend(e *Entry) error {
	dir, err := e.Dir.OpenDir(e.Name)
	if err != nil {
		return w.problem(e, err)
	}
	defer dir.Close()
	entries, err := dir.Entries()
	if err != nil {
		return w.problem(e, err)
	}
	size := levelSize + 2*len(e.Path) + nameSize*len(entries)
	if err := w.Call.Meter.Reserve(size); err != nil {
		return err
	}
	defer w.Call.Meter.Release(size)
	prefix, child := gnu.Join(e.Path, ""), new(Entry)
	for _, entry := range entries {
		*child = Entry{
			Dir: &dir.View, Name: entry.Name, Path: prefix + entry.Name, Depth: e.Depth + 1, Type: entry.Type,
			Follows: w.Follow == Always, Parent: e,
		}
		if err := w.visit(child); err != nil {
			return err
		}
	}
	return nil
}
