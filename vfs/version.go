package vfs

import (
	"context"
	"hash/fnv"
	"io"
	"time"
)

// A file that was written this recently may be written again without its time changing.
const (
	recent        = 2 * time.Second
	largestDigest = 1 << 20
)

// baseFile is a file of an overlay's back end.
type baseFile struct{ mount, path string }

// version tells whether a back end's file has changed since an overlay first changed it.
type version struct {
	mode   Mode
	size   int64
	mtime  stamp
	digest uint64 // of the content, or zero
}

func (fs *FS) versionOf(info *Info) version {
	mtime := fs.born
	if !info.Mtime.IsZero() {
		mtime = stampOf(info.Mtime)
	}
	return version{mode: info.Mode, size: info.Size, mtime: mtime}
}

// remember must come before any change to n. It may give up the lock.
func (v *View) remember(n *node) error {
	if n == nil || !n.mirror || n.dir != nil || !n.inOverlay() {
		return nil
	} else if err := v.freshen(n); err != nil || !n.mirror {
		return err
	}
	m, path, seen := n.mount, n.origin.path, version{mode: n.mode, size: n.origin.size, mtime: n.mtime}
	if n.mode.IsRegular() && seen.size <= largestDigest && v.fs.config.Now().Sub(n.mtime.time()).Abs() < recent {
		_ = v.unlocked(func() error { seen.digest = digest(v.Ctx, m.backend, path); return nil })
	}
	v.fs.setVersion(baseFile{m.path, path.String()}, seen)
	return nil
}

func (fs *FS) setVersion(file baseFile, seen version) {
	if fs.versions == nil {
		fs.versions = map[baseFile]version{}
	}
	fs.versions[file] = seen
}

// digest is zero for a file that cannot be read.
func digest(ctx context.Context, backend Backend, path Path) uint64 {
	handle, err := backend.Open(ctx, path)
	if err != nil {
		return 0
	}
	defer func() { _ = handle.Close() }()
	hash := fnv.New64a()
	if _, err := io.CopyBuffer(hash, io.NewSectionReader(handle, 0, largestDigest), make([]byte, 8<<10)); err != nil {
		return 0
	}
	return hash.Sum64()
}
