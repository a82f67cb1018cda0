// Package inplace rewrites a file through a temporary one beside it, so that a
// failure leaves the original whole.
package inplace

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/vfs"
)

// File is the new content of a file. It must be committed or abandoned.
type File struct {
	*command.Output
	Temporary string // its name until then

	view *vfs.View
	name string
}

// Begin starts to replace the file called name, which info describes.
func Begin(c *command.Call, name string, info vfs.Info) (*File, error) {
	dir, _ := path.Split(name)
	for n := 0; ; n++ {
		temporary := fmt.Sprintf("%s%s%06d", dir, path.Base(c.Name), n)
		file, err := c.FS.OpenFile(temporary, vfs.WriteOnly|vfs.Create|vfs.Exclusive, 0o600)
		if errors.Is(err, vfs.EEXIST) {
			continue
		} else if err != nil {
			return nil, err
		}
		f := &File{Output: c.NewOutput(file), Temporary: temporary, view: c.FS, name: name}
		_ = c.FS.Chown(temporary, int(info.UID), int(info.GID)) // only root can give a file away
		if err := c.FS.Chmod(temporary, info.Mode.Perm()); err != nil {
			f.Abandon()
			return nil, err
		}
		return f, nil
	}
}

// Commit puts f in the original's place, which it keeps as backup unless that is "".
func (f *File) Commit(backup string) error {
	err := f.Close()
	if err == nil && backup != "" {
		err = f.view.Rename(f.name, backup)
	}
	if err == nil {
		err = f.view.Rename(f.Temporary, f.name)
	}
	if err != nil {
		f.Abandon()
	}
	return err
}

// Abandon removes f, even once the call has been cancelled.
func (f *File) Abandon() {
	view := *f.view
	view.Ctx = context.WithoutCancel(view.Ctx)
	_ = f.Close()                // the command has failed already,
	_ = view.Unlink(f.Temporary) // and has said why
}
