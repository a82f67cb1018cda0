//go:build linux && amd64

package main

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// world is a made-up user, with a project in their home.
type world struct {
	testing.TB
	home, project string
	env           []string
}

var sandboxWorks = sync.OnceValue(func() bool {
	return exec.Command("bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "true").Run() == nil
})

func newWorld(t testing.TB, needs ...string) *world {
	t.Helper()
	if !sandboxWorks() {
		t.Skip("bubblewrap is missing, or cannot make namespaces")
	}
	for _, program := range append(needs, "bash") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is missing")
		}
	}
	// Not t.TempDir, which is too long for a socket's name.
	home, err := os.MkdirTemp("", "guard")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+rwx", home).Run()
		_ = os.RemoveAll(home)
	})
	home = realPath(home)
	w := &world{TB: t, home: home, project: home + "/project", env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LC_ALL=C"}}
	w.write("project/README", "hello\n")
	return w
}

// write takes pairs of a path under the home and its content.
func (w *world) write(pairs ...string) {
	w.Helper()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(w.home, pairs[i])
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(pairs[i+1]), 0o777)); err != nil {
			w.Fatal(err)
		}
	}
}

func (w *world) command(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = w.project, w.env
	return cmd
}

// run types a script into the real bash, and gives all that it printed, with the home as ~.
func (w *world) run(script string) string {
	out, _ := w.command("g() { whelk guard exec -q \"$@\"; }\n" + script).CombinedOutput()
	return strings.ReplaceAll(string(out), w.home, "~")
}

func (w *world) want(script, want string) {
	w.Helper()
	if got := w.run(script); strings.TrimSpace(got) != strings.TrimSpace(want) {
		w.Errorf("%s\nprinted:\n%s\nwant:\n%s", script, got, want)
	}
}

func (w *world) wantIn(script string, parts ...string) {
	w.Helper()
	got := w.run(script)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			w.Errorf("%s\nprinted:\n%s\nwhich lacks: %s", script, got, part)
		}
	}
}

// serve answers every request with one text, and gives its host and port.
func (w *world) serve(text string) string {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, text) }))
	w.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
