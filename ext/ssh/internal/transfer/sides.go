// Package transfer has scp and sftp, which both speak SFTP.
package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/ext/ssh/internal/remote"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	packetSize = 32 << 10 // what every server takes
	// longestListing bounds what a server may send of one directory: some 100,000 names.
	longestListing = 16 << 20
)

// side is one end of a copy.
type side interface {
	Stat(name string) (fs.FileInfo, error)
	Chmod(name string, mode fs.FileMode) error
	Chtimes(name string, atime, mtime time.Time) error
	Mkdir(name string) error
	list(dir string) ([]string, error)
	open(name string) (io.ReadCloser, error)
	create(name string, mode fs.FileMode) (io.WriteCloser, error)
}

type local struct{ *command.Call }

func (l local) Stat(name string) (fs.FileInfo, error) {
	info, err := l.FS.Stat(name)
	return info.FileInfo(path.Base(name)), err
}

func (l local) Chmod(name string, mode fs.FileMode) error {
	return l.FS.Chmod(name, vfs.Mode(mode.Perm()))
}

func (l local) Chtimes(name string, atime, mtime time.Time) error {
	return l.FS.Chtimes(name, atime, mtime)
}

func (l local) Mkdir(name string) error { return l.FS.Mkdir(name, 0o777) }

func (l local) list(dir string) (names []string, err error) {
	entries, err := l.FS.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names, err
}

func (l local) open(name string) (io.ReadCloser, error) {
	file, err := l.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return l.NewInput(file), nil
}

func (l local) create(name string, mode fs.FileMode) (io.WriteCloser, error) {
	file, err := l.FS.OpenFile(name, vfs.WriteOnly|vfs.Create|vfs.Truncate, vfs.Mode(mode.Perm()))
	if err != nil {
		return nil, err
	}
	return l.NewOutput(file), nil
}

// server is the far side.
type server struct {
	*sftp.Client
	meter     *command.Meter
	answers   io.Reader
	allowance atomic.Int64 // what a listing may still take; negative outside one
}

// withServer connects, and calls use.
func withServer(ctx context.Context, c *command.Call, g *remote.Grant, target *remote.Target, use func(*server) error) error {
	return g.Use(ctx, target, func(_ context.Context, session *ssh.Session) (err error) {
		s := &server{meter: c.Meter}
		s.allowance.Store(-1)
		requests, _ := session.StdinPipe() // these fail only after the start
		s.answers, _ = session.StdoutPipe()
		if err = session.RequestSubsystem("sftp"); err == nil {
			s.Client, err = sftp.NewClientPipe(s, requests, sftp.UseConcurrentReads(false))
		}
		if err != nil {
			return c.Fatal(remote.StatusFailed, "the server does not speak SFTP: %v", err)
		}
		return use(s) // closing the connection ends the client
	})
}

var errListing = fmt.Errorf("a directory's listing is longer than %d MiB", longestListing>>20)

func (s *server) Read(p []byte) (int, error) {
	n, err := s.answers.Read(p)
	if s.allowance.Load() >= 0 && s.allowance.Add(-int64(n)) < 0 {
		return 0, errListing
	}
	return n, err
}

func (s *server) entries(dir string) ([]fs.FileInfo, error) {
	s.allowance.Store(longestListing)
	entries, err := s.ReadDir(dir)
	left := s.allowance.Swap(-1)
	if left < 0 {
		return nil, errListing
	}
	// A server's name must not lead out of the directory that it is copied into.
	entries = slices.DeleteFunc(entries, func(e fs.FileInfo) bool {
		return strings.Contains(e.Name(), "/") || e.Name() == "" || e.Name() == "." || e.Name() == ".."
	})
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, cmp.Or(s.meter.Reserve(2*int(longestListing-left)), err)
}

func (s *server) list(dir string) (names []string, err error) {
	entries, err := s.entries(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (s *server) open(name string) (io.ReadCloser, error) {
	info, err := s.Stat(name)
	if err != nil {
		return nil, err
	}
	file, err := s.Open(name)
	return &stream{file: file, expected: info.Size()}, err
}

func (s *server) create(name string, mode fs.FileMode) (io.WriteCloser, error) {
	_, missing := s.Stat(name)
	file, err := s.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err == nil && missing != nil {
		err = file.Chmod(mode.Perm() &^ 0o022) // before it has content
	}
	return &stream{file: file}, err
}

// stream keeps many packets of a file in flight. The library can too, but on
// goroutines of its own, where a malformed answer would panic and end the process.
type stream struct {
	file             *sftp.File
	offset, expected int64
}

func (s *stream) Read(p []byte) (int, error) {
	likely := max(s.expected-s.offset, 0) + packetSize // ask little past the end
	return s.each(p[:min(int64(len(p)), max(likely, packetSize))], s.file.ReadAt)
}

func (s *stream) Write(p []byte) (int, error) { return s.each(p, s.file.WriteAt) }

func (s *stream) Close() error { return s.file.Close() }

func (s *stream) each(p []byte, move func([]byte, int64) (int, error)) (total int, err error) {
	packets := slices.Collect(slices.Chunk(p, packetSize))
	counts, errs := make([]int, len(packets)), make([]error, len(packets))
	var running sync.WaitGroup
	for i, packet := range packets {
		running.Go(func() {
			defer func() {
				if recover() != nil {
					errs[i] = errors.New("the server's answer is malformed")
				}
			}()
			counts[i], errs[i] = move(packet, s.offset+int64(i)*packetSize)
		})
	}
	running.Wait()
	for i := 0; i < len(packets) && err == nil; i++ {
		total, err = total+counts[i], errs[i]
	}
	s.offset += int64(total)
	return total, err
}
