package guard

import (
	"path/filepath"
	"strings"

	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// mainRepository gives the .git directory that dir is a linked worktree of.
// A script can write a .git file, so it counts only if the repository points back.
func mainRepository(dir string) string {
	pointer, _ := readSmall(dir + "/.git")
	private, linked := strings.CutPrefix(strings.TrimSpace(pointer), "gitdir: ")
	if !linked {
		return ""
	}
	private = realPath(joinRelative(dir, private))
	back, _ := readSmall(private + "/gitdir")
	if back == "" || under(private, dir) || filepath.Base(filepath.Dir(private)) != "worktrees" || realPath(joinRelative(private, strings.TrimSpace(back))) != dir+"/.git" {
		return ""
	}
	return filepath.Dir(filepath.Dir(private))
}

func (r *Request) writesGit() bool { return r.WritesGit || filepath.Base(r.Args[0]) == "git" }

func joinRelative(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// protectGit makes a .git read-only, or else just those parts of it that tell git to run programs.
func (l *layout) protectGit(git string, writable bool) {
	top := filepath.Dir(git)
	l.redactGit(git)
	if !writable || !isDir(git) {
		l.protect(git)
	}
	l.protect(top + "/.husky")
	configs := []string{git + "/config", l.user.place("~/.gitconfig")}
	if !isDir(git) {
		if main := mainRepository(top); main != "" {
			configs[0] = main + "/config"
		}
	} else {
		l.protectDir(git + "/hooks")
		for _, name := range []string{"config", "config.worktree", "commondir", "modules", "worktrees"} {
			path := filepath.Join(git, name)
			if l.protect(path); !exists(path) && name != "worktrees" && l.kindAt(realPath(path)) == jail.Writable {
				l.keptAway = append(l.keptAway, path)
			}
		}
		// Links among the hooks often lead to scripts that the project keeps.
		hooks, _ := filepath.Glob(glob.Escape(git) + "/hooks/*") // escaped, so well-formed
		for _, hook := range hooks {
			if !strings.HasSuffix(hook, ".sample") {
				l.protect(hook)
			}
		}
	}
	for _, config := range configs {
		for key, value := range settingsIn(config) {
			switch key {
			case "hookspath":
				l.protectDir(l.user.absolute(top, value))
			case "path": // of an included file
				l.protect(l.user.absolute(filepath.Dir(config), value))
			}
		}
	}
}

// redactGit takes the tokens out of the addresses of remotes.
func (l *layout) redactGit(git string) {
	modules, _ := filepath.Glob(glob.Escape(git) + "/modules/*/config") // escaped, so well-formed
	deeper, _ := filepath.Glob(glob.Escape(git) + "/modules/*/*/config")
	for _, config := range append(append(modules, deeper...), git+"/config") {
		l.redact(config)
	}
}
