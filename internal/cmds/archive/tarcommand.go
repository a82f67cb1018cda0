package archive

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/tarfile"
	"github.com/whelk-sh/whelk/vfs"
)

// feedCommand runs the code of --to-command on the content of a regular member.
func (u *unpacker) feedCommand(h *tarfile.Header, name string) error {
	if err := u.Stdout.Flush(); err != nil || h.Type != tarfile.Regular {
		return err
	}
	dir, err := u.FS.Getwd()
	if err != nil {
		return err
	}
	r, w := vfs.Pipe(u.FS.Ctx)
	launch := command.Launch{Args: []string{"sh", "-c", u.options["to-command"]}, Dir: dir, Stdin: r, Env: append(u.Shell.Environ(),
		"TAR_FILETYPE=f", "TAR_FILENAME="+name, "TAR_REALNAME="+name, "TAR_ARCHIVE="+u.options["f"], "TAR_UNAME="+h.User, "TAR_GNAME="+h.Group,
		fmt.Sprintf("TAR_MODE=%04o", h.Mode), fmt.Sprint("TAR_SIZE=", h.Size), fmt.Sprint("TAR_MTIME=", h.Mtime.Unix()),
		fmt.Sprint("TAR_UID=", h.UID), fmt.Sprint("TAR_GID=", h.GID),
	)}
	var (
		child    sync.WaitGroup
		status   int
		childErr error
	)
	child.Go(func() {
		defer r.Close() //nolint:errcheck // a pipe
		status, childErr = u.Shell.Run(u.FS.Ctx, launch)
	})
	func() {
		defer child.Wait()
		defer w.Close() //nolint:errcheck // a pipe
		if err = gnu.Copy(w, u.reader); errors.Is(err, vfs.EPIPE) {
			err = nil
		}
	}()
	if status != 0 && !u.has("ignore-command-error") {
		u.Warn("%s: Child returned status %d", u.quote(name), status)
		u.status = 2
	}
	return cmp.Or(childErr, err)
}
