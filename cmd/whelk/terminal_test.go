package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// screen is the program in a window of tmux.
type screen struct {
	t      *testing.T
	socket string
}

func (s screen) tmux(args ...string) string {
	out, err := exec.Command("tmux", append([]string{"-S", s.socket, "-f", os.DevNull}, args...)...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

// press sends keys, and waits for the screen to end in text.
func (s screen) press(text string, keys ...string) {
	s.t.Helper()
	s.tmux(append([]string{"send-keys"}, keys...)...)
	var shown string
	for range 1000 {
		if shown = s.tmux("capture-pane", "-p"); strings.HasSuffix(strings.TrimSpace(shown), text) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	s.t.Fatalf("after %q, want %q at the end of:\n%s", keys, text, shown)
}

func TestASessionAtATerminal(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	dir := t.TempDir()
	s := screen{t, filepath.Join(t.TempDir(), "s")}
	writeFile(t, filepath.Join(dir, "alpha.txt"), "first\n")
	s.tmux("new", "-d", "-x", "200", "-y", "100", "sh", "-c", `trap : INT; whelk --no-cache --workspace "$0"; echo "status $?"; read x`, dir)
	defer s.tmux("kill-server")
	s.press("bash-5.2$", "")
	s.press("PS1=%\n%", "PS1=%", "Enter")
	s.press("\nedited\n%", "cho edited", "C-a", "e", "Enter")
	s.press("\nfirst\n%", "cat al", "Tab", "Enter")
	s.tmux("set-buffer", "cat <<E >new\n\tone\nE\n")
	s.tmux("paste-buffer", "-p")
	s.press("> E\n%", "")
	s.press("\nbusy", "echo busy; while :; do :; done", "Enter")
	s.press("^C\n%", "C-c")
	s.press("\n130\n%", "echo $?", "Enter")
	s.press("[d]iff:", "C-d")
	s.press("one\nWrite 1 change to "+dir+"? [y]es, [n]o, [d]iff:", "d", "Enter")
	s.press("status 0", "y", "Enter")
	if data, err := os.ReadFile(filepath.Join(dir, "new")); string(data) != "\tone\n" {
		t.Errorf("wrote %q, %v", data, err)
	}
}
