package guard

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// showTool shows what the user installed, unless a script could have chosen the path.
func (l *layout) showTool(path string) bool {
	if !exists(path) {
		return false
	}
	real := realPath(path)
	return !l.planted(path) && !l.user.tooWide(real) && l.show(path, jail.ReadOnly) != ""
}

// showProgram shows the command itself, which may be a link from PATH to anywhere.
func (l *layout) showProgram(name, dir, project string) {
	path := l.user.absolute(dir, name)
	if !strings.Contains(name, "/") {
		path = l.user.findProgram(name, project)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && l.showTool(path) {
		l.showPrefix(filepath.Dir(realPath(path)))
	}
}

// findProgram looks in PATH, but not in the project.
func (u *user) findProgram(name, project string) string {
	for _, dir := range filepath.SplitList(u.vars["PATH"]) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && isFile(path) && !leadsThrough(path, project) {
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

// showManager shows the version manager behind a directory of shims.
func (l *layout) showManager(shims string) {
	if filepath.Base(shims) != "shims" || !l.showTool(filepath.Dir(shims)) {
		return
	}
	// pyenv ends each pip install by rewriting its shims, and fails it if they are read-only. None can have changed.
	if rehash := realPath(filepath.Dir(shims) + "/libexec/pyenv-rehash"); isFile(rehash) && l.kindAt(rehash) == jail.ReadOnly {
		l.mounts[rehash] = jail.Mount{Kind: jail.Text, Data: "#!/bin/sh\n"}
	}
}

func (l *layout) showTools(settings []string) {
	for _, path := range l.user.places(toolPlaces()...) {
		l.showTool(path)
	}
	for _, dir := range filepath.SplitList(l.user.vars["PATH"]) {
		if filepath.IsAbs(dir) && !l.planted(dir) {
			l.showPrefix(realPath(dir))
			l.showManager(realPath(dir))
			l.showTool(dir)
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
