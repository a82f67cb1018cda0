package bash

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gitpatch"
	"github.com/whelk-sh/whelk/vfs"
)

// ChangeKind says what happened to a file.
type ChangeKind string

// The kinds. A file whose type changed is removed, then created.
const (
	Created  ChangeKind = "created"
	Modified ChangeKind = "modified" // in content or mode
	Renamed  ChangeKind = "renamed"  // and perhaps modified too
	Removed  ChangeKind = "removed"
)

func (k ChangeKind) String() string { return string(k) }

// Change is what happened to one file.
type Change struct {
	Kind ChangeKind `json:"kind"`
	// Path is relative to the directory asked about. A directory's ends in a
	// slash, and is listed only if no change below it implies it.
	Path string `json:"path"`
	// From is the old path of a file that was renamed.
	From string `json:"from,omitempty"`
}

// ConflictError is the error of [Shell.Apply] when files have changed on the host too.
type ConflictError = vfs.ConflictError

// Mark is a shell's files at one moment. It keeps their old contents in memory for as long as it is kept.
type Mark struct {
	shell   *Shell
	files   *vfs.FS
	applied int64
}

// Mark notes the files as they are, without copying them. It may be called at any time.
func (s *Shell) Mark() *Mark {
	return &Mark{shell: s, applied: s.applied.Load(), files: s.fs.Fork(s.fsConfig())}
}

// filesAt returns the files of a mark, or for nil those of the start. Since
// those read through to the host, they are also the files of the last Apply.
func (s *Shell) filesAt(mark *Mark) (*vfs.FS, error) {
	switch {
	case mark == nil && s.initial != nil:
		return s.initial, nil
	case mark == nil:
		config := s.fsConfig()
		config.Now = s.fs.Born
		return vfs.New(config), nil
	case mark.shell != s:
		return nil, errors.New("bash: the mark is another shell's")
	case mark.applied != s.applied.Load():
		return nil, errors.New("bash: the mark is older than the last Apply")
	}
	return mark.files, nil
}

// withFilesAt calls use between calls.
func (s *Shell) withFilesAt(ctx context.Context, mark *Mark, use func(*vfs.FS) error) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	defer s.yield()
	files, err := s.filesAt(mark)
	if err != nil {
		return err
	}
	return use(files)
}

// fileChanges is the filesystem's changes, with each rename as one.
func (s *Shell) fileChanges(ctx context.Context, dir string, before, after *vfs.FS) ([]vfs.Change, error) {
	changes, err := after.Changes(ctx, s.absolute(dir), before)
	if errors.Is(err, vfs.ENOTSUP) {
		err = errors.New("a writable mount keeps no record of changes")
	}
	moved := map[string]int{}
	for i, c := range changes {
		if c.From != "" {
			moved[c.From] = i
		}
	}
	for _, c := range changes {
		if i, ok := moved[c.Path]; ok && c.Kind == vfs.Removed {
			changes[i].Old = c.Old
		}
	}
	return slices.DeleteFunc(changes, func(c vfs.Change) bool {
		_, ok := moved[c.Path]
		return ok && c.Kind == vfs.Removed
	}), pathError("compare", dir, err)
}

// Changes lists what has happened below dir since a mark, or with nil, since
// the shell was made or last applied. It leaves out hidden and denied files,
// and writable mounts, whose changes are on the host already.
func (s *Shell) Changes(ctx context.Context, dir string, since *Mark) (list []Change, err error) {
	err = s.withFilesAt(ctx, since, func(before *vfs.FS) error {
		changes, err := s.fileChanges(ctx, dir, before, s.fs)
		implied := map[string]bool{}
		for _, c := range changes {
			implied[path.Dir(c.Path)] = true
			implied[path.Dir(c.From)] = true
		}
		for _, c := range changes {
			change := Change{[...]ChangeKind{vfs.Added: Created, vfs.Modified: Modified, vfs.Removed: Removed}[c.Kind], c.Path, c.From}
			if c.From != "" {
				change.Kind = Renamed
			} else if isDir := c.Old.IsDir() || c.New.IsDir(); isDir && implied[c.Path] && c.Kind != vfs.Modified {
				continue
			} else if isDir {
				change.Path += "/"
			}
			list = append(list, change)
		}
		return err
	})
	return list, err
}

// Diff is [Shell.Changes] as a patch that git apply takes, with modes, links,
// renames and binary files. Git knows no empty directories, FIFOs or
// permissions but the owner's to execute. The limits of one call apply to it.
func (s *Shell) Diff(ctx context.Context, dir string, since *Mark) (patch []byte, err error) {
	err = s.withFilesAt(ctx, since, func(before *vfs.FS) error {
		before, after := before.Fork(s.fsConfig()), s.fs.Fork(s.fsConfig())
		changes, err := s.fileChanges(ctx, dir, before, after)
		if err != nil {
			return err
		}
		meter, done := s.config.spareMeter(ctx)
		defer done()
		d := differ{meter: meter, before: before.RootView(ctx), after: after.RootView(ctx), dir: s.absolute(dir)}
		for _, c := range changes {
			if patch, err = d.append(patch, c); err != nil {
				return pathError("diff", c.Path, err)
			}
		}
		return nil
	})
	return patch, err
}

// spareMeter holds work that is no script's to the limits of a call.
func (c *config) spareMeter(ctx context.Context) (meter *budget.Meter, done func()) {
	ctx, stop := context.WithCancelCause(ctx)
	b := budget.New(budget.Limits{Work: c.limits.Work, Memory: c.limits.Memory, Depth: c.limits.Depth}, nil)
	b.Begin(stop)
	timer := time.AfterFunc(c.limits.Time, func() { stop(budget.TimeError(c.limits.Time)) })
	return b.Meter(ctx), func() { timer.Stop(); stop(nil) }
}

type differ struct {
	meter         *budget.Meter
	before, after vfs.View
	dir           string
}

func (d *differ) append(patch []byte, c vfs.Change) ([]byte, error) {
	if kind := (c.Old | c.New).Type(); kind != vfs.ModeRegular && kind != vfs.ModeSymlink {
		return patch, nil
	}
	before, after := gitpatch.File{Path: c.Path, Mode: c.Old}, gitpatch.File{Path: c.Path, Mode: c.New}
	if c.From != "" {
		before.Path = c.From
	}
	defer func() { d.meter.Release(len(before.Data) + len(after.Data)) }()
	if err := errors.Join(d.read(&d.before, &before), d.read(&d.after, &after)); err != nil {
		return nil, err
	}
	return gitpatch.Append(d.meter, patch, before, after)
}

func (d *differ) read(view *vfs.View, file *gitpatch.File) error {
	if file.Mode == 0 {
		return nil
	}
	name := strings.TrimSuffix(d.dir, "/") + "/" + file.Path
	info, err := view.Lstat(name)
	if err == nil {
		err = d.meter.Reserve(int(min(info.Size, 1<<31-1)))
	}
	if err != nil {
		return err
	}
	d.meter.Release(int(min(info.Size, 1<<31-1))) // a lazy file may turn out to have another size
	if file.Mode.IsSymlink() {
		var target string
		target, err = view.Readlink(name)
		file.Data = []byte(target)
	} else {
		file.Data, err = view.ReadFile(name)
	}
	if err = errors.Join(err, d.meter.Work(len(file.Data)), d.meter.Reserve(len(file.Data))); err != nil {
		file.Data = nil
	}
	return err
}

// Rollback returns the files to a mark, or with nil, to the start or the last
// Apply. Variables stay as they are, and so do writable mounts.
func (s *Shell) Rollback(ctx context.Context, to *Mark) error {
	return s.withFilesAt(ctx, to, func(files *vfs.FS) error {
		r := s.session.Main()
		dir, _ := r.FS.Getwd()
		s.fs.Rollback(files)
		if _, err := r.FS.Getwd(); err != nil && r.FS.Chdir(dir) != nil {
			_ = r.FS.Chdir(r.Dir) // or else it stays in a directory that is gone, as bash would
		}
		return nil
	})
}

// Apply writes the changes in the overlay mounted at dir to its host directory.
// If a file that scripts changed has changed there too, it writes nothing and
// returns a [*ConflictError]. It replaces each file atomically, follows no link,
// and refuses a link that could lead out. Files from [WithFile] are not written.
// Older marks are of no use afterwards.
func (s *Shell) Apply(ctx context.Context, dir string) error {
	return s.withFilesAt(ctx, nil, func(start *vfs.FS) error {
		err := s.fs.Apply(ctx, s.absolute(dir), start)
		if err == nil {
			s.applied.Add(1)
		}
		return pathError("apply", dir, err)
	})
}
