// Package vfstest checks that a [vfs.Backend] behaves as the filesystem needs, under every mount mode.
package vfstest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/vfs"
)

// File is one file of the tree that the checks start from.
type File struct {
	Path string
	Mode vfs.Mode
	Data string // the content, or a link's target
}

// Tree is what the checks start from, each directory before its entries.
func Tree() []File {
	return []File{
		{"big", vfs.ModeRegular | 0o644, strings.Repeat("0123456789abcde\n", 20_000)},
		{"dangling", vfs.ModeSymlink | 0o777, "nowhere"},
		{"dir", vfs.ModeDir | 0o755, ""},
		{"dir/inner", vfs.ModeRegular | 0o600, "inner\n"},
		{"dir/sub", vfs.ModeDir | 0o755, ""},
		{"dir/sub/deep", vfs.ModeRegular | 0o755, "deep\n"},
		{"empty", vfs.ModeDir | 0o755, ""},
		{"file", vfs.ModeRegular | 0o644, "one\ntwo\nthree"},
		{"link", vfs.ModeSymlink | 0o777, "dir/sub"},
		{"loop", vfs.ModeSymlink | 0o777, "loop"},
	}
}

// TestBackend runs every check. Each call of fresh must return a new back end that holds [Tree].
func TestBackend(t *testing.T, fresh func(*testing.T) vfs.Backend) {
	mounted := func(mode vfs.MountMode) func(*testing.T) vfs.View {
		return func(t *testing.T) vfs.View {
			fs := vfs.New(vfs.Config{})
			v := fs.View(t.Context())
			if err := errors.Join(fs.Mount("/mnt", fresh(t), mode), v.Chdir("/mnt")); err != nil {
				t.Fatal(err)
			}
			return v
		}
	}
	t.Run("read-only", func(t *testing.T) {
		run(t, mounted(vfs.MountReadOnly), readChecks)
		checkRefusals(subject{t, mounted(vfs.MountReadOnly)(t)})
	})
	t.Run("overlay", func(t *testing.T) { TestView(t, mounted(vfs.MountOverlay)) })
	if _, ok := fresh(t).(vfs.WritableBackend); ok {
		t.Run("writable", func(t *testing.T) { TestView(t, mounted(vfs.MountWritable)) })
	}
}

// TestView runs the checks of reading and writing. Each call of fresh must return a view whose directory holds [Tree].
func TestView(t *testing.T, fresh func(*testing.T) vfs.View) {
	run(t, fresh, readChecks)
	run(t, fresh, writeChecks)
}

type check struct {
	name string
	run  func(subject)
}

func run(t *testing.T, fresh func(*testing.T) vfs.View, checks []check) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) { c.run(subject{t, fresh(t)}) })
	}
}

type subject struct {
	t *testing.T
	vfs.View
}

func (s subject) is(got, want any) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("got %.200v, want %.200v", got, want)
	}
}

func (s subject) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// The next three return an error's text in place of a result.

func (s subject) read(name string) string {
	data, err := s.ReadFile(name)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func (s subject) list(name string) string {
	entries, err := s.ReadDir(name)
	if err != nil {
		return err.Error()
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Type.String()[:1] + entry.Name
	}
	return strings.Join(names, " ")
}

func (s subject) describe(name string) string {
	info, err := s.Lstat(name)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(info.Mode, " ", info.Size)
}

func (s subject) open(name string, flag vfs.Flag) *vfs.File {
	s.t.Helper()
	f, err := s.OpenFile(name, flag, 0o666)
	s.ok(err)
	s.t.Cleanup(func() { s.is(f.Close(), nil) })
	return f
}

func second[T any](_ T, err error) error { return err }

var readChecks = []check{
	{"contents", func(s subject) {
		for _, file := range Tree() {
			if file.Mode.IsRegular() {
				s.is(s.read(file.Path), file.Data)
				s.is(s.describe(file.Path), fmt.Sprint(file.Mode, " ", len(file.Data)))
			}
		}
	}},
	{"listings", func(s subject) {
		s.is(s.list("."), "-big ldangling ddir dempty -file llink lloop")
		s.is(s.list("link/.."), "-inner dsub")
		s.is(s.list("empty"), "")
	}},
	{"errors", func(s subject) {
		s.is(second(s.Open("missing")), vfs.ENOENT)
		s.is(second(s.Stat("dangling")), vfs.ENOENT)
		s.is(second(s.Stat("file/")), vfs.ENOTDIR)
		s.is(second(s.Stat("file/x")), vfs.ENOTDIR)
		s.is(second(s.Stat("loop")), vfs.ELOOP)
		s.is(second(s.ReadDir("file")), vfs.ENOTDIR)
		s.is(second(s.ReadFile("dir")), vfs.EISDIR)
		s.is(second(s.Readlink("file")), vfs.EINVAL)
		s.is(second(s.OpenFile("link", vfs.NoFollow, 0)), vfs.ELOOP)
		s.is(second(s.Stat(strings.Repeat("n", 256))), vfs.ENAMETOOLONG)
	}},
	{"symbolic links", func(s subject) {
		top, err := s.Getwd()
		s.ok(err)
		target, err := s.Readlink("link")
		s.ok(err)
		s.is(target, "dir/sub")
		resolved, err := s.Realpath("link/../sub/./deep")
		s.ok(err)
		s.is(resolved, top+"/dir/sub/deep")
	}},
	{"offsets", func(s subject) {
		f := s.open("file", vfs.ReadOnly)
		line, err := f.ReadUntil(nil, '\n', 100)
		s.ok(err)
		rest, err := io.ReadAll(f)
		s.ok(err)
		s.is(string(line)+"|"+string(rest), "one\n|two\nthree")
		s.ok(second(f.Seek(-3, io.SeekEnd)))
		line, err = f.ReadUntil(nil, '\n', 100)
		s.ok(err)
		s.is(string(line), "ree")
		s.is(second(f.ReadUntil(nil, '\n', 100)), io.EOF)
		s.ok(second(f.ReadAt(line, 4)))
		s.is(string(line), "two")
		s.is(second(f.WriteString("x")), vfs.EBADF)
	}},
}

var writeChecks = []check{
	{"create and replace", func(s subject) {
		s.Umask = 0o007
		s.ok(s.WriteFile("dangling", []byte("new"), 0o666))
		s.is(s.describe("nowhere"), "-rw-rw---- 3")
		s.ok(s.WriteFile("dir/inner", []byte("x"), 0o666))
		s.is(s.describe("dir/inner"), "-rw------- 1")
		s.is(second(s.OpenFile("file", vfs.WriteOnly|vfs.Create|vfs.Exclusive, 0o666)), vfs.EEXIST)
	}},
	{"appenders take turns", func(s subject) {
		a, b := s.open("dir/inner", vfs.WriteOnly|vfs.Append), s.open("dir/inner", vfs.WriteOnly|vfs.Append)
		s.ok(errors.Join(second(a.WriteString("a")), second(b.WriteString("b")), second(a.WriteString("c"))))
		s.is(s.read("dir/inner"), "inner\nabc")
	}},
	{"a reader sees writes", func(s subject) {
		r := s.open("dir/inner", vfs.ReadOnly)
		s.ok(second(r.Read(make([]byte, 100))))
		s.ok(second(s.open("dir/inner", vfs.WriteOnly|vfs.Append).WriteString("more")))
		rest, err := io.ReadAll(r)
		s.ok(err)
		s.is(string(rest), "more")
	}},
	{"holes", func(s subject) {
		s.ok(s.Truncate("big", 2))
		s.ok(second(s.open("big", vfs.ReadWrite).WriteAt([]byte("z"), 300_000)))
		s.is(s.read("big"), "01"+strings.Repeat("\x00", 299_998)+"z")
	}},
	{"an open file outlives its name", func(s subject) {
		f := s.open("file", vfs.ReadOnly)
		s.ok(errors.Join(s.Rename("file", "dir/moved"), s.Unlink("dir/moved")))
		data, err := io.ReadAll(f)
		s.ok(err)
		s.is(string(data), "one\ntwo\nthree")
	}},
	{"what is removed stays removed", func(s subject) {
		s.ok(errors.Join(s.WriteFile("file", nil, 0), s.Unlink("file"), s.WriteFile("file", nil, 0o600), s.Unlink("file")))
		s.is(s.Rmdir("dir/sub"), vfs.ENOTEMPTY)
		s.ok(errors.Join(s.Unlink("dir/sub/deep"), s.Rmdir("dir/sub"), s.Mkdir("dir/sub", 0o777)))
		s.FS().Refresh()
		s.is(s.describe("file"), vfs.ENOENT.Error())
		s.is(s.list("dir/sub"), "")
	}},
	{"rename", func(s subject) {
		inside := s.View
		s.ok(inside.Chdir("dir/sub"))
		s.is(s.Rename("dir", "dir/sub/x"), vfs.EINVAL)
		s.is(s.Rename("empty", "dir"), vfs.ENOTEMPTY)
		s.is(s.Rename("file", "empty"), vfs.EISDIR)
		s.ok(s.Rename("dir", "empty"))
		s.ok(inside.WriteFile("new", []byte("n"), 0o644))
		s.is(s.list("empty/sub"), "-deep -new")
		s.is(s.read("empty/sub/deep"), "deep\n")
		s.is(s.list("dir"), vfs.ENOENT.Error())
	}},
	{"hard links", func(s subject) {
		err := s.Link("file", "dir/twin")
		if errors.Is(err, vfs.ENOTSUP) {
			s.t.Skip("the back end has no hard links")
		}
		s.ok(errors.Join(err, s.WriteFile("dir/twin", []byte("both"), 0)))
		a, errA := s.Stat("file")
		b, errB := s.Stat("dir/twin")
		s.ok(errors.Join(errA, errB))
		s.is(fmt.Sprint(vfs.SameFile(a, b), a.Nlink, a.Size), "true 2 4")
		s.is(s.Link("dir", "other"), vfs.EPERM)
		s.is(s.Link("file", "/dev/x"), vfs.EACCES)
	}},
	{"permissions and times", func(s subject) {
		when := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
		s.ok(errors.Join(s.Chtimes("file", time.Time{}, when), s.Chmod("file", 0o200), s.Chmod("dir", 0o500)))
		info, err := s.Stat("file")
		s.ok(err)
		s.is(info.Mtime, when)
		s.is(second(s.Open("file")), vfs.EACCES)
		s.is(s.Unlink("dir/inner"), vfs.EACCES)
		s.is(s.Chown("file", 0, -1), vfs.EPERM)
		s.ok(s.Chmod("dir", 0o700))
	}},
	{"concurrent use", func(s subject) {
		var group sync.WaitGroup
		for i := range 4 {
			group.Go(func() {
				name := fmt.Sprint("dir/", i)
				for range 20 {
					s.is(errors.Join(s.WriteFile(name, []byte(name), 0o644), s.Rename(name, name+"~")), nil)
					s.FS().Refresh()
					s.is(s.read(name+"~")+s.read("link/deep"), name+"deep\n")
					s.is(errors.Join(second(s.ReadDir("dir")), s.Unlink(name+"~")), nil)
				}
			})
		}
		group.Wait()
		s.is(s.list("dir"), "-inner dsub")
	}},
}

func checkRefusals(s subject) {
	s.is(s.WriteFile("file", nil, 0o644), vfs.EROFS)
	s.is(s.WriteFile("new", nil, 0o644), vfs.EROFS)
	s.is(s.Mkdir("new", 0o755), vfs.EROFS)
	s.is(s.Symlink("file", "new"), vfs.EROFS)
	s.is(s.Unlink("file"), vfs.EROFS)
	s.is(s.Rmdir("empty"), vfs.EROFS)
	s.is(s.Rename("file", "new"), vfs.EROFS)
	s.is(s.Chmod("file", 0), vfs.EROFS)
	s.is(s.Touch("file"), vfs.EROFS)
	s.is(s.Rename("file", "/tmp/file"), vfs.EXDEV)
}
