//go:build unix

package hostfs_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
	"github.com/whelk-sh/whelk/vfs/vfstest"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func plant(t *testing.T) string {
	dir := t.TempDir()
	for _, file := range vfstest.Tree() {
		switch path := filepath.Join(dir, file.Path); {
		case file.Mode.IsDir():
			must(t, os.Mkdir(path, 0o700), os.Chmod(path, file.Mode.FileMode()))
		case file.Mode.IsSymlink():
			must(t, os.Symlink(file.Data, path))
		default:
			must(t, os.WriteFile(path, []byte(file.Data), 0o600), os.Chmod(path, file.Mode.FileMode()))
		}
	}
	return dir
}

func open(t *testing.T, dir string) vfs.Backend {
	backend, err := hostfs.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	return backend
}

func mount(t *testing.T, dir string, mode vfs.MountMode) vfs.View {
	fs := vfs.New(vfs.Config{})
	must(t, fs.Mount("/home/user", open(t, dir), mode))
	return fs.View(t.Context())
}

func TestConformance(t *testing.T) {
	vfstest.TestBackend(t, func(t *testing.T) vfs.Backend { return open(t, plant(t)) })
}

func TestNothingLeadsOut(t *testing.T) {
	dir := plant(t)
	inner := filepath.Join(dir, "dir")
	must(t, os.Symlink("../file", inner+"/up"), os.Symlink(dir+"/file", inner+"/absolute"), syscall.Mkfifo(inner+"/fifo", 0o666))
	v := mount(t, inner, vfs.MountWritable)
	must(t, v.MkdirAll("a/b", 0o755), v.Symlink("../../inner", "a/b/link"))
	read := func(name string) error { _, err := v.ReadFile(name); return err }
	for i, c := range []struct{ got, want error }{
		{read("../file"), vfs.ENOENT},
		{read("up"), vfs.ENOENT},
		{read("absolute"), vfs.ENOENT},
		{read("fifo"), vfs.EACCES},
		{v.WriteFile("up", nil, 0o644), vfs.EACCES},
		{v.Symlink("../file", "out"), vfs.EPERM},
		{v.Symlink("/etc", "out"), vfs.EPERM},
		{v.Rename("a/b", "b"), vfs.EPERM},
		{v.Link("a/b/link", "link"), vfs.EPERM},
		{v.Chmod("inner", 0o4755), vfs.EPERM},
	} {
		if c.got != c.want { //nolint:errorlint // the error must be bare
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
}

func TestRefreshShowsHostChanges(t *testing.T) {
	dir := plant(t)
	v := mount(t, dir, vfs.MountOverlay)
	_, errList := v.ReadDir("dir/sub")
	_, errRead := v.ReadFile("dir/sub/deep")
	must(t, errList, errRead, v.WriteFile("dir/ours", nil, 0o644))
	must(t, os.Rename(dir+"/dir/sub", dir+"/gone"), os.Mkdir(dir+"/dir/sub", 0o755), os.WriteFile(dir+"/dir/sub/new", nil, 0o644))
	v.FS().Refresh()
	must(t, v.Access("dir/sub/new", 0), v.Access("gone/deep", 0), v.Access("dir/ours", 0))
	if err := v.Access("dir/sub/deep", 0); !errors.Is(err, vfs.ENOENT) {
		t.Errorf("a file that the host moved: %v", err)
	}
	if _, err := os.Stat(dir + "/dir/ours"); err == nil {
		t.Error("the overlay wrote to the host")
	}
}
