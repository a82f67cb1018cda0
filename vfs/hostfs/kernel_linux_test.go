package hostfs_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/whelk-sh/whelk/vfs"
)

// TestAgainstKernel applies the same random operations to the VFS and to a real directory.
func TestAgainstKernel(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			host, base := t.TempDir(), t.TempDir()
			v, forks := mount(t, base, vfs.MountWritable), false
			if seed%3 == 0 {
				v, forks = vfs.New(vfs.Config{}).View(t.Context()), true
			}
			for step := range 1200 {
				switch {
				case step == 400 && seed%3 == 1:
					v, forks = mount(t, base, vfs.MountOverlay), true
				case step%50 == 0 && forks:
					v = v.FS().Fork(vfs.Config{}).View(t.Context())
				case step%20 == 0:
					v.FS().Refresh()
				}
				// An overlay parts the base's hard links when it copies one, so the base has none.
				compareOperation(t, random, &v, host+"/", forks || seed%3 == 2)
			}
		})
	}
}

func randomPath(random *rand.Rand) string {
	parts := make([]string, 1+random.IntN(5)/2)
	for i := range parts {
		parts[i] = string("aabbcd"[random.IntN(6)])
	}
	return strings.Join(parts, "/") + [12]string{"/", "/."}[random.IntN(12)]
}

func outcome(value any, err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = vfs.Errno(errno)
	}
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(value)
}

func compareOperation(t *testing.T, random *rand.Rand, v *vfs.View, host string, hardLinks bool) {
	a, b, size := randomPath(random), randomPath(random), random.IntN(20)
	var got, want string
	operation := random.IntN(13)
	switch operation {
	case 0, 1:
		got, want = outcome(nil, v.Mkdir(a, 0o700)), outcome(nil, syscall.Mkdir(host+a, 0o700))
	case 2:
		got, want = outcome(nil, v.WriteFile(a, []byte(b), 0o600)), outcome(nil, os.WriteFile(host+a, []byte(b), 0o600))
	case 3:
		got, want = outcome(nil, v.Unlink(a)), outcome(nil, syscall.Unlink(host+a))
	case 4:
		got, want = outcome(nil, v.Rmdir(a)), outcome(nil, syscall.Rmdir(host+a))
	case 5, 6:
		got, want = outcome(nil, v.Rename(a, b)), outcome(nil, syscall.Rename(host+a, host+b))
	case 7:
		got, want = outcome(nil, v.Symlink(a, b)), outcome(nil, syscall.Symlink(a, host+b))
	case 8:
		if hardLinks {
			got, want = outcome(nil, v.Link(a, b)), outcome(nil, syscall.Link(host+a, host+b))
		}
	case 9:
		got, want = outcome(nil, v.Truncate(a, int64(size))), outcome(nil, syscall.Truncate(host+a, int64(size)))
	case 10:
		got, want = outcome(v.ReadFile(a)), outcome(os.ReadFile(host+a))
	case 11:
		got, want = listBoth(v, host, a)
	default:
		got, want = statBoth(v, host, a)
	}
	if got != want {
		t.Fatalf("operation %d on %q and %q: got %s, want %s", operation, a, b, got, want)
	}
}

func listBoth(v *vfs.View, host, name string) (got, want string) {
	entries, err := os.ReadDir(host + name)
	var list []vfs.DirEntry
	for _, entry := range entries {
		list = append(list, vfs.DirEntry{Name: entry.Name(), Type: vfs.ModeOf(entry.Type())})
	}
	return outcome(v.ReadDir(name)), outcome(list, err)
}

func statBoth(v *vfs.View, host, name string) (got, want string) {
	describe := func(mode vfs.Mode, size int64, links any) any {
		if mode.IsDir() {
			return mode
		}
		return fmt.Sprint(mode, size, links)
	}
	var stat syscall.Stat_t
	hostErr := syscall.Lstat(host+name, &stat)
	info, err := v.Lstat(name)
	return outcome(describe(info.Mode, info.Size, info.Nlink), err), outcome(describe(vfs.Mode(stat.Mode), stat.Size, stat.Nlink), hostErr)
}
