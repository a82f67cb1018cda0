package aferofs_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"testing"
	"testing/fstest"

	"github.com/spf13/afero"
	"github.com/spf13/afero/mem"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/aferofs"
	"github.com/whelk-sh/whelk/vfs/vfstest"
)

func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

// linkedMemory gives MemMapFs the links that the tree of the checks has.
type linkedMemory struct{ afero.Fs }

func (m linkedMemory) SymlinkIfPossible(target, name string) error {
	f, err := m.Create(name)
	must(err)
	mem.SetMode(f.(*mem.File).Data(), fs.ModeSymlink|0o777)
	_, err = f.WriteString(target)
	return errors.Join(err, f.Close())
}

func (m linkedMemory) ReadlinkIfPossible(name string) (string, error) {
	data, err := afero.ReadFile(m, name)
	return string(data), err
}

func plant(fsys afero.Fs, dir string) vfs.Backend {
	for _, file := range vfstest.Tree() {
		switch name := path.Join(dir, file.Path); {
		case file.Mode.IsDir():
			must(fsys.Mkdir(name, 0o700), fsys.Chmod(name, file.Mode.FileMode()))
		case file.Mode.IsSymlink():
			must(fsys.(afero.Linker).SymlinkIfPossible(file.Data, name))
		default:
			must(afero.WriteFile(fsys, name, []byte(file.Data), 0o600), fsys.Chmod(name, file.Mode.FileMode()))
		}
	}
	return aferofs.Backend(fsys, dir, 1<<20)
}

func newFs(t *testing.T) afero.Fs { return aferofs.Fs(vfs.New(vfs.Config{}).View(t.Context())) }

func TestConformance(t *testing.T) {
	for name, fresh := range map[string]func(*testing.T) vfs.Backend{
		"memory":          func(*testing.T) vfs.Backend { return plant(linkedMemory{afero.NewMemMapFs()}, "/") },
		"relative memory": func(*testing.T) vfs.Backend { return plant(linkedMemory{afero.NewMemMapFs()}, ".") },
		"host":            func(t *testing.T) vfs.Backend { return plant(afero.NewOsFs(), t.TempDir()) },
		"there and back":  func(t *testing.T) vfs.Backend { return plant(newFs(t), "/tmp") },
	} {
		t.Run(name, func(t *testing.T) { vfstest.TestBackend(t, fresh) })
	}
}

func run(fsys afero.Fs, script string) string {
	sh, err := bash.New(bash.WithMount("/w", aferofs.Backend(fsys, "/", 1<<20), vfs.MountWritable), bash.WithDir("/w"))
	must(err)
	defer sh.Close()
	result, err := sh.Exec(context.Background(), script)
	must(err)
	return result.Stdout
}

func TestRoomBoundsWhatScriptsAdd(t *testing.T) {
	got := run(afero.NewMemMapFs(), `truncate -s 9M a; echo $?; echo x | dd of=b bs=1 seek=9M conv=notrunc; echo $?; seq 999999 >c; echo $?; touch {1..3000}; echo $?; cat a b`)
	if got != "1\n1\n1\n1\n" {
		t.Errorf("got %.80q", got)
	}
}

func TestNoHostPathShowsThroughBasePath(t *testing.T) {
	if got := run(afero.NewBasePathFs(afero.NewOsFs(), t.TempDir()), `exec 2>&1; ln -s x l 2>/dev/null; ls; cat nope`); got != "cat: nope: No such file or directory\n" {
		t.Errorf("got %q", got)
	}
}

func TestFsServesAferosHelpers(t *testing.T) {
	fsys := afero.Afero{Fs: afero.NewBasePathFs(newFs(t), "/tmp")}
	must(fsys.MkdirAll("a/b", 0o755), fsys.WriteFile("a/b/f", []byte("text"), 0o644), fsys.WriteFile("g", nil, 0o644))
	must(fstest.TestFS(afero.NewIOFS(fsys), "a/b/f", "g"))
	if _, err := fsys.OpenFile("g", os.O_CREATE|os.O_EXCL, 0o644); !os.IsExist(err) {
		t.Errorf("got %v", err)
	}
	must(fsys.RemoveAll("a"), fsys.RemoveAll("a"))
	if exists, err := fsys.Exists("a"); exists || err != nil {
		t.Errorf("got %v, %v", exists, err)
	}
	if _, err := newFs(t).Open("/dev/zero"); err == nil {
		t.Error("a device was opened")
	}
}

func Example() {
	memory := afero.NewMemMapFs()
	must(afero.WriteFile(memory, "/in/names", []byte("b\na\n"), 0o644))
	sh, err := bash.New(bash.WithMount("/data", aferofs.Backend(memory, "/", 1<<20), vfs.MountWritable))
	must(err)
	defer sh.Close()
	_, err = sh.Exec(context.Background(), `sort /data/in/names | tee /tmp/copy >/data/in/sorted`)
	must(err)

	sorted, _ := afero.ReadFile(memory, "/in/sorted")
	copied, _ := afero.ReadFile(aferofs.Fs(sh.FS().View(context.Background())), "/tmp/copy")
	fmt.Printf("%q %q\n", sorted, copied)
	// Output: "a\nb\n" "a\nb\n"
}
