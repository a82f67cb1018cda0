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
	"strings"

	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// maxMounts keeps within bubblewrap's 9,000 arguments. Its time grows with the square of the mounts.
const maxMounts = 1500

// planFiles starts from nothing, shows what the command needs, and then fences off what that holds.
func planFiles(ctx context.Context, r *Request, u *user, project string, rules Rules, caches, secretFiles []string) (*layout, error) {
	l := &layout{user: u, mounts: map[string]jail.Mount{"/tmp": {Kind: jail.Scratch}}, granted: map[string]bool{}, hidden: map[string]bool{}}
	l.showSystem(r.Within != nil)
	var roots []string
	if project != "" && r.Within == nil {
		roots = append(roots, l.show(project, jail.Writable))
		if main := mainRepository(project); main != "" {
			l.redactGit(l.show(main, jail.ReadOnly))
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
	l.showProgram(u.absolute(r.Dir, r.Args[0]), r.Args[0])
	if r.Within == nil {
		l.showTools(r.Profile.Settings)
	}
	if r.ReadOnly {
		for _, path := range l.writable {
			l.protect(path)
		}
		l.writable = nil
	}

	if _, whole := l.mounts["/"]; whole {
		return nil, errors.New("the whole filesystem cannot be a project")
	} else if err := l.fence(ctx, r, append(roots, granted...), rules, secretFiles); err != nil {
		return nil, err
	}
	if kind := l.kindAt(r.Dir); kind == jail.HiddenDir {
		return nil, fmt.Errorf("the working directory %s is among what the guard hides", r.Dir)
	} else if !l.shows(r.Dir) && l.mounts[r.Dir].Kind == 0 {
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
			real := realPath(path)
			switch {
			case l.planted(path):
				return nil, fmt.Errorf("%s leads through a link that guarded commands can change; if %s is meant, name that", path, real)
			case real == "/" || underAny(real, []string{"/proc", "/dev"}):
				return nil, fmt.Errorf("%s cannot be granted", real)
			case !l.shows(real) || kind == jail.Writable && l.kindAt(real) != kind:
				added = append(added, real)
			}
			maps.DeleteFunc(l.mounts, func(below string, mount jail.Mount) bool {
				return under(below, real) && (mount.Kind == jail.Empty || mount.Kind == jail.ReadOnly && below != real)
			})
			l.granted[l.show(path, kind)] = true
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

// showTool shows what the user installed, unless a script could have chosen the path.
func (l *layout) showTool(path string) bool {
	if !exists(path) {
		return false
	}
	real := realPath(path)
	return !l.planted(path) && !l.user.tooWide(real) && l.show(path, jail.ReadOnly) != ""
}

// showProgram shows the command itself, which may be a link from PATH to anywhere.
func (l *layout) showProgram(path, name string) {
	if !strings.Contains(name, "/") {
		path = l.user.findProgram(name, nil)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && l.showTool(path) {
		l.showPrefix(filepath.Dir(realPath(path)))
	}
}

// findProgram looks in PATH, but not under the directories to avoid.
func (u *user) findProgram(name string, avoid []string) string {
	for _, dir := range filepath.SplitList(u.vars["PATH"]) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && isFile(path) && !underAny(realPath(dir), avoid) {
			return path
		}
	}
	return ""
}

// showPrefix shows the directory above bin, if that looks like an installed toolchain and not like someone's work.
func (l *layout) showPrefix(bin string) {
	prefix := filepath.Dir(bin)
	if filepath.Base(bin) != "bin" || l.shows(prefix) || prefix == realPath(l.user.place("~/.local")) || exists(prefix+"/.git") {
		return
	} else if (isDir(prefix+"/lib") || isDir(prefix+"/libexec")) && l.showTool(prefix) {
		entries, _ := os.ReadDir(prefix) // what cannot be listed is no toolchain
		denied := compileGlobs(DeniedGlobs())
		for _, entry := range entries {
			if denied.match(prefix, entry.Name()) {
				l.hideUngranted(filepath.Join(prefix, entry.Name()))
			}
		}
	}
}

func (l *layout) showTools(settings []string) {
	for _, path := range l.user.places(toolPlaces()...) {
		l.showTool(path)
	}
	for _, dir := range filepath.SplitList(l.user.vars["PATH"]) {
		if filepath.IsAbs(dir) && !l.planted(dir) {
			l.showPrefix(realPath(dir))
			l.showTool(dir)
		}
	}
	// pyenv ends each pip install by rewriting its shims, and fails it if they are read-only. None can have changed.
	for _, rehash := range l.user.places("$PYENV_ROOT/libexec/pyenv-rehash", "~/.pyenv/libexec/pyenv-rehash") {
		if real := realPath(rehash); isFile(real) && l.kindAt(real) == jail.ReadOnly {
			l.mounts[real] = jail.Mount{Kind: jail.Text, Data: "#!/bin/sh\n"}
		}
	}
	for _, path := range l.user.places(append([]string{"~/.gitconfig", "$XDG_CONFIG_HOME/git/config"}, settings...)...) {
		if isFile(path) && l.showTool(path) && !underAny(realPath(path), l.writable) {
			for _, bundle := range certificatesNamedIn(path) {
				l.showTool(l.user.absolute("/", bundle))
			}
		}
	}
}

// fence hides secrets and protects what the user's own tools will later obey.
func (l *layout) fence(ctx context.Context, r *Request, roots []string, rules Rules, secretFiles []string) error {
	denied := l.denials(r.Dir, rules.DenyRead)
	denied.globs.also = r.Denies
	found, err := scan(ctx, roots, l.shownParts(denied.starts), denied.globs)
	if err != nil {
		return err
	}
	for _, path := range slices.Concat(l.user.places(credentialPlaces()...), secretFiles, found.secrets, found.unreadable) {
		// A project's ca.pem may be a link to the system's.
		if exists(path) && !underAny(realPath(path), []string{"/usr/share", "/etc/ssl/certs"}) {
			l.hideUngranted(path)
		}
	}
	counted := maps.Clone(l.hidden)
	for _, path := range slices.Concat(systemSecrets(), found.channels, l.hostSockets()) {
		l.hideUngranted(path)
	}
	l.hidden = counted
	settings := append(systemSettings(), "~/.gitconfig", "$XDG_CONFIG_HOME/git/config")
	for _, profile := range Builtins() {
		settings = append(settings, profile.Settings...)
	}
	for _, path := range append(l.user.places(settings...), found.settings...) {
		l.redact(path)
	}
	for _, path := range found.repositories {
		l.protectGit(path, r.WritesGit || filepath.Base(r.Args[0]) == "git" || l.granted[path])
	}
	for _, path := range found.projectFiles {
		l.protect(path)
	}
	l.protectDir(filepath.Dir(l.user.place(configFile)))
	l.protectDir(l.user.place(answersDir))
	for _, name := range rules.DenyWrite {
		for _, path := range l.user.expand(r.Dir, name) {
			l.protect(path)
		}
	}
	for _, path := range slices.Concat(denied.paths, found.denied) {
		l.hideTree(path)
	}
	for _, path := range slices.Sorted(maps.Keys(l.mounts)) {
		if l.shows(path) && denied.globs.covers(path) {
			l.hideTree(path)
		}
	}
	return nil
}

// shownParts gives the parts of some trees that the command could see.
func (l *layout) shownParts(trees []string) (parts []string) {
	for _, tree := range trees {
		if l.shows(tree) {
			parts = append(parts, tree)
		}
		for path := range l.mounts {
			if under(path, tree) && l.shows(path) {
				parts = append(parts, path)
			}
		}
	}
	return parts
}

// hostSockets lists those that the command could reach, if the kernel would let it.
func (l *layout) hostSockets() (paths []string) {
	if fencesSockets() {
		return nil
	}
	table, _ := os.ReadFile("/proc/net/unix") // without /proc, bubblewrap fails too
	for line := range strings.Lines(string(table)) {
		if _, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); named {
			if info, err := os.Stat("/" + path); err == nil && info.Mode()&os.ModeSocket != 0 {
				paths = append(paths, "/"+path)
			}
		}
	}
	return paths
}

// fencesSockets is a variable so that tests can play an older kernel.
var fencesSockets = jail.FencesSockets

func (l *layout) grantDocker() (socket string, err error) {
	host := cmp.Or(l.user.vars["DOCKER_HOST"], "unix:///var/run/docker.sock")
	path, local := strings.CutPrefix(host, "unix://")
	if info, err := os.Stat(path); !local || err != nil || info.Mode()&os.ModeSocket == 0 {
		return "", fmt.Errorf("--docker-socket: %s is not a Unix socket; set DOCKER_HOST to the daemon's", host)
	}
	socket = realPath(path)
	l.mounts[socket] = jail.Mount{Kind: jail.ReadOnly}
	return socket, nil
}
