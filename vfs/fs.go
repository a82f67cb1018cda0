// Package vfs is the virtual filesystem that scripts see: an in-memory tree of
// inodes with Linux's rules and errors, into which other trees can be mounted.
//
// Path resolution, permissions and quotas live here; a [Backend] only stores.
// Everything is safe for concurrent use, except that a [View] belongs to one
// goroutine while its directory is changed.
package vfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"sync"
	"time"

	"github.com/whelk-sh/whelk/internal/budget"
)

// The longest path and the longest name in one, in bytes.
const (
	MaxPath = 4095
	MaxName = 255
)

// ProgramMagic starts the content of each command under /usr/bin. The command's name and a newline follow.
const ProgramMagic = "\x7fwhelk "

// User is whom a shell runs as.
type User struct {
	Name     string
	UID, GID uint32
	Home     string
}

// Programs is the set of commands that /usr/bin shows. Its methods must not use the filesystem.
type Programs interface {
	Has(name string) bool
	Names() []string
}

// Config describes a filesystem. Every field has a default.
type Config struct {
	User      User   // "user", with ID 1000
	Hostname  string // "sandbox"
	Now       func() time.Time
	Random    io.Reader // behind /dev/urandom; crypto/rand
	MaxBytes  int64     // 256 MiB
	MaxInodes int64     // 100,000; each hard link counts
	Programs  Programs
}

func (c *Config) setDefaults() {
	if c.User.Name == "" {
		c.User = User{Name: "user", UID: 1000, GID: 1000, Home: c.User.Home}
	}
	if c.User.Home == "" {
		c.User.Home = "/home/" + c.User.Name
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Random == nil {
		c.Random = rand.Reader
	}
	c.Hostname = cmp.Or(c.Hostname, "sandbox")
	c.MaxBytes = cmp.Or(c.MaxBytes, 256<<20)
	c.MaxInodes = cmp.Or(c.MaxInodes, 100_000)
}

// Usage is what a filesystem holds in memory, beside its quotas.
type Usage struct {
	Bytes, MaxBytes   int64
	Inodes, MaxInodes int64
}

// FS is one filesystem. Reach its files through a [View].
type FS struct {
	config Config

	// mu guards all below and every node. It is given up around calls to a back end.
	mu            sync.Mutex
	root          *node
	born          stamp
	lastIno       uint64
	bytes, inodes int64
	linked        map[uint64]*node // files that ever had a second name
	frozenLinked  map[uint64]*node // the same, in the image that this tree grew from

	locks []heldLock

	policy    *policy
	ruleMeter *budget.Meter // for matching the policy's globs

	versions  map[baseFile]version // of the files that overlays have changed
	mounts    []*mount
	epoch     uint32 // names from back ends are trusted within one epoch
	statEpoch uint32 // and so are attributes
	mirrored  int    // names and nodes cached from back ends
	inBackend int    // operations that have given up mu
}

// New returns a filesystem with the usual directories and the user's empty home.
func New(config Config) *FS {
	config.setDefaults()
	fs := &FS{config: config, lastIno: skeletonInodes, epoch: 1, statEpoch: 1}
	fs.born = fs.now()
	fs.root = fs.thaw(skeleton(), nil)
	fs.makeHome()
	return fs
}

// View sees the filesystem as its user, from their home, with umask 022.
func (fs *FS) View(ctx context.Context) View {
	v := View{Ctx: ctx, Umask: 0o022, fs: fs, cwd: fs.root, uid: fs.config.User.UID, gid: fs.config.User.GID}
	_ = v.Chdir(fs.config.User.Home) // without a home it starts at the root, as login does
	return v
}

// RootView sees the filesystem as the superuser, from the root.
func (fs *FS) RootView(ctx context.Context) View {
	return View{Ctx: ctx, Umask: 0o022, fs: fs, cwd: fs.root}
}

// Born is when the filesystem, or the one that it was forked from, was made.
func (fs *FS) Born() time.Time { return fs.born.time() }

// Usage reports what the filesystem holds.
func (fs *FS) Usage() Usage {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return Usage{fs.bytes, fs.config.MaxBytes, fs.inodes, fs.config.MaxInodes}
}

// Close drops all files and mounts. It does not close back ends, which may serve other filesystems too.
func (fs *FS) Close() error {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	*fs.root.dir = directory{}
	fs.root.origin, fs.root.image, fs.root.mount, fs.root.nlink = nil, nil, nil, 0
	fs.linked, fs.frozenLinked, fs.mounts = nil, nil, nil
	return nil
}

func (fs *FS) now() stamp { return stampOf(fs.config.Now()) }

// lock starts an operation, which is the one time that no node is in use unseen.
func (fs *FS) lock() {
	fs.mu.Lock()
	if fs.mirrored > maxMirrored && fs.inBackend == 0 {
		fs.mirrored = 0
		evict(fs.root)
	}
}

func (fs *FS) chargeBytes(n int64) error {
	if n > 0 && n > fs.config.MaxBytes-fs.bytes {
		return ENOSPC
	}
	fs.bytes += n
	return nil
}
