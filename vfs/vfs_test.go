package vfs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/vfstest"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func second[T any](_ T, err error) error { return err }

func read(v vfs.View, name string) string {
	data, err := v.ReadFile(name)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func planted(t *testing.T) vfs.View {
	v := vfs.New(vfs.Config{}).View(t.Context())
	for _, file := range vfstest.Tree() {
		switch {
		case file.Mode.IsDir():
			must(t, v.Mkdir(file.Path, file.Mode))
		case file.Mode.IsSymlink():
			must(t, v.Symlink(file.Data, file.Path))
		default:
			must(t, v.WriteFile(file.Path, []byte(file.Data), file.Mode))
		}
	}
	return v
}

func mapBackend(*testing.T) vfs.Backend {
	tree := fstest.MapFS{}
	for _, file := range vfstest.Tree() {
		tree[file.Path] = &fstest.MapFile{Data: []byte(file.Data), Mode: file.Mode.FileMode()}
	}
	return vfs.FromFS(tree)
}

func TestMemory(t *testing.T) { vfstest.TestView(t, planted) }

func TestFromFS(t *testing.T) { vfstest.TestBackend(t, mapBackend) }

func TestForked(t *testing.T) {
	vfstest.TestView(t, func(t *testing.T) vfs.View {
		v := planted(t)
		return v.FS().Fork(vfs.Config{}).View(t.Context())
	})
}

func TestForksAreIndependent(t *testing.T) {
	a := planted(t)
	must(t, a.Link("file", "dir/twin"))
	b := a.FS().Fork(vfs.Config{}).View(t.Context())
	must(t, b.WriteFile("file", []byte("b"), 0), a.Unlink("dir/inner"), a.WriteFile("dir/twin", []byte("a"), 0))
	c := b.FS().Fork(vfs.Config{}).View(t.Context())
	must(t, b.Truncate("big", 1))
	equal(t, read(a, "file")+read(b, "dir/twin")+read(c, "dir/twin")+read(c, "dir/inner"), "abbinner\n")
	equal(t, len(read(a, "big"))+len(read(c, "big")), 640_000)
}

type programs []string

func (p programs) Has(name string) bool { return name == p[0] }
func (p programs) Names() []string      { return p }

func TestSkeleton(t *testing.T) {
	user := vfs.User{Name: "ann", UID: 7, GID: 8, Home: "/srv/ann"}
	v := vfs.New(vfs.Config{User: user, Hostname: "box", Programs: programs{"ls"}}).View(t.Context())
	dir, err := v.Getwd()
	must(t, err, v.WriteFile("x", nil, 0o644), v.WriteFile("/tmp/x", nil, 0o644), v.Access("/bin/ls", vfs.CanExecute))
	equal(t, dir, "/srv/ann")
	equal(t, read(v, "/etc/hostname")+read(v, "/bin/ls"), "box\n"+vfs.ProgramMagic+"ls\n")
	equal(t, strings.HasSuffix(read(v, "/etc/passwd"), "\nann:x:7:8::/srv/ann:/bin/bash\n"), true)
	equal(t, v.WriteFile("/dev/full", []byte("x"), 0), vfs.ENOSPC)
	equal(t, v.WriteFile("/etc/x", nil, 0), vfs.EACCES)
	equal(t, v.Unlink("/usr/bin/ls"), vfs.EACCES)
	equal(t, errors.Is(second(v.Stat("/bin/cat")), fs.ErrNotExist), true)
}

func TestQuotas(t *testing.T) {
	fsys := vfs.New(vfs.Config{MaxBytes: 100, MaxInodes: 3})
	v := fsys.View(t.Context())
	equal(t, v.WriteFile("a", make([]byte, 101), 0o644), vfs.ENOSPC)
	equal(t, v.Truncate("a", 1<<50), vfs.EFBIG)
	equal(t, v.Symlink("target", "b"), vfs.ENOSPC)
	f, err := v.OpenFile("a", vfs.WriteOnly, 0)
	must(t, err, v.Link("a", "b"), v.Mkdir("c", 0o755))
	equal(t, v.Mkfifo("d", 0o644), vfs.ENOSPC)
	equal(t, second(f.WriteAt([]byte("x"), 1<<62)), vfs.EFBIG)
	must(t, v.Unlink("a"), v.Unlink("b"), v.Rmdir("c"))
	equal(t, fsys.Usage().Bytes, int64(100))
	must(t, f.Close())
	equal(t, fsys.Usage(), vfs.Usage{MaxBytes: 100, MaxInodes: 3})
}

func TestCloneFrom(t *testing.T) {
	v := planted(t)
	src, errSrc := v.OpenFile("file", vfs.ReadWrite, 0)
	dst, errDst := v.OpenFile("copy", vfs.WriteOnly|vfs.Create, 0o644)
	must(t, errSrc, errDst, dst.CloneFrom(src), second(src.WriteString("1")), second(dst.WriteAt([]byte("2"), 1)))
	equal(t, read(v, "file")[:3]+read(v, "copy")[:3], "1neo2e")
}

type table map[int]*vfs.File

func (t table) Descriptor(fd int) *vfs.File { return t[fd] }

func TestDescriptors(t *testing.T) {
	v := planted(t)
	f, err := v.Open("dir/inner")
	must(t, err, second(f.Seek(3, io.SeekStart)))
	v.Descriptors = table{0: vfs.NewText(t.Context(), "text "), 5: f}
	equal(t, read(v, "/dev/stdin")+read(v, "/dev/stdin")+read(v, "/dev/fd/5"), "text inner\n")
	equal(t, second(v.Open("/dev/stdout")), vfs.ENOENT)
}

func TestPipeEndsWithLastHandle(t *testing.T) {
	r, w := vfs.Pipe(t.Context())
	other, borrowed := w.Dup(t.Context()), w.Borrow(t.Context())
	must(t, borrowed.Close(), w.Close(), w.Close(), second(other.WriteString("a\nb")))
	equal(t, second(w.WriteString("x")), vfs.EBADF)
	line, err := r.ReadUntil(nil, '\n', 10)
	must(t, err, r.Close())
	equal(t, string(line), "a\n")
	equal(t, second(other.WriteString("x")), vfs.EPIPE)
}

func TestPipeCarriesBulk(t *testing.T) {
	r, w := vfs.Pipe(t.Context())
	var want strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&want, i)
	}
	go func() {
		defer func() { _ = w.Close() }()
		for text, step := want.String(), 1; text != ""; step = step*3 + 1 {
			n, _ := w.WriteString(text[:min(step%200_003, len(text))])
			text = text[n:]
		}
	}()
	var got []byte
	var err error
	for err == nil {
		got, err = r.ReadUntil(got, '7', 1000)
	}
	equal(t, string(got) == want.String(), true)
}

func TestFIFO(t *testing.T) {
	v := planted(t)
	must(t, v.Mkfifo("fifo", 0o600))
	equal(t, second(v.OpenFile("fifo", vfs.WriteOnly|vfs.NonBlock, 0)), vfs.ENXIO)
	go func(v vfs.View) { _ = v.WriteFile("fifo", []byte("hello"), 0) }(v)
	equal(t, read(v, "fifo"), "hello")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, vfs.EINTR)
	defer cancel()
	v.Ctx = ctx
	equal(t, second(v.Open("fifo")), vfs.EINTR)
}

func TestCancelledStreamLosesNothing(t *testing.T) {
	r, w := io.Pipe()
	f := vfs.NewStream(t.Context(), vfs.Stream{Reader: r})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	impatient := f.Borrow(ctx)
	equal(t, second(impatient.Read(make([]byte, 10))), context.Canceled)
	equal(t, f.Ready(), false)
	must(t, second(w.Write([]byte("a\nb"))), w.Close())
	line, errLine := f.ReadUntil(nil, '\n', 10)
	rest, errRest := io.ReadAll(f)
	must(t, errLine, errRest)
	equal(t, string(line)+"|"+string(rest), "a\n|b")
}

func TestLazyFile(t *testing.T) {
	v, loads := planted(t), 0
	load := func(context.Context) ([]byte, error) { loads++; return []byte("lazy"), nil }
	must(t, v.WriteLazyFile("a", 4, 0o644, load), v.WriteLazyFile("b", 4, 0o644, load))
	must(t, second(v.Stat("a")), v.WriteFile("b", []byte("!"), 0))
	equal(t, loads, 0)
	fork := v.FS().Fork(vfs.Config{}).View(t.Context())
	equal(t, read(v, "a")+read(fork, "a")+read(v, "b"), "lazylazy!")
	equal(t, loads, 1)
}

func TestMountOverRoot(t *testing.T) {
	fsys := vfs.New(vfs.Config{})
	must(t, fsys.Mount("/", mapBackend(t), vfs.MountReadOnly), fsys.Mount("/dir/new/place", mapBackend(t), vfs.MountOverlay))
	v := fsys.View(t.Context())
	must(t, v.WriteFile("/dev/null", nil, 0), v.WriteFile("/tmp/x", nil, 0o644), v.Unlink("/dir/new/place/file"))
	equal(t, read(v, "/dir/new/place/../../inner"), "inner\n")
}

func TestChanges(t *testing.T) {
	fsys := vfs.New(vfs.Config{})
	v := fsys.View(t.Context())
	must(t, fsys.Mount("/home/user", mapBackend(t), vfs.MountOverlay))
	start := fsys.Fork(vfs.Config{})
	must(t, v.Rename("dir/sub", "moved"), v.Chmod("big", 0o600), v.WriteFile("file", []byte("one\ntwo\nTHREE"), 0),
		v.WriteFile("dir/inner", []byte("inner\n"), 0), v.Rmdir("empty"), v.Symlink("x", "empty"))
	const dir, file = vfs.ModeDir | 0o755, vfs.ModeRegular | 0o644
	for _, fsys := range []*vfs.FS{fsys, fsys.Fork(vfs.Config{})} {
		changes, err := fsys.Changes(t.Context(), "/home/user", start)
		must(t, err)
		equal(t, changes, []vfs.Change{
			{Kind: vfs.Modified, Path: "big", Old: file, New: file &^ 0o044},
			{Kind: vfs.Removed, Path: "dir/sub/deep", Old: file | 0o111},
			{Kind: vfs.Removed, Path: "dir/sub", Old: dir},
			{Kind: vfs.Removed, Path: "empty", Old: dir},
			{Kind: vfs.Added, Path: "empty", New: vfs.ModeSymlink | 0o777},
			{Kind: vfs.Modified, Path: "file", Old: file, New: file},
			{Kind: vfs.Added, Path: "moved", New: dir},
			{Kind: vfs.Added, Path: "moved/deep", New: file | 0o111, From: "dir/sub/deep"},
		})
	}
}

func TestEvictionKeepsChanges(t *testing.T) {
	fsys := vfs.New(vfs.Config{})
	must(t, fsys.Mount("/home/user", mapBackend(t), vfs.MountOverlay))
	v, inside := fsys.View(t.Context()), fsys.View(t.Context())
	must(t, inside.Chdir("empty"), v.Unlink("dir/sub/deep"))
	fsys.FillCache()
	must(t, inside.WriteFile("new", []byte("new"), 0o644))
	equal(t, read(v, "empty/new")+read(v, "dir/inner")+read(v, "link/deep"), "newinner\n"+vfs.ENOENT.Error())
}

func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		v := vfs.New(vfs.Config{}).View(b.Context())
		must(b, second(v.Stat(".")))
	}
}

func BenchmarkStat(b *testing.B) {
	v := vfs.New(vfs.Config{}).View(b.Context())
	b.ReportAllocs()
	for b.Loop() {
		if _, err := v.Stat("/usr/local/bin"); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSmallPipe(b *testing.B) {
	buffer := make([]byte, 10)
	b.ReportAllocs()
	for b.Loop() {
		r, w := vfs.Pipe(context.Background())
		_, _ = w.Write(buffer)
		_ = w.Close()
		_, _ = r.Read(buffer)
		_ = r.Close()
	}
}

func BenchmarkBulkPipe(b *testing.B) {
	r, w := vfs.Pipe(b.Context())
	defer func() { _ = r.Close() }()
	go func() {
		for data := make([]byte, 64<<10); second(w.Write(data)) == nil; {
		}
	}()
	buffer := make([]byte, 64<<10)
	b.SetBytes(int64(len(buffer)))
	for b.Loop() {
		_, _ = io.ReadFull(r, buffer)
	}
}

func BenchmarkForkAfterOneChange(b *testing.B) {
	fsys := vfs.New(vfs.Config{})
	v := fsys.View(b.Context())
	for i := range 10_000 {
		must(b, v.MkdirAll(fmt.Sprint(i/100), 0o755), v.WriteFile(fmt.Sprint(i/100, "/", i), make([]byte, 10_000), 0o644))
	}
	for b.Loop() {
		must(b, v.Touch("0/0"))
		fsys.Fork(vfs.Config{})
	}
}
