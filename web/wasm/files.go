//go:build js

package main

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"syscall/js"

	"github.com/whelk-sh/whelk/vfs"
)

// fileOperation serves the methods of Files, as the shell's user.
func fileOperation(ctx context.Context, s *shell, args js.Value) (any, error) {
	s.FS().Refresh()
	view := s.FS().View(ctx)
	op, name, dir := args.Get("op").String(), args.Get("path").String(), s.dir
	if given := args.Get("dir"); !given.IsUndefined() {
		dir = given.String()
	}
	view.Reenter(dir)
	result, err := operate(&view, op, name, args.Get("value"))
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return result, nil
}

func operate(view *vfs.View, op, name string, value js.Value) (any, error) {
	switch op {
	case "read":
		data, err := view.ReadFile(name)
		return toBytes(data), err
	case "write":
		return nil, write(view, name, vfs.Truncate, fromBytes(value))
	case "append":
		return nil, write(view, name, vfs.Append, fromBytes(value))
	case "mkdir":
		return nil, view.MkdirAll(name, 0o777)
	case "remove":
		return nil, remove(view, name, value.Truthy())
	case "rename":
		return nil, view.Rename(name, value.String())
	case "chmod":
		return nil, view.Chmod(name, vfs.Mode(value.Int()).Perm())
	case "symlink":
		return nil, view.Symlink(value.String(), name)
	case "readLink":
		return view.Readlink(name)
	case "exists":
		_, err := view.Stat(name)
		if errors.Is(err, vfs.ENOENT) || errors.Is(err, vfs.ENOTDIR) {
			return false, nil
		}
		return true, err
	case "stat":
		info, err := view.Lstat(name)
		return object{"type": typeName(info.Mode), "size": info.Size, "mode": uint32(info.Mode.Perm()), "mtimeMs": info.Mtime.UnixMilli()}, err
	case "readDir":
		entries, err := view.ReadDir(name)
		return mapped(entries, func(e vfs.DirEntry) any { return object{"name": e.Name, "type": typeName(e.Type)} }), err
	}
	return nil, vfs.ENOSYS
}

func write(view *vfs.View, name string, how vfs.Flag, data []byte) error {
	if err := view.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := view.OpenFile(name, vfs.WriteOnly|vfs.Create|how, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func remove(view *vfs.View, name string, recursive bool) error {
	info, err := view.Lstat(name)
	if err != nil {
		return err
	} else if !info.Mode.IsDir() {
		return view.Unlink(name)
	}
	if recursive {
		entries, err := view.ReadDir(name)
		for i := 0; err == nil && i < len(entries); i++ {
			err = remove(view, name+"/"+entries[i].Name, true)
		}
		if err != nil {
			return err
		}
	}
	return view.Rmdir(name)
}

func typeName(mode vfs.Mode) string {
	switch {
	case mode.IsRegular():
		return "file"
	case mode.IsDir():
		return "directory"
	case mode.IsSymlink():
		return "symlink"
	}
	return "other"
}

func typeOf(name js.Value) vfs.Mode {
	switch name.String() {
	case "file":
		return vfs.ModeRegular
	case "directory":
		return vfs.ModeDir
	case "symlink":
		return vfs.ModeSymlink
	}
	return vfs.ModeSocket // which cannot be opened
}
