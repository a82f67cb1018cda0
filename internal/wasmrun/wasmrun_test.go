package wasmrun

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmdtest"
)

// module assembles a module with one page of memory, whose _start is code.
func module(code string) []byte {
	section := func(id byte, body string) string { return string([]byte{id, byte(len(body))}) + body }
	body := "\x00" + code + "\x0b"
	return []byte("\x00asm\x01\x00\x00\x00" + section(1, "\x01\x60\x00\x00") + section(3, "\x01\x00") + section(5, "\x01\x00\x01") +
		section(7, "\x02\x06memory\x02\x00\x06_start\x00\x00") + section(10, "\x01"+string([]byte{byte(len(body))})+body))
}

const (
	unreachable = "\x00"
	// markOnce grows the memory by a page, traps if a word of that page is set, and sets it.
	markOnce = "\x41\x01\x40\x00\x1a" + "\x41\x00\x28\x02\x80\x80\x04\x04\x40\x00\x0b" + "\x41\x00\x41\x01\x36\x02\x80\x80\x04"
)

func execute(t *testing.T, engine Engine, code string, times int) (result cmdtest.Result) {
	t.Helper()
	program, err := engine.Compile("test", module(code))
	if err != nil {
		t.Error(err)
		return result
	}
	defer func() { _ = program.Close() }()
	run := func(ctx context.Context, c *command.Call) error {
		return program.Run(ctx, c, &Limits{Time: time.Minute, Memory: 1 << 20, Output: 1})
	}
	box := cmdtest.New(t, command.List{{Name: "test", Run: run}}, nil)
	for ; times > 0 && result.Status == 0; times-- {
		result = box.Run("", "test")
	}
	return result
}

func TestTrapEndsOnlyTheCall(t *testing.T) {
	for _, engine := range []Engine{{}, {Interpret: true}} {
		got := execute(t, engine, unreachable, 1)
		if got.Status != 134 || got.Err != nil || got.Stderr != "test: fatal error: wasm error: unreachable\n" {
			t.Errorf("%+v: got %+v", engine, got)
		}
	}
}

func TestReusedMemoryIsClean(t *testing.T) {
	if got := execute(t, Engine{}, markOnce, 20); got.Status != 0 {
		t.Errorf("a run saw the mark of the last: %+v", got)
	}
	if got := execute(t, Engine{}, markOnce+markOnce, 1); got.Status == 0 {
		t.Error("the module does not notice a mark")
	}
}

func cachedCode(t *testing.T, dir string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*", "wazero-*", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func needCompiler(t *testing.T) {
	t.Helper()
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" || runtime.GOOS == "windows" {
		t.Skip("needs the compiler and Unix modes")
	}
}

func TestCacheIsReusedAndSurvivesDamage(t *testing.T) {
	needCompiler(t)
	engine := Engine{CacheDir: filepath.Join(t.TempDir(), "cache")}
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() { execute(t, engine, markOnce, 1) })
	}
	racers.Wait()
	execute(t, engine, markOnce, 1)
	files := cachedCode(t, engine.CacheDir)
	if info, err := os.Stat(engine.CacheDir); len(files) != 1 || err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the cache is %v, %v with %q", info, err, files)
	}
	before, _ := os.Stat(files[0])
	execute(t, engine, markOnce, 1)
	if after, _ := os.Stat(files[0]); !os.SameFile(before, after) {
		t.Error("a good entry was compiled again")
	}
	good, _ := os.ReadFile(files[0])
	for at := 0; at < len(good); at += len(good)/20 + 1 {
		damaged := slices.Clone(good)
		damaged[at] ^= 0x40
		if err := os.WriteFile(files[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		got := execute(t, engine, markOnce, 1)
		if now, _ := os.ReadFile(files[0]); got.Status != 0 || slices.Equal(now, damaged) {
			t.Fatalf("damage at %d was not mended: %+v", at, got)
		}
	}
}

func TestCacheIsSkippedWhenUnfit(t *testing.T) {
	needCompiler(t)
	shared, file, private := t.TempDir(), filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "cache")
	if os.Chmod(shared, 0o777) != nil || os.WriteFile(file, nil, 0o600) != nil {
		t.Fatal("cannot set up")
	}
	for _, engine := range []Engine{{CacheDir: shared}, {CacheDir: file}, {CacheDir: private, Interpret: true}} {
		if got := execute(t, engine, markOnce, 1); got.Status != 0 || len(cachedCode(t, engine.CacheDir)) != 0 {
			t.Errorf("%+v: got %+v and %q", engine, got, cachedCode(t, engine.CacheDir))
		}
	}
}

func TestModuleMustBeACommand(t *testing.T) {
	if _, err := (Engine{}).Compile("empty", []byte("\x00asm\x01\x00\x00\x00")); err == nil || !strings.Contains(err.Error(), "_start") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherUsersCacheIsSkipped(t *testing.T) {
	needCompiler(t)
	engine := Engine{CacheDir: t.TempDir()}
	if err := os.Chown(engine.CacheDir, os.Geteuid()+1, -1); err != nil {
		t.Skip("only root can give a directory away")
	}
	if got := execute(t, engine, markOnce, 1); got.Status != 0 || len(cachedCode(t, engine.CacheDir)) != 0 {
		t.Errorf("got %+v and %q", got, cachedCode(t, engine.CacheDir))
	}
}
