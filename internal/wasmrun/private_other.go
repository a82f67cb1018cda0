//go:build !unix

package wasmrun

import "io/fs"

// isPrivate leaves access to the directory's own control list, as there is no mode to check.
func isPrivate(fs.FileInfo) bool { return true }
