package vfs

// FillCache makes the next operation evict all that is cached from back ends.
func (fs *FS) FillCache() { fs.mirrored = maxMirrored + 1 }
