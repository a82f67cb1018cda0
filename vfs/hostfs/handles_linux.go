package hostfs

import (
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/whelk-sh/whelk/vfs"
)

// maxHandles keeps a small program within the 64 descriptors that it starts with room for.
// Growing the table of a process with threads stalls it for milliseconds.
const maxHandles = 32

// reader reaches each file with one system call from a handle on its directory,
// where os.Root would open every directory on the way.
type reader struct {
	device uint64

	mu      sync.Mutex
	top     *handle
	handles map[string]*handle
	version int // counts the times that handles were dropped as stale
	clock   int
}

// handle is an open directory, closed by its last user.
type handle struct {
	fd    int
	users atomic.Int32
	used  int // by the clock of its reader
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
	defer func() { _ = f.Close() }()
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil {
		return err
	}
	r.device = uint64(stat.Dev) //nolint:unconvert // narrower on some processors
	r.top, err = openDirectory(int(f.Fd()), ".", unix.O_PATH)
	if err == nil && isKernels(r.top.fd) {
		r.release()
		return vfs.EACCES
	}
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

// dropOldest closes the half of the handles that were used longest ago.
func (r *reader) dropOldest() {
	uses := make([]int, 0, maxHandles)
	for _, h := range r.handles {
		uses = append(uses, h.used)
	}
	slices.Sort(uses)
	for dir, h := range r.handles {
		if h.used < uses[len(uses)/2] {
			delete(r.handles, dir)
			h.done()
		}
	}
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
func (r *reader) acquire(dir string) (_ *handle, version int, _ error) {
	h, known, version := r.nearest(dir)
	if h == nil {
		return nil, 0, vfs.EBADF
	}
	for known < len(dir) {
		name, _, _ := strings.Cut(dir[known+1:], "/")
		known += 1 + len(name)
		next, err := openDirectory(h.fd, name, unix.O_PATH)
		h.done()
		if err != nil {
			return nil, 0, err
		}
		h = next
		r.remember(dir[:known], h, version)
	}
	return h, version, nil
}

// nearest returns a handle on dir[:length], or on the top and -1.
func (r *reader) nearest(dir string) (h *handle, length, version int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for length = len(dir); length > 0 && dir != "."; length = strings.LastIndexByte(dir[:length], '/') {
		if h = r.handles[dir[:length]]; h != nil {
			r.clock++
			h.used = r.clock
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
		r.dropOldest()
	}
	if r.handles == nil {
		r.handles = map[string]*handle{}
	}
	h.users.Add(1)
	r.clock++
	r.handles[dir], h.used = h, r.clock
}

// openDirectory refuses the kernel's own filesystems, whose regular files tell of the host process.
// It need not ask about a directory that openat2 finds on the mount of its parent.
func openDirectory(parent int, name string, access int) (*handle, error) {
	flags := access | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Openat2(parent, name, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_XDEV | unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		if fd, err = openAt(parent, name, flags); err != nil {
			return nil, err
		}
		if isKernels(fd) {
			_ = unix.Close(fd) // a directory has nothing to flush
			return nil, vfs.EACCES
		}
	}
	h := &handle{fd: fd}
	h.users.Store(1)
	return h, nil
}

func isKernels(fd int) bool {
	var stat unix.Statfs_t
	return unix.Fstatfs(fd, &stat) != nil || stat.Type == unix.PROC_SUPER_MAGIC || stat.Type == unix.SYSFS_MAGIC
}

// openListing opens dir afresh for reading. The handle then serves for the files in it too.
func (r *reader) openListing(dir string) (*handle, error) {
	parent, name := ".", dir
	if i := strings.LastIndexByte(dir, '/'); i >= 0 {
		parent, name = dir[:i], dir[i+1:]
	}
	above, version, err := r.acquire(parent)
	if err != nil {
		return nil, err
	}
	defer above.done()
	h, err := openDirectory(above.fd, name, unix.O_RDONLY)
	if err == nil && dir != "." {
		r.remember(dir, h, version)
	}
	return h, err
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
