package bash

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/whelk-sh/whelk/vfs"
)

// files is what a new shell's filesystem is given.
type files struct {
	mounts []mount
	seeds  []seed
	placed []string // the seeds' paths, sorted
	policy vfs.Policy
}

type mount struct {
	path    string
	backend vfs.Backend
	mode    vfs.MountMode
}

type seed struct {
	path string
	vfs.Placed
}

// WithFile gives the shell a file of the user's, and the directories above it.
// A relative path starts at the working directory. The data is copied. Over a
// mount the file is held in memory, and the back end does not change.
func WithFile(path string, data []byte) Option {
	return withSeed(seed{path, vfs.Placed{Perm: 0o644, Data: data}})
}

// WithReadOnlyFile is [WithFile] for a file that scripts can neither change nor remove.
func WithReadOnlyFile(path string, data []byte) Option {
	return func(c *config) error {
		c.files.policy.ReadOnly = append(c.files.policy.ReadOnly, path)
		return withSeed(seed{path, vfs.Placed{Perm: 0o444, Data: data}})(c)
	}
}

// WithLazyFile is [WithFile] for content that is loaded once, when a script
// first reads it. Until then the file shows the given size.
func WithLazyFile(path string, size int64, load func(context.Context) ([]byte, error)) Option {
	return withSeed(seed{path, vfs.Placed{Perm: 0o644, Size: size, Load: load}})
}

func withSeed(s seed) Option {
	return func(c *config) error {
		c.files.seeds = append(c.files.seeds, s)
		return nil
	}
}

// WithMount shows a back end at a path, such as a host directory from package
// hostfs. The shell does not close it.
func WithMount(path string, backend vfs.Backend, mode vfs.MountMode) Option {
	return func(c *config) error {
		c.files.mounts = append(c.files.mounts, mount{path, backend, mode})
		return nil
	}
}

// WithFS shows fsys at a path. What scripts change there stays in memory.
func WithFS(path string, fsys fs.FS) Option {
	return WithMount(path, vfs.FromFS(fsys), vfs.MountOverlay)
}

func (s *Shell) absolute(name string) string { return s.config.absolute(name) }

func (s *Shell) populate() error {
	for _, m := range s.config.files.mounts {
		if err := s.fs.Mount(s.absolute(m.path), m.backend, m.mode); err != nil {
			return fmt.Errorf("bash: mounting %s: %w", m.path, err)
		}
	}
	root := s.fs.RootView(context.Background())
	if s.config.dir != "" {
		if err := s.makeDirs(&root, s.config.dir); err != nil {
			return fmt.Errorf("bash: making %s: %w", s.config.dir, err)
		}
	}
	for _, file := range s.config.files.seeds {
		if err := s.fs.Place(s.absolute(file.path), file.Placed); err != nil {
			return fmt.Errorf("bash: writing %s: %w", file.path, err)
		}
		s.config.files.placed = append(s.config.files.placed, s.absolute(file.path))
	}
	slices.Sort(s.config.files.placed)
	if s.config.dir != "" || len(s.config.files.mounts)+len(s.config.files.seeds) > 0 {
		s.initial = s.fs.Fork(s.fsConfig())
	}
	s.config.files.seeds = nil
	return s.restrict()
}

// makeDirs is MkdirAll, with the new directories given to the user.
func (s *Shell) makeDirs(root *vfs.View, dir string) error {
	if _, err := root.Stat(dir); err == nil || len(dir) > vfs.MaxPath {
		return err
	} else if err := s.makeDirs(root, path.Dir(dir)); err != nil {
		return err
	} else if err := root.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return root.Chown(dir, int(s.config.user.UID), int(s.config.user.GID))
}

// FS is the shell's filesystem. Its views read and write files from Go.
func (s *Shell) FS() *vfs.FS { return s.fs }

// ReadFile reads a file as the shell's user. A relative path starts at the first working directory.
func (s *Shell) ReadFile(ctx context.Context, name string) ([]byte, error) {
	view := s.fs.View(ctx)
	data, err := view.ReadFile(s.absolute(name))
	return data, pathError("read", name, err)
}

// WriteFile writes a file as the shell's user, and makes the directories above it.
func (s *Shell) WriteFile(ctx context.Context, name string, data []byte) error {
	view := s.fs.View(ctx)
	err := view.MkdirAll(path.Dir(s.absolute(name)), 0o777)
	if err == nil {
		err = view.WriteFile(s.absolute(name), data, 0o666)
	}
	return pathError("write", name, err)
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
