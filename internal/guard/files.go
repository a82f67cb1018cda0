package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// maxMounts keeps within bubblewrap's 9,000 arguments. Its time grows with the square of the mounts.
const maxMounts = 1500

// planFiles starts from nothing, shows what the command needs, and then fences off what that holds.
func planFiles(ctx context.Context, r *Request, u *user, project string, rules Rules, caches, secretFiles []string) (*layout, error) {
	l := &layout{user: u, mounts: map[string]jail.Mount{"/tmp": {Kind: jail.Scratch}}, granted: map[string]jail.Kind{}, hidden: map[string]bool{}}
	l.showSystem(r.Within != nil)
	var roots []string
	if project != "" && r.Within == nil {
		roots = append(roots, l.show(project, jail.Writable))
		if main := mainRepository(project); main != "" {
			l.redactGit(l.show(main, jail.ReadOnly))
		} else if !exists(project+"/.git") && !r.writesGit() {
			l.absentGit = project + "/.git"
		}
	}
	for _, path := range r.Within {
		if realPath(path) == path && exists(path) { // a script may have put a link in its place
			roots = append(roots, l.show(path, jail.ReadOnly))
		}
	}
	if !r.ReadOnly {
		l.showCaches(append(u.places(slices.Concat(r.Profile.Caches, r.Profile.programCaches[filepath.Base(r.Args[0])])...), caches...))
	}
	granted, err := l.showGranted(r.Dir, rules)
	if err != nil {
		return nil, err
	}
	l.showProgram(r.Args[0], r.Dir, project)
	if r.Within == nil {
		l.showTools(r.Profile.Settings)
	}
	if r.ReadOnly {
		for _, path := range l.writable {
			l.protect(path)
		}
		l.writable = nil
	}

	shown := l.shows(r.Dir)
	if _, whole := l.mounts["/"]; whole {
		return nil, errors.New("the whole filesystem cannot be a project")
	} else if err := l.fence(ctx, r, append(roots, granted...), rules, secretFiles); err != nil {
		return nil, err
	}
	if l.kindAt(r.Dir) == jail.HiddenDir || shown && !l.shows(r.Dir) {
		return nil, fmt.Errorf("the working directory %s is among what the guard hides", r.Dir)
	} else if !l.shows(r.Dir) && l.mounts[r.Dir].Kind == 0 && !isSpecial(r.Dir) {
		l.mounts[r.Dir] = jail.Mount{Kind: jail.Empty}
	}
	for name, target := range r.Links {
		taken := slices.ContainsFunc(slices.Collect(maps.Keys(l.mounts)), func(path string) bool { return under(path, name) })
		if kind := l.kindAt(name); !taken && (kind == 0 || kind == jail.Empty || kind == jail.Scratch) {
			l.mounts[name] = jail.Mount{Kind: jail.Link, Data: target}
		}
	}
	if l.finish(); len(l.mounts) > maxMounts {
		return nil, fmt.Errorf("%d files are to be hidden, which takes more than %d mounts; hide the directories that hold them with --deny-read", len(l.hidden), maxMounts)
	}
	return l, nil
}

func (l *layout) showSystem(onlyPrograms bool) {
	if !onlyPrograms {
		l.mounts["/var/tmp"] = jail.Mount{Kind: jail.Scratch}
		for _, path := range systemPlaces() {
			l.show(path, jail.ReadOnly)
		}
	}
	for _, path := range programPlaces() {
		l.show(path, jail.ReadOnly)
	}
	home, links := resolve(l.user.home)
	if l.mounts[home].Kind == 0 && home != "/" && isDir(home) {
		l.mounts[home] = jail.Mount{Kind: jail.Empty}
		for _, each := range links {
			l.mounts[each.path] = jail.Mount{Kind: jail.Link, Data: each.target}
		}
	}
}

func (l *layout) showCaches(caches []string) {
	for _, cache := range caches {
		real := realPath(cache)
		if l.planted(cache) || l.user.tooWide(real) || underAny(real, l.writable) {
			continue
		} else if !exists(real) {
			l.missing = append(l.missing, real)
		}
		l.show(cache, jail.Writable)
	}
}

// showGranted returns the paths that were not shown before.
func (l *layout) showGranted(dir string, rules Rules) (added []string, err error) {
	for i, name := range slices.Concat(rules.AllowWrite, rules.AllowRead) {
		kind := jail.ReadOnly
		if i < len(rules.AllowWrite) {
			kind = jail.Writable
		}
		for _, path := range l.user.expand(dir, name) {
			real, links := resolve(path)
			switch {
			case anyUnder(links, l.writable...):
				return nil, fmt.Errorf("%s leads through a link that guarded commands can change; if %s is meant, name that", path, real)
			case isSpecial(real):
				return nil, fmt.Errorf("%s cannot be granted", real)
			case !l.shows(real) || kind == jail.Writable && l.kindAt(real) != kind:
				added = append(added, real)
			}
			maps.DeleteFunc(l.mounts, func(below string, mount jail.Mount) bool {
				return under(below, real) && (mount.Kind == jail.Empty || mount.Kind == jail.ReadOnly && below != real)
			})
			l.show(path, kind)
			l.granted[real] = cmp.Or(l.granted[real], kind)
		}
	}
	return added, nil
}

// expand gives the files that a path of the user's names, as it stands or else as a glob.
func (u *user) expand(dir, name string) []string {
	path := u.absolute(dir, name)
	if _, err := os.Stat(path); err == nil {
		return []string{path}
	}
	matches, _ := filepath.Glob(path) // a malformed one matches nothing
	return slices.DeleteFunc(matches, func(match string) bool { return !exists(realPath(match)) })
}

// Finds reports whether a path in a rule names any file.
func Finds(environ []string, dir, name string) bool {
	u, err := newUser(environ)
	return err != nil || len(u.expand(dir, name)) > 0
}
