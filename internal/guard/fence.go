package guard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/guard/jail"
)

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
		l.protectGit(path, r.writesGit() || l.granted[path] == jail.Writable)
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
