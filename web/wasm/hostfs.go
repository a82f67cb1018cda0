//go:build js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall/js"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

const defaultFileBytes = 256 << 20

// hostFS is a back end over the host's FileSystem object, which deals in whole files.
type hostFS struct {
	shell     *shell
	abilities []string // the optional methods that the host has
	// kept holds the attributes that the host has no way to store.
	kept map[string]attributes
	open map[string]*hostFile
	// limit bounds a file, and all open files that are held here; room is what they have left.
	limit, room int64
}

type attributes struct {
	perm    vfs.Mode
	hasPerm bool
	mtime   time.Time
}

func newHostFS(s *shell, abilities []string, fileBytes int64) *hostFS {
	if fileBytes = cmp.Or(fileBytes, defaultFileBytes); fileBytes < 0 {
		fileBytes = 1 << 31
	}
	return &hostFS{s, abilities, map[string]attributes{}, map[string]*hostFile{}, fileBytes, fileBytes}
}

func (h *hostFS) can(method string) bool { return slices.Contains(h.abilities, method) }

func absolute(p vfs.Path) string { return path.Join("/", p.Dir, p.Name) }

// call runs a method of the host's. Descriptors outlive the call that opened them, and mounting
// belongs to no call, so in those cases the shell's current call stands in.
func (h *hostFS) call(ctx context.Context, method string, args ...any) (js.Value, error) {
	if id, _ := ctx.Value(operationKey{}).(int); id == 0 || operations[id] == nil && ctx.Err() != nil {
		ctx = h.shell.current
	}
	return ask(ctx, "fs", append([]any{method}, args...)...)
}

func (h *hostFS) do(ctx context.Context, method string, args ...any) error {
	_, err := h.call(ctx, method, args...)
	return err
}

// makeDirs makes the working directory on the host, so that what scripts write there reaches it.
func (h *hostFS) makeDirs(ctx context.Context, dir string) error {
	if !path.IsAbs(dir) || dir == "/" {
		return nil
	}
	exists, err := h.call(ctx, "exists", dir)
	if err == nil && !exists.Truthy() {
		if err := h.makeDirs(ctx, path.Dir(dir)); err != nil {
			return err
		}
		err = h.do(ctx, "mkdir", dir)
	}
	if err != nil {
		return fmt.Errorf("making %s: %w", dir, err)
	}
	return nil
}

func (h *hostFS) Lstat(ctx context.Context, p vfs.Path) (vfs.Info, error) {
	return h.stat(ctx, absolute(p))
}

func (h *hostFS) stat(ctx context.Context, name string) (vfs.Info, error) {
	stat, err := h.call(ctx, "stat", name)
	if failure, ok := errors.AsType[*hostError](err); ok && failure.Unwrap() == nil {
		if exists, unknown := h.call(ctx, "exists", name); unknown == nil && !exists.Truthy() {
			err = vfs.ENOENT
		}
	}
	if name == "/" && errors.Is(err, vfs.ENOENT) { // an empty store has no entry for its root
		return vfs.Info{Mode: vfs.ModeDir | 0o755}, nil
	} else if err != nil {
		return vfs.Info{}, err
	}
	kept := h.kept[name]
	info := vfs.Info{Mode: typeOf(stat.Get("type")), Size: int64(stat.Get("size").Float()), Mtime: kept.mtime}
	if mode := stat.Get("mode"); kept.hasPerm {
		info.Mode |= kept.perm
	} else if !mode.IsUndefined() {
		info.Mode |= vfs.Mode(mode.Int()).Perm()
	} else {
		info.Mode |= usualPerm(info.Mode)
	}
	if mtime := stat.Get("mtimeMs"); info.Mtime.IsZero() && !mtime.IsUndefined() {
		info.Mtime = time.UnixMilli(int64(mtime.Float()))
	}
	info.Blocks = (info.Size + 511) / 512
	return info, nil
}

func usualPerm(kind vfs.Mode) vfs.Mode {
	switch {
	case kind.IsDir():
		return 0o755
	case kind.IsSymlink():
		return 0o777
	}
	return 0o644
}

func (h *hostFS) ReadDir(ctx context.Context, dir string) (entries []vfs.DirEntry, err error) {
	listing, err := h.call(ctx, "readDir", path.Join("/", dir))
	if err != nil {
		return nil, err
	}
	for entry := range elements(listing) {
		entries = append(entries, vfs.DirEntry{Name: entry.Get("name").String(), Type: typeOf(entry.Get("type"))})
	}
	return entries, nil
}

func (h *hostFS) Readlink(ctx context.Context, p vfs.Path) (string, error) {
	if !h.can("readLink") {
		return "", vfs.ENOSYS
	}
	target, err := h.call(ctx, "readLink", absolute(p))
	return target.String(), err
}

func (h *hostFS) Symlink(ctx context.Context, target string, p vfs.Path) error {
	if !h.can("symlink") {
		return vfs.ENOSYS
	}
	return h.do(ctx, "symlink", target, absolute(p))
}

func (h *hostFS) Link(context.Context, vfs.Path, vfs.Path) error { return vfs.ENOSYS }

func (h *hostFS) Mkdir(ctx context.Context, p vfs.Path, perm vfs.Mode) error {
	if err := h.do(ctx, "mkdir", absolute(p)); err != nil {
		return err
	}
	return h.created(ctx, absolute(p), vfs.ModeDir, perm)
}

func (h *hostFS) created(ctx context.Context, name string, kind, perm vfs.Mode) error {
	if delete(h.kept, name); perm == usualPerm(kind) {
		return nil
	}
	return h.chmod(ctx, name, perm)
}

func (h *hostFS) Chmod(ctx context.Context, p vfs.Path, perm vfs.Mode) error {
	return h.chmod(ctx, absolute(p), perm)
}

func (h *hostFS) chmod(ctx context.Context, name string, perm vfs.Mode) error {
	if h.can("chmod") {
		return h.do(ctx, "chmod", name, uint32(perm))
	}
	h.kept[name] = attributes{perm, true, h.kept[name].mtime}
	return nil
}

func (h *hostFS) Chtimes(_ context.Context, p vfs.Path, _, mtime time.Time) error {
	if !mtime.IsZero() {
		h.setTime(absolute(p), mtime)
	}
	return nil
}

// setTime overrides the host's time of modification, or with zero stops doing so.
func (h *hostFS) setTime(name string, mtime time.Time) {
	if kept, ok := h.kept[name]; ok || !mtime.IsZero() {
		kept.mtime = mtime
		h.kept[name] = kept
	}
}

func (h *hostFS) Remove(ctx context.Context, p vfs.Path) error {
	name := absolute(p)
	return h.replacing(ctx, name, func() error { return h.do(ctx, "remove", name) })
}

// replacing runs a change that takes away the file at name, if there is one. A directory must be
// empty, whatever the host would allow, and an open file lives on.
func (h *hostFS) replacing(ctx context.Context, name string, change func() error) error {
	info, err := h.stat(ctx, name)
	if err != nil && !errors.Is(err, vfs.ENOENT) {
		return err
	}
	if info.Mode.IsDir() {
		if entries, err := h.ReadDir(ctx, name); err != nil {
			return err
		} else if len(entries) > 0 {
			return vfs.ENOTEMPTY
		}
	}
	file := h.open[name]
	if file != nil {
		if err := file.load(ctx); err != nil {
			return err
		}
	}
	if err := change(); err != nil {
		return err
	}
	if file != nil {
		file.name = ""
	}
	delete(h.open, name)
	delete(h.kept, name)
	return nil
}

func (h *hostFS) Rename(ctx context.Context, source, target vfs.Path) error {
	from, to := absolute(source), absolute(target)
	err := h.replacing(ctx, to, func() error {
		if h.can("rename") {
			return h.do(ctx, "rename", from, to)
		}
		return h.move(ctx, from, to)
	})
	if err == nil {
		rekey(h.kept, from, to)
		rekey(h.open, from, to)
		for name, file := range h.open {
			file.name = name
		}
	}
	return err
}

func rekey[V any](byPath map[string]V, from, to string) {
	for name, value := range byPath {
		if rest, ok := strings.CutPrefix(name, from); ok && (rest == "" || rest[0] == '/') {
			delete(byPath, name)
			byPath[to+rest] = value
		}
	}
}

// move renames by copying. Nothing is removed before its copy exists.
func (h *hostFS) move(ctx context.Context, from, to string) error {
	info, err := h.stat(ctx, from)
	if err != nil {
		return err
	}
	old, err := h.stat(ctx, to)
	if err == nil && (!old.Mode.IsRegular() || !info.Mode.IsRegular()) {
		err = h.do(ctx, "remove", to)
	}
	if err != nil && !errors.Is(err, vfs.ENOENT) {
		return err
	}
	if err := h.duplicate(ctx, from, to, info.Mode); err != nil {
		return err
	}
	if h.can("chmod") && !info.Mode.IsSymlink() {
		if err := h.chmod(ctx, to, info.Mode.Perm()); err != nil {
			return err
		}
	} else if info.Mode.Perm() != usualPerm(info.Mode) {
		h.kept[from] = attributes{info.Mode.Perm(), true, h.kept[from].mtime} // Rename moves this
	}
	return h.do(ctx, "remove", from)
}

func (h *hostFS) duplicate(ctx context.Context, from, to string, kind vfs.Mode) error {
	switch {
	case kind.IsDir():
		entries, err := h.ReadDir(ctx, from)
		if err == nil {
			err = h.do(ctx, "mkdir", to)
		}
		for i := 0; err == nil && i < len(entries); i++ {
			err = h.move(ctx, from+"/"+entries[i].Name, to+"/"+entries[i].Name)
		}
		return err
	case kind.IsSymlink():
		if !h.can("readLink") || !h.can("symlink") {
			return vfs.ENOSYS
		}
		target, err := h.call(ctx, "readLink", from)
		if err != nil {
			return err
		}
		return h.do(ctx, "symlink", target, to)
	case h.can("copy"):
		return h.do(ctx, "copy", from, to)
	}
	data, err := h.call(ctx, "read", from)
	if err != nil {
		return err
	}
	return h.do(ctx, "write", to, data)
}
