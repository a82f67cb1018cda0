package store

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/whelk-sh/whelk/internal/objects"
)

// A file is this line, then each object after its length as a uvarint. The first is the head.
const (
	fileMagic  = "whelk state "
	fileHeader = fileMagic + "1\n"
)

// File is a store in memory that saves one snapshot, its head, to a single file.
type File struct {
	Memory
	path string

	mu   sync.Mutex
	head string
}

// OpenFile reads a store from a file. One that is missing or empty has no head yet.
func OpenFile(path string) (*File, error) {
	f := &File{path: path}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		f.path = resolved
	}
	if info, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	source, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	if err := f.read(bufio.NewReader(source)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) read(r *bufio.Reader) error {
	switch header, err := r.ReadSlice('\n'); {
	case len(header) == 0 && errors.Is(err, io.EOF):
		return nil
	case !strings.HasPrefix(string(header), fileMagic):
		return errors.New("not a saved shell")
	case string(header) != fileHeader:
		return fmt.Errorf("its format is %.40q, and this program reads %q", header, fileHeader)
	}
	for {
		size, err := binary.ReadUvarint(r)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil || size > objects.MaxSize {
			return objects.ErrDamaged
		}
		object := make([]byte, size)
		if _, err := io.ReadFull(r, object); err != nil {
			return objects.ErrDamaged
		}
		id := objects.Sum(object).String()
		if f.objects.Store(id, object); f.head == "" {
			f.head = id
		}
	}
	_, err := f.reachable(f.head)
	if errors.Is(err, fs.ErrNotExist) {
		return objects.ErrDamaged
	}
	return err
}

// reachable returns an object and all that it needs.
func (f *File) reachable(head string) (found [][]byte, err error) {
	seen := map[objects.ID]bool{}
	for queue := []string{head}; len(queue) > 0; queue = queue[1:] {
		object, err := f.Get(context.Background(), queue[0])
		if err != nil {
			return nil, fmt.Errorf("object %.12s: %w", queue[0], err)
		}
		refs, _, err := objects.Split(object)
		if err != nil {
			return nil, err
		}
		found = append(found, object)
		for _, ref := range refs {
			if !seen[ref] {
				seen[ref], queue = true, append(queue, ref.String())
			}
		}
	}
	return found, nil
}

// Head is the id of the snapshot that was last saved, or "".
func (f *File) Head() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.head
}

// Save makes a committed snapshot the head, and atomically replaces the file by
// one that holds nothing else and that only its owner can read.
func (f *File) Save(id string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	found, err := f.reachable(id)
	if err != nil {
		return err
	}
	err = replace(f.path, func(file *os.File) error {
		w := bufio.NewWriter(file)
		_, _ = w.WriteString(fileHeader) // Flush reports any error
		for _, object := range found {
			_, _ = w.Write(binary.AppendUvarint(nil, uint64(len(object))))
			_, _ = w.Write(object)
		}
		return errors.Join(w.Flush(), file.Sync())
	})
	if err == nil {
		f.head = id
	}
	return err
}
