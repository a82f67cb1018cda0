package main

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// bareError drops the operation and the path, for a message that names the file itself.
func bareError(err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapped.Err
	}
	return err
}

// realPath resolves the links in as much of a path as exists.
func realPath(name string) string {
	name, _ = filepath.Abs(name) // without a working directory, opening it fails too
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	} else if parent := filepath.Dir(name); parent != name {
		return filepath.Join(realPath(parent), filepath.Base(name))
	}
	return name
}

// within returns the path of a host file under a host directory, if it is there.
func within(dir, name string) (relative string, ok bool) {
	relative, err := filepath.Rel(realPath(dir), realPath(name))
	return filepath.ToSlash(relative), dir != "" && name != "" && err == nil && filepath.IsLocal(relative)
}

func overlaps(a, b string) bool {
	_, under := within(a, b)
	_, over := within(b, a)
	return under || over
}
