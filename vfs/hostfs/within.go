package hostfs

import (
	"fmt"
	"io/fs"
	"path/filepath"
)

// OpenWithin is [Open] for a directory that someone else chose. Once links are
// resolved it must be one of the prefixes or lie below one; otherwise the error
// is [fs.ErrPermission].
func OpenWithin(dir string, prefixes ...string) (*Dir, error) {
	resolved, err := resolve(dir)
	if err != nil {
		return nil, err
	}
	for _, prefix := range prefixes {
		if prefix, err = resolve(prefix); err != nil {
			return nil, err
		}
		if rest, err := filepath.Rel(prefix, resolved); err == nil && filepath.IsLocal(rest) {
			return Open(resolved)
		}
	}
	return nil, fmt.Errorf("%s is outside the directories that may be mounted: %w", dir, fs.ErrPermission)
}

func resolve(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
