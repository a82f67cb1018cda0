package wasmrun

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tetratelabs/wazero"
)

const sumFile = "sum"

// compileCached compiles through the cache in dir, and returns nil if that fails in any way.
//
// An entry is a directory with wazero's cache of one module and a checksum. It is
// filled under another name and renamed, so that processes may race. The checksum
// is ours because wazero's covers the code but not the offsets into it.
func compileCached(dir, name string, wasm []byte) *Program {
	if os.MkdirAll(dir, 0o700) != nil {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !isPrivate(info) {
		return nil
	}
	entry := filepath.Join(dir, fmt.Sprintf("%s-%08x", name, crc32.ChecksumIEEE(wasm)))
	if recorded, err := os.ReadFile(filepath.Join(entry, sumFile)); err == nil && string(recorded) == checksum(entry) {
		if program := compileIn(entry, wasm); program != nil {
			return program
		}
	}
	draft, err := os.MkdirTemp(dir, "draft-")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(draft) //nolint:errcheck // the cache is best effort
	program := compileIn(draft, wasm)
	if program != nil && os.WriteFile(filepath.Join(draft, sumFile), []byte(checksum(draft)), 0o600) == nil {
		_ = os.RemoveAll(entry)
		_ = os.Rename(draft, entry) // if this fails, another process has just filled it
	}
	return program
}

func compileIn(entry string, wasm []byte) *Program {
	cache, err := wazero.NewCompilationCacheWithDir(entry)
	if err != nil {
		return nil
	}
	program, _ := compile(wasm, wazero.NewRuntimeConfig().WithCompilationCache(cache))
	return program
}

// checksum covers the files that wazero keeps, one level down, in an entry.
func checksum(entry string) string {
	sum := crc32.NewIEEE()
	versions, _ := os.ReadDir(entry)
	for _, version := range versions {
		files, _ := os.ReadDir(filepath.Join(entry, version.Name()))
		for _, file := range files {
			if f, err := os.Open(filepath.Join(entry, version.Name(), file.Name())); err == nil {
				_, _ = io.Copy(sum, f) // a short read gives a sum that does not match
				_ = f.Close()
			}
		}
	}
	return strconv.FormatUint(uint64(sum.Sum32()), 16)
}
