//go:build unix

package wasmrun

import (
	"io/fs"
	"os"
	"syscall"
)

// isPrivate reports whether only this user can put native code in a directory.
func isPrivate(dir fs.FileInfo) bool {
	stat, ok := dir.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && dir.Mode().Perm()&0o022 == 0
}
