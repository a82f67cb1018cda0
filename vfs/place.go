package vfs

import (
	"context"
	"path"
)

// Placed is a file for [FS.Place].
type Placed struct {
	Perm Mode
	// Data is copied.
	Data []byte
	// Load, if not nil, gives the content later, as for [View.WriteLazyFile]. Until then the file shows Size.
	Load func(context.Context) ([]byte, error)
	Size int64
}

// Place puts a file of the user's at an absolute path, with the directories above it, in place of any other.
// They are held in memory whatever they lie in, so no back end changes.
// Within a mount that is no overlay they are mount points, which cannot be moved or removed.
func (fs *FS) Place(name string, file Placed) error {
	v := fs.RootView(context.Background())
	user := fs.config.User
	return v.transact(func() error {
		v.cwd = fs.root
		if _, err := v.makeMountPoint(path.Dir(name), user); err != nil {
			return err
		}
		at, err := v.walk(path.Base(name), followNever)
		switch {
		case err != nil:
			return err
		case at.node == nil:
		case at.node.dir != nil:
			return EISDIR
		case at.node.mirror && !at.node.inOverlay():
			at.dir.dir.forget(at.name)
		default:
			fs.unlink(at.dir, at.name, at.node, fs.now())
		}
		at.node = nil
		n, err := v.createInMemory(&at, ModeRegular|file.Perm.Perm(), user)
		if err != nil {
			return err
		} else if file.Load != nil {
			n.origin = lazyOrigin(name, file.Size, file.Load)
		} else if err = fs.resize(n, int64(len(file.Data))); err == nil {
			n.content.writeAt(file.Data, 0)
		}
		return err
	})
}

// createInMemory is create for a directory of any mount.
func (v *View) createInMemory(at *location, mode Mode, owner User) (*node, error) {
	n, err := v.create(at, mode, "")
	if err != nil {
		return nil, err
	}
	if n.uid, n.gid = owner.UID, owner.GID; at.dir.mount != nil && !at.dir.inOverlay() {
		n.mount, n.mountPoint, at.dir.ownAttributes = nil, true, false
	}
	return n, nil
}

func (n *node) inOverlay() bool { return n.mount != nil && n.mount.mode == MountOverlay }
