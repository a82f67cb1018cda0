package transfer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/pkg/sftp"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	window = 64 * packetSize
	// deepest is OpenSSH's own bound on directories, which ends loops of links.
	deepest     = 64
	requestCost = 50_000
)

// copier copies files from one side to the other.
type copier struct {
	*command.Call
	ctx                 context.Context
	from, to            side
	recursive, preserve bool
	buffer              []byte
	failed              bool
}

// describe words an error as the C library would.
func describe(err error) string {
	status, _ := errors.AsType[*sftp.StatusError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return vfs.ENOENT.Error()
	case errors.Is(err, fs.ErrPermission):
		return vfs.EACCES.Error()
	case status != nil && status.FxCode() == sftp.ErrSSHFxFailure:
		return "Failure"
	}
	return err.Error()
}

// report tells of a file that failed, and returns only what must end the command.
func (c *copier) report(name string, err error) error {
	if _, limit := errors.AsType[*command.LimitError](err); limit || err == nil {
		return err
	} else if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	c.failed = true
	c.Warn("%s: %s", name, describe(err))
	return nil
}

// expand matches the wildcards in the last part of a path. One that matches nothing stands as it is.
func expand(s side, pattern string) (names []string, err error) {
	dir, base := path.Split(pattern)
	if !strings.ContainsAny(base, `*?[\`) {
		return []string{pattern}, nil
	}
	all, err := s.list(cmp.Or(dir, "."))
	for _, name := range all {
		if ok, _ := path.Match(base, name); ok && (name[0] != '.' || base[0] == '.') { // a bad pattern matches nothing
			names = append(names, dir+name)
		}
	}
	if names == nil {
		names = []string{pattern}
	}
	return names, err
}

// copyAll is cp: several sources, or a target that is a directory, keep their names.
func (c *copier) copyAll(sources []string, target string, several bool) error {
	info, err := c.to.Stat(target)
	intoDir := err == nil && info.IsDir()
	if !intoDir && (several || len(sources) > 1 || strings.HasSuffix(target, "/") && !c.recursive) {
		return c.report(target, cmp.Or[error](err, vfs.ENOTDIR))
	}
	for _, source := range sources {
		name := target
		if base := path.Base(source); intoDir && base != ".." {
			name = gnu.Join(target, base)
		}
		if err := c.copy(source, name, 0); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copy(source, target string, depth int) error {
	info, err := c.from.Stat(source)
	switch err = cmp.Or(c.Meter.Work(requestCost), err); {
	case err != nil:
		return c.report(source, err)
	case info.IsDir() && c.recursive && depth == deepest:
		return c.report(source, vfs.ELOOP)
	case info.IsDir() && c.recursive:
		err = c.copyDir(source, target, info.Mode(), depth)
	case !info.Mode().IsRegular():
		return c.report(source, errors.New("not a regular file"))
	default:
		var in io.ReadCloser
		if in, err = c.from.open(source); err != nil {
			return c.report(source, err)
		}
		err = cmp.Or(c.copyFile(in, target, info.Mode()), in.Close())
	}
	if err == nil && c.preserve {
		err = cmp.Or(c.to.Chtimes(target, info.ModTime(), info.ModTime()), c.to.Chmod(target, info.Mode().Perm()))
	}
	return c.report(target, err)
}

func (c *copier) copyDir(source, target string, mode fs.FileMode, depth int) error {
	names, err := c.from.list(source)
	if err != nil {
		return c.report(source, err)
	}
	if _, missing := c.to.Stat(target); missing != nil {
		if err := cmp.Or(c.to.Mkdir(target), c.to.Chmod(target, mode.Perm()&^0o022|0o700)); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := c.copy(gnu.Join(source, name), gnu.Join(target, name), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyFile(in io.Reader, target string, mode fs.FileMode) error {
	out, err := c.to.create(target, mode)
	if err != nil {
		return err
	}
	if c.buffer == nil {
		c.buffer = make([]byte, window)
	}
	_, err = io.CopyBuffer(out, in, c.buffer)
	return cmp.Or(err, out.Close())
}
