package vfs

// Dir is an open directory: a view that starts there. It lets a walk reach each
// file by its name alone, however deep it lies.
type Dir struct{ View }

// OpenDir opens a directory, following symbolic links. It asks for no permission on the directory itself.
func (v *View) OpenDir(name string) (Dir, error) {
	v.fs.lock()
	defer v.fs.mu.Unlock()
	n, err := v.findDirectory(name, 0)
	if err != nil {
		return Dir{}, err
	}
	n.opens++
	d := Dir{*v}
	d.cwd = n
	return d, nil
}

// Entries is ReadDir, which for "." would also need permission to search.
func (d *Dir) Entries() ([]DirEntry, error) {
	d.fs.lock()
	defer d.fs.mu.Unlock()
	if err := d.permit(d.cwd, CanRead); err != nil {
		return nil, err
	}
	return d.visibleEntries(d.cwd)
}

// Close must be called once, after which d must not be used.
func (d *Dir) Close() {
	d.fs.mu.Lock()
	defer d.fs.mu.Unlock()
	d.cwd.opens--
}
