package guard

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// layout is the filesystem of a sandbox, as it is built up. Its paths are real ones.
type layout struct {
	user   *user
	mounts map[string]jail.Mount
	// writable is the trees that may change. What lies in them may be the work of an earlier script.
	writable []string
	// granted is the paths that the user named, which the guard's own lists do not hide.
	granted map[string]jail.Kind
	hidden  map[string]bool
	// missing is directories to make before the run.
	missing []string
	// No mount can hold a link, or a file that does not exist. These are checked after the run.
	keptLinks []link
	keptAway  []string
	absentGit string
}

// kindAt is the kind of the mount that covers a path, or zero.
func (l *layout) kindAt(path string) jail.Kind {
	for ; len(path) > 1; path = filepath.Dir(path) {
		if mount, found := l.mounts[path]; found {
			return mount.Kind
		}
	}
	return 0
}

func (l *layout) shows(path string) bool {
	kind := l.kindAt(path)
	return kind == jail.ReadOnly || kind == jail.Writable
}

// planted reports whether a path leads through a link that a script could have made, to somewhere that it could not reach.
func (l *layout) planted(path string) bool {
	real, links := resolve(path)
	return !underAny(real, l.writable) && anyUnder(links, l.writable...)
}

// show makes a path of the host readable or writable, with the links that lead to it.
func (l *layout) show(path string, kind jail.Kind) (real string) {
	real, links := resolve(path)
	if !exists(real) && !slices.Contains(l.missing, real) {
		return ""
	}
	for _, each := range links {
		l.mounts[each.path] = jail.Mount{Kind: jail.Link, Data: each.target}
	}
	if kind == jail.Writable && l.kindAt(real) != jail.Writable {
		l.mounts[real], l.writable = jail.Mount{Kind: kind}, append(l.writable, real)
	} else if !l.shows(real) {
		l.mounts[real] = jail.Mount{Kind: kind}
	}
	return real
}

// hide covers a path that would be shown, and counts it in any case. What was granted below it stays.
func (l *layout) hide(path string) {
	real, links := resolve(path)
	info, err := os.Stat(real)
	if err != nil || real == "/" {
		return
	}
	l.hidden[real] = true
	if l.shows(real) || l.kindAt(real) == jail.Text {
		for below := range l.granted {
			if under(below, real) && l.shows(below) {
				l.mounts[below] = jail.Mount{Kind: l.kindAt(below)}
			}
		}
		if l.mounts[real] = (jail.Mount{Kind: jail.HiddenFile}); info.IsDir() {
			l.mounts[real] = jail.Mount{Kind: jail.HiddenDir}
		}
	}
	l.keep(links)
}

// hideUngranted is hide for the guard's own lists.
func (l *layout) hideUngranted(path string) {
	if !exists(path) {
		return
	}
	switch l.granted[realPath(path)] {
	case 0:
		l.hide(path)
	case jail.ReadOnly:
		l.protect(path)
	}
}

// hideTree is hide for what the user denied, which nothing below it escapes.
func (l *layout) hideTree(path string) {
	l.hide(path)
	if real := realPath(path); isDir(real) {
		maps.DeleteFunc(l.mounts, func(below string, _ jail.Mount) bool { return below != real && under(below, real) })
	}
}

// protect makes a path read-only, and all below it.
func (l *layout) protect(path string) {
	real, links := resolve(path)
	if !exists(real) && !slices.Contains(l.missing, real) {
		return
	} else if l.kindAt(real) == jail.Writable {
		l.mounts[real] = jail.Mount{Kind: jail.ReadOnly}
	}
	for _, below := range l.writable {
		if under(below, real) && l.mounts[below].Kind == jail.Writable {
			l.mounts[below] = jail.Mount{Kind: jail.ReadOnly}
		}
	}
	l.keep(links)
}

// protectDir is protect for a directory that must not be made either.
func (l *layout) protectDir(path string) {
	if real := realPath(path); !exists(real) && l.kindAt(real) == jail.Writable {
		l.missing = append(l.missing, real)
	}
	l.protect(path)
}

func (l *layout) keep(links []link) {
	for _, each := range links {
		if l.kindAt(filepath.Dir(each.path)) == jail.Writable && !slices.Contains(l.keptLinks, each) {
			l.keptLinks = append(l.keptLinks, each)
		}
	}
}

// finish drops the links that a mount shows anyway, and pins each directory above a fenced path.
// A mount point cannot be renamed, but its parent could be, to where the next run would not look.
func (l *layout) finish() {
	maps.DeleteFunc(l.mounts, func(path string, mount jail.Mount) bool {
		return mount.Kind == jail.Link && l.shows(filepath.Dir(path))
	})
	fenced := slices.Collect(maps.Keys(l.mounts))
	for _, each := range l.keptLinks {
		fenced = append(fenced, each.path)
	}
	for _, path := range fenced {
		for dir := filepath.Dir(path); l.kindAt(dir) == jail.Writable; dir = filepath.Dir(dir) {
			l.mounts[dir] = jail.Mount{Kind: jail.Writable}
		}
	}
}

func (l *layout) makeMissing() error {
	for _, dir := range l.missing {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	return nil
}

// repair destroys nothing, since the user may have made the change meanwhile.
func (l *layout) repair() (notes []string) {
	setAside := func(path string) error {
		aside := path + ".refused"
		for exists(aside) {
			aside += "~"
		}
		return os.Rename(path, aside)
	}
	note := func(path, what string, err error) {
		if err != nil {
			what = "is protected but has changed, and could not be mended: " + err.Error()
		}
		notes = append(notes, fmt.Sprintf("%s %s", path, what))
	}
	for _, each := range l.keptLinks {
		if target, _ := os.Readlink(each.path); !exists(each.path) {
			note(each.path, "is a protected link and was removed; it is back", os.Symlink(each.target, each.path))
		} else if target != each.target {
			err := setAside(each.path)
			if err == nil {
				err = os.Symlink(each.target, each.path)
			}
			note(each.path, "is a protected link and was replaced; it is back, with the replacement beside it as .refused", err)
		}
	}
	for _, path := range l.keptAway {
		if exists(path) {
			note(path, "would change git's configuration; it now ends in .refused", setAside(path))
		}
	}
	if exists(l.absentGit) {
		note(l.absentGit, "is new; git will obey its hooks and configuration, so read them first", nil)
	}
	return notes
}
