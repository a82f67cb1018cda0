// Package store has places to keep the snapshots of shells: memory, a directory
// and a single file. Each is safe for concurrent use. Get fails with
// [fs.ErrNotExist] for an object that is not there.
package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/whelk-sh/whelk/internal/objects"
)

// Memory keeps objects for as long as it is kept.
type Memory struct{ objects sync.Map }

// NewMemory returns an empty store.
func NewMemory() *Memory { return new(Memory) }

// Get returns an object, which must not be changed.
func (m *Memory) Get(_ context.Context, id string) ([]byte, error) {
	value, _ := m.objects.Load(id)
	if data, ok := value.([]byte); ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

// Put keeps an object, which must not be changed afterwards.
func (m *Memory) Put(_ context.Context, id string, data []byte) error {
	m.objects.Store(id, data)
	return nil
}

// Dir keeps each object in a file that only its owner can read. Several
// processes may share it. It removes nothing, and does not wait for the disk.
type Dir struct{ path string }

// NewDir returns the store in a directory, which it makes if need be.
func NewDir(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return &Dir{path}, nil
}

func (d *Dir) file(id string) (string, error) {
	if _, err := objects.ParseID(id); err != nil {
		return "", err
	}
	return filepath.Join(d.path, id[:2], id[2:]), nil
}

// Get reads an object.
func (d *Dir) Get(_ context.Context, id string) ([]byte, error) {
	name, err := d.file(id)
	if err != nil {
		return nil, err
	} else if info, err := os.Stat(name); err == nil && info.Size() > objects.MaxSize {
		return nil, objects.ErrTooLarge
	}
	return os.ReadFile(name)
}

// Put writes an object, unless a sound copy is there.
func (d *Dir) Put(ctx context.Context, id string, data []byte) error {
	name, err := d.file(id)
	if err != nil {
		return err
	} else if old, err := d.Get(ctx, id); err == nil && bytes.Equal(old, data) {
		return nil
	} else if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return replace(name, func(f *os.File) error {
		_, err := io.Copy(f, bytes.NewReader(data))
		return err
	})
}

// replace gives a file new content at one stroke.
func replace(name string, write func(*os.File) error) error {
	f, err := os.CreateTemp(filepath.Dir(name), ".whelk-*")
	if err != nil {
		return err
	}
	if err = errors.Join(write(f), f.Close()); err == nil {
		err = os.Rename(f.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
