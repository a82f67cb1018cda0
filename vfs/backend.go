package vfs

import (
	"context"
	"io"
	"time"
)

// Path names a file of a back end. Dir is a clean relative path with slashes, "." for the top;
// Name is one name in it. The top itself is {".", "."}. No part of Dir is a symbolic link.
type Path struct{ Dir, Name string }

// String joins the two parts.
func (p Path) String() string {
	if p.Dir == "." {
		return p.Name
	}
	return p.Dir + "/" + p.Name
}

// Backend is a tree of files that can be mounted. It never follows a symbolic link and
// checks no permissions. It must be safe for concurrent use. Its errors are reduced to an [Errno].
//
// A back end that caches may have a method Refresh(), which [FS.Refresh] calls.
type Backend interface {
	// Lstat must fill in Mode and Size. Owners and Dev are ignored.
	Lstat(ctx context.Context, path Path) (Info, error)
	// ReadDir lists the directory with this Path.Dir, in any order.
	ReadDir(ctx context.Context, dir string) ([]DirEntry, error)
	Readlink(ctx context.Context, path Path) (string, error)
	// Open opens a regular file for reading.
	Open(ctx context.Context, path Path) (Handle, error)
}

// Handle is an open file of a back end.
type Handle interface {
	io.ReaderAt
	io.Closer
	Stat() (Info, error)
}

// WritableBackend is a back end that can be mounted with [MountWritable].
type WritableBackend interface {
	Backend
	// OpenFile opens a regular file for writing. It heeds the access mode, Create, Exclusive, Truncate and Append.
	OpenFile(ctx context.Context, path Path, flag Flag, perm Mode) (WritableHandle, error)
	Mkdir(ctx context.Context, path Path, perm Mode) error
	Symlink(ctx context.Context, target string, path Path) error
	Link(ctx context.Context, from, to Path) error
	Rename(ctx context.Context, from, to Path) error
	// Remove removes a file or an empty directory.
	Remove(ctx context.Context, path Path) error
	Chmod(ctx context.Context, path Path, perm Mode) error
	// Chtimes keeps a time that is zero.
	Chtimes(ctx context.Context, path Path, atime, mtime time.Time) error
}

// WritableHandle is a file of a back end that is open for writing.
type WritableHandle interface {
	Handle
	io.WriterAt
	// Append writes to a file opened with Append, and also returns where.
	Append(p []byte) (n int, offset int64, err error)
	Truncate(size int64) error
}
