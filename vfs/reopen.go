package vfs

import (
	"context"
	"errors"
	"io"
	"strings"
)

// Opening is what it takes to open a file again in a fork.
type Opening struct {
	// Path is empty for a file that has no name, whose content is then Data.
	Path, Data string
	Flags      Flag
	Offset     int64
	Ino        uint64 // of a file that has no name; zero for a here-document
}

// Opening describes a file that is open in fs, or a here-document. It fails for pipes and streams.
func (fs *FS) Opening(ctx context.Context, f *File) (Opening, error) {
	o := Opening{Flags: f.Flags() &^ (Create | Exclusive | Truncate)}
	switch c := f.desc.channel.(type) {
	case *text:
		c.mu.Lock()
		defer c.mu.Unlock()
		return Opening{Data: string(c.rest)}, nil
	case *regularFile:
		c.mu.Lock()
		defer c.mu.Unlock()
		if o.Path, o.Offset = fs.nameOf(c.node), c.offset; o.Path == "" {
			return c.withContent(ctx, o)
		}
		return o, nil
	case *device:
		if o.Path = fs.nameOf(c.node); o.Path == "" {
			return o, ENOENT
		}
		return o, nil
	}
	return o, errors.New("it is open on a pipe or a long here-document")
}

func (r *regularFile) withContent(ctx context.Context, o Opening) (Opening, error) {
	info, err := r.stat(ctx)
	if err != nil {
		return o, err
	} else if info.Size > r.fs.config.MaxBytes {
		return o, EFBIG
	}
	data := make([]byte, info.Size)
	n, err := r.readAt(ctx, data, 0)
	o.Data, o.Ino = string(data[:n]), info.Ino
	return o, err
}

// nameOf returns a path of n, or "" if it has been removed.
func (fs *FS) nameOf(n *node) string {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if n == fs.root {
		return "/"
	} else if n.nlink == 0 || n.parent == nil {
		return ""
	} else if name := livePath(n.parent, n); name != "" {
		return name
	}
	return livePath(fs.root, n)
}

// livePath looks for a name of n at or below dir, and returns "" if there is none.
func livePath(dir, n *node) string {
	for name, entry := range dir.dir.live {
		if entry == n {
			return (&location{dir: dir, name: name}).path()
		}
	}
	for _, entry := range dir.dir.live {
		if entry.dir != nil {
			if found := livePath(entry, n); found != "" {
				return found
			}
		}
	}
	return ""
}

// Reopen opens what [FS.Opening] described, whatever its mode has become, but within the policy.
func (fs *FS) Reopen(ctx context.Context, o Opening) (f *File, err error) {
	if o.Path == "" && o.Ino == 0 {
		return NewText(ctx, o.Data), nil
	}
	root, user := fs.RootView(ctx), fs.View(ctx)
	flags := o.Flags & (WriteOnly | ReadWrite | Append)
	err = user.transact(func() error {
		if o.Path == "" {
			if err := fs.chargeBytes(int64(len(o.Data))); err != nil {
				return err
			}
			now := fs.now()
			n := &node{
				mode: ModeRegular | 0o600, uid: user.uid, gid: user.gid, ino: o.Ino, content: contentOf(readOnlyBytes(o.Data)),
				atime: now, mtime: now, ctime: now, btime: now,
			}
			f = user.newRegular(n, flags, nil)
			return nil
		}
		at, err := root.find(o.Path, followNever)
		if err != nil {
			return err
		} else if !strings.HasPrefix(o.Path, "/") || fs.policy.covers(at.path()) || at.node.mode.Type() == ModeFIFO {
			return EACCES
		}
		sealed, _ := user.sealed(&at)
		f, err = root.openSealed(at.node, flags, sealed)
		return err
	})
	if err != nil {
		return nil, err
	}
	if r, ok := f.desc.channel.(*regularFile); ok {
		r.privileged = false
		if _, err := f.Seek(o.Offset, io.SeekStart); err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, nil
}

// Reenter is Chdir whatever the modes have become, but within the policy.
// Where that fails, it leaves the view in a directory that has been removed.
func (v *View) Reenter(dir string) {
	root := v.fs.RootView(v.Ctx)
	if root.Chdir(dir) == nil {
		if resolved, err := root.Getwd(); err == nil && !v.fs.policy.covers(resolved) {
			v.cwd = root.cwd
			return
		}
	}
	v.cwd = &node{mode: ModeDir | 0o755, uid: v.uid, gid: v.gid, dir: new(directory), parent: v.fs.root}
}
