package guard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// user is whom the guard protects.
type user struct {
	environ []string
	vars    map[string]string
	home    string
}

func newUser(environ []string) (*user, error) {
	u := &user{environ: environ, vars: map[string]string{}}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		u.vars[name] = value
	}
	if u.home = filepath.Clean(u.vars["HOME"]); !filepath.IsAbs(u.home) {
		return nil, errors.New("HOME must be set to an absolute path, so that the guard knows what to hide")
	}
	return u, nil
}

// usualPlace is the directory under the home that a variable stands for when it is not set.
func usualPlace(variable string) string {
	switch variable {
	case "XDG_CONFIG_HOME":
		return ".config"
	case "XDG_CACHE_HOME":
		return ".cache"
	case "XDG_DATA_HOME":
		return ".local/share"
	case "CARGO_HOME":
		return ".cargo"
	case "RUSTUP_HOME":
		return ".rustup"
	}
	return ""
}

// place expands a leading ~ or $VARIABLE in a path of the guard's own. It is empty if the variable is no absolute path.
func (u *user) place(template string) string {
	first, rest, _ := strings.Cut(template, "/")
	variable, named := strings.CutPrefix(first, "$")
	switch {
	case first == "~":
		return filepath.Join(u.home, rest)
	case !named:
		return template
	case filepath.IsAbs(u.vars[variable]):
		return filepath.Join(u.vars[variable], rest)
	case usualPlace(variable) != "":
		return filepath.Join(u.home, usualPlace(variable), rest)
	}
	return ""
}

func (u *user) places(templates ...string) (paths []string) {
	for _, template := range templates {
		if path := u.place(template); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// absolute expands a path that the user wrote.
func (u *user) absolute(dir, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return u.place(name)
	} else if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// tooWide reports whether a directory holds the home, the system or other people's files.
func (u *user) tooWide(dir string) bool {
	info, err := os.Stat(dir)
	switch dir {
	case "/usr", "/usr/local", "/var", "/opt", "/run", "/home", "/mnt", "/srv":
		return true
	}
	return under(realPath(u.home), dir) || err == nil && info.Mode()&os.ModeSticky != 0 ||
		underAny(dir, []string{"/etc", "/proc", "/sys", "/dev", "/boot", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/local/bin"})
}

// findProject gives the repository around dir, or else the nearest directory with one of the markers, or else dir.
func findProject(dir string, u *user, markers []string) string {
	marked := ""
	for at := dir; !u.tooWide(at); at = filepath.Dir(at) {
		if exists(at+"/.git/HEAD") || mainRepository(at) != "" {
			return at
		}
		for _, marker := range markers {
			if marked == "" && exists(filepath.Join(at, marker)) {
				marked = at
			}
		}
	}
	if marked == "" && !u.tooWide(dir) {
		return dir
	}
	return marked
}
