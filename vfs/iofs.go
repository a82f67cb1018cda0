package vfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
)

var modeBits = [...]struct {
	ours   Mode
	theirs fs.FileMode
}{{ModeSetuid, fs.ModeSetuid}, {ModeSetgid, fs.ModeSetgid}, {ModeSticky, fs.ModeSticky}}

var modeTypes = [...]struct {
	ours   Mode
	theirs fs.FileMode
}{
	{ModeRegular, 0}, {ModeDir, fs.ModeDir}, {ModeSymlink, fs.ModeSymlink}, {ModeFIFO, fs.ModeNamedPipe},
	{ModeChar, fs.ModeDevice | fs.ModeCharDevice}, {ModeBlock, fs.ModeDevice}, {ModeSocket, fs.ModeSocket},
}

// ModeOf converts a mode of package io/fs. A type that Unix lacks becomes a socket, which cannot be opened.
func ModeOf(mode fs.FileMode) Mode {
	m := ModeSocket
	for _, pair := range modeTypes {
		if mode.Type() == pair.theirs {
			m = pair.ours
		}
	}
	for _, pair := range modeBits {
		if mode&pair.theirs != 0 {
			m |= pair.ours
		}
	}
	return m | Mode(mode.Perm())
}

// FileMode converts m for package io/fs.
func (m Mode) FileMode() fs.FileMode {
	mode := fs.FileMode(m & 0o777)
	for _, pair := range modeTypes {
		if m.Type() == pair.ours {
			mode |= pair.theirs
		}
	}
	for _, pair := range modeBits {
		if m&pair.ours != 0 {
			mode |= pair.theirs
		}
	}
	return mode
}

// InfoOf converts a description of package io/fs, for a [Backend] to return.
func InfoOf(info fs.FileInfo) Info {
	return Info{Mode: ModeOf(info.Mode()), Size: info.Size(), Blocks: blocksFor(info.Size()), Mtime: info.ModTime()}
}

// FromFS makes a read-only back end of fsys. Since such trees seldom have modes that mean
// anything, the owner may always read, write (under an overlay) and search.
func FromFS(fsys fs.FS) Backend { return ioFS{fsys} }

type ioFS struct{ fsys fs.FS }

func usableInfo(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	converted := InfoOf(info)
	if converted.Mode |= 0o600; info.IsDir() {
		converted.Mode |= 0o100
	}
	return converted, nil
}

func (b ioFS) Lstat(_ context.Context, path Path) (Info, error) {
	info, err := usableInfo(fs.Lstat(b.fsys, path.String()))
	if errors.Is(err, fs.ErrInvalid) { // a name that is not UTF-8
		err = ENOENT
	}
	return info, err
}

func (b ioFS) ReadDir(_ context.Context, dir string) ([]DirEntry, error) {
	entries, err := fs.ReadDir(b.fsys, dir)
	list := make([]DirEntry, len(entries))
	for i, entry := range entries {
		list[i] = DirEntry{entry.Name(), ModeOf(entry.Type()).Type()}
	}
	return list, err
}

func (b ioFS) Readlink(_ context.Context, path Path) (string, error) {
	return fs.ReadLink(b.fsys, path.String())
}

func (b ioFS) Open(_ context.Context, path Path) (Handle, error) {
	f, err := b.fsys.Open(path.String())
	if err != nil {
		return nil, err
	}
	return &ioFile{fsys: b.fsys, name: path.String(), file: f}, nil
}

// ioFile reads at any offset from a file that may only read forwards.
type ioFile struct {
	fsys fs.FS
	name string

	mu     sync.Mutex
	file   fs.File
	offset int64
}

func (f *ioFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.moveTo(offset); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(f.file, p)
	if f.offset += int64(n); errors.Is(err, io.ErrUnexpectedEOF) {
		if info, statErr := f.file.Stat(); statErr == nil && f.offset >= info.Size() {
			err = io.EOF
		}
	}
	return n, err
}

func (f *ioFile) moveTo(offset int64) error {
	if offset == f.offset {
		return nil
	}
	if seeker, ok := f.file.(io.Seeker); ok {
		if _, err := seeker.Seek(offset, io.SeekStart); err == nil {
			f.offset = offset
			return nil
		}
	}
	if offset < f.offset {
		again, err := f.fsys.Open(f.name)
		if err != nil {
			return err
		}
		_ = f.file.Close() // it was only read
		f.file, f.offset = again, 0
	}
	n, err := io.CopyN(io.Discard, f.file, offset-f.offset)
	f.offset += n
	return err
}

func (f *ioFile) Stat() (Info, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return usableInfo(f.file.Stat())
}

func (f *ioFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file.Close()
}
