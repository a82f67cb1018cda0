package guests

import "slices"

var coreutils Archive

// SetCoreutils supplies the archive, which a web page fetches rather than
// embeds. Call it before any guest runs.
func SetCoreutils(archive Archive) { coreutils = archive }

// Coreutils returns the archive given to SetCoreutils.
func Coreutils() Archive { return coreutils }

// Whole reports whether a fetched archive has its index, and all that the index lists.
func (a Archive) Whole() bool {
	return !slices.ContainsFunc(names[:], func(name string) bool {
		_, _, _, err := a.find(name)
		return err != nil
	})
}
