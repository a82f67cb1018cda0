package hostfs

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/whelk-sh/whelk/vfs"
)

const maxHandles = 64

// reader reaches each file with one system call from a handle on its directory,
// where os.Root would open every directory on the way.
type reader struct {
	device uint64

	mu      sync.Mutex
	top     *handle
	handles map[string]*handle
	version int // counts the times that handles were dropped as stale
}

// handle is an open directory, closed by its last user.
type handle struct {
	fd    int
	users atomic.Int32
}

func (h *handle) done() {
	if h.users.Add(-1) == 0 {
		_ = unix.Close(h.fd) // a directory has nothing to flush
	}
}

func (r *reader) init(root *os.Root) error {
	f, err := root.Open(".")
	if err != nil {
		return translate(err)
	}
	defer f.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil {
		return err
	}
	r.device = uint64(stat.Dev) //nolint:unconvert // narrower on some processors
	r.top, err = openDirectory(int(f.Fd()), ".")
	return err
}

func (r *reader) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropAll()
	if r.top != nil {
		r.top.done()
		r.top = nil
	}
}

// Refresh closes the cached handles, in case their directories have moved.
func (r *reader) Refresh() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.version++
	r.dropAll()
}

func (r *reader) dropAll() {
	for _, h := range r.handles {
		h.done()
	}
	r.handles = nil
}

func (r *reader) forget(dir string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.version++
	if h := r.handles[dir]; h != nil {
		delete(r.handles, dir)
		h.done()
	}
}

// acquire returns a handle on dir, starting from the nearest directory above that has one.
func (r *reader) acquire(dir string) (*handle, error) {
	h, known, version := r.nearest(dir)
	if h == nil {
		return nil, vfs.EBADF
	}
	for known < len(dir) {
		name, _, _ := strings.Cut(dir[known+1:], "/")
		known += 1 + len(name)
		next, err := openDirectory(h.fd, name)
		h.done()
		if err != nil {
			return nil, err
		}
		h = next
		r.remember(dir[:known], h, version)
	}
	return h, nil
}

// nearest returns a handle on dir[:length], or on the top and -1.
func (r *reader) nearest(dir string) (h *handle, length, version int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for length = len(dir); length > 0 && dir != "."; length = strings.LastIndexByte(dir[:length], '/') {
		if h = r.handles[dir[:length]]; h != nil {
			break
		}
	}
	if h == nil {
		h = r.top
	}
	if h != nil {
		h.users.Add(1)
	}
	return h, length, r.version
}

func (r *reader) remember(dir string, h *handle, version int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.top == nil || r.version != version || r.handles[dir] != nil {
		return
	}
	if len(r.handles) >= maxHandles {
		r.dropAll()
	}
	if r.handles == nil {
		r.handles = map[string]*handle{}
	}
	h.users.Add(1)
	r.handles[dir] = h
}

// openDirectory refuses the kernel's own filesystems, whose regular files tell of the host process.
func openDirectory(parent int, name string) (*handle, error) {
	fd, err := openAt(parent, name, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	h := &handle{fd: fd}
	h.users.Store(1)
	var stat unix.Statfs_t
	if err := unix.Fstatfs(fd, &stat); err != nil || stat.Type == unix.PROC_SUPER_MAGIC || stat.Type == unix.SYSFS_MAGIC {
		h.done()
		return nil, vfs.EACCES
	}
	return h, nil
}

func openAt(parent int, name string, flags int) (fd int, err error) {
	if !plainName(name) {
		return -1, vfs.EINVAL
	}
	err = retry(func() (err error) {
		fd, err = unix.Openat(parent, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	return fd, err
}

func plainName(name string) bool { return name != ".." && strings.IndexByte(name, '/') < 0 }

func retry(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // never wrapped
			return translate(err)
		}
	}
}
