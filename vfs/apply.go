package vfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	iofs "io/fs"
	"maps"
	"path"
	"slices"
)

// ConflictError lists the files that changed in a back end after an overlay changed them too.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	const shown = 10
	text := fmt.Sprintf("nothing was written, because these files have changed meanwhile: %q", e.Paths[:min(len(e.Paths), shown)])
	if len(e.Paths) > shown {
		text += fmt.Sprintf(" and %d more", len(e.Paths)-shown)
	}
	return text
}

// Apply writes what the overlay mounted at dir holds to its back end, which must be a
// [WritableBackend], and then lets the back end show through again. The fork start
// is from before any script ran: the files placed in it stay in memory, as do FIFOs.
//
// It fails before it changes anything if there is a [*ConflictError], if a link would lead
// out of the back end, or if the new contents cannot be written. Each file is then
// replaced by a rename. Set-ID bits, times and hard links are not carried over.
func (fs *FS) Apply(ctx context.Context, dir string, start *FS) error {
	live := fs.RootView(ctx)
	fs.lock()
	top, err := live.findDirectory(dir, 0)
	overlay := err == nil && top.mountPoint && top.inOverlay()
	fs.mu.Unlock()
	if err != nil {
		return err
	} else if !overlay {
		return errors.New("no overlay is mounted there")
	}
	backend, ok := top.mount.backend.(WritableBackend)
	if !ok {
		return EROFS
	}
	c, err := compare(ctx, dir, start, fs)
	if err != nil {
		return err
	}
	a := &application{comparison: c, backend: backend, mount: top.mount, staged: map[string]Path{}}
	c.found = slices.DeleteFunc(c.found, a.staysInMemory)
	defer a.discard()
	if err := a.check(); err != nil {
		return err
	} else if err := a.stage(); err != nil {
		return err
	} else if err := a.check(); err != nil { // staging may have taken a while
		return err
	}
	defer fs.Refresh()
	if err := a.commit(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("only some files were written: %w", err)
	}
	a.settle(fs.RootView(context.WithoutCancel(ctx)), top)
	return nil
}

type application struct {
	*comparison
	backend WritableBackend
	mount   *mount
	staged  map[string]Path // temporary files, by the path that they will take
}

func pathIn(name string) Path { return Path{path.Dir(name), path.Base(name)} }

func failure(op, name string, err error) error {
	return &iofs.PathError{Op: op, Path: name, Err: scrub(context.Background(), err)}
}

func (a *application) staysInMemory(d difference) bool {
	return d.old != nil && (d.old.mount != a.mount || d.old.dir == nil && !d.old.mirror) ||
		d.new != nil && (d.new.mount != a.mount || d.New.Type() == ModeFIFO && d.new.origin == nil)
}

func (a *application) check() error {
	moved, replaced := map[string]bool{}, map[string]bool{}
	for _, d := range a.found {
		if d.new != nil && d.new.origin != nil {
			moved[d.new.origin.path.String()] = true
		}
	}
	var conflicts []string
	for _, d := range a.found {
		switch {
		case d.New.IsSymlink() && leadsOut(path.Dir(d.Path), d.new.text):
			return fmt.Errorf("nothing was written, because the link %q could lead out of the directory: %w", d.Path, EPERM)
		case d.new != nil && !d.New.IsSymlink() && !d.New.IsDir() && !d.New.IsRegular():
			return failure("move", d.Path, ENOTSUP)
		case replaced[d.Path] || replaced[path.Dir(d.Path)] && d.Kind == Added: // nothing is there by then
		default:
			if same, err := a.unchanged(d, moved[d.Path]); err != nil {
				return failure("stat", d.Path, err)
			} else if !same {
				conflicts = append(conflicts, d.Path)
			}
		}
		replaced[d.Path] = d.Kind != Modified
	}
	if conflicts != nil {
		return &ConflictError{conflicts}
	}
	return nil
}

// unchanged reports whether the back end has what the overlay took it to have.
func (a *application) unchanged(d difference, moved bool) (bool, error) {
	ctx, at := a.new.Ctx, pathIn(d.Path)
	want, known := a.new.fs.versions[baseFile{a.mount.path, d.Path}]
	info, err := a.backend.Lstat(ctx, at)
	if err = scrub(ctx, err); errors.Is(err, ENOENT) {
		return !known, nil
	} else if err != nil || !known {
		return d.Old.IsDir() && info.Mode.IsDir() || moved, err
	}
	got := a.new.fs.versionOf(&info)
	if want.digest != 0 && info.Mode.IsRegular() {
		got.digest = digest(ctx, a.backend, at)
	}
	return got == want, nil
}

// stage writes each new file under a temporary name, in the nearest directory that is there and will stay.
func (a *application) stage() error {
	prefix, stable := ".whelk-"+rand.Text()[:8], map[string]bool{".": true}
	for _, d := range a.found {
		if d.Kind != Modified {
			stable[d.Path] = false
		}
	}
	for i, d := range a.found {
		if d.new == nil || d.New.IsDir() {
			continue
		}
		temporary := Path{a.stableDir(path.Dir(d.Path), stable), fmt.Sprint(prefix, "-", i)}
		if err := a.write(d, temporary); err != nil {
			return fmt.Errorf("nothing was written: %w", failure("write", d.Path, err))
		}
	}
	return context.Cause(a.new.Ctx)
}

func (a *application) stableDir(dir string, stable map[string]bool) string {
	if dir == "." {
		return dir
	} else if above := a.stableDir(path.Dir(dir), stable); above != path.Dir(dir) {
		return above
	}
	if _, known := stable[dir]; !known {
		info, err := a.backend.Lstat(a.new.Ctx, pathIn(dir))
		stable[dir] = err == nil && info.Mode.IsDir()
	}
	if stable[dir] {
		return dir
	}
	return path.Dir(dir)
}

func (a *application) write(d difference, temporary Path) (err error) {
	ctx := a.new.Ctx
	if d.New.IsSymlink() {
		if err = a.backend.Symlink(ctx, d.new.text, temporary); err == nil {
			a.staged[d.Path] = temporary
		}
		return err
	} else if o := d.new.origin; o != nil && o.lazy != nil {
		if _, err := o.lazy.get(ctx); err != nil {
			return err
		}
	}
	source, size, err := d.new.reader(ctx)
	if err != nil {
		return err
	}
	defer source.close()
	file, err := a.backend.OpenFile(ctx, temporary, WriteOnly|Create|Exclusive, 0o600)
	if err != nil {
		return err
	}
	a.staged[d.Path] = temporary
	buffer := make([]byte, min(size, chunkSize))
	for offset := int64(0); offset < size && err == nil; offset += chunkSize {
		part := buffer[:min(size-offset, chunkSize)]
		if err = errors.Join(source.fill(part, offset), context.Cause(ctx)); err == nil {
			_, err = file.WriteAt(part, offset)
		}
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return a.backend.Chmod(ctx, temporary, d.New&0o777)
}

func (a *application) discard() {
	for _, temporary := range a.staged {
		_ = a.backend.Remove(context.WithoutCancel(a.new.Ctx), temporary) // the first error is the one to report
	}
}

func (a *application) commit(ctx context.Context) error {
	for _, d := range a.found {
		var err error
		switch {
		case d.Kind == Removed:
			// A directory may be one that only placed files were in, or hold files that they covered.
			if err = scrub(ctx, a.backend.Remove(ctx, pathIn(d.Path))); errors.Is(err, ENOENT) || errors.Is(err, ENOTEMPTY) {
				err = nil
			}
		case d.New.IsDir():
			err = a.inDirectory(ctx, d.Path, func() error { return a.mkdir(ctx, d.Path) })
		default:
			if err = a.inDirectory(ctx, d.Path, func() error { return a.backend.Rename(ctx, a.staged[d.Path], pathIn(d.Path)) }); err == nil {
				delete(a.staged, d.Path)
			}
		}
		if err != nil {
			return failure(map[bool]string{true: "remove", false: "write"}[d.Kind == Removed], d.Path, err)
		}
	}
	for _, d := range slices.Backward(a.found) { // last, as a mode may shut a directory
		if d.New.IsDir() {
			if err := a.backend.Chmod(ctx, pathIn(d.Path), d.New&0o1777); err != nil {
				return failure("chmod", d.Path, err)
			}
		}
	}
	return nil
}

func (a *application) mkdir(ctx context.Context, name string) error {
	if err := scrub(ctx, a.backend.Mkdir(ctx, pathIn(name), 0o755)); !errors.Is(err, EEXIST) {
		return err
	}
	return nil
}

// inDirectory creates name, after any directories above it that were only in memory from the start.
func (a *application) inDirectory(ctx context.Context, name string, create func() error) error {
	err, dir := scrub(ctx, create()), path.Dir(name)
	if !errors.Is(err, ENOENT) || dir == "." {
		return err
	} else if err := a.inDirectory(ctx, dir, func() error { return a.mkdir(ctx, dir) }); err != nil {
		return err
	}
	return create()
}

// settlement lets go of what an overlay has written to its back end.
type settlement struct {
	View
	mount   *mount
	dropped map[*node]bool
	kept    []Path
}

func (a *application) settle(v View, top *node) {
	placed := a.old.fs.root.image
	for _, name := range splitPath(a.top) {
		placed = placed.frozenChild(name)
	}
	s := settlement{View: v, mount: a.mount, dropped: map[*node]bool{}}
	v.fs.mu.Lock()
	defer v.fs.mu.Unlock()
	maps.DeleteFunc(v.fs.versions, func(file baseFile, _ version) bool { return file.mount == a.mount.path })
	s.directory(top, placed, Path{".", "."})
	for _, at := range s.kept {
		if info, _, err := v.describe(a.backend, at); err == nil {
			v.fs.setVersion(baseFile{a.mount.path, at.String()}, v.fs.versionOf(&info))
		}
	}
}

func (n *node) frozenChild(name string) *node {
	if n == nil || n.dir == nil {
		return nil
	}
	return n.dir.findFrozen(name)
}

// directory ties dir to the back end at path. It keeps placed files, and those that are open or have changed since.
func (s *settlement) directory(dir, placed *node, at Path) (keeps bool) {
	d := dir.dir
	for _, entry := range d.frozen {
		if d.live[entry.name] == nil && !d.hidden[entry.name] {
			d.put(entry.name, s.fs.thaw(entry.node, dir))
		}
	}
	dir.own()
	d.frozen, d.listedAt, dir.origin, keeps = nil, 0, &origin{path: at}, placed != nil
	for name, n := range d.live {
		inner := Path{dir.origin.dirPath(), name}
		switch {
		case n.mount != s.mount:
			keeps = true
		case n.dir != nil:
			if !n.shadows {
				n.shadows = true
				s.fs.inodes--
			}
			n.mirror = !s.directory(n, placed.frozenChild(name), inner)
			keeps = keeps || !n.mirror
		case n.mirror:
			d.forget(name)
		case placed.frozenChild(name) != nil || n.origin == nil && (n.opens > 0 || n.mode.Type() == ModeFIFO) || n.image == nil && !s.dropped[n]:
			keeps, s.kept = true, append(s.kept, inner)
		default:
			s.dropped[n] = true
			s.fs.unlink(dir, name, n, dir.mtime)
		}
	}
	maps.DeleteFunc(d.hidden, func(name string, _ bool) bool { return placed.frozenChild(name) == nil })
	for name, n := range d.live {
		if n.dir == nil {
			d.hide(name) // so that removing it does not uncover the back end's
		}
	}
	dir.ownAttributes = placed != nil && placed.origin == nil
	return keeps
}
