package hostfs

import (
	"context"
	"encoding/binary"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/whelk-sh/whelk/vfs"
)

// in runs call with a handle on the directory of path.
func (r *reader) in(path vfs.Path, call func(dir int) error) error {
	if !plainName(path.Name) {
		return vfs.EINVAL
	}
	h, _, err := r.acquire(path.Dir)
	if err != nil {
		return err
	}
	defer h.done()
	return call(h.fd)
}

// Lstat implements [vfs.Backend].
func (r *reader) Lstat(_ context.Context, path vfs.Path) (vfs.Info, error) {
	var stat unix.Stat_t
	err := r.in(path, func(dir int) error {
		return retry(func() error { return unix.Fstatat(dir, path.Name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	})
	return infoOf(&stat, r.device), err
}

//nolint:unconvert // the fields differ between processors
func infoOf(stat *unix.Stat_t, device uint64) vfs.Info {
	return vfs.Info{
		Mode: vfs.Mode(stat.Mode), Size: stat.Size, Blocks: stat.Blocks, Nlink: uint32(stat.Nlink),
		Ino:   stat.Ino ^ (uint64(stat.Dev)^device)<<49, // the host's mounts below all become one device
		Atime: time.Unix(stat.Atim.Unix()), Mtime: time.Unix(stat.Mtim.Unix()), Ctime: time.Unix(stat.Ctim.Unix()),
	}
}

// Readlink implements [vfs.Backend].
func (r *reader) Readlink(_ context.Context, path vfs.Path) (string, error) {
	var target [vfs.MaxPath + 1]byte
	length := 0
	err := r.in(path, func(dir int) error {
		return retry(func() (err error) {
			length, err = unix.Readlinkat(dir, path.Name, target[:])
			return err
		})
	})
	return string(target[:max(length, 0)]), err
}

// Chtimes implements [vfs.WritableBackend].
func (r *reader) Chtimes(_ context.Context, path vfs.Path, atime, mtime time.Time) error {
	times := make([]unix.Timespec, 2)
	for i, t := range []time.Time{atime, mtime} {
		var err error
		if t.IsZero() {
			times[i].Nsec = unix.UTIME_OMIT
		} else if times[i], err = unix.TimeToTimespec(t); err != nil {
			return vfs.EOVERFLOW
		}
	}
	return r.in(path, func(dir int) error {
		return retry(func() error { return unix.UtimesNanoAt(dir, path.Name, times, unix.AT_SYMLINK_NOFOLLOW) })
	})
}

type direntBuffer [32 << 10]byte

var direntBuffers sync.Pool

// ReadDir implements [vfs.Backend].
func (r *reader) ReadDir(ctx context.Context, dir string) (list []vfs.DirEntry, err error) {
	h, err := r.openListing(dir)
	if err != nil {
		return nil, err
	}
	defer h.done()
	buffer, ok := direntBuffers.Get().(*direntBuffer)
	if !ok {
		buffer = new(direntBuffer)
	}
	defer direntBuffers.Put(buffer)
	for {
		n := 0
		if err := retry(func() (err error) { n, err = unix.Getdents(h.fd, buffer[:]); return err }); err != nil || n == 0 {
			return list, err
		}
		if list = appendEntries(list, h.fd, buffer[:n]); len(list) > 10_000 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// appendEntries decodes linux_dirent64 records. Their names share one string.
func appendEntries(list []vfs.DirEntry, dir int, records []byte) []vfs.DirEntry {
	const lengthAt, typeAt, nameAt, typicalRecord = 16, 18, 19, 32
	text := string(records)
	if list == nil {
		list = make([]vfs.DirEntry, 0, len(records)/typicalRecord)
	}
	for at := 0; at < len(records); {
		end := at + int(binary.NativeEndian.Uint16(records[at+lengthAt:]))
		name, _, _ := strings.Cut(text[at+nameAt:end], "\x00")
		kind := vfs.Mode(records[at+typeAt]) << 12
		if at = end; name == "." || name == ".." {
			continue
		}
		if kind == unix.DT_UNKNOWN {
			var stat unix.Stat_t
			if unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
				continue
			}
			kind = vfs.Mode(stat.Mode).Type()
		}
		list = append(list, vfs.DirEntry{Name: name, Type: kind})
	}
	return list
}

// Open implements [vfs.Backend].
func (r *reader) Open(_ context.Context, path vfs.Path) (vfs.Handle, error) {
	var fd int
	err := r.in(path, func(dir int) (err error) {
		fd, err = openAt(dir, path.Name, neverWait)
		return err
	})
	if err != nil {
		return nil, err
	}
	f := &rawFile{fd: fd, device: r.device}
	if err := unix.Fstat(fd, &f.opened); err != nil || !vfs.Mode(f.opened.Mode).IsRegular() {
		_ = unix.Close(fd) // nothing was written
		return nil, vfs.EACCES
	}
	f.fresh = true
	return f, nil
}

// rawFile is a regular file open for reading, without the poller and cleanup of os.File.
type rawFile struct {
	mu     sync.RWMutex // keeps fd from being closed, and reused, under a read
	fd     int
	device uint64
	opened unix.Stat_t
	fresh  bool // opened has yet to serve a Stat
}

func (f *rawFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for total := 0; total < len(p); {
		n := 0
		err := retry(func() (err error) { n, err = unix.Pread(f.fd, p[total:], offset+int64(total)); return err })
		if err != nil {
			return total, err
		}
		// A short read that stops at the known size is the end; asking again would cost a call.
		if total += n; total < len(p) && (n == 0 || offset+int64(total) == f.opened.Size) {
			return total, io.EOF
		}
	}
	return len(p), nil
}

func (f *rawFile) Stat() (vfs.Info, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var err error
	if !f.fresh {
		err = translate(unix.Fstat(f.fd, &f.opened))
	}
	f.fresh = false
	return infoOf(&f.opened, f.device), err
}

func (f *rawFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	fd := f.fd
	f.fd = -1
	return translate(unix.Close(fd))
}

func (f file) Stat() (vfs.Info, error) {
	var stat unix.Stat_t
	err := translate(unix.Fstat(int(f.file.Fd()), &stat))
	return infoOf(&stat, f.device), err
}
